"""Works out one post's reads from its figures: the highest that is not overruled counts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from publisher.domain.observations import Decision, Figure, Observation, Origin, Verdict

_DAYS_KEPT = 45  # past this age only the latest total is kept


@dataclass(frozen=True)
class Counts:
    """What a post's figures come to."""

    totals: dict[date, int]  # its reads up to each day counted
    overruled: dict[int, int]  # the entry that last overruled each count
    lower: Figure | None  # of a file, to be offered as a correction


def count_figures(
    observations: Sequence[Observation], decisions: Sequence[Decision], published: date | None
) -> Counts:
    """Return a post's totals by day, the counts that are overruled, and any to ask about."""
    overruled = _find_overruled(observations, decisions)
    standing = [
        (figure, row)
        for row in observations
        for figure in row.figures
        if not is_overruled(figure, row.origin, overruled)
    ]
    totals = _prune(_total_by_day(standing), published)
    return Counts(totals, overruled, _find_lower(standing, decisions))


def is_overruled(figure: Figure, origin: Origin, overruled: Mapping[int, int]) -> bool:
    """Return whether a figure is overruled. A count stays so, unless it is typed afterwards."""
    if figure.reads not in overruled:
        return False
    return origin != Origin.TYPED or figure.entry_id < overruled[figure.reads]


def _find_overruled(
    observations: Sequence[Observation], decisions: Sequence[Decision]
) -> dict[int, int]:
    """Return the counts that an editor has called wrong, or has since typed a lower one for.

    It goes by the count and not the import, so that the same file again does not bring it back.
    """
    figures = [figure for row in observations for figure in row.figures]
    overruled: dict[int, int] = {}
    for each in decisions:
        if each.verdict == Verdict.WRONG_READS:
            overruled |= dict.fromkeys(each.reads, each.entry_id)
        # The correction goes if the file that brought it is undone.
        elif each.verdict == Verdict.LOWER_READS and any(f.reads == each.reads[0] for f in figures):
            overruled |= dict.fromkeys(each.reads[1:], each.entry_id)
    typed = [
        figure
        for row in observations
        if row.origin == Origin.TYPED
        for figure in row.figures
        if not is_overruled(figure, row.origin, overruled)
    ]
    for correction in typed:
        for figure in figures:
            if figure.reads > correction.reads and figure.entry_id < correction.entry_id:
                overruled[figure.reads] = max(correction.entry_id, overruled.get(figure.reads, 0))
    return overruled


def _total_by_day(standing: Sequence[tuple[Figure, Observation]]) -> dict[date, int]:
    """Return the highest figure of each day.

    One that names no day, and is no higher than an earlier day's, is from a table seen before.
    """
    totals: dict[date, int] = {}
    most = -1
    for figure, row in sorted(standing, key=lambda pair: (pair[0].day, pair[0].reads)):
        if row.day_known or figure.reads > most:
            totals[figure.day] = figure.reads
        most = max(most, figure.reads)
    return totals


def _prune(totals: Mapping[date, int], published: date | None) -> dict[date, int]:
    """Keep the daily totals of a post's first `_DAYS_KEPT` days, and only the latest after that."""
    if not totals:
        return {}
    young = {d: n for d, n in totals.items() if published and (d - published).days <= _DAYS_KEPT}
    last = max(totals)
    return young if last in young else young | {last: max(totals.values())}


def _find_lower(
    standing: Sequence[tuple[Figure, Observation]], decisions: Sequence[Decision]
) -> Figure | None:
    """Return the latest file's figure, if it came after a higher one and may correct that."""
    of_files = defaultdict(list)
    for figure, row in standing:
        if row.origin == Origin.FILE:
            of_files[figure.entry_id].append((figure, row))
    if not of_files or len(standing) == 1:
        return None
    offer, row = max(of_files[max(of_files)], key=lambda pair: pair[0].reads)
    most = max(figure.reads for figure, _ in standing)
    highest = [figure for figure, _ in standing if figure.reads == most]
    if offer.reads == most or offer.entry_id < min(figure.entry_id for figure in highest):
        return None
    is_older = row.day_known and offer.day < min(figure.day for figure in highest)
    kept = any(d.verdict == Verdict.KEEP_READS and offer.reads in d.reads for d in decisions)
    return None if is_older or kept else offer

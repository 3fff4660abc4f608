"""Indexes every amount and date in an article's sources, so that a claim is quick to look up."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import takewhile
from operator import itemgetter

from publisher.checks.contract import CheckInput, Passage
from publisher.checks.numbers import agreement
from publisher.checks.numbers.agreement import year_in
from publisher.checks.numbers.amounts import Amount, Interpretation, amounts_in
from publisher.checks.numbers.dates import (
    Fields,
    Moment,
    fields_of,
    implied,
    moments_in,
    relative_dates,
)
from publisher.checks.numbers.numerals import plain
from publisher.domain.citations import Citation

MAX_CANDIDATES = 60  # keeps a page of one repeated number from making each look-up slow
_MAX_AROUND = 12
_ADDRESS = re.compile(r"(?:https?://|www\.)[!-~]+")


@dataclass(frozen=True, eq=False)
class Mention:
    """A place where a source states a figure."""

    words: str
    passage: Passage | None  # none for a title, a date of publication or an editor's view
    start: int


@dataclass(frozen=True, eq=False)
class Stated(Mention):
    """A place where a source states an amount."""

    amount: Amount


@dataclass(frozen=True, eq=False)
class Dated(Mention):
    """A place where a source states or implies a date or a time."""

    fields: Fields


_Entry = tuple[float, Interpretation, Stated]
_SIZE = itemgetter(0)


def readable(text: str) -> str:
    """Normalize the characters and blank out web addresses, whose digits state nothing."""
    return _ADDRESS.sub(lambda found: "\0" * len(found[0]), plain(text))


def as_written(amount: Amount, text: str) -> str:
    """Return an amount's own words in the text, with the product's name if it is a version."""
    lead = text[max(0, amount.start - len(amount.name) - 1) : amount.start]
    place = lead.lower().find(amount.name) if amount.name else -1
    return (lead[place:] if place >= 0 else "") + text[amount.start : amount.end].strip()


@lru_cache(maxsize=1024)
def _extract_figures(text: str) -> tuple[tuple[Moment, ...], tuple[Amount, ...]]:
    """Return the dates and the amounts in a text.

    It is cached, since every check of an article reads the same passages.
    """
    moments, rest = moments_in(readable(text))
    return tuple(moments), tuple(amounts_in(rest))


class SourceFigures:
    """An index of the amounts, versions and dates in the sources and the editor's views."""

    def __init__(self, subject: CheckInput) -> None:
        self.amounts: list[Stated] = []
        self.dates: dict[Fields, Dated] = {}  # the first mention of each
        self.versions: dict[str, dict[str, list[Stated]]] = defaultdict(dict)
        self.labels: set[str] = set()
        self.in_passage: dict[Citation, list[Mention]] = defaultdict(list)
        self._supporting: dict[object, list[Stated]] = {}
        self._by_date: dict[Fields, list[Mention]] = defaultdict(list)
        for number, source in enumerate(subject.sources, 1):
            passages = [
                Passage(Citation(number, place), text)
                for place, text in enumerate(source.passages, 1)
            ]
            texts = [(source.title, None), (source.site, None), *((p.text, p) for p in passages)]
            self._index_source(texts, source.published.date() if source.published else None)
        self._index_source([(view, None) for view in subject.views], None)
        self._by_measure: dict[str, list[_Entry]] = defaultdict(list)
        self._by_figure: dict[float, list[_Entry]] = defaultdict(list)
        for stated in self.amounts:
            for reading in stated.amount.readings:
                entry = (agreement.in_base_units(reading), reading, stated)
                self._by_measure[agreement.measure_of(reading)].append(entry)
                self._by_figure[reading.value].append(entry)
        self._order = {stated: place for place, stated in enumerate(self.amounts)}
        for entries in self._by_measure.values():
            entries.sort(key=_SIZE)

    def supporting(self, claim: Amount) -> list[Stated]:
        """Return the sources' amounts that support a claimed amount. Caches the answer."""
        key = claim.readings, claim.hedge, claim.noun, claim.name
        if (found := self._supporting.get(key)) is None:
            found = self._supporting[key] = list(dict.fromkeys(self._find_supporting(claim)))
        return found

    def _find_supporting(self, claim: Amount) -> Iterator[Stated]:
        """Yield the amounts that agree with any reading of the claim, perhaps more than once."""
        for said in claim.readings:
            low, high = agreement.honest_range(claim, said)
            for start in (agreement.in_base_units(said), low):
                for _, known, stated in self._entries_in_range(
                    agreement.measure_of(said), start, high
                ):
                    if agreement.fits(claim, said, stated.amount, known):
                        yield stated
            for _, known, stated in self._by_figure.get(said.value, [])[:MAX_CANDIDATES]:
                one_has_unit = said.unit or known.unit
                if one_has_unit and agreement.lends_figure(claim, said, stated.amount, known):
                    yield stated

    def around(self, claim: Amount) -> list[Stated]:
        """Return the amounts nearest to a claim in size, or with its figure, in source order."""
        if not claim.readings:
            return self.amounts
        said = claim.readings[0]
        entries = self._by_measure.get(agreement.measure_of(said), [])
        at = bisect_left(entries, agreement.in_base_units(said), key=_SIZE)
        near = entries[max(at - MAX_CANDIDATES, 0) : at + MAX_CANDIDATES]
        near += self._by_figure.get(said.value, [])[:MAX_CANDIDATES]
        return sorted({stated for _, _, stated in near}, key=self._order.__getitem__)

    def dating(self, readings: Iterable[Fields]) -> list[Mention]:
        """Return the mentions that state or imply any of these readings of a date."""
        return [each for said in readings for each in self._by_date.get(said, [])[:MAX_CANDIDATES]]

    def _entries_in_range(self, measure: str, low: float, high: float) -> Iterator[_Entry]:
        """Return up to `MAX_CANDIDATES` amounts of one measure from `low` to `high`."""
        entries = self._by_measure.get(measure, [])
        first = bisect_left(entries, low, key=_SIZE)
        return takewhile(lambda entry: entry[0] <= high, entries[first : first + MAX_CANDIDATES])

    def _index_source(
        self, texts: list[tuple[str, Passage | None]], published: date | None
    ) -> None:
        """Index the amounts and dates in one source's texts, with the dates that they imply."""
        earlier: Fields = frozenset()
        if published:
            self._index_date(Dated("", None, 0, fields_of(published)), None, earlier)
        for text, passage in texts:
            dates = self._index_text(text, passage)
            if published:
                dates += (Dated("", None, 0, each) for each in relative_dates(text, published))
            # "On the 5th" and "in March" take what they leave out from the dates around them.
            around = dict.fromkeys(part for each in dates for part in sorted(each.fields))
            here = frozenset([p for p in around if p[0] in ("year", "month")][:_MAX_AROUND])
            named = {name for name, _ in here}
            earlier = here | {part for part in earlier if part[0] not in named}
            for each in dates:
                self._index_date(each, published, earlier)

    def _index_date(self, dated: Dated, published: date | None, around: Fields) -> None:
        """File a mention under every date that it implies."""
        for fields in implied(dated.fields, published, around):
            self._by_date[fields].append(dated)

    def _index_text(self, text: str, passage: Passage | None) -> list[Dated]:
        """Record the amounts, versions and dates in one text, and return its dates."""
        moments, figures = _extract_figures(text)
        dates = [
            Dated(text[moment.start : moment.end], passage, moment.start, fields)
            for moment in moments
            for fields in moment.readings
        ]
        amounts = [Stated(as_written(each, text), passage, each.start, each) for each in figures]
        for stated in amounts:
            amount = stated.amount
            self.labels.add(amount.label)
            if amount.name:
                self.versions[amount.name].setdefault(amount.label, []).append(stated)
            if year := year_in(amount):
                dates.append(Dated(amount.label, passage, amount.start, year))
        self.amounts += amounts
        for dated in dates:
            self.dates.setdefault(dated.fields, dated)
        if passage:
            self.in_passage[passage.citation] = [*amounts, *dates]
        return list(dates)

"""Indexes the amounts and dates in an article's sources, and finds those that support a claim."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import takewhile
from math import isclose
from operator import itemgetter

from publisher.checks.contract import CheckInput, Passage
from publisher.checks.numbers.amounts import Amount, Interpretation, find_amounts
from publisher.checks.numbers.dates import (
    DateFields,
    DateOrTime,
    find_dates,
    implied_dates,
    relative_dates,
    to_date_fields,
)
from publisher.checks.numbers.numerals import normalize_characters
from publisher.checks.numbers.periods import find_dateline
from publisher.checks.numbers.units import count_different_things
from publisher.domain.citations import Citation

MAX_CANDIDATES = 60  # keeps a page of one repeated number from making each look-up slow
_MAX_AROUND = 12
_MAX_OPENING = 3  # passages in which a dateline may stand
_ADDRESS = re.compile(r"(?:https?://|www\.)[!-~]+")


@dataclass(frozen=True, eq=False)
class Mention:
    """A place where a source states a figure."""

    words: str
    passage: Passage | None  # none for a title, a date of publication or an editor's view
    start: int


@dataclass(frozen=True, eq=False)
class AmountMention(Mention):
    """A place where a source states an amount."""

    amount: Amount


@dataclass(frozen=True, eq=False)
class DateMention(Mention):
    """A place where a source states or implies a date or a time."""

    fields: DateFields


_Entry = tuple[float, Interpretation, AmountMention]
_SIZE = itemgetter(0)


def normalize_and_mask_urls(text: str) -> str:
    """Normalize the characters and blank out web addresses, whose digits state nothing."""
    return _ADDRESS.sub(lambda found: "\0" * len(found[0]), normalize_characters(text))


def amount_text(amount: Amount, text: str) -> str:
    """Return an amount's own words in the text, with the product's name if it is a version."""
    lead = text[max(0, amount.start - len(amount.name) - 1) : amount.start]
    place = lead.lower().find(amount.name) if amount.name else -1
    return (lead[place:] if place >= 0 else "") + text[amount.start : amount.end].strip()


@lru_cache(maxsize=1024)
def extract_figures(text: str) -> tuple[tuple[DateOrTime, ...], tuple[Amount, ...]]:
    """Return the dates and the amounts in a text.

    It is cached, since every check of an article reads the same passages.
    """
    moments, rest = find_dates(normalize_and_mask_urls(text))
    return tuple(moments), tuple(find_amounts(rest))


class SourceFigures:
    """An index of the amounts, versions and dates in the sources and the editor's views."""

    def __init__(self, article: CheckInput) -> None:
        self.amounts: list[AmountMention] = []
        self.dates: dict[DateFields, DateMention] = {}  # the first mention of each
        self.versions: dict[str, dict[str, list[AmountMention]]] = defaultdict(dict)
        self.labels: set[str] = set()
        self.in_passage: dict[Citation, list[Mention]] = defaultdict(list)
        self._supporting: dict[object, list[AmountMention]] = {}
        self._by_date: dict[DateFields, list[Mention]] = defaultdict(list)
        for number, source in enumerate(article.sources, 1):
            passages = [
                Passage(Citation(number, place), text)
                for place, text in enumerate(source.passages, 1)
            ]
            texts = [(source.title, None), (source.site, None), *((p.text, p) for p in passages)]
            published = source.published.date() if source.published else None
            if dateline := _read_dateline(source.passages):
                published = published or _to_day(dateline)
                # It dates the whole report, so it belongs to no one passage.
                self._index_date(DateMention("", None, 0, dateline), published, frozenset())
            self._index_source(texts, published)
        self._index_source([(view, None) for view in article.views], None)
        self._by_measure: dict[str, list[_Entry]] = defaultdict(list)
        self._by_figure: dict[float, list[_Entry]] = defaultdict(list)
        for stated in self.amounts:
            for reading in stated.amount.readings:
                entry = (to_base_units(reading), reading, stated)
                self._by_measure[measure_name(reading)].append(entry)
                self._by_figure[reading.value].append(entry)
        self._order = {stated: place for place, stated in enumerate(self.amounts)}
        for entries in self._by_measure.values():
            entries.sort(key=_SIZE)

    def find_supporting(self, claim: Amount) -> list[AmountMention]:
        """Return the sources' amounts that support a claimed amount. Caches the answer."""
        key = claim.readings, claim.hedge, claim.noun, claim.name
        if (found := self._supporting.get(key)) is None:
            found = self._supporting[key] = list(dict.fromkeys(self._search_supporting(claim)))
        return found

    def _search_supporting(self, claim: Amount) -> Iterator[AmountMention]:
        """Yield the amounts that agree with any reading of the claim, perhaps more than once."""
        for claimed in claim.readings:
            low, high = acceptable_range(claim, claimed)
            for start in (to_base_units(claimed), low):
                for _, known, stated in self._entries_in_range(measure_name(claimed), start, high):
                    if supports_claim(claim, claimed, stated.amount, known):
                        yield stated
            for _, known, stated in self._by_figure.get(claimed.value, [])[:MAX_CANDIDATES]:
                one_has_unit = claimed.unit or known.unit
                if one_has_unit and agrees_without_unit(claim, claimed, stated.amount, known):
                    yield stated

    def find_nearby_amounts(self, claim: Amount) -> list[AmountMention]:
        """Return the amounts nearest to a claim in size, or with its figure, in source order."""
        if not claim.readings:
            return self.amounts
        claimed = claim.readings[0]
        entries = self._by_measure.get(measure_name(claimed), [])
        at = bisect_left(entries, to_base_units(claimed), key=_SIZE)
        near = entries[max(at - MAX_CANDIDATES, 0) : at + MAX_CANDIDATES]
        near += self._by_figure.get(claimed.value, [])[:MAX_CANDIDATES]
        return sorted({stated for _, _, stated in near}, key=self._order.__getitem__)

    def find_matching_dates(self, readings: Iterable[DateFields]) -> list[Mention]:
        """Return the mentions that state or imply any of these readings of a date."""
        return [
            each for claimed in readings for each in self._by_date.get(claimed, [])[:MAX_CANDIDATES]
        ]

    def _entries_in_range(self, measure: str, low: float, high: float) -> Iterator[_Entry]:
        """Return up to `MAX_CANDIDATES` amounts of one measure from `low` to `high`."""
        entries = self._by_measure.get(measure, [])
        first = bisect_left(entries, low, key=_SIZE)
        return takewhile(lambda entry: entry[0] <= high, entries[first : first + MAX_CANDIDATES])

    def _index_source(
        self, texts: list[tuple[str, Passage | None]], published: date | None
    ) -> None:
        """Index the amounts and dates in one source's texts, with the dates that they imply."""
        earlier: DateFields = frozenset()
        if published:
            self._index_date(DateMention("", None, 0, to_date_fields(published)), None, earlier)
        for text, passage in texts:
            dates = self._index_text(text, passage)
            if published:
                dates += (
                    DateMention("", None, 0, each) for each in relative_dates(text, published)
                )
            # "On the 5th" and "in March" take what they leave out from the dates around them.
            around = dict.fromkeys(part for each in dates for part in sorted(each.fields))
            here = frozenset([p for p in around if p[0] in ("year", "month")][:_MAX_AROUND])
            named = {name for name, _ in here}
            earlier = here | {part for part in earlier if part[0] not in named}
            for each in dates:
                self._index_date(each, published, earlier)

    def _index_date(self, dated: DateMention, published: date | None, around: DateFields) -> None:
        """File a mention under every date that it implies."""
        for fields in implied_dates(dated.fields, published, around):
            self._by_date[fields].append(dated)

    def _index_text(self, text: str, passage: Passage | None) -> list[DateMention]:
        """Record the amounts, versions and dates in one text, and return its dates."""
        moments, figures = extract_figures(text)
        dates = [
            DateMention(text[moment.start : moment.end], passage, moment.start, fields)
            for moment in moments
            for fields in moment.readings
        ]
        amounts = [
            AmountMention(amount_text(each, text), passage, each.start, each) for each in figures
        ]
        for stated in amounts:
            amount = stated.amount
            self.labels.add(amount.label)
            if amount.name:
                self.versions[amount.name].setdefault(amount.label, []).append(stated)
            if year := parse_year(amount):
                dates.append(DateMention(amount.label, passage, amount.start, year))
        self.amounts += amounts
        for dated in dates:
            self.dates.setdefault(dated.fields, dated)
        if passage:
            self.in_passage[passage.citation] = [*amounts, *dates]
        return list(dates)


def _read_dateline(passages: Sequence[str]) -> DateFields | None:
    """Return the date in a source's dateline, if its opening has one."""
    for text in passages[:_MAX_OPENING]:
        if found := find_dateline(normalize_characters(text), extract_figures(text)[0]):
            return found.readings[0]
    return None


def _to_day(fields: DateFields) -> date | None:
    """Return the day that the fields name, or None if they lack a year or there is no such day."""
    known = dict(fields)
    try:
        return date(known["year"], known["month"], known["day"])
    except (KeyError, ValueError):
        return None


_DIRECTION = {"over": 1, "under": -1, "nearly": -1}


def to_base_units(reading: Interpretation) -> float:
    """Return the value converted to its measure's base unit, such as metres or seconds."""
    unit = reading.unit
    return reading.value * unit.size + unit.zero if unit else reading.value


def measure_name(reading: Interpretation) -> str:
    """Return what the unit measures, such as "length" or "dollar"; "" if there is no unit."""
    return reading.unit.measure if reading.unit else ""


def parse_year(amount: Amount) -> DateFields | None:
    """Return the amount as date fields if it could be a year, such as a bare 2024; else None."""
    if re.fullmatch(r"(?:1[5-9]|2[01])\d\d", amount.label) and not amount.readings[0].unit:
        return frozenset({("year", int(amount.label))})
    return None


def acceptable_range(claim: Amount, reading: Interpretation) -> tuple[float, float]:
    """Return the lowest and highest true values, in base units, that a claim could stand for.

    It allows for rounding, and for a hedge such as "about" or "over".
    """
    value, step = reading.value, reading.step
    if claim.hedge == "several":
        low, high = step, value
    else:
        # A hedged 25 or 150 was rounded to the nearest 5 or 50.
        wide = step * 5 if value > 10 * step and round(value / step) % 5 == 0 else step
        rounding = min(step / 2, value * 0.05)
        about = max(min(step / 2, value * 0.15), min(wide / 2, value * 0.06), value * 0.02)
        below, above = {
            "": (rounding, rounding),
            "about": (about, about),
            "nearly": (max(min(wide * 0.999, value * 0.15), value * 0.02), 0),
            "over": (0, min(wide, value * (0.5 if value > step else 1)) * 0.999),
            "under": (min(wide, value * 0.5) * 0.999, 0),
        }[claim.hedge]
        low, high = value - below, value + above
    low, high = (to_base_units(Interpretation(each, step, reading.unit)) for each in (low, high))
    return low - abs(low) * 1e-12, high + abs(high) * 1e-12


def supports_claim(
    claim: Amount, claimed: Interpretation, source: Amount, known: Interpretation
) -> bool:
    """Return whether a source's amount supports a claim, given their nouns, hedges and rounding.

    The two readings must be of one measure, with the source's in the claim's acceptable range.
    """
    if count_different_things(claim.noun, source.noun):
        return False
    if source.idiom and not (known.unit or source.noun):
        # The 万 of 包罗万象 counts nothing, but the "one" of "found it in one" does.
        is_one = source.end - source.start == len("one") and known.value == claimed.value == 1
        return is_one and bool(claim.noun)
    if source.hedge == "several":
        return claim.hedge == "several"
    if isclose(to_base_units(claimed), to_base_units(known)):
        opposed = _DIRECTION.get(claim.hedge, 0) * _DIRECTION.get(source.hedge, 0) < 0
        return not opposed and not (
            source.name and claim.noun and _is_version_not_count(source, claim)
        )
    # Versions, years and scores are not rounded, and a rounded figure gains no digits.
    if parse_year(source) and not (source.noun and source.noun == claim.noun):
        return False
    rounds = claimed.unit or claim.hedge or claim.noun or claimed.value >= 10_000
    return (
        bool(rounds)
        and not source.name
        and (claimed.step >= known.step or claimed.unit != known.unit)
    )


def agrees_without_unit(
    claim: Amount, claimed: Interpretation, source: Amount, known: Interpretation
) -> bool:
    """Return whether equal figures still agree although only one of them has a unit.

    A unit is often left out, as in a table cell or after "aged".
    """
    if claimed.unit and known.unit:
        return False
    measure = measure_name(claimed) or measure_name(known)
    if measure == "rank":
        return True
    if claimed.unit:
        return not (source.noun or source.name or source.idiom or source.casual)
    return not claim.noun and measure != "percent"


def _is_version_not_count(source: Amount, claim: Amount) -> bool:
    """Given a named figure in the source, return whether the claim counts something else."""
    return not claim.name and source.noun != claim.noun

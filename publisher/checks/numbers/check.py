"""Flags each number, version and date that no source supports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import isclose

from publisher.checks.contract import Passage, Subject
from publisher.checks.numbers.agreement import in_base_units, measure_of
from publisher.checks.numbers.amounts import Amount, amounts_in
from publisher.checks.numbers.dates import Moment, moments_in
from publisher.checks.numbers.evidence import Dated, Evidence, Stated, readable, year_in
from publisher.checks.sentences import Sentence
from publisher.domain.flags import UNCHECKED, Flag

KIND = "number"
MOST_FLAGS = 200

_COUNT = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3}|two|three|four|five|six|seven|eight|nine|ten)"
_NUMBERING = re.compile(
    r"^\W{0,3}(?:\d{1,2}(?:\.\d{1,2}){0,3}(?:[.)、:|](?!\d))|[一二三四五六七八九十]{1,3}[、)])"
    rf"|\b(?:step|part|tip|figure|table|section|chapter|example|option|method|lesson) {_COUNT}\b"
    rf"|(?:步骤|方法|方案|示例|技巧|(?<![代发地试意])[图表]) ?{_COUNT}(?![\d.%])|第 ?{_COUNT} ?(?:步|部分|章|节|点)"
    rf"|(?<![\d.]){_COUNT} ?(?:[个大条点种] ?)(?:关键|核心|主要|实用|重要)?的?"
    r"(?:原因|理由|要点|看点|建议|步骤|方面|技巧|启示|方法|趋势|变化|问题|细节|亮点|误区|观察|判断)"
    rf"|(?<![\d.]){_COUNT} ?(?:件事|步(?![枪兵])|分钟[看读了学])"
    rf"|\b{_COUNT} (?:\w+ )?(?:reasons|things|takeaways|tips|steps|ways|lessons|questions|stories)\b"
    r"|\b24/7\b|\[\d{1,2}\]",
    re.IGNORECASE | re.ASCII,
)
_HEADING_NUMBER = re.compile(r"^(?:0\d|\d(?:\.\d){1,2}) |^\d{1,2}$")


@dataclass(frozen=True)
class _Doubt:
    words: str
    reason: str
    passage: Passage | None = None


def unsupported_numbers(subject: Subject) -> Iterator[Flag]:
    evidence = Evidence(subject)
    flags = (
        subject.flag(KIND, sentence, doubt.reason, doubt.words, doubt.passage)
        for sentence in subject.sentences
        for doubt in _SentenceCheck(subject, evidence, sentence).doubts()
    )
    yield from islice(flags, MOST_FLAGS)
    if next(flags, None):
        yield Flag(UNCHECKED, "", f"The number check stopped after {MOST_FLAGS} flags.")


@dataclass(frozen=True)
class _SentenceCheck:
    subject: Subject
    evidence: Evidence
    sentence: Sentence

    def doubts(self) -> Iterator[_Doubt]:
        text = _NUMBERING.sub(_blank, readable(self.sentence.text))
        if self.sentence.place == "heading":
            text = _HEADING_NUMBER.sub(_blank, text)
        moments, rest = moments_in(text)
        claims: list[Moment | Amount] = [*moments, *amounts_in(rest)]
        doubted: set[str] = set()
        for claim in sorted(claims, key=lambda each: each.start):
            words = self._words(claim, self.sentence.text)
            if words in doubted:
                continue
            if isinstance(claim, Moment):
                doubt = self._date(claim, words)
            else:
                doubt = self._amount(claim, words)
            if doubt:
                doubted.add(words)
                yield doubt

    @staticmethod
    def _words(claim: Moment | Amount, text: str) -> str:
        start, end = claim.start, claim.end
        if isinstance(claim, Amount) and claim.name:
            lead = text[max(0, start - len(claim.name) - 1) : start].lstrip()
            start -= len(lead) if lead.lower().startswith(claim.name) else 0
        return text[start:end].strip()

    def _date(self, claim: Moment, words: str) -> _Doubt | None:
        if self.evidence.supported_dates.intersection(claim.readings):
            return None
        said = claim.readings[0]
        names = {name for name, _ in said}
        home = self.subject.nearest(self.sentence)

        def likeness(each: Dated) -> tuple[int, ...]:
            same_parts = len(names & {name for name, _ in each.fields})
            return same_parts > 0, each.passage == home, len(said & each.fields), same_parts

        near = max(self.evidence.dates, key=likeness, default=None)
        return _doubt(words, near if near and likeness(near)[0] else None)

    def _amount(self, claim: Amount, words: str) -> _Doubt | None:
        if claim.idiom:
            return None
        versions = self.evidence.versions.get(claim.name, {})
        if claim.label in versions:
            return None
        if year := year_in(claim):
            if any(self.evidence.supporting(claim)):
                return None
            if not claim.noun or year in self.evidence.supported_dates:
                return self._date(Moment(claim.start, claim.end, (year,)), words)
        if versions or not claim.readings or (claim.name and "." in claim.label):
            return self._version(claim, words, versions)
        if any(self.evidence.supporting(claim)):
            return None
        if claim.casual:
            rival = self._rival(claim)
            return _doubt(words, rival) if rival else None
        return _doubt(words, self._nearest(claim))

    def _version(self, claim: Amount, words: str, versions: dict[str, Stated]) -> _Doubt | None:
        spellings = {claim.label, claim.label.removesuffix(".0"), claim.label + ".0"}
        named = versions and claim.name not in ("v", "version")
        if spellings & (versions.keys() if named else self.evidence.labels):
            return None
        # "gave Apple 30 stores" only looks like a version.
        if claim.noun and any(s.amount.noun == claim.noun for s in self.evidence.supporting(claim)):
            return None
        if not versions:
            return _doubt(words, self._nearest(claim))
        home = self.subject.nearest(self.sentence)
        near = max(versions.values(), key=lambda each: each.passage == home)
        known = self._words(near.amount, near.passage.text) if near.passage else near.words
        return _doubt(words, Stated(near.amount, known, near.passage))

    def _rival(self, claim: Amount) -> Stated | None:
        """A different number for the very same thing."""
        return self.evidence.counting.get(claim.noun) if len(claim.noun) > 1 else None

    def _nearest(self, claim: Amount) -> Stated | None:
        """The source's amount that the writer most likely meant."""
        if not claim.readings:
            return None
        said = claim.readings[0]
        home = self.subject.nearest(self.sentence)

        def likeness(each: Stated) -> float:
            known = each.amount.readings[0]
            if measure_of(known) != measure_of(said):
                same_figure = isclose(known.value, said.value)
                return 1.4 + (each.passage == home) if same_figure else 0
            low, high = sorted(abs(in_base_units(reading)) for reading in (known, said))
            same_noun = bool(claim.noun) and claim.noun == each.amount.noun
            closeness = low / high if high else 1
            return bool(said.unit) / 2 + same_noun + (each.passage == home) + closeness

        stated = (s for s in self.evidence.amounts if s.amount.readings and not s.amount.idiom)
        near = max(stated, key=likeness, default=None)
        return near if near and likeness(near) > 0.7 else None


def _blank(found: re.Match[str]) -> str:
    return "\0" * len(found[0])


def _doubt(words: str, near: Stated | Dated | None) -> _Doubt:
    if near:
        reason = f"No source supports “{words}”. The nearest that one has is “{near.words}”."
        return _Doubt(words, reason, near.passage)
    return _Doubt(words, f"No source supports “{words}”.")

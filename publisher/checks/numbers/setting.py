"""Tells a figure that supports a claim from an equal one that is about something else.

Small and round numbers occur all over a page. A claim is doubted when a different figure of its
kind stands where the sentence points, by its citation or its words, and the equal one does not.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import fsum, isclose, log

from publisher.checks.contract import Passage, Subject
from publisher.checks.numbers.agreement import in_base_units, measure_of, year_in
from publisher.checks.numbers.amounts import SMALL_WORDS, Amount
from publisher.checks.numbers.dates import Moment
from publisher.checks.numbers.evidence import MOST_CANDIDATES, Dated, Evidence, Mention, Stated
from publisher.checks.numbers.units import count_different_things
from publisher.checks.sentences import Sentence
from publisher.domain.citations import Citation
from publisher.domain.text import HAN, language_of, terms

Claim = Amount | Moment

# Weights, in units of one shared word that occurs in one passage only.
_CITED = 3
_BESIDE_ANOTHER_FIGURE = 1.5
_LEAD = 1.5  # by which a rival must beat twice the best support
_LEAD_UNCITED = 0.9
_LEAD_INDIRECT = 0.7  # by which it must beat support that only implies the claim
# Bounds that keep the work for each claim constant.
_MOST_PASSAGES = 24
_MOST_MENTIONS = 60
_REACH = 160

_SENTENCE_END = re.compile(r"[。！？\n]|[.!?](?=\s)")
_CLAUSE_END = re.compile(r"[。！？；，\n]|[.!?;,](?=\s)")
_Words = tuple[frozenset[str], frozenset[str]]  # of a figure's clause, and of its sentence


def are_alike(claim: Claim, mention: Mention) -> bool:
    """Whether the one could be a mistake for the other."""
    if isinstance(claim, Moment):
        names = {name for name, _ in claim.readings[0]}
        return isinstance(mention, Dated) and any(name in names for name, _ in mention.fields)
    if not isinstance(mention, Stated):
        return False
    source = mention.amount
    if source.idiom or source.name != claim.name or not (claim.readings and source.readings):
        return False
    said, known = claim.readings[0], source.readings[0]
    if measure_of(said) != measure_of(known) or source.hedge == "several" or year_in(source):
        return False
    if said.unit:
        return True
    if claim.casual and not _could_be_miscounted(claim, source):
        return False
    same_size = known.value / 20 <= said.value <= known.value * 20
    return same_size and not count_different_things(claim.noun, source.noun)


def _could_be_miscounted(claim: Amount, source: Amount) -> bool:
    """Writers sum up with 两项 or 三个, which only a count of the same thing contradicts."""
    if source.readings[0].value % 1:
        return False
    if claim.readings[0].value > 3 or claim.noun.isascii() or source.noun.isascii():
        return True
    return claim.noun == source.noun or bool(set(claim.noun[1:]) & set(source.noun[1:]))


def _says_less(rival: Mention, claim: Claim) -> bool:
    """A bare 9th does not tell against May 9."""
    if isinstance(claim, Moment) and isinstance(rival, Dated):
        return any(rival.fields <= said for said in claim.readings)
    return False


def _states(claim: Claim, mention: Mention) -> bool:
    """Whether it says so outright, unlike silent rounding, a saying or an implied date."""
    if isinstance(claim, Moment):
        return not isinstance(mention, Dated) or any(
            said <= mention.fields for said in claim.readings
        )
    if not isinstance(mention, Stated):
        return True
    return not mention.amount.idiom and any(
        measure_of(said) == measure_of(known)
        and (claim.hedge or isclose(in_base_units(said), in_base_units(known)))
        for said, known in product(claim.readings, mention.amount.readings)
    )


def _is_version(claim: Claim) -> bool:
    return isinstance(claim, Amount) and bool(claim.name)


def _share_a_clause(one: Mention, other: Mention) -> bool:
    if one.passage is None or one.passage != other.passage:
        return False
    start, end = sorted((one.start, other.start))
    return end - start < _REACH and not _CLAUSE_END.search(one.passage.text, start, end + 1)


def _words(text: str) -> frozenset[str]:
    found = (each for each in terms(text) if each not in SMALL_WORDS and not each[0].isdigit())
    return frozenset(each[:5] for each in found if len(each) > 1)  # a crude stem


def _words_around(text: str, start: int, end: int) -> _Words:
    before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    clause, sentence = (
        _words(f"{stop.split(before)[-1]} {stop.split(after)[0]}")
        for stop in (_CLAUSE_END, _SENTENCE_END)
    )
    return clause, sentence


class Places:
    """The sources' passages, by citation and by word."""

    def __init__(self, subject: Subject, evidence: Evidence) -> None:
        self.mentions = evidence.in_passage
        self._holding: dict[str, list[Citation]] = defaultdict(list)
        self.language = {each.citation: language_of(each.text) for each in subject.passages}
        self._around: dict[Mention, _Words] = {}
        for passage in subject.passages:
            for word in _words(passage.text):
                self._holding[word].append(passage.citation)

    def weight(self, words: frozenset[str]) -> float:
        counts = sorted(len(self._holding.get(word, ())) for word in words)  # for a steady sum
        return sum(1 / (1 + log(count)) for count in counts if count)

    def most_like(self, text: str) -> list[Citation]:
        scores: Counter[Citation] = Counter()
        for word in sorted(_words(text)):
            holding = self._holding.get(word, [])
            if len(holding) <= _MOST_PASSAGES:
                scores.update(dict.fromkeys(holding, _MOST_PASSAGES // max(len(holding), 1)))
        return [citation for citation, _ in scores.most_common(2)]

    def around(self, mention: Mention) -> _Words:
        if mention not in self._around:
            text = mention.passage.text if mention.passage else ""
            end = mention.start + len(mention.words)
            self._around[mention] = _words_around(text, mention.start, end)
        return self._around[mention]


class Setting:
    """Where in the sources one sentence points. `support` is what equals each of its claims."""

    def __init__(
        self, places: Places, sentence: Sentence, support: Mapping[Claim, Sequence[Mention]]
    ) -> None:
        self._places = places
        self._sentence = sentence
        self._support = support
        self._language = "zh" if re.search(f"[{HAN}]", sentence.text) else "en"
        self._cited = (sentence.citations or sentence.nearby)[:_MOST_PASSAGES]

    def rival(self, claim: Claim) -> Mention | None:
        """The likeliest figure of the claim's kind there, among those it leaves unused."""
        said = _words_around(self._sentence.text, claim.start, claim.end)
        rivals = (each for each in self._unused if are_alike(claim, each))
        return max(rivals, key=lambda each: self._fit(claim, said, each), default=None)

    def better_than_support(self, claim: Claim) -> Mention | None:
        support = self._support[claim]
        everywhere = len(support) >= MOST_CANDIDATES or any(not each.passage for each in support)
        if partner := self._paired_instead(claim):
            return partner
        if everywhere or not (rival := self.rival(claim)) or _says_less(rival, claim):
            return None
        said = _words_around(self._sentence.text, claim.start, claim.end)
        beaten = all(self._beats(claim, said, rival, each) for each in support)
        return rival if beaten else None

    def _paired_instead(self, claim: Claim) -> Mention | None:
        """Of a sentence's two figures, the sources may always give one with a different partner.

        "Artemis 1, in 2022" against "Artemis 2 in 2022" needs no common language.
        """
        others = [other for other in self._support if other != claim]
        if len(others) != 1 or not any(map(_is_version, self._support)):
            return None
        partners = self._support[others[0]][:_MOST_MENTIONS]
        if any(_share_a_clause(a, b) for a, b in product(self._support[claim], partners)):
            return None
        rivals = (e for e in self._unused if are_alike(claim, e) and not _says_less(e, claim))
        return next((e for e in rivals if any(_share_a_clause(e, p) for p in partners)), None)

    def _beats(self, claim: Claim, said: _Words, rival: Mention, equal: Mention) -> bool:
        ours, theirs = self._fit(claim, said, equal), self._fit(claim, said, rival)
        if equal.passage and (equal.passage == rival.passage or self._is_cited(equal.passage)):
            # Here only the clauses tell two figures apart, and only in one language.
            comparable = self._places.language[equal.passage.citation] == self._language
            clause_lead = self._clause_fit(said, rival) - 2 * self._clause_fit(said, equal)
            return comparable and theirs > ours and clause_lead > _LEAD
        if not _states(claim, equal):
            return theirs - ours > _LEAD_INDIRECT
        return theirs - 2 * ours > (_LEAD if self._cited else _LEAD_UNCITED)

    def _is_cited(self, passage: Passage) -> bool:
        return passage.citation in self._cited

    def _clause_fit(self, said: _Words, mention: Mention) -> float:
        return self._places.weight(said[0] & self._places.around(mention)[0])

    def _fit(self, claim: Claim, said: _Words, mention: Mention) -> float:
        if mention.passage is None:
            return 0
        citation = mention.passage.citation
        shared = self._places.weight(said[1] & self._places.around(mention)[1])
        others = {
            other
            for other, start in self._anchors.get(citation, [])[:_MOST_MENTIONS]
            if other != claim and abs(start - mention.start) < _REACH
        }
        # A figure that the sources state once places a sentence better than a common one.
        beside = fsum(len(self._support[other]) ** -0.5 for other in others)
        pointed = _CITED * self._is_cited(mention.passage) + _BESIDE_ANOTHER_FIGURE * beside
        return pointed + (shared + self._clause_fit(said, mention)) / 2

    @cached_property
    def _anchors(self) -> dict[Citation, list[tuple[Claim, int]]]:
        """Where the sentence's figures stand, which needs no common language."""
        anchors: dict[Citation, list[tuple[Claim, int]]] = defaultdict(list)
        for claim, support in self._support.items():
            for each in dict.fromkeys(support):
                if each.passage:
                    anchors[each.passage.citation].append((claim, each.start))
        return anchors

    @cached_property
    def _unused(self) -> list[Mention]:
        used = {(home, start) for home, found in self._anchors.items() for _, start in found}
        cited = [each for each in self._cited if each in self._places.mentions]
        homes = cited or [*self._places.most_like(self._sentence.text), *self._anchors]
        return [
            each
            for home in list(dict.fromkeys(homes))[:_MOST_PASSAGES]
            for each in self._places.mentions[home][:_MOST_MENTIONS]
            if (home, each.start) not in used
        ]

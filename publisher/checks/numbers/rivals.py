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

from publisher.checks.contract import CheckInput, Passage
from publisher.checks.numbers.amounts import SMALL_WORDS, Amount
from publisher.checks.numbers.counts import MAX_SUMMING_UP
from publisher.checks.numbers.dates import DateOrTime
from publisher.checks.numbers.source_figures import (
    MAX_CANDIDATES,
    AmountMention,
    DateMention,
    Mention,
    SourceFigures,
    measure_name,
    parse_year,
    to_base_units,
)
from publisher.checks.numbers.units import count_different_things, count_same_thing
from publisher.checks.sentences import Sentence
from publisher.domain.citations import Citation
from publisher.domain.text import HAN, detect_language, tokenize

Claim = Amount | DateOrTime

# Weights, in units of one shared word that occurs in one passage only.
_CITED = 3
_BESIDE_ANOTHER_FIGURE = 1.5
_LEAD = 1.5  # by which a rival must beat twice the best support
_LEAD_UNCITED = 0.9
_LEAD_INDIRECT = 0.7  # by which it must beat support that only implies the claim
# Bounds that keep the work for each claim constant.
_MAX_PASSAGES = 24
_MAX_MENTIONS = 60
_REACH = 160
_MAX_MISCOUNTED = 12
# How many figures of the sources may be looked at as rivals, in one article.
_SPARE_COMPARISONS = 100_000
_COMPARISONS_PER_CLAIM = 10

_LETTER = re.compile(r"[^\W\d]")
_SENTENCE_END = re.compile(r"[。！？\n]|[.!?](?=\s)")
_CLAUSE_END = re.compile(r"[。！？；，\n]|[.!?;,](?=\s)")
_Stems = tuple[frozenset[str], frozenset[str]]  # of a figure's clause, and of its sentence


def could_be_confused(claim: Claim, mention: Mention) -> bool:
    """Return whether a claim and a source's figure are of a kind that a writer could mix up."""
    if isinstance(claim, DateOrTime):
        names = {name for name, _ in claim.readings[0]}
        return isinstance(mention, DateMention) and any(name in names for name, _ in mention.fields)
    if not isinstance(mention, AmountMention):
        return False
    source = mention.amount
    if source.idiom or source.name != claim.name or not (claim.readings and source.readings):
        return False
    claimed, known = claim.readings[0], source.readings[0]
    if (
        measure_name(claimed) != measure_name(known)
        or source.hedge == "several"
        or parse_year(source)
    ):
        return False
    if claimed.unit:
        return True
    if claim.casual and (_is_label(mention) or not _could_be_miscounted(claim, source)):
        return False
    same_size = known.value / 20 <= claimed.value <= known.value * 20
    return same_size and not count_different_things(claim.noun, source.noun)


def _is_label(mention: AmountMention) -> bool:
    """Return whether a figure only names a thing, as in 1号线, and so counts nothing."""
    text = mention.passage.text if mention.passage else ""
    return text.startswith(("号", " 号"), mention.amount.end)


def _could_be_miscounted(claim: Amount, source: Amount) -> bool:
    """Return whether a small count in words could be a miscount of the source's amount.

    Writers sum up with 两项 or 三个, which only a count of the same thing contradicts.
    """
    value = source.readings[0].value
    if value % 1:
        return False
    if claim.readings[0].value > MAX_SUMMING_UP:
        return True
    if value > _MAX_MISCOUNTED and not count_same_thing(claim.noun, source.noun):
        return False  # Nobody miscounts the 25 of "Interstate 25", or 14 countries, as two.
    if claim.noun.isascii() or source.noun.isascii():
        return True
    return claim.noun == source.noun or bool(set(claim.noun[1:]) & set(source.noun[1:]))


def _is_less_specific(rival: Mention, claim: Claim) -> bool:
    """Return whether a rival date is only a part of the claimed one, as "the 9th" is of May 9."""
    if isinstance(claim, DateOrTime) and isinstance(rival, DateMention):
        return any(rival.fields <= claimed for claimed in claim.readings)
    return False


def _states_outright(claim: Claim, mention: Mention) -> bool:
    """Return whether a mention states the claim itself, not by rounding, idiom or implication."""
    if isinstance(claim, DateOrTime):
        return not isinstance(mention, DateMention) or any(
            claimed <= mention.fields for claimed in claim.readings
        )
    if not isinstance(mention, AmountMention):
        return True
    return not mention.amount.idiom and any(
        measure_name(claimed) == measure_name(known)
        and (claim.hedge or isclose(to_base_units(claimed), to_base_units(known)))
        for claimed, known in product(claim.readings, mention.amount.readings)
    )


def _is_version(claim: Claim) -> bool:
    """Return whether a figure follows a product's name, and so may be its version."""
    return isinstance(claim, Amount) and bool(claim.name)


def _in_same_clause(one: Mention, other: Mention) -> bool:
    """Return whether two mentions stand in the same clause of one passage."""
    if one.passage is None or one.passage != other.passage:
        return False
    start, end = sorted((one.start, other.start))
    return end - start < _REACH and not _CLAUSE_END.search(one.passage.text, start, end + 1)


def _content_stems(text: str) -> frozenset[str]:
    """Return crude stems of the text's words, without stop words and numbers."""
    found = (each for each in tokenize(text) if each not in SMALL_WORDS and not each[0].isdigit())
    return frozenset(each[:5] for each in found if len(each) > 1)  # a crude stem


def _stems_around(text: str, start: int, end: int) -> _Stems:
    """Return the word stems of the clause, and of the sentence, around a span of text."""
    before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    if not _LETTER.search(before + after):  # as in a table of figures
        return frozenset(), frozenset()
    clause, sentence = (
        f"{stop.split(before)[-1]} {stop.split(after)[0]}" for stop in (_CLAUSE_END, _SENTENCE_END)
    )
    words = _content_stems(sentence)
    return words if clause == sentence else _content_stems(clause), words


class PassageIndex:
    """Indexes the sources' passages by citation and by word, and budgets the search for rivals."""

    def __init__(self, article: CheckInput, figures: SourceFigures) -> None:
        self.mentions = figures.in_passage
        self._holding: dict[str, list[Citation]] = defaultdict(list)
        self.language = {each.citation: detect_language(each.text) for each in article.passages}
        self.comparisons_left = _SPARE_COMPARISONS
        self.over_budget = False
        self._around: dict[Mention, _Stems] = {}
        self._weights: dict[frozenset[str], float] = {}
        for passage in article.passages:
            for word in _content_stems(passage.text):
                self._holding[word].append(passage.citation)

    def weigh(self, words: frozenset[str]) -> float:
        """Score a set of words: the fewer passages hold a word, the more it adds."""
        if words not in self._weights:
            counts = (len(self._holding.get(word, ())) for word in words)
            self._weights[words] = fsum(1 / (1 + log(count)) for count in counts if count)
        return self._weights[words]

    def find_most_similar(self, text: str) -> list[Citation]:
        """Return the citations of the two passages that share the most rare words with a text."""
        scores: Counter[Citation] = Counter()
        for word in sorted(_content_stems(text)):
            holding = self._holding.get(word, [])
            if len(holding) <= _MAX_PASSAGES:
                scores.update(dict.fromkeys(holding, _MAX_PASSAGES // max(len(holding), 1)))
        return [citation for citation, _ in scores.most_common(2)]

    def stems_near(self, mention: Mention) -> _Stems:
        """Return the word stems of the clause, and of the sentence, in which a mention stands."""
        if mention not in self._around:
            text = mention.passage.text if mention.passage else ""
            end = mention.start + len(mention.words)
            self._around[mention] = _stems_around(text, mention.start, end)
        return self._around[mention]


class RivalFinder:
    """Finds rivals: figures in the sources that fit a sentence better than those it states.

    `support` holds the mentions that agree with each of the sentence's claims.
    """

    def __init__(
        self, passages: PassageIndex, sentence: Sentence, support: Mapping[Claim, Sequence[Mention]]
    ) -> None:
        self._passages = passages
        self._sentence = sentence
        self._support = support
        self._language = "zh" if re.search(f"[{HAN}]", sentence.text) else "en"
        self._cited = (sentence.citations or sentence.nearby)[:_MAX_PASSAGES]
        # A figure that the sources state once places a sentence better than a common one.
        self._rarity = {claim: len(found) ** -0.5 for claim, found in support.items() if found}
        self._total_rarity = fsum(self._rarity.values())
        passages.comparisons_left += _COMPARISONS_PER_CLAIM * len(support)

    def find_rival(self, claim: Claim) -> Mention | None:
        """Return the figure of the claim's kind that best fits the sentence but is not in it."""
        fits = self.score_fits(claim, self.list_rivals(claim))
        return max(fits, key=fits.__getitem__, default=None)

    def score_fits(self, claim: Claim, mentions: Sequence[Mention]) -> dict[Mention, float]:
        """Score how well each mention stands where the claim's sentence points."""
        claimed = _stems_around(self._sentence.text, claim.start, claim.end)
        return {each: self._context_fit(claim, claimed, each) for each in mentions}

    def is_foreign(self, mention: Mention) -> bool:
        """Return whether a mention's passage is in another language than the sentence."""
        passage = mention.passage
        return passage is not None and self._passages.language[passage.citation] != self._language

    def list_rivals(self, claim: Claim) -> list[Mention]:
        """Return the unused figures that the claim could be a mistake for; none if over budget."""
        if self._passages.comparisons_left <= 0:
            self._passages.over_budget = True
            return []
        self._passages.comparisons_left -= len(self.unused_mentions)
        return [each for each in self.unused_mentions if could_be_confused(claim, each)]

    def find_better_fit(self, claim: Claim) -> Mention | None:
        """Return a different figure that fits the sentence clearly better than all equal ones."""
        support = self._support[claim]
        everywhere = len(support) >= MAX_CANDIDATES or any(not each.passage for each in support)
        if partner := self._find_other_partner(claim):
            return partner
        if everywhere:
            return None
        claimed = _stems_around(self._sentence.text, claim.start, claim.end)
        if self._is_unbeatable(claim, claimed):
            return None
        if not (rival := self.find_rival(claim)) or _is_less_specific(rival, claim):
            return None
        fit = self._context_fit(claim, claimed, rival), self._clause_fit(claimed, rival)
        beaten = all(
            self._rival_beats(claim, claimed, fit, e, e.passage == rival.passage) for e in support
        )
        return rival if beaten else None

    def _is_unbeatable(self, claim: Claim, claimed: _Stems) -> bool:
        """Return whether even a perfect rival would lose, which saves looking for one."""
        clause, sentence = map(self._passages.weigh, claimed)
        beside = self._total_rarity - self._rarity[claim]
        pointed = _CITED * bool(self._cited) + _BESIDE_ANOTHER_FIGURE * beside
        best = pointed + (sentence + clause) / 2, clause
        equal = max(self._support[claim], key=self._count_figures_in_passage)
        return not (
            self._rival_beats(claim, claimed, best, equal, near=False)
            or (clause > _LEAD and self._rival_beats(claim, claimed, best, equal, near=True))
        )

    def _count_figures_in_passage(self, mention: Mention) -> int:
        """Count the mentions of the sentence's figures in this mention's passage."""
        return len(self._anchors[mention.passage.citation]) if mention.passage else 0

    def _find_other_partner(self, claim: Claim) -> Mention | None:
        """Return the figure that the sources pair with the sentence's other one, if not this.

        It applies to a sentence of two figures, one of them a version. "Artemis 1, in 2022" against
        "Artemis 2 in 2022" needs no common language.
        """
        if len(self._support) != 2 or not any(map(_is_version, self._support)):
            return None
        [partners] = (each[:_MAX_MENTIONS] for key, each in self._support.items() if key != claim)
        if any(_in_same_clause(a, b) for a, b in product(self._support[claim], partners)):
            return None
        rivals = (each for each in self.list_rivals(claim) if not _is_less_specific(each, claim))
        return next((e for e in rivals if any(_in_same_clause(e, p) for p in partners)), None)

    def _rival_beats(
        self, claim: Claim, claimed: _Stems, fit: tuple[float, float], equal: Mention, near: bool
    ) -> bool:
        """Return whether a rival fits the sentence clearly better than the mention `equal`.

        `fit` is the rival's, in all and by its clause. If `near`, the two share a passage.
        """
        ours, (theirs, their_clause) = self._context_fit(claim, claimed, equal), fit
        if equal.passage and (near or self._is_cited(equal.passage)):
            # Here only the clauses tell two figures apart, and only in one language.
            comparable = self._passages.language[equal.passage.citation] == self._language
            clause_lead = their_clause - 2 * self._clause_fit(claimed, equal)
            return comparable and theirs > ours and clause_lead > _LEAD
        if not _states_outright(claim, equal):
            return theirs - ours > _LEAD_INDIRECT
        return theirs - 2 * ours > (_LEAD if self._cited else _LEAD_UNCITED)

    def _is_cited(self, passage: Passage) -> bool:
        return passage.citation in self._cited

    def _clause_fit(self, claimed: _Stems, mention: Mention) -> float:
        """Score the words that the claim's clause shares with the mention's."""
        return self._passages.weigh(
            claimed[0] and claimed[0] & self._passages.stems_near(mention)[0]
        )

    def _context_fit(self, claim: Claim, claimed: _Stems, mention: Mention) -> float:
        """Score how well a mention fits the sentence, by citation, nearby figures and words."""
        if mention.passage is None:
            return 0
        citation = mention.passage.citation
        shared = self._passages.weigh(
            claimed[1] and claimed[1] & self._passages.stems_near(mention)[1]
        )
        others = {
            id(other): rarity  # A claim is slow to hash.
            for other, start, rarity in self._anchors.get(citation, [])[:_MAX_MENTIONS]
            if other is not claim and abs(start - mention.start) < _REACH
        }
        beside = fsum(others.values())
        pointed = _CITED * self._is_cited(mention.passage) + _BESIDE_ANOTHER_FIGURE * beside
        return pointed + (shared + self._clause_fit(claimed, mention)) / 2

    @cached_property
    def _anchors(self) -> dict[Citation, list[tuple[Claim, int, float]]]:
        """Where in each passage the sentence's figures stand; this needs no common language."""
        anchors: dict[Citation, list[tuple[Claim, int, float]]] = defaultdict(list)
        for claim, rarity in self._rarity.items():
            for each in dict.fromkeys(self._support[claim]):
                if each.passage:
                    anchors[each.passage.citation].append((claim, each.start, rarity))
        return anchors

    @cached_property
    def unused_mentions(self) -> list[Mention]:
        """The figures in the cited, or most similar, passages that the sentence does not state."""
        used = {
            (citation, start) for citation, found in self._anchors.items() for _, start, _ in found
        }
        return [
            each
            for citation in self.citations
            for each in self._passages.mentions[citation][:_MAX_MENTIONS]
            if (citation, each.start) not in used
        ]

    @cached_property
    def citations(self) -> list[Citation]:
        """The passages that the sentence cites or, if it cites none, those most like it."""
        cited = [each for each in self._cited if each in self._passages.mentions]
        citations = cited or [
            *self._passages.find_most_similar(self._sentence.text),
            *self._anchors,
        ]
        return list(dict.fromkeys(citations))[:_MAX_PASSAGES]

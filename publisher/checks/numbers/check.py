"""Flags each number, version and date that no source supports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import isclose

from publisher.checks.contract import CheckInput, Passage
from publisher.checks.numbers.amounts import Amount, find_amounts
from publisher.checks.numbers.dates import DateOrTime, find_dates
from publisher.checks.numbers.rivals import Claim, PassageIndex, RivalFinder, could_be_confused
from publisher.checks.numbers.source_figures import (
    MAX_CANDIDATES,
    Mention,
    SourceFigures,
    amount_text,
    measure_name,
    normalize_and_mask_urls,
    parse_year,
    to_base_units,
)
from publisher.checks.sentences import Sentence
from publisher.domain.diff import Matcher
from publisher.domain.flags import UNCHECKED, Flag
from publisher.i18n import msg

KIND = "number"
MAX_FIGURES = 10_000

_COUNT = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3}|two|three|four|five|six|seven|eight|nine|ten)"
_NUMBERING = re.compile(
    r"^\W{0,3}(?:\d{1,2}(?:\.\d{1,2}){0,3}(?:[.)、:|](?!\d))|[一二三四五六七八九十]{1,3}[、)])"
    rf"|\b(?:step|part|tip|figure|table|section|chapter|example|option|method|lesson) {_COUNT}\b"
    rf"|(?:步骤|方法|方案|示例|技巧|(?<![代发地试意])[图表]) ?{_COUNT}(?![\d.%])"
    rf"|第 ?{_COUNT} ?(?:步|部分|章|节|点)"
    rf"|(?<![\d.]){_COUNT} ?(?:[个大条点种] ?)(?:关键|核心|主要|实用|重要)?的?"
    r"(?:原因|理由|要点|看点|建议|步骤|方面|技巧|启示|方法|趋势|变化|问题|细节|亮点|误区|观察|判断"
    r"|说法|口径|观点|看法|解释|可能|选择)"
    rf"|(?<![\d.]){_COUNT} ?(?:件事|步(?![枪兵])|分钟[看读了学])"
    rf"|\b{_COUNT} (?:\w+ )?(?:reasons|things|takeaways|tips|steps|ways"
    r"|lessons|questions|stories|explanations|possibilities)\b"
    r"|\b(?:24/7|[23]D|2FA|[BCPO]2[BCPO])\b|\[\d{1,2}\]",
    re.IGNORECASE | re.ASCII,
)
_HEADING_NUMBER = re.compile(r"^(?:0\d|\d(?:\.\d){1,2}) |^\d{1,2}$")


@dataclass(frozen=True)
class _NumberProblem:
    """A figure to flag, with the reason and the passage to show."""

    words: str
    reason: str
    passage: Passage | None = None


def check_numbers(article: CheckInput) -> Iterator[Flag]:
    """Flag each number, version or date that the sources lack, or give for something else."""
    figures = SourceFigures(article)
    passages = PassageIndex(article, figures)
    count = 0
    for sentence in article.sentences:
        check = _SentenceCheck(figures, passages, sentence)
        if (count := count + len(check.support)) > MAX_FIGURES:
            reason = msg(
                "The check of numbers stopped at the limit of {limit:,} figures.", limit=MAX_FIGURES
            )
            yield Flag(UNCHECKED, "", reason, KIND)
            return
        for each in check.find_problems():
            yield article.flag(KIND, sentence, each.reason, each.words, each.passage)
    if passages.over_budget:
        reason = msg("There are too many figures to tell whether each is said of the right thing.")
        yield Flag(UNCHECKED, "", reason, KIND)


def _find_claims(sentence: Sentence) -> list[Claim]:
    """Return the dates and amounts that a sentence states, leaving out numbering and idioms."""
    text = _NUMBERING.sub(_mask_match, normalize_and_mask_urls(sentence.text))
    if sentence.place == "heading":
        text = _HEADING_NUMBER.sub(_mask_match, text)
    moments, rest = find_dates(text)
    claims: list[Claim] = [*moments, *(each for each in find_amounts(rest) if not each.idiom)]
    return sorted(claims, key=lambda each: each.start)


def _mask_match(found: re.Match[str]) -> str:
    """Return as many NUL characters as the match is long, so that positions are kept."""
    return "\0" * len(found[0])


class _SentenceCheck:
    """Checks the figures in one sentence against the sources."""

    def __init__(self, figures: SourceFigures, passages: PassageIndex, sentence: Sentence) -> None:
        self.figures = figures
        self.text = sentence.text
        self.is_quoted = sentence.place == "quotation"  # The quote check holds it to its words.
        claims = [self._resolve_bare_year(claim) for claim in _find_claims(sentence)]
        self.support = {claim: self._find_support(claim) for claim in claims}
        self.rivals = RivalFinder(passages, sentence, self.support)

    def find_problems(self) -> Iterator[_NumberProblem]:
        """Yield a problem for each distinct figure in the sentence that should be flagged."""
        flagged: set[str] = set()
        for claim in self.support:
            if isinstance(claim, Amount):
                words = amount_text(claim, self.text)
            else:
                words = self.text[claim.start : claim.end]
            if words not in flagged and (problem := self._check_claim(claim, words)):
                flagged.add(words)
                yield problem

    def _check_claim(self, claim: Claim, words: str) -> _NumberProblem | None:
        """Return a problem if the sources lack the figure or give it for something else."""
        if self.support[claim]:
            if self.is_quoted or not (rival := self.rivals.find_better_fit(claim)):
                return None
            reason = msg(
                "The sources have “{words}” only elsewhere. On this they say “{theirs}”.",
                words=words,
                theirs=rival.words,
            )
            return _NumberProblem(words, reason, rival.passage)
        near = self.rivals.find_rival(claim)
        if isinstance(claim, Amount) and claim.casual and not near:
            return None
        if near := near or self._closest_mention(claim):
            reason = msg(
                "No source supports “{words}”. The nearest that one has is “{nearest}”.",
                words=words,
                nearest=near.words,
            )
            return _NumberProblem(words, reason, near.passage)
        return _NumberProblem(words, msg("No source supports “{words}”.", words=words))

    def _resolve_bare_year(self, claim: Claim) -> Claim:
        """Treat a bare 2024 as a year, unless a source counts that many or names a version so."""
        if isinstance(claim, DateOrTime) or not (year := parse_year(claim)):
            return claim
        is_year = self.figures.find_matching_dates([year])
        if not is_year and (claim.noun or self.figures.find_supporting(claim)):
            return claim
        if any(
            each.amount.noun == claim.noun != "" for each in self.figures.find_supporting(claim)
        ):
            return claim
        return DateOrTime(claim.start, claim.end, (year,))

    def _find_support(self, claim: Claim) -> list[Mention]:
        """Return the mentions in the sources that agree with a date, amount or version."""
        if isinstance(claim, DateOrTime):
            return self.figures.find_matching_dates(claim.readings)
        stated = self.figures.find_supporting(claim)
        versions = self.figures.versions.get(claim.name, {})
        if not (versions or not claim.readings or (claim.name and "." in claim.label)):
            return [*stated]
        spellings = {claim.label, claim.label.removesuffix(".0"), claim.label + ".0"}
        named = versions and claim.name not in ("v", "version")
        if named and (spelt := sorted(spellings & versions.keys())):
            return [each for label in spelt for each in versions[label][:MAX_CANDIDATES]]
        if not named and spellings & self.figures.labels:
            return [Mention(claim.label, None, 0), *stated]
        # "gave Apple 30 stores" only looks like a version.
        return [each for each in stated if claim.noun and each.amount.noun == claim.noun]

    def _closest_mention(self, claim: Claim) -> Mention | None:
        """Return the figure, from anywhere in the sources, that the writer most likely meant."""
        if isinstance(claim, DateOrTime):
            claimed = claim.readings[0]
            alike = (each for each in self.figures.dates.values() if could_be_confused(claim, each))
            return max(alike, key=lambda each: len(claimed & each.fields), default=None)
        if versions := self.figures.versions.get(claim.name):
            return max(
                (mentions[0] for mentions in islice(versions.values(), MAX_CANDIDATES)),
                key=lambda each: Matcher(claim.label, each.amount.label).ratio(),
            )
        around = self.figures.find_nearby_amounts(claim)
        near = max(around, key=lambda each: _amount_similarity(claim, each.amount), default=None)
        return near if near and _amount_similarity(claim, near.amount) > 0.5 else None


def _amount_similarity(claim: Amount, source: Amount) -> float:
    """Score how likely a claim is a mistake for a source's amount, by unit, noun and size."""
    if not (claim.readings and source.readings):
        return not claim.readings and not source.readings
    claimed, known = claim.readings[0], source.readings[0]
    if source.idiom:
        return 0
    if measure_name(known) != measure_name(claimed):
        return 1.4 if isclose(known.value, claimed.value) else 0
    low, high = sorted(abs(to_base_units(reading)) for reading in (known, claimed))
    same_noun = claim.noun == source.noun != ""
    return bool(claimed.unit) / 2 + same_noun + (low / high if high else 1)

"""Flags each number, version and date that no source supports."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from publisher.checks.contract import CheckInput, Passage
from publisher.checks.numbers.amounts import Amount, find_amounts
from publisher.checks.numbers.arithmetic import (
    Operand,
    Working,
    can_be_operand,
    can_be_result,
    convert_units,
    find_intended,
    format_result,
    is_worked_out,
    list_elapsed_years,
    list_workings,
)
from publisher.checks.numbers.counts import (
    MAX_SUMMING_UP,
    counts_something_else,
    is_small_count,
    measure_lists,
)
from publisher.checks.numbers.dates import DateFields, DateOrTime, find_dates
from publisher.checks.numbers.exchange import (
    get_currency,
    list_conversions,
    list_foreign_money,
    list_rates,
    restates,
    states_rate,
)
from publisher.checks.numbers.nearest import compare_sizes, find_nearest, measure_likeness
from publisher.checks.numbers.periods import Period, dates_a_correction, find_periods, is_respelt
from publisher.checks.numbers.rivals import Claim, PassageIndex, RivalFinder
from publisher.checks.numbers.source_figures import (
    MAX_CANDIDATES,
    AmountMention,
    DateMention,
    Mention,
    SourceFigures,
    amount_text,
    measure_name,
    normalize_and_mask_urls,
    parse_year,
    to_base_units,
)
from publisher.checks.numbers.units import count_same_thing
from publisher.checks.sentences import Sentence
from publisher.domain.currencies import ExchangeRate
from publisher.domain.flags import UNCHECKED, Flag
from publisher.i18n import msg

KIND = "number"
MAX_FIGURES = 10_000

_LOOSE_DATE_PARTS = {"month", "quarter", "half", "weekday", "decade"}
_MIN_LIKENESS = 0.3  # of a claim to a result whose operands the sentence does not state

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
    about_wording: bool = False


def check_numbers(article: CheckInput) -> Iterator[Flag]:
    """Flag each number, version or date that the sources lack, or give for something else."""
    figures = SourceFigures(article)
    passages = PassageIndex(article, figures)
    rates = cache(partial(list_rates, article))  # Few articles convert any money.
    count = 0
    for sentence in article.sentences:
        check = _SentenceCheck(article, figures, passages, rates, sentence)
        if (count := count + len(check.support)) > MAX_FIGURES:
            reason = msg(
                "The check of numbers stopped at the limit of {limit:,} figures.", limit=MAX_FIGURES
            )
            yield Flag(UNCHECKED, "", reason, KIND)
            return
        for each in check.find_problems():
            flag = article.flag(KIND, sentence, each.reason, each.words, each.passage)
            yield replace(flag, about_wording=each.about_wording)
    if passages.over_budget:
        reason = msg("There are too many figures to tell whether each is said of the right thing.")
        yield Flag(UNCHECKED, "", reason, KIND)


def _find_claims(sentence: Sentence) -> list[Claim]:
    """Return the dates and amounts that a sentence states, leaving out numbering and idioms."""
    text = _NUMBERING.sub(_mask_match, normalize_and_mask_urls(sentence.text))
    if sentence.place == "heading":
        text = _HEADING_NUMBER.sub(_mask_match, text)
    moments, rest = find_dates(text)
    moments = [each for each in moments if not dates_a_correction(text, each)]
    claims: list[Claim] = [*moments, *(each for each in find_amounts(rest) if not each.idiom)]
    return sorted(claims, key=lambda each: each.start)


def _mask_match(found: re.Match[str]) -> str:
    """Return as many NUL characters as the match is long, so that positions are kept."""
    return "\0" * len(found[0])


class _SentenceCheck:
    """Checks the figures in one sentence against the sources."""

    def __init__(
        self,
        article: CheckInput,
        figures: SourceFigures,
        passages: PassageIndex,
        rates: Callable[[], Sequence[ExchangeRate]],
        sentence: Sentence,
    ) -> None:
        self.article = article
        self.rates = rates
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
        rival = None
        if self.support[claim] and (
            self.is_quoted or not (rival := self.rivals.find_better_fit(claim))
        ):
            return None
        if self._respells_period(claim) or (
            isinstance(claim, Amount) and self._is_writers_own(claim)
        ):
            return None
        if rival:
            reason = msg(
                "The sources have “{words}” only elsewhere. On this they say “{theirs}”.",
                words=words,
                theirs=rival.words,
            )
            return _NumberProblem(words, reason, rival.passage, about_wording=True)
        if isinstance(claim, Amount) and claim.casual and not self._could_be_miscounted(claim):
            return None
        near = find_nearest(claim, self.figures, self.rivals)
        if isinstance(claim, Amount) and (wrong := self._correct_calculation(claim, words, near)):
            return wrong
        reason = msg("No source supports “{words}”.", words=words)
        if near:
            reason = msg(
                "No source supports “{words}”. The nearest that one has is “{nearest}”.",
                words=words,
                nearest=near.words,
            )
        passage = near.passage if near else None
        return _NumberProblem(words, reason, passage, self._may_be_reworded(claim))

    def _could_be_miscounted(self, claim: Amount) -> bool:
        """Tell whether a count in words has a rival; for two or three, one on the same subject."""
        if not self.rivals.list_rivals(claim):
            return False
        if claim.readings[0].value > MAX_SUMMING_UP or not is_small_count(claim):
            return True
        return self._is_contradicted(claim) or bool(find_nearest(claim, self.figures, self.rivals))

    def _is_writers_own(self, claim: Amount) -> bool:
        """Tell whether the writer rightly counted, worked out or converted a figure."""
        if is_small_count(claim) and self._counts_a_list(claim):
            return True
        if states_rate(claim, self.text, self.article.exchange_rates):
            return True
        return any(is_worked_out(claim, each) for each in self._list_calculations(claim) if each)

    def _counts_a_list(self, claim: Amount) -> bool:
        """Tell whether the sentence lists that many, or its passages do and give no other count."""
        count = claim.readings[0].value
        if count in measure_lists(self.text):
            return True
        rivals = (e.amount for e in self.rivals.list_rivals(claim) if isinstance(e, AmountMention))
        is_listed = any(count in measure_lists(each.text) for each in self._passages)
        return is_listed and all(counts_something_else(claim, each) for each in rivals)

    def _is_contradicted(self, claim: Claim) -> bool:
        """Tell whether its passages count the same thing otherwise, or give a date as exact."""
        rivals = self.rivals.list_rivals(claim)
        if isinstance(claim, Amount):
            nouns = (each.amount.noun for each in rivals if isinstance(each, AmountMention))
            return any(count_same_thing(claim.noun, noun) for noun in nouns)
        parts = dict(claim.readings[0]).keys()
        return any(dict(e.fields).keys() >= parts for e in rivals if isinstance(e, DateMention))

    def _may_be_reworded(self, claim: Claim) -> bool:
        """Tell whether an unsupported claim is a small count or a period that words could imply."""
        if isinstance(claim, DateOrTime):
            is_loose = dict(claim.readings[0]).keys() <= _LOOSE_DATE_PARTS
        else:
            is_short_time = claim.casual and measure_name(claim.readings[0]) == "duration"
            is_loose = is_small_count(claim) or is_short_time
        return is_loose and not self._is_contradicted(claim)

    def _list_calculations(self, claim: Amount) -> tuple[list[Working], list[Working]]:
        """List the arithmetic that a claim's words call for, and the conversions to its money."""
        if self.is_quoted or not can_be_result(claim):
            return [], []
        operands = [each for each in self._operands if each.amount is not claim]
        foreign = list_foreign_money(claim, operands)
        conversions = list(list_conversions(claim, foreign, self.rates())) if foreign else []
        elapsed = list_elapsed_years(claim, self.text, *self._years)
        return elapsed or list_workings(claim, self.text, operands), conversions

    @cached_property
    def _years(self) -> tuple[set[int], set[int]]:
        """The years that the sentence states with support, and those in its passages."""
        own = (c.readings[0] for c, s in self.support.items() if s and isinstance(c, DateOrTime))
        cited = (e.fields for e in self.rivals.unused_mentions if isinstance(e, DateMention))
        return _list_years(own), _list_years(cited)

    @cached_property
    def _operands(self) -> list[Operand]:
        """The sentence's supported amounts, then the other amounts of its passages."""
        own = [
            Operand(amount_text(claim, self.text), claim, found[0].passage, is_own=True)
            for claim, found in self.support.items()
            if found and isinstance(claim, Amount)
        ]
        cited = [
            Operand(each.words, each.amount, each.passage, is_own=False)
            for each in self.rivals.unused_mentions
            if isinstance(each, AmountMention)
        ]
        return [each for each in (*own, *cited) if can_be_operand(each.amount)][:MAX_CANDIDATES]

    def _correct_calculation(
        self, claim: Amount, words: str, near: Mention | None
    ) -> _NumberProblem | None:
        """Return a problem that gives the right result, or says that a conversion has no rate.

        Returns None if it is unclear what was worked out, or if a slip for `near` is likelier.
        """
        if not can_be_result(claim):
            return None
        workings, conversions = self._list_calculations(claim)
        foreign = list_foreign_money(claim, self._operands)
        restated = [e for e in self._operands if e.is_own and restates(self.text, e.amount, claim)]
        if original := next((each for each in foreign if each in restated), None):
            foreign, workings, near = [original], [], None
            conversions = [each for each in conversions if each.operands == (original,)]
        if foreign and not (conversions or near):
            return _explain_missing_rate(claim, words, foreign)
        in_other_units = list(convert_units(claim, restated))
        working = find_intended(in_other_units or [*workings, *conversions])
        if not (working and working.operands):  # Which years were meant is only a guess.
            return None
        likeness = compare_sizes(working.result, to_base_units(claim.readings[0]))
        least = measure_likeness(claim, near) if near else _MIN_LIKENESS * bool(working.borrowed)
        if likeness < least and not in_other_units:
            return None
        reason = msg(
            "“{words}” does not follow from the sources' figures: {formula} = {result}.",
            words=words,
            formula=working.formula,
            result=format_result(working.result, claim, words),
        )
        return _NumberProblem(words, reason, working.operands[0].passage)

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

    def _respells_period(self, claim: Claim) -> bool:
        """Tell whether a claim is part of a run of months that its passages spell otherwise."""
        around = [e for e in find_periods(self.text) if e.start < claim.end and claim.start < e.end]
        if around and isinstance(claim, DateOrTime):
            year = frozenset(part for part in claim.readings[0] if part[0] == "year")
            if year and not self.figures.find_matching_dates([year]):
                return False
        return any(is_respelt(each, self._source_periods) for each in around)

    @cached_property
    def _source_periods(self) -> list[Period]:
        """The runs of months in its passages or, if they have none, in the sources' openings."""
        near = [each for passage in self._passages for each in find_periods(passage.text)]
        openings = (t for each in self.article.sources for t in (each.title, *each.passages[:2]))
        return (near or [each for text in openings for each in find_periods(text)])[:MAX_CANDIDATES]

    @cached_property
    def _passages(self) -> list[Passage]:
        """The passages that the sentence cites or, if it cites none, those most like it."""
        return self.article.cited_passages(self.rivals.citations)


def _list_years(dates: Iterable[DateFields]) -> set[int]:
    return {value for fields in dates for name, value in fields if name == "year"}


def _explain_missing_rate(claim: Amount, words: str, foreign: Sequence[Operand]) -> _NumberProblem:
    """Return the problem of a sum in a currency that its passages do not use and no rate gives."""
    reason = msg(
        "No source gives “{words}” in this currency, or a rate for it. Keep the source's "
        "currency, or set a rate for {pair} under exchange_rates in workflow.yaml.",
        words=words,
        pair=f"{get_currency(foreign[0].amount)}/{get_currency(claim)}",
    )
    return _NumberProblem(words, reason, foreign[0].passage)

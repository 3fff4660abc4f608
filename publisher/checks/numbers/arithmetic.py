"""Recomputes a figure that the writer worked out: a sum, difference, ratio or change.

Some pair of a page's figures gives almost any number. So the words beside the figure must name
the operation, the operands must be of the right kind, and there must be few ways to choose them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import fsum, isclose

from publisher.checks.contract import Passage
from publisher.checks.numbers.amounts import Amount, Interpretation
from publisher.checks.numbers.numerals import DECIMAL, normalize_characters
from publisher.checks.numbers.source_figures import (
    acceptable_range,
    measure_name,
    parse_year,
    to_base_units,
)
from publisher.checks.numbers.units import SIGN, YEAR, count_different_things

MAX_OPERANDS = 8  # of one measure
_MAX_FREE_CHOICES = 3  # So few ways to choose the operands excuse a figure however round it is.
_MAX_COVERAGE = 0.3  # More ways, times the figure's relative tolerance, may not pass this.
_REACH = 40
_CLAUSE_END = re.compile(r"[。！？；，;]|[.!?,](?=\s)")


def _compile(english: str, other: str) -> re.Pattern[str]:
    """Compile a pattern for whole English words, or for Chinese words and signs."""
    return re.compile(rf"\b(?:{english})\b|{other}", re.IGNORECASE | re.ASCII)


_SUM = _compile(
    r"total\w*|in all|altogether|combined|together|sum|adds? up|between them",
    r"[合总共累]计|[总一]共|(?<![公中])共(?![同享和识建])|总[额数量和]|[加合]起来|加在一起|相加|\+",
)
_RISE = _compile(
    r"up(?! to)|r[io]sen?|rises|gr[eo]wn?|growth|increased?|gain(?:ed)?|jump(?:ed)?|climbed|more"
    r"|higher|above|larger|bigger|longer|extra|added",
    r"[增涨升贵]|提高|[多高大长][出了]|比.{1,20}[多高大长]",
)
_FALL = _compile(
    r"down|f[ae]ll(?:en)?|drop(?:ped)?|declined?|decreased?|cut|reduc\w+|shr[au]nk|less|fewer"
    r"|lower|below|smaller|shorter|cheaper|discount|off|sav(?:es?|ings?)",
    r"[减降跌省]|缩[水短]|下[滑调]|便宜|[少低小短][出了]|比.{1,20}[少低小短]",
)
_GAP = _compile("difference|gap|apart|minus|margin|short", r"[相之顺逆]差|差[距额价了]")
_REST = _compile(r"rest|remain\w*|leav(?:es?|ing)|left|other", "剩|其余|余下")
_SHARE = _compile(
    "of|share|ratio|rate|proportion|divided by|dividing", "占|比[例重]|率|相当于|÷|除以"
)
_QUOTIENT = _compile(
    r"per|each|apiece|averag\w+|divid(?:ed|ing)|an? (?:head|person|share|unit|day|week|month|year)",
    r"[平人日月年户亩]均|均[价摊]|每|单价|折合|÷|除以| / ",
)
_MONTHLY = _compile("(?:a|per) month|monthly", "每个?月|一个月|月[费租薪均]|/月")
_YEARLY = _compile("(?:a|per) year|yearly|annually", "[每一全]年|年[费租薪]|/年")
_ELAPSED = _compile("after|later|earlier|before|apart", "时隔|相隔|历时|年[之以]?[前后间]")
# These name an operation so plainly that they also count in the clause before the figure's.
_METHOD = _compile("difference between|divided by|dividing", "之差|除以")


@dataclass(frozen=True, eq=False)
class Operand:
    """A figure to work from: the sentence's own and supported, or a cited passage's."""

    words: str
    amount: Amount
    passage: Passage | None
    is_own: bool

    @property
    def reading(self) -> Interpretation:
        """Its likeliest meaning."""
        return self.amount.readings[0]

    @property
    def size(self) -> float:
        """Its value in its measure's base unit."""
        return to_base_units(self.reading)


@dataclass(frozen=True)
class Working:
    """One way to work a figure out, and the result in base units."""

    template: str  # with a {} for each operand
    operands: tuple[Operand, ...]
    result: float

    @property
    def formula(self) -> str:
        """The calculation in the operands' own words, as in "$12 million + $8 million"."""
        return self.template.format(*(each.words for each in self.operands))

    @property
    def borrowed(self) -> int:
        """How many of its operands the sentence does not state, counting up to two."""
        return min(2, sum(not each.is_own for each in set(self.operands)))


def can_be_operand(amount: Amount) -> bool:
    """Tell whether an amount is a definite quantity, and not a version, year, rank or idiom."""
    if not amount.readings or amount.name or amount.idiom or amount.hedge == "several":
        return False
    first = amount.readings[0]
    is_year = parse_year(amount) and not amount.noun
    return first.value > 0 and not is_year and measure_name(first) not in ("rank", "times")


def can_be_result(amount: Amount) -> bool:
    """Tell whether an amount is one that a calculation could give."""
    is_multiple = bool(amount.readings) and measure_name(amount.readings[0]) == "times"
    return can_be_operand(amount) or (is_multiple and not amount.name)


def convert_units(claim: Amount, restated: Sequence[Operand]) -> Iterator[Working]:
    """Yield the size of each amount that the claim restates in another unit of its measure."""
    claimed = claim.readings[0]
    for each in restated:
        if (
            measure_name(each.reading) == measure_name(claimed)
            and each.reading.unit != claimed.unit
        ):
            yield Working("{}", (each,), each.size)


def list_workings(claim: Amount, text: str, operands: Sequence[Operand]) -> list[Working]:
    """List the calculations that the words around a claim call for."""
    before, after = _read_clause(claim, text)
    words = " ".join([*_find_methods(claim, text), before, after])
    kinds = _group_by_measure(operands)
    measure = measure_name(claim.readings[0])
    alike = [each for each in kinds.get(measure, []) if _count_alike(claim, each.amount)]
    if measure == "times":
        return [Working("{} ÷ {}", (a, b), a.size / b.size) for a, b in _pair_quantities(kinds)]
    if measure == "points":
        return list(_subtract(kinds.get("percent", []), words))
    if measure == "percent":
        is_part = before.rstrip().endswith("的") or _SHARE.search(words)
        return [*_add(alike, words), *_find_percentages(kinds, words, is_part=bool(is_part))]
    return [
        *_add(alike, words),
        *_subtract(alike, words),
        *_divide(alike, kinds, words),
        *_convert_period(alike, text, words),
    ]


def list_elapsed_years(claim: Amount, text: str, own: set[int], cited: set[int]) -> list[Working]:
    """List the times between years, if the claim says in years how long before or after.

    A sentence that states years of its `own` must be counting from one of them.
    """
    years = own | cited
    around = text[max(0, claim.start - 4) : claim.end + 8]
    if claim.readings[0].unit != YEAR or len(years) > MAX_OPERANDS or not _ELAPSED.search(around):
        return []
    pairs = combinations(sorted(years, reverse=True), 2)
    return [
        Working(f"{a} − {b}", (), (a - b) * YEAR.size) for a, b in pairs if not own or own & {a, b}
    ]


def is_worked_out(claim: Amount, workings: Sequence[Working]) -> bool:
    """Tell whether a calculation gives the claim, among so few that it is hardly chance."""
    measure = measure_name(claim.readings[0])
    readings = [each for each in claim.readings if measure_name(each) == measure]
    for reading, borrowed in product(readings, range(3)):
        low, high = acceptable_range(claim, reading)
        allowed = [each for each in workings if each.borrowed <= borrowed]
        results = {each.result for each in allowed}
        width = min([high - low, *_list_exact_steps(reading, allowed)])
        is_few = len(results) <= _MAX_FREE_CHOICES or (
            len(results) * width <= _MAX_COVERAGE * abs(high)
        )
        if is_few and any(low <= result <= high for result in results):
            return True
    return False


def find_intended(workings: Sequence[Working]) -> Working | None:
    """Return the calculation that the writer must have meant, or None if there is a choice."""
    fewest = min((each.borrowed for each in workings), default=0)
    closest = [each for each in workings if each.borrowed == fewest]
    most = max((len(each.operands) for each in closest), default=0)
    fullest = [each for each in closest if fewest or len(each.operands) == most]
    return fullest[0] if len({each.result for each in fullest}) == 1 else None


def format_result(result: float, claim: Amount, words: str) -> str:
    """Write a result with the sign, scale and unit of the claim that it corrects."""
    reading = claim.readings[0]
    value = (result - reading.unit.zero) / reading.unit.size if reading.unit else result
    typed = re.search(rf"((?:{SIGN}) ?)?({DECIMAL})[多余]?(.*)", normalize_characters(words))
    if not (typed and reading.value and (digits := float(typed[2].replace(",", "")))):
        return _format_number(value) + "%" * (measure_name(reading) == "percent")
    unit = re.sub(r" ?(?:以[上下内]|左右|上下|多|\+|or (?:more|less|so))$", "", typed[3])
    return f"{typed[1] or ''}{_format_number(value * digits / reading.value)}{unit}"


def _read_clause(amount: Amount, text: str) -> tuple[str, str]:
    """Return the words of an amount's clause that stand just before it, and just after."""
    before = _CLAUSE_END.split(text[max(0, amount.start - _REACH) : amount.start])[-1]
    return before, _CLAUSE_END.split(text[amount.end : amount.end + _REACH])[0]


def _find_methods(amount: Amount, text: str) -> list[str]:
    """Return the words, such as 除以, with which the clause before an amount's names a method."""
    clauses = _CLAUSE_END.split(text[max(0, amount.start - 3 * _REACH) : amount.start])
    return _METHOD.findall(clauses[-2]) if len(clauses) > 1 else []


def _list_exact_steps(reading: Interpretation, workings: Sequence[Working]) -> Iterator[float]:
    """Yield the precision of each difference in points that gives a figure with no rounding.

    10.7% less 5.7% is written as 5 points, but is as unlikely to match by chance as 5.0.
    """
    if measure_name(reading) == "points":
        for each in workings:
            if isclose(each.result, to_base_units(reading)):
                yield min(operand.reading.step for operand in each.operands)


def _is_given_average(operand: Operand) -> bool:
    """Tell whether a passage gives this figure as an average, and the sentence leaves it out."""
    if operand.is_own or not operand.passage:
        return False
    return bool(_QUOTIENT.search(" ".join(_read_clause(operand.amount, operand.passage.text))))


def _format_number(value: float) -> str:
    """Write a number with up to two decimals, or with three meaningful digits if it is small."""
    return f"{value:.3g}" if abs(value) < 1 else f"{value:,.2f}".rstrip("0").rstrip(".")


def _group_by_measure(operands: Sequence[Operand]) -> dict[str, list[Operand]]:
    """Group operands by measure. Of too many, keep the sentence's own; of too many such, none."""
    kinds = defaultdict(list)
    for each in operands:
        kinds[measure_name(each.reading)].append(each)
    for measure, found in kinds.items():
        if len(found) > MAX_OPERANDS:
            own = [each for each in found if each.is_own]
            kinds[measure] = own if len(own) <= MAX_OPERANDS else []
    return kinds


def _count_alike(one: Amount, other: Amount) -> bool:
    return not count_different_things(one.noun, other.noun)


def _pair(operands: Sequence[Operand]) -> Iterator[tuple[Operand, Operand]]:
    """Yield each two operands that may count the same thing, the larger one first."""
    for a, b in combinations(sorted(operands, key=lambda each: -each.size), 2):
        if a.size > b.size > 0 and _count_alike(a.amount, b.amount):
            yield a, b


def _pair_quantities(kinds: dict[str, list[Operand]]) -> Iterator[tuple[Operand, Operand]]:
    """Yield the pairs of each measure that has ratios, which shares and temperatures do not."""
    for measure, operands in kinds.items():
        if measure not in ("percent", "points", "temperature"):
            yield from _pair(operands)


def _add(operands: Sequence[Operand], words: str) -> Iterator[Working]:
    """Yield the sums of two, of three, of the sentence's own and of all, if a total is stated."""
    if _SUM.search(words):
        own = tuple(each for each in operands if each.is_own)
        groups = (*combinations(operands, 2), *combinations(operands, 3), own, tuple(operands))
        for group in dict.fromkeys(each for each in groups if len(each) > 1):
            if all(_count_alike(a.amount, b.amount) for a, b in combinations(group, 2)):
                total = fsum(each.size for each in group)
                yield Working(" + ".join(["{}"] * len(group)), group, total)


def _subtract(operands: Sequence[Operand], words: str) -> Iterator[Working]:
    """Yield the differences, if the words compare two things or say what is left."""
    if any(signal.search(words) for signal in (_RISE, _FALL, _GAP, _REST)):
        yield from (Working("{} − {}", (a, b), a.size - b.size) for a, b in _pair(operands))


def _divide(
    totals: Sequence[Operand], kinds: dict[str, list[Operand]], words: str
) -> Iterator[Working]:
    """Yield each total over each count or length of time, if the words give an average.

    Where the passage has an average of its own, the writer is reporting that one.
    """
    if _QUOTIENT.search(words) and not any(map(_is_given_average, totals)):
        for a, b in product(totals, (*kinds.get("", ()), *kinds.get("duration", ()))):
            is_of_two_kinds = a.reading.unit != b.reading.unit or a.size > b.size
            if is_of_two_kinds and b.reading.value > 1:
                yield Working("{} ÷ {}", (a, b), a.size / b.reading.value)


def _convert_period(operands: Sequence[Operand], text: str, words: str) -> Iterator[Working]:
    """Yield the sentence's monthly figures for a year, or its yearly ones for a month."""
    for each in (each for each in operands if each.is_own):
        theirs = text[max(0, each.amount.start - 6) : each.amount.end + 12]
        if _MONTHLY.search(theirs) and _YEARLY.search(words):
            yield Working("{} × 12", (each,), each.size * 12)
        elif _YEARLY.search(theirs) and _MONTHLY.search(words):
            yield Working("{} ÷ 12", (each,), each.size / 12)


def _find_percentages(
    kinds: dict[str, list[Operand]], words: str, *, is_part: bool
) -> Iterator[Working]:
    """Yield the rises, the falls, the shares or the remainders, as the words call for."""
    rises, falls = _RISE.search(words), _FALL.search(words)
    for a, b in _pair_quantities(kinds):
        if rises:
            yield Working("({} − {}) ÷ {}", (a, b, b), (a.size - b.size) / b.size * 100)
        if falls:
            yield Working("({} − {}) ÷ {}", (a, b, a), (a.size - b.size) / a.size * 100)
        # "A rise of 20%" is no share, but "cut 32% of its staff" is.
        if is_part and (not (rises or falls) or re.search(r"(?:^| ) of |占|的", words)):
            yield Working("{} ÷ {}", (b, a), b.size / a.size * 100)
    if _REST.search(words):
        shares = (each for each in kinds.get("percent", ()) if each.size < 100)
        yield from (Working("100% − {}", (each,), 100 - each.size) for each in shares)

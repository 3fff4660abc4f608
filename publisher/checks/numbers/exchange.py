"""Converts money, only at a rate that the editor has set or that a source gives."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isclose

from publisher.checks.contract import CheckInput
from publisher.checks.numbers.amounts import Amount
from publisher.checks.numbers.arithmetic import MAX_OPERANDS, Operand, Working
from publisher.checks.numbers.numerals import normalize_characters
from publisher.checks.numbers.source_figures import extract_figures, measure_name, to_base_units
from publisher.checks.numbers.units import match_unit
from publisher.domain.currencies import CURRENCIES, ExchangeRate

MAX_RATES = 20
_MAX_BETWEEN = 16

_CODES = {measure: code for code, measure in CURRENCIES.items()}
_EQUALS = re.compile(
    r"[ ,，]*\(? ?(?:=|≈|可?[兑对]换?|[约折]?合|折算为?|等于|相当于|即"
    r"|or|equals?|buys|(?:is|was) worth)?"
    r" ?(?:人民币)? ?"
)
_PER = re.compile(r" (?:to the|per|against the)(?= )")
_SPEAKS_OF_RATE = re.compile(r"汇率|兑|=|\b(?:rate|to the|per)\b", re.IGNORECASE)


def get_currency(amount: Amount) -> str | None:
    """Return the ISO code of an amount's currency, or None if it is not money."""
    return _CODES.get(measure_name(amount.readings[0])) if amount.readings else None


def restates(text: str, first: Amount, second: Amount) -> bool:
    """Tell whether `second` follows as another way to say `first`, as in "$5 (35 yuan)"."""
    if not first.end <= second.start <= first.end + _MAX_BETWEEN:
        return False
    between = normalize_characters(text[first.end : second.start])
    # 约合 is read as the second amount's hedge.
    is_marked = between.strip(" ,，") or text.startswith("约合", second.start)
    return bool(is_marked and _EQUALS.fullmatch(between))


def list_rates(article: CheckInput) -> list[ExchangeRate]:
    """List the editor's rates, then those that the editor's views and the sources give."""
    texts = (*article.views, *(each.text for each in article.passages))
    given = (rate for text in texts for rate in _find_rates(text))
    return list(dict.fromkeys((*article.exchange_rates, *given)))[:MAX_RATES]


def _find_rates(text: str) -> Iterator[ExchangeRate]:
    """Yield the rates in words such as 1美元兑7.1元, "7.1 yuan to the dollar" and "€10 ($11)"."""
    money = [
        (each, code, size)
        for each in extract_figures(text)[1]
        if (code := get_currency(each)) and (size := to_base_units(each.readings[0]))
    ]
    text = normalize_characters(text) if money else ""
    for (first, base, size), (second, quote, price) in pairwise(money):
        if base != quote and restates(text, first, second):
            yield ExchangeRate(base, quote, price / size)
    for amount, quote, price in money:
        per = _PER.match(text, amount.end)
        for unit in match_unit(text, per.end())[0] if per else ():
            if _CODES.get(unit.measure, quote) != quote:
                yield ExchangeRate(_CODES[unit.measure], quote, price)


def list_foreign_money(claim: Amount, operands: Sequence[Operand]) -> list[Operand]:
    """List the sums in other currencies that a claimed sum may be converted from."""
    if not (currency := get_currency(claim)):
        return []
    found = [each for each in operands if get_currency(each.amount) not in (None, currency)]
    return found[:MAX_OPERANDS]


def list_conversions(
    claim: Amount, foreign: Sequence[Operand], rates: Sequence[ExchangeRate]
) -> Iterator[Working]:
    """Yield each foreign sum in the claim's currency, at each rate between the two."""
    for each in foreign:
        pair = get_currency(each.amount), get_currency(claim)
        for rate in rates:
            if pair == (rate.base, rate.quote):
                yield Working(f"{{}} × {rate.price:g}", (each,), each.size * rate.price)
            elif pair == (rate.quote, rate.base):
                yield Working(f"{{}} ÷ {rate.price:g}", (each,), each.size / rate.price)


def states_rate(claim: Amount, text: str, rates: Sequence[ExchangeRate]) -> bool:
    """Tell whether a claim is one side of a rate of the editor's, which its sentence spells out."""
    if not (rates and claim.readings and _SPEAKS_OF_RATE.search(text)):
        return False
    value, currency = claim.readings[0].value, get_currency(claim)
    return any(
        (isclose(value, rate.price) and (currency == rate.quote or not claim.readings[0].unit))
        or (value == 1 and currency == rate.base and f"{rate.price:g}" in text)
        for rate in rates
    )

"""Recognizes small counts, which a writer often gets by counting the items of a list."""

import re
from functools import lru_cache

from publisher.checks.numbers.amounts import Amount
from publisher.checks.numbers.units import count_different_things, count_same_thing
from publisher.domain.text import HAN

MAX_SMALL_COUNT = 10
MAX_SUMMING_UP = 3  # Writers say "two reports" or 三个方面 of things that no source counts.

_NAME = r"(?:the )?[A-Z][\w.&'’-]*+(?: [A-Z\d][\w.&'’-]*+){0,4}+"
_ITEM = rf"[{HAN}\w .·《》“”-]{{1,24}}"
_LIST = re.compile(
    rf"(?<![\w.&'’-]){_NAME}(?:, {_NAME}){{0,30}}+,? (?:and|or) {_NAME}"
    rf"|(?:、{_ITEM}){{1,30}}+",
    re.ASCII,
)
_SEPARATOR = re.compile(r",? (?:and|or) |, |、|以及|[和及与]")


def is_small_count(amount: Amount) -> bool:
    """Tell whether an amount is a whole number of things, few enough to count by eye."""
    if not amount.readings or amount.name or amount.hedge:
        return False
    first = amount.readings[0]
    is_small = first.value <= MAX_SMALL_COUNT and not first.value % 1
    return is_small and not first.unit and bool(amount.noun or amount.casual)


def counts_something_else(one: Amount, other: Amount) -> bool:
    """Tell whether two counts' nouns are plainly unlike. Most cannot be told across languages."""
    if count_different_things(one.noun, other.noun):
        return True
    if not (one.noun and other.noun) or one.noun.isascii() != other.noun.isascii():
        return False
    shares_character = not one.noun.isascii() and set(one.noun) & set(other.noun)
    return not (shares_character or count_same_thing(one.noun, other.noun))


@lru_cache(maxsize=1024)
def measure_lists(text: str) -> frozenset[int]:
    """Return the length of each list in a text, such as "A, B and C" or 甲、乙、丙."""
    return frozenset(len(_SEPARATOR.findall(found)) + 1 for found in _LIST.findall(text))

"""What readers did with an article."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class ReadsRow:
    """One article's running totals, as a table or a provider gives them. Unknown is None, not 0.

    It has a title, an address, or both.
    """

    title: str | None
    url: str | None
    published: date | None
    reads: int | None
    shares: int | None = None
    likes: int | None = None
    comments: int | None = None
    follows: int | None = None
    finish_rate: float | None = None  # 0 to 1
    counted_on: date | None = None  # the last day that the totals include


@dataclass(frozen=True)
class Result:
    """How one published article did at one destination."""

    id: int
    article_id: int | None  # None for one from the account's imported past
    destination: str  # empty if an imported table did not say
    title: str
    published: date | None
    reads: int
    follows: int | None
    # The natural logarithm of its reads over those usual at its destination, at the same age.
    score: float | None  # None while there is too little to compare it with

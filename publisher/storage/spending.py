"""The ledger of model calls. Totals and caps count those that were billed."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from sqlalchemy import ColumnElement, func, insert, select

from publisher.domain.runs import Spend
from publisher.domain.time import Clock
from publisher.storage.database import Database
from publisher.storage.tables import model_calls as calls


@dataclass(frozen=True)
class LedgerEntry:
    """One model call, with its tokens and cost."""

    run_id: int | None  # None for the assistant's
    task: str
    model: str
    address: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    article_id: int | None = None
    failure: str | None = None  # the kind of error
    billed: bool = True


@dataclass(frozen=True)
class Spending:
    """Records model calls, and totals their tokens and cost."""

    db: Database
    clock: Clock

    def record(self, call: LedgerEntry) -> None:
        """Add a model call to the ledger."""
        self.db.change(insert(calls).values(**vars(call), at=self.clock()))

    def of_run(self, run_id: int) -> Spend:
        """Total the calls, tokens and cost of a run."""
        return self._total(calls.c.run_id == run_id)

    def of_article(self, article_id: int) -> Spend:
        """Total the calls, tokens and cost of an article, in every run that worked on it.

        Choosing topics belongs to no one article.
        """
        return self._total(calls.c.article_id == article_id)

    def of_day(self, day: date, zone: tzinfo) -> Spend:
        """Total the calls, tokens and cost of one day in that time zone."""
        return self._total(_made_on(day, zone))

    def known_cost_of_day(self, day: date, zone: tzinfo) -> float:
        """Return one day's cost in US dollars, leaving out calls whose price is unknown."""
        return self._total(_made_on(day, zone) & calls.c.cost.is_not(None)).cost or 0.0

    def has_answered(self, address: str) -> bool:
        """Return whether the model service at this address has ever answered a billed call."""
        answered = select(calls.c.id).where(calls.c.address == address, calls.c.billed)
        return bool(self.db.rows(answered.limit(1)))

    def _total(self, which: ColumnElement[bool]) -> Spend:
        """Total the billed calls that meet a condition. The cost is None if any has no price."""
        count, priced, tokens, cost = self.db.rows(
            select(
                func.count(),
                func.count(calls.c.cost),
                func.sum(calls.c.input_tokens + calls.c.output_tokens),
                func.sum(calls.c.cost),
            ).where(which, calls.c.billed)
        )[0]
        return Spend(count, tokens or 0, (cost or 0.0) if priced == count else None)


def _made_on(day: date, zone: tzinfo) -> ColumnElement[bool]:
    """Return the SQL condition for calls made on that day in that time zone."""
    start = datetime.combine(day, time(), zone)
    return (calls.c.at >= start) & (calls.c.at < start + timedelta(days=1))

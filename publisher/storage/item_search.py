"""A first sieve over the collected items' whole text."""

from collections.abc import Sequence
from functools import reduce
from operator import add

from sqlalchemy import case, select

from publisher.domain.stories import Collected
from publisher.storage.database import Database
from publisher.storage.tables import items


def items_holding(
    db: Database, workflow: str, sources: Sequence[str], terms: Sequence[str], limit: int
) -> list[Collected]:
    """Those with the most of the terms, a title counting for more than a body."""
    if not terms:
        return []
    points = (
        case(
            (items.c.title.icontains(term, autoescape=True), 2),
            (items.c.text.icontains(term, autoescape=True), 1),
            else_=0,
        )
        for term in terms
    )
    score = reduce(add, points).label("score")
    columns = [column for column in items.c if column.name != "text"]
    query = select(*columns, score).where(items.c.workflow == workflow, items.c.source.in_(sources))
    return db.all(Collected, query.order_by(score.desc(), items.c.id.desc()).limit(limit))

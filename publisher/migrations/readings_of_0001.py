"""Turns the merged readings of format 0001 into the observations and decisions of format 0002.

`readings` itself is left as it was. The product derives it again from these, which keeps its ids
and finds the posts that were counted twice. Nothing here may import the product, which changes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import sqlalchemy as sa

_FIGURES = ("shares", "likes", "comments", "follows", "finish_rate")
_NAMES = ("post_id", "url_key", "title_key")
_BATCH_SIZE = 1000


def _table(name: str, plain: Sequence[str], **typed: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, plain), *(sa.column(*each) for each in typed.items()))


_KEY = ("destination", *_NAMES, "article_id")
readings = _table(
    "readings",
    ("id", "workflow", "title", "url", "question", *_KEY, *_FIGURES),
    published=sa.Date,
    dated=sa.Boolean,
    doubtful=sa.Boolean,
    totals=sa.JSON,
    declined=sa.JSON,
)
entries = _table(
    "read_entries",
    ("id", "origin", "workflow", "destination", "name", "editor", "posts", "undone", "folded"),
    made_at=sa.DateTime,
)
observations = _table(
    "read_observations",
    ("entry_id", "workflow", "title", "url", "day_known", *_KEY, *_FIGURES),
    published=sa.Date,
    seen_on=sa.Date,
    figures=sa.JSON,
)
decisions = _table(
    "read_decisions", ("entry_id", "verdict", "target_id", *_KEY), published=sa.Date, reads=sa.JSON
)


def log_readings(connection: sa.Connection) -> None:
    """Store each reading as an observation, and its match and declined articles as decisions."""
    for ids in _group_into_imports(connection):
        entry_id, last_day = 0, ""
        for start in range(0, len(ids), _BATCH_SIZE):
            among = readings.c.id.in_(ids[start : start + _BATCH_SIZE])
            rows = connection.execute(sa.select(readings).where(among).order_by("id")).all()
            entry_id = entry_id or _add_entry(connection, rows[0], len(ids))
            observed = [_to_observation(row, entry_id) for row in rows]
            connection.execute(sa.insert(observations), observed)
            if decided := [each for row in rows for each in _to_decisions(row, entry_id)]:
                connection.execute(sa.insert(decisions), decided)
            last_day = max(last_day, *(max(row.totals, default="") for row in rows))
        if last_day:
            made_at = _to_noon(date.fromisoformat(last_day))
            connection.execute(sa.update(entries).filter_by(id=entry_id).values(made_at=made_at))
    connection.execute(sa.update(readings).where(readings.c.doubtful).values(question="match"))


def load_guessed_times(connection: sa.Connection) -> dict[tuple[int, str], datetime]:
    """Return when each article with undated reads was thought to go out, at each destination.

    The guess was made before the reads marked its delivery live, which took the time of the import.
    """
    query = sa.select(*readings.c["article_id", "destination", "published"])
    guessed = ~readings.c.dated, readings.c.published.is_not(None)
    return {
        (row.article_id, row.destination): _to_noon(row.published)
        for row in connection.execute(query.where(*guessed))
    }


def _group_into_imports(connection: sa.Connection) -> list[list[int]]:
    """Return the ids of the readings of each workflow and destination.

    An import with no destination gets one answer for all its rows. So those are parted by what
    hints at the answer: the host of their link, and the destinations that count the same post.
    """
    query = sa.select(*readings.c["id", "workflow", *_KEY]).order_by("id")
    rows = connection.execute(query).all()
    counted_at = defaultdict(set)
    for row in rows:
        if row.destination:
            counted_at[row.workflow, row.article_id or row.title_key].add(row.destination)
    groups: dict[object, list[int]] = defaultdict(list)
    for row in rows:
        name = row.article_id or row.title_key
        places = frozenset(counted_at.get((row.workflow, name), ()) if name else ())
        host = (row.url_key or "").partition("/")[0]
        groups[row.workflow, row.destination or (host, places)].append(row.id)
    return list(groups.values())


def _add_entry(connection: sa.Connection, row: sa.Row[Any], posts: int) -> int:
    statement = sa.insert(entries).values(
        origin="upgrade",
        workflow=row.workflow,
        destination=row.destination,
        name="",
        editor="",
        made_at=_to_noon(datetime.now(UTC).date()),
        posts=posts,
        undone=False,
        folded=False,
    )
    entry_id: int = connection.execute(statement.returning(entries.c.id)).scalar_one()
    return entry_id


def _to_noon(day: date) -> datetime:
    """Return noon in UTC, which is on that day nearly everywhere. Format 0001 kept no times."""
    return datetime.combine(day, time(12))


def _make_key(row: sa.Row[Any]) -> dict[str, Any]:
    """Return what names a reading's post. Reads that were only typed in name just the article."""
    names = {name: getattr(row, name) for name in _NAMES}
    typed = not any(names.values())
    return names | {
        "destination": row.destination,
        "published": row.published if row.dated and not typed else None,
        "article_id": row.article_id if typed else None,
    }


def _to_observation(row: sa.Row[Any], entry_id: int) -> dict[str, Any]:
    first_counted = date.fromisoformat(min(row.totals)) if row.totals else None
    return {
        **_make_key(row),
        **{name: getattr(row, name) for name in ("workflow", "title", "url", *_FIGURES)},
        "entry_id": entry_id,
        "seen_on": first_counted or row.published or datetime.now(UTC).date(),
        "figures": [[day, reads, entry_id] for day, reads in sorted(row.totals.items())],
        "day_known": True,
    }


def _to_decisions(row: sa.Row[Any], entry_id: int) -> Iterator[dict[str, Any]]:
    """Yield a reading's decisions. Every match is one: 0001 did not say which a person made."""
    about = _make_key(row) | {"entry_id": entry_id, "reads": []}
    for article_id in sorted(set(row.declined) - {row.article_id}):
        yield about | {"verdict": "no_match", "target_id": article_id}
    if row.article_id and not about["article_id"]:
        yield about | {"verdict": "match", "target_id": row.article_id}

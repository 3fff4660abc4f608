"""The log of state changes. A change is logged once its transaction has been committed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import structlog
from sqlalchemy import Connection, select

from publisher.storage.tables import articles

# Silent in a program that has set up no logging.
log = structlog.wrap_logger(logging.getLogger("publisher"))


@contextmanager
def logged_afterwards(connection: Connection) -> Iterator[None]:
    """Collect the changes queued on a connection, and log them if the block does not raise."""
    changes: list[tuple[str, dict[str, Any]]] = []
    connection.info["changes"] = changes
    yield
    for event, facts in changes:
        log.info(event, **{name: fact for name, fact in facts.items() if fact is not None})


def announce(connection: Connection, event: str, **facts: object) -> None:
    """Queue a state change to be logged once the transaction has been committed."""
    connection.info["changes"].append((event, facts))


def announce_on_article(
    connection: Connection, event: str, article_id: int, **facts: object
) -> None:
    """Queue a change to an article for the log, with its run, workflow, status and revision."""
    known = select(articles.c.run_id.label("run"), *articles.c["workflow", "status", "revision"])
    row = connection.execute(known.where(articles.c.id == article_id)).one()
    announce(connection, event, article=article_id, **row._asdict() | facts)

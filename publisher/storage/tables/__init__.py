"""The schema. Every change to it needs a migration."""

from publisher.storage.tables.asking import conversations, exchange_journal, exchanges
from publisher.storage.tables.collecting import documents, items, paused_sources, sources
from publisher.storage.tables.columns import metadata
from publisher.storage.tables.people import editors, login_attempts, logins, messages
from publisher.storage.tables.remembering import (
    episodes,
    lessons,
    memo_terms,
    memo_vectors,
    memos,
    notes,
    readings,
    studied,
    syncs,
)
from publisher.storage.tables.reviewing import (
    article_sources,
    articles,
    covered,
    deliveries,
    events,
    images,
    keepsakes,
    revisions,
)
from publisher.storage.tables.running import (
    breakers,
    confirmations,
    journal,
    model_calls,
    runs,
    schedules,
)

__all__ = [
    "article_sources",
    "articles",
    "breakers",
    "confirmations",
    "conversations",
    "covered",
    "deliveries",
    "documents",
    "editors",
    "episodes",
    "events",
    "exchange_journal",
    "exchanges",
    "images",
    "items",
    "journal",
    "keepsakes",
    "lessons",
    "login_attempts",
    "logins",
    "memo_terms",
    "memo_vectors",
    "memos",
    "messages",
    "metadata",
    "model_calls",
    "notes",
    "paused_sources",
    "readings",
    "revisions",
    "runs",
    "schedules",
    "sources",
    "studied",
    "syncs",
]

"""The tables of editors, their logins, and the messages sent to them."""

from sqlalchemy import Column, ForeignKey, Table, Text

from publisher.storage.tables.columns import (
    Instant,
    MessageText,
    key,
    lease_epoch,
    metadata,
    numbered,
    required,
)

editors = Table(
    "editors",
    metadata,
    key("key"),  # the name, without differences of case
    required("name", Text),
    required("password_hash", Text),
    required("created_at", Instant),
)

logins = Table(
    "logins",
    metadata,
    key("token_hash"),
    required("editor", ForeignKey("editors.key", ondelete="CASCADE"), index=True),
    required("expires_at", Instant),
)

messages = Table(
    "messages",
    metadata,
    key("channel"),  # a hash of its address, which is a secret
    key("key"),
    lease_epoch(),
    Column("due_at", Instant),  # None once it is handed over, or passed over as history
    Column("tried_at", Instant),
    Column("error", MessageText),
)

login_attempts = numbered(
    "login_attempts",
    required("editor", Text),
    required("address", Text),
    required("at", Instant, index=True),
)

"""Editors and their logins."""

from sqlalchemy import ForeignKey, Table, Text

from publisher.storage.tables.columns import Instant, key, metadata, numbered, required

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

login_attempts = numbered(
    "login_attempts",
    required("editor", Text),
    required("address", Text),
    required("at", Instant, index=True),
)

"""The column types and helpers that the tables are declared with."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    DateTime,
    Dialect,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from publisher.i18n.message import STORED_ID, Msg
from publisher.i18n.stored import dump_json, load_json


class Instant(TypeDecorator[datetime]):
    """A column type for aware datetimes, stored as UTC with no zone since SQLite keeps none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        """Convert an aware datetime to naive UTC for storing."""
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        """Mark a stored datetime as UTC."""
        return value and value.replace(tzinfo=UTC)


class MessageText(TypeDecorator[str]):
    """A text column in which a translatable message is stored as JSON, and other text as it is."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        """Write a message as JSON, and leave other text as it is."""
        return dump_json(value) if isinstance(value, Msg) else value

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        """Turn stored JSON back into a message, and leave other text as it is."""
        if value and value.startswith(f'{{"{STORED_ID}"'):
            with suppress(ValueError):  # A person may have typed it.
                if isinstance(message := load_json(value), Msg):
                    return message
        return value


metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
Json = JSON(none_as_null=True)
_Id = BigInteger().with_variant(Integer, "sqlite")  # 64 bits in both


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    """Declare a NOT NULL column."""
    return Column(name, kind, nullable=False, **options)


def key(name: str, kind: Any = Text) -> Column[Any]:
    """Declare a primary-key column."""
    return Column(name, kind, primary_key=True)


def lease_epoch(**options: Any) -> Column[Any]:
    """Declare the column that is raised each time the row's lease is taken. See `leases.py`."""
    return required("epoch", Integer, default=0, **options)


def numbered(name: str, *parts: Any) -> Table:
    """Declare a table whose primary key is an auto-incrementing `id`."""
    # People and journals remember ids, so a deleted row's id is never given out again.
    return Table(name, metadata, key("id", _Id), *parts, sqlite_autoincrement=True)

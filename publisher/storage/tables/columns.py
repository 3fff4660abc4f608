"""The column types and helpers that the tables are declared with."""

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


def numbered(name: str, *parts: Any) -> Table:
    """Declare a table whose primary key is an auto-incrementing `id`."""
    # People and journals remember ids, so a deleted row's id is never given out again.
    return Table(name, metadata, key("id", _Id), *parts, sqlite_autoincrement=True)

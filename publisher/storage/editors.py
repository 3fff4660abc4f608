"""Editors, their logins, and their failed attempts to log in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from secrets import token_hex
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from publisher.domain.clock import Clock
from publisher.domain.text import fold
from publisher.storage.database import Database, as_value, upsert
from publisher.storage.tables import editors, keepsakes, login_attempts, logins

_SIGNING_KEY = {"owner": "desk", "key": "signing key"}


@dataclass(frozen=True)
class Editor:
    name: str
    password_hash: str
    created_at: datetime


@dataclass(frozen=True)
class Attempt:
    editor: str
    address: str


@dataclass(frozen=True)
class Editors:
    db: Database
    clock: Clock

    def all(self) -> list[Editor]:
        return self.db.all(Editor, select(editors).order_by(editors.c.key))

    def get(self, name: str) -> Editor | None:
        return self.db.first(Editor, select(editors).filter_by(key=fold(name)))

    def add(self, name: str, password_hash: str) -> bool:
        """False if the name is taken."""
        row = {"key": fold(name), "name": name, "password_hash": password_hash}
        try:
            with self.db.write() as connection:
                connection.execute(insert(editors).values(**row, created_at=self.clock()))
                _make_signing_key(connection)  # A restore tells related databases by it.
        except IntegrityError:
            return False
        return True

    def set_password(self, name: str, password_hash: str) -> bool:
        """Ends the editor's logins, and forgives their failed attempts."""
        own = update(editors).filter_by(key=fold(name)).values(password_hash=password_hash)
        with self.db.write() as connection:
            for table in (logins, login_attempts):
                connection.execute(delete(table).filter_by(editor=fold(name)))
            return bool(connection.execute(own).rowcount)

    def remove(self, name: str) -> bool:
        return bool(self.db.change(delete(editors).filter_by(key=fold(name))))

    def attempt(
        self, attempt: Attempt, since: datetime, allowed: Callable[[Sequence[Attempt]], bool]
    ) -> bool:
        """Counted before the password is tried, so that attempts made at once all count."""
        with self.db.write() as connection:
            connection.execute(delete(login_attempts).where(login_attempts.c.at < since))
            earlier = [as_value(Attempt, row) for row in connection.execute(select(login_attempts))]
            if not allowed(earlier):
                return False
            connection.execute(insert(login_attempts).values(**vars(attempt), at=self.clock()))
            return True

    def log_in(self, attempt: Attempt, token_hash: str, expires_at: datetime) -> None:
        row = {"token_hash": token_hash, "editor": attempt.editor, "expires_at": expires_at}
        with self.db.write() as connection:
            connection.execute(delete(login_attempts).filter_by(**vars(attempt)))
            connection.execute(delete(logins).where(logins.c.expires_at <= self.clock()))
            connection.execute(insert(logins).values(row))

    def log_out(self, token_hash: str) -> None:
        self.db.change(delete(logins).filter_by(token_hash=token_hash))

    def logged_in(self, token_hash: str) -> str | None:
        current = logins.c.token_hash == token_hash, logins.c.expires_at > self.clock()
        return next(iter(self.db.values(select(editors.c.name).join(logins).where(*current))), None)

    def signing_key(self) -> str:
        """Made once for each database."""
        with self.db.write() as connection:
            _make_signing_key(connection)
            return str(_read_signing_key(connection))


@dataclass(frozen=True)
class Accounts:
    """Who may log in according to one database, to be carried into a restored one."""

    rows: Sequence[Mapping[str, Any]]
    signing_key: str | None

    @classmethod
    def read(cls, connection: Connection) -> "Accounts":
        rows = connection.execute(select(editors)).mappings()
        return cls([dict(row) for row in rows], _read_signing_key(connection))

    def carry_into(self, connection: Connection) -> None:
        # A database that was started afresh, as after a lost disk, has removed nobody.
        if _read_signing_key(connection) in (None, self.signing_key):
            connection.execute(delete(editors))
        upsert(connection, editors, self.rows)


def is_signing_key(keepsake: Mapping[str, Any]) -> bool:
    return _SIGNING_KEY.items() <= keepsake.items()


def _make_signing_key(connection: Connection) -> None:
    row = _SIGNING_KEY | {"value": token_hex(32), "expires_at": None}
    upsert(connection, keepsakes, [row], keep=("value",))


def _read_signing_key(connection: Connection) -> str | None:
    key: str | None = connection.scalar(select(keepsakes.c.value).filter_by(**_SIGNING_KEY))
    return key

"""Connects to PostgreSQL, and makes it behave as the rest of storage expects."""

import re
from importlib.util import find_spec
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from publisher.domain.errors import SettingsError
from publisher.domain.secrets import register_secret
from publisher.i18n import msg
from publisher.i18n.stored import dump_json, load_json

ADVICE = msg("Check DATABASE_URL, and that its PostgreSQL server is running and has free space.")
WRITE_LOCK = int.from_bytes(b"publ")
FROZEN_SECONDS = 20
# Writers take turns, as in SQLite. The server hangs up on one that falls silent in its turn.
BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED;"
    f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s';"
    f"SET LOCAL lock_timeout = '{3 * FROZEN_SECONDS}s';"
    f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
)
CONNECT_OPTIONS: dict[str, Any] = {
    "client_encoding": "utf8",
    "connect_timeout": 10,
    # Without these, a server that has vanished is waited for for hours.
    "keepalives_idle": 30,
    "tcp_user_timeout": 60_000,
    "prepare_threshold": None,
}
_URL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")
_NUL_ESCAPE = re.compile(r"(\\\\)|\\u0000")


def parse_database_url(typed: str) -> URL:
    """Parse and validate DATABASE_URL, and register its password as a secret.

    Its errors never show what was typed, which holds a password.
    """
    try:
        url = make_url(typed)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.drivername.lower() not in _URL_SCHEMES or "@" in (url.host or ""):
        raise SettingsError(
            msg(
                "DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME, with any "
                "@ in the password written as %40. Leave it out to use SQLite."
            )
        )
    for password in (url.password, *url.normalized_query.get("password", ())):
        # A password such as "publisher" is shown as a name anyway, and masking it would maim text.
        if password and password not in (url.username, url.database):
            register_secret(password)
    return url.set(drivername="postgresql")


def display_name(url: URL) -> str:
    """Return a database's URL without its password or query, for messages."""
    return URL.create(
        url.drivername, url.username, None, url.host, url.port, url.database
    ).render_as_string()


def create_postgres_engine(url: URL) -> Engine:
    """Create the engine for a PostgreSQL URL, or raise if the postgres extra is not installed."""
    if not (find_spec("psycopg") and find_spec("procrastinate")):
        raise SettingsError(
            msg(
                "DATABASE_URL is set, but PostgreSQL needs the postgres extra. Install publisher "
                "again with it, as in `pip install '.[postgres]'`."
            )
        )
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={name: v for name, v in CONNECT_OPTIONS.items() if name not in url.query},
        isolation_level="AUTOCOMMIT",  # Only writers open a transaction.
        json_serializer=_json_without_nul,
        json_deserializer=load_json,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=5,  # With the four of a `WorkerSession`, a process needs up to 11.
        max_overflow=2,
    )
    event.listen(engine, "connect", _configure_connection)
    return engine


def _configure_connection(connection: Any, _: object) -> None:
    """Make a new connection replace NUL characters in text, and refuse a database not in UTF-8."""
    from psycopg.types.string import StrDumperUnknown

    class WithoutNul(StrDumperUnknown):
        def dump(self, obj: str) -> Any:
            return super().dump(obj.replace("\0", "\ufffd"))

    connection.adapters.register_dumper(str, WithoutNul)
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise SettingsError(
            msg(
                "The database in DATABASE_URL is encoded as {encoding}, which would damage text. "
                "Make one with `createdb --encoding UTF8 --template template0 NAME`.",
                encoding=encoding,
            )
        )


def _json_without_nul(value: object) -> str:
    """Serialize a value as JSON, with U+FFFD for each NUL, which PostgreSQL cannot hold."""
    text = dump_json(value)
    return _NUL_ESCAPE.sub(lambda found: found[1] or "\ufffd", text)

"""Brings a database to this release's format, or refuses it."""

from importlib.resources import files

from sqlalchemy import Connection, inspect, text

from publisher.domain.errors import StorageError
from publisher.i18n import msg
from publisher.storage.tables import metadata

# The newest migration. Knowing it spares every command the import of Alembic.
SCHEMA = "0002"
MIGRATIONS = files("publisher.migrations")


def read_schema_version(connection: Connection) -> str | None:
    """Return the database's Alembic revision, or None for an empty database."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return found


def needs_migration(name: str, found: str | None) -> bool:
    """Return whether a database of the `found` schema version needs migrating.

    Raises for a format that this release cannot read.
    """
    if found and not (found.isdigit() and len(found) == len(SCHEMA)):
        raise StorageError(msg("{name} is another program's database. Move it away.", name=name))
    if found and found > SCHEMA:
        raise StorageError(
            msg(
                "{name} was written by a newer release (format {found}; this one reads up to "
                "{newest}). Upgrade publisher.",
                name=name,
                found=found,
                newest=SCHEMA,
            )
        )
    return found != SCHEMA


def migrate(connection: Connection) -> None:
    """Run the Alembic migrations within the connection's transaction, so all or none apply."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, SCHEMA)


def _create_tables(connection: Connection) -> None:
    """Give an empty database the newest format, without loading Alembic to replay its history."""
    metadata.create_all(connection)
    connection.exec_driver_sql(
        "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL, "
        "CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
    )
    connection.execute(text("INSERT INTO alembic_version VALUES (:newest)"), {"newest": SCHEMA})


def migrate_sqlite(connection: Connection) -> None:
    """Migrate SQLite with foreign keys off, and roll back if any of them ends up broken.

    With foreign keys on, rebuilding a table would delete the rows that refer to it.
    """
    connection.exec_driver_sql("PRAGMA foreign_keys=OFF")  # It does nothing inside a transaction.
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        if inspect(connection).get_table_names():
            migrate(connection)
        else:
            _create_tables(connection)
        if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise StorageError(
                msg("The upgrade was undone: it would break rows of {table}.", table=orphan[0])
            )
        connection.commit()
    finally:
        connection.rollback()
        connection.exec_driver_sql("PRAGMA foreign_keys=ON")

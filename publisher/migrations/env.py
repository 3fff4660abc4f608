"""Runs inside the transaction that `Database` opened, so that a migration is all or nothing."""

from alembic import context

from publisher.storage.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
context.run_migrations()

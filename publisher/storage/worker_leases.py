"""Which workers are alive, on PostgreSQL.

A worker is alive while its heartbeat is fresh and its connection is open, so one that is killed is
missed at once, and one that is frozen or cut off after `FROZEN_SECONDS`.
"""

import asyncio
from typing import Any

from procrastinate import SyncPsycopgConnector
from procrastinate.manager import JobManager
from sqlalchemy import Connection, text

from publisher.domain.journal import Interrupted
from publisher.storage.database import Database
from publisher.storage.postgres import FROZEN_SECONDS, WRITE_LOCK

_WORKER_LOCKS = int.from_bytes(b"seat")
_FROZEN = f"clock_timestamp() - interval '{FROZEN_SECONDS} seconds'"
_IS_ALIVE = (
    f"last_heartbeat > {_FROZEN} AND NOT pg_try_advisory_xact_lock_shared({_WORKER_LOCKS}, id::int)"
)
_WORKERS = text(f"SELECT id, {_IS_ALIVE} FROM procrastinate_workers ORDER BY id")
_ONE_IS_ALIVE = text(f"SELECT {_IS_ALIVE} FROM procrastinate_workers WHERE id = :id")
_TAKE_WORKER_LOCK = text(f"SELECT pg_advisory_lock({_WORKER_LOCKS}, CAST(:id AS int))")
# The server's own timeout misses a writer that froze in the middle of a batch or of a long reply.
_HANG_UP_ON_FROZEN_WRITER = text(
    "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) "
    f"WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, {WRITE_LOCK}, 1) "
    "AND granted AND datname = current_database() AND usename = current_user "
    f"AND wait_event_type = 'Client' AND query_start < {_FROZEN}"
)


class _SharedConnector(SyncPsycopgConnector):
    """Runs procrastinate's queries on our connection, and so within our transaction."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def execute_query_all(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        result = self._connection.exec_driver_sql(query, self._wrap_json(arguments))
        return [dict(row) for row in result.mappings()]

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return self.execute_query_all(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_all(query, **arguments)[0]

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        self.execute_query_all(query, **arguments)


def manager_on(connection: Connection) -> JobManager:
    """Return a procrastinate `JobManager` that runs its queries on this connection."""
    return JobManager(_SharedConnector(connection))


def workers(connection: Connection) -> dict[int, bool]:
    """Map each registered worker's id to whether it is alive, the oldest first."""
    return dict(map(tuple, connection.execute(_WORKERS)))


class WorkerLease:
    """A worker's registration, kept alive by heartbeats. Once it is lost, take a new one."""

    def __init__(self, db: Database, writing: Connection) -> None:
        """Register a worker, and hold its advisory lock on a connection of its own."""
        self._db = db
        self.id = asyncio.run(manager_on(writing).register_worker())
        self._line = db.engine.connect()
        self._line.detach()  # so that closing it ends its lock
        self._line.execute(_TAKE_WORKER_LOCK, {"id": self.id})

    def check(self, connection: Connection) -> None:
        """Raise `Interrupted` if this worker no longer counts as alive."""
        if not connection.scalar(_ONE_IS_ALIVE, {"id": self.id}):
            raise Interrupted

    def beat(self) -> None:
        """Renew the heartbeat, and disconnect any writer that has frozen holding the write lock.

        Raises `Interrupted` if the lease is already lost.
        """
        with self._db.connect() as connection:
            self.check(connection)
            asyncio.run(manager_on(connection).update_heartbeat(self.id))
            connection.execute(_HANG_UP_ON_FROZEN_WRITER)

    def leave(self) -> None:
        """End the lease, by closing the connection that holds its lock."""
        self._line.invalidate()  # With no last word to a server that may be gone.
        self._line.close()

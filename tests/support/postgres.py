"""A throwaway cluster of the real PostgreSQL, on loopback, with a new database for each test."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import make_url

from publisher.storage.database import Database
from tests.support.prerequisites import skip_for_lack_of

PASSWORD = "swordfish-in-tests"
_SETTINGS = (
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "fsync=off",
    "full_page_writes=off",
    "shared_buffers=32MB",
    "max_connections=200",
    "jit=off",
)


def find_postgres_programs():
    """Return the folder of PostgreSQL's programs, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Cluster:
    """A running PostgreSQL server."""

    def __init__(self, port):
        self.port, self._numbers = port, count(1)

    def url(self, name):
        return f"postgresql://publisher:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def sql(self, statement, url=None):
        """Run a statement, and return its rows if it gives any."""
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def database(self, *, migrated=True):
        """Yield the address of a new database, and drop it afterwards."""
        name = f"test_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
        try:
            yield self.url(name)
        finally:
            self.sql(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running_cluster():
    """Start a PostgreSQL server in a temporary folder, and stop it afterwards."""
    # PostgreSQL refuses to run as root.
    user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="publisher-postgres-") as folder:
        if user:
            shutil.chown(folder, user["user"])
        Path(folder, "password").write_text(PASSWORD)
        initdb = "-D data -U publisher --pwfile password -A md5 -E UTF8 --locale C.UTF-8 --no-sync"
        command = [find_postgres_programs() / "initdb", *initdb.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            cluster = Cluster(free.getsockname()[1])
        command = [find_postgres_programs() / "postgres", "-D", "data", "-p", str(cluster.port)]
        command += [f"--{setting}" for setting in _SETTINGS]
        log = Path(folder, "log")
        with (
            log.open("w") as err,
            subprocess.Popen(command, cwd=folder, stderr=err, **user) as server,
        ):
            try:
                while "ready to accept connections" not in log.read_text():
                    assert server.poll() is None, log.read_text()
                    time.sleep(0.02)
                cluster.sql("CREATE DATABASE migrated")
                Database(make_url(cluster.url("migrated"))).engine.dispose()
                yield cluster
            finally:
                server.send_signal(signal.SIGQUIT)


@pytest.fixture(scope="session")
def postgres_cluster():
    if not (find_postgres_programs() and find_spec("psycopg")):
        skip_for_lack_of(
            "PostgreSQL", "apt-get install postgresql, and pip install -e '.[postgres]'"
        )
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture
def postgres(postgres_cluster):
    """The DATABASE_URL of a database that has its tables and no rows."""
    with postgres_cluster.database() as url:
        yield url


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: run on SQLite and on PostgreSQL")
    config.addinivalue_line("markers", "on_postgres: run on PostgreSQL only")


def pytest_generate_tests(metafunc):
    if "database_url" in metafunc.fixturenames and metafunc.definition.get_closest_marker(
        "both_databases"
    ):
        metafunc.parametrize("database_url", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def database_url(request):
    """That of the `home` fixture; None for SQLite. TEST_ON_POSTGRES=1 moves any test over."""
    wanted = os.environ.get("TEST_ON_POSTGRES") or request.node.get_closest_marker("on_postgres")
    kind = getattr(request, "param", "postgres" if wanted else "sqlite")
    return request.getfixturevalue("postgres") if kind == "postgres" else None

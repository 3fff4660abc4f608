"""A home in a temporary folder, used through the real command or in this process."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass

import pytest

from publisher.app import open_services
from publisher.config.home import Home
from publisher.domain.time import system_clock
from tests.support.forked import ForkedProcess
from tests.support.prerequisites import ROOT
from tests.support.quick_databases import copy_empty_database

_PROGRAM = (sys.executable, "-m", "publisher")
_OURS = ("LLM_", "PUBLISHER_", "DATABASE_URL", "OPENAI_", "EDITOR", "VISUAL")


def clean_environment():
    """Return variables without the developer's settings, that allow no host but loopback."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(_OURS) and not name.upper().endswith("_PROXY")
    }
    return kept | {"LANGUAGE": "en", "PYTHONPATH": str(ROOT / "tests" / "support" / "offline")}


def wait_for(condition, seconds=60):
    """Wait until the condition gives something true and return that, or fail the test."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@dataclass
class Result:
    """A finished command's exit code and output."""

    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class TestHome:
    """A home's folder, with ways to write its files and run the command in it."""

    __test__ = False

    def __init__(self, path, program=_PROGRAM, forks=False, database_url=None):
        self.path, self.forks = path, forks
        self.program = list(program)
        self.database = {"DATABASE_URL": database_url} if database_url else {}
        self.env = clean_environment() | self.database
        self._opened = []
        path.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        """Write a file: text as it is, and anything else as JSON, which is also YAML."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, ensure_ascii=False, indent=2)
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def settings(self, **settings):
        """Write publisher.yaml."""
        self.write("publisher.yaml", {"timezone": "Asia/Shanghai"} | settings)

    def workflow(self, name="daily", **settings):
        """Write a workflow's workflow.yaml."""
        self.write(f"workflows/{name}/workflow.yaml", settings)

    def use(self, model):
        """Point the home's .env at a stand-in model."""
        self.write(".env", "".join(f"{name}={value}\n" for name, value in model.env.items()))

    def start(self, *arguments, **options):
        """Start the command in a new interpreter, and return its process."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [*self.program, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.path, env=self.env, stdin=subprocess.DEVNULL, text=True, **options
        )

    def launch(self, *arguments, **options):
        """As `start`, but forked where that can be. Its output is read once it has ended."""
        if self.forks and tuple(self.program) == _PROGRAM:
            return ForkedProcess(list(map(str, arguments)), self.path, self.env, **options)
        return self.start(*arguments, **options)

    def run(self, *arguments, code=0):
        """Run the command to its end. It must exit with `code`, if given, and show no traceback."""
        with self.launch(*arguments) as process:
            try:
                out, err = process.communicate(timeout=180)
            finally:
                process.kill()
        assert "Traceback" not in err, err
        assert code in (None, process.returncode), f"exit {process.returncode}\n{out}\n{err}"
        return Result(process.returncode, out, err)

    def json(self, *arguments, code=0):
        """Run the command with --json, and return what it printed, parsed."""
        return self.run(*arguments, "--json", code=code).json

    @contextmanager
    def worker(self, name, *flags):
        """`publisher worker`, with its log in `.log`. Killed at the end if it still runs."""
        path = self.path / f"{name}.log"
        with path.open("w") as log, self.launch("worker", *flags, stderr=log) as process:
            try:
                process.log = path.read_text
                wait_for(lambda: "worker.joined" in process.log() or process.poll())
                assert process.poll() is None, process.log()
                yield process
            finally:
                process.kill()

    @contextmanager
    def daemon(self, port=0, until="daemon.started"):
        """`publisher serve`, logging to `self.log`. Killed at the end if it still runs."""
        self.log = self.path / "serve.log"
        with self.log.open("w") as log, self.launch("serve", "--port", port, stderr=log) as process:
            try:
                wait_for(lambda: until in self.log.read_text() or process.poll())
                assert process.poll() is None, self.log.read_text()
                yield process
            finally:
                process.kill()

    def services(self, clock=system_clock):
        """Open the same home in this process, which is far quicker than a command."""
        home = Home.load(self.path, self.database)
        if not self.database:
            copy_empty_database(home.data)
        services = open_services(home, clock)
        self._opened.append(services.store.database.engine)
        return services

    def close(self):
        while self._opened:
            self._opened.pop().dispose()

    @property
    def markdown_files(self):
        return sorted((self.path / "out").glob("*.md"))


@pytest.fixture
def home(tmp_path, database_url):
    with closing(TestHome(tmp_path / "home", forks=True, database_url=database_url)) as made:
        yield made

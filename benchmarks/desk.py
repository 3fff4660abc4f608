"""Times every page of the desk with ten years of history, from `publisher serve` over HTTP.

    python -m benchmarks.desk [--home FOLDER] [--requests N] TABLE.csv...

The tables need a `title` column. `--home` keeps the history, about 1 GB, for another run that day.
It fails if a page's 95th percentile is over 100 ms, of the time waited or of the daemon's CPU time.
Linux only.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.cookiejar import CookieJar
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path
from threading import Thread
from urllib.parse import quote, urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import lxml.html

from benchmarks import long_history
from benchmarks.grouping import read_titles, split_in_half
from publisher.actions.editors import add_editor
from publisher.app import open_services
from publisher.config.home import Home
from publisher.domain.roles import Role
from publisher.pipeline.recall import build_recall
from tests.support.prerequisites import ROOT

MAX_MILLISECONDS, IDLE_SECONDS, FEEDS = 100, 5, 100
EDITOR = {"name": "mei", "password": "correct horse"}
SETTINGS = """\
backups: 0
destinations:
  blog: {{type: wordpress, url: "{url}", user: mei, password: not-a-password}}
  wechat: {{type: wechat, api_url: "{url}", app_id: wx0, secret: not-a-secret}}
  files: {{type: markdown}}
"""


class UnavailableHandler(BaseHTTPRequestHandler):
    """Answers 503 for every destination, since opening a draft makes the daemon look at them."""

    def do_GET(self) -> None:
        self.send_error(503)

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def open_filled_home(folder: Path, titles: list[list[str]], articles: int) -> Iterator[Home]:
    """Yield a home in `folder` with ten years of history, which is made unless it is there."""
    with ThreadingHTTPServer(("127.0.0.1", 0), UnavailableHandler) as outside:
        Thread(target=outside.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{outside.server_port}"
        workflow = folder / "workflows" / long_history.WORKFLOW / "workflow.yaml"
        workflow.parent.mkdir(parents=True, exist_ok=True)
        workflow.write_text(f"sources: {[f'{url}/{n}.xml' for n in range(FEEDS)]}\n")
        (folder / "publisher.yaml").write_text(SETTINGS.format(url=url))
        services = open_services(Home.load(folder, {}))
        if not services.store.editors.all():
            long_history.fill_history(services, titles, articles)
            build_recall(services, long_history.WORKFLOW).index.catch_up()
            add_editor(services.store, **EDITOR, role=Role.ADMIN)
        services.store.archive.catch_up()
        yield services.home
        outside.shutdown()


@dataclass
class DeskClient:
    """A logged-in HTTP client of a running daemon's desk."""

    pid: int
    url: str

    def __post_init__(self) -> None:
        self.browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        fields = dict(lxml.html.fromstring(self.get("/login")).forms[0].form_values())
        self.browser.open(f"{self.url}/login", urlencode(fields | EDITOR).encode()).close()

    def get(self, path: str) -> bytes:
        """Fetch a page, and stop the benchmark if it redirects."""
        with self.browser.open(self.url + path) as response:
            if response.url != self.url + path:
                raise SystemExit(f"{path} led to {response.url}.")
            return bytes(response.read())

    def cpu_time(self) -> float:
        """Return the daemon's CPU seconds, from the clock that `clock_getcpuclockid` would name."""
        return time.clock_gettime(~self.pid << 3 | 2)

    def time_request(self, path: str) -> tuple[float, float]:
        """Fetch a page, and return the milliseconds waited and those of the daemon's CPU."""
        wall, cpu = time.perf_counter(), self.cpu_time()
        self.get(path)
        return (time.perf_counter() - wall) * 1000, (self.cpu_time() - cpu) * 1000


@contextmanager
def start_daemon(home: Home) -> Iterator[DeskClient]:
    """Run `publisher serve` on the home while the block lasts, and yield a client of its desk."""
    command = [sys.executable, "-m", "publisher", "--home", str(home.path), "serve", "--port", "0"]
    # No key or proxy of the caller's may reach it, and it may reach only loopback.
    kept = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT / "tests/support/offline")}
    with (
        (home.path / "serve.log").open("w") as log,
        subprocess.Popen(command, env=kept, stdout=subprocess.PIPE, stderr=log, text=True) as child,
    ):
        try:
            if not (child.stdout and (said := child.stdout.readline())):
                raise SystemExit(Path(log.name).read_text())
            yield DeskClient(child.pid, said.split()[-1])
        finally:
            child.terminate()


def list_pages(titles: list[list[str]], articles: int) -> dict[str, list[str]]:
    """Map the name of each page to measure to the addresses that are requested for it in turn."""
    runs, old = (
        articles // long_history.ARTICLES_PER_RUN,
        range(3, articles - 3, articles // 90 * 3 or 3),
    )
    headlines = [title for pair in zip(*titles, strict=False) for title in pair][:20]
    words = [
        part for title in headlines for part in (title, split_in_half(split_in_half(title)[0])[0])
    ]
    queries = [quote(each) for each in ("nowhere-to-be-found", "猫", *words)]
    fixed = (
        *("/", "/articles", "/articles?status=rejected", f"/articles?before={articles // 2}"),
        *("/articles?status=review&workflow=daily", "/articles?status=expired&workflow=daily"),
        *("/runs", "/runs?status=failed&workflow=daily", f"/runs/{runs}", f"/runs/{runs // 2}"),
        *(f"/runs/{runs + 1}/confirm", "/sources", "/memory", "/readership"),
        *("/readership?days=180", "/readership/articles", "/readership/missing"),
        *("/readership/imports", "/readership/imports?list=syncs", "/readership/questions"),
        *("/readership/posts/1", "/readership/week", "/readership/predictions"),
        *(f"/readership/articles?start={articles}", f"/articles/{articles}", "/healthz"),
        *(
            "/account",
            "/logins",
            "/setup/runs/1",
            "/bundles",
            "/settings",
            "/settings/workflows/daily",
            "/settings/models",
            "/settings/messages",
            "/settings/changes",
            "/settings/new-destination/wechat",
            "/settings/zone",
            "/voice/readers",
        ),
    )
    searched = "/articles", "/runs", "/readership/articles", "/memory"
    previews = "/wechat", "/revisions/1/wechat", "/revisions/1/wordpress"
    tabs = "", "/edit", "/history", "/send", *previews
    return (
        {path: [path] for path in fixed}
        | {f"{path}?q=…": [f"{path}?q={each}" for each in queries] for path in searched}
        | {f"/articles/…{tab}": [f"/articles/{n}{tab}" for n in old] for tab in tabs}
    )


def percentile_95(times: Sequence[float]) -> float:
    """Return the 95th percentile of the times."""
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def find_slow_pages(daemon: DeskClient, asked: dict[str, list[str]], requests: int) -> list[str]:
    """Time and print every page, and return the names of those that miss the target."""
    print(f"{'ms':44}{'first':>7}{'CPU median':>12}{'CPU p95':>9}{'wall p95':>10}")
    found = []
    for name, paths in asked.items():
        first = daemon.time_request(paths[-1])[1]  # compiles templates and queries
        waited, cpu = zip(*map(daemon.time_request, islice(cycle(paths), requests)), strict=True)
        middle = statistics.median(cpu)
        print(
            f"{name:44}{first:7.0f}{middle:12.0f}{percentile_95(cpu):9.0f}{percentile_95(waited):10.0f}"
        )
        if max(percentile_95(waited), percentile_95(cpu)) > MAX_MILLISECONDS:
            found.append(name)
    return found


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--articles", type=int, default=long_history.ARTICLES)
    parser.add_argument("--requests", type=int, default=40)
    given = parser.parse_args()
    titles = [*map(read_titles, given.tables)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_filled_home(given.home or Path(scratch), titles, given.articles) as home,
        start_daemon(home) as daemon,
    ):
        time.sleep(1)  # for its first upkeep
        before = daemon.cpu_time()
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {(daemon.cpu_time() - before) * 1000 / IDLE_SECONDS:.1f} ms of CPU a second")
        missed = find_slow_pages(daemon, list_pages(titles, given.articles), given.requests)
    print(f"Over {MAX_MILLISECONDS} ms: {', '.join(missed) or 'none'}")
    return int(bool(missed))


if __name__ == "__main__":
    raise SystemExit(main())

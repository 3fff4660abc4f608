"""`publisher sources poll` beside the `reader` library, on the same feeds in one run.

    python benchmarks/poll.py FOLDER_OF_FEEDS [--feeds 1000]

Needs the `bench` extra, and Linux for its 32 loopback addresses. Exits 1 if a target is missed.
"""

import argparse
import asyncio
import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from reader import make_reader

HOSTS = [f"127.0.0.{n}" for n in range(1, 33)]
DELAY = 0.2
FIRST_RATIO, UNCHANGED_RATIO, MAX_MB = 2.5, 1.0, 300
READER = """
import sys, reader
with reader.make_reader(sys.argv[1]) as feeds:
    feeds.update_feeds(workers=32, scheduled=False)
"""


@dataclass(frozen=True)
class ResourceUse:
    """The time, CPU time and peak memory that a process took."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def serve_feeds(files: list[Path], ports: Connection) -> None:
    """Serve the feeds on every host, after a delay. Feed N is file N modulo their number."""
    bodies = [file.read_bytes() for file in files]

    async def answer(asked: asyncio.StreamReader, reply: asyncio.StreamWriter) -> None:
        with closing(reply), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await asked.readuntil(b"\r\n\r\n")
                number = int(head.split()[1].strip(b"/")) % len(files)
                fresh = b'if-none-match: "1"' not in head.lower()
                body = bodies[number] if fresh else b""
                kind = "feed+json" if files[number].suffix == ".json" else "xml"
                await asyncio.sleep(DELAY)
                reply.write(
                    f'HTTP/1.1 {"200 OK" if fresh else "304 Not Modified"}\r\nETag: "1"\r\n'
                    f"Content-Type: application/{kind}\r\n"
                    f"Content-Length: {len(body)}\r\n\r\n".encode()
                    + body
                )
                await reply.drain()

    async def listen() -> None:
        servers = [await asyncio.start_server(answer, host, 0) for host in HOSTS]
        ports.send([server.sockets[0].getsockname()[1] for server in servers])
        await asyncio.Event().wait()

    asyncio.run(listen())


def measure_process(*arguments: object) -> ResourceUse:
    """Run Python with these arguments, and return what it took.

    Memory is the peak of the summed resident sizes of the process and all its children.
    """
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    env["LANGUAGE"] = "en"
    started, before, peak = time.monotonic(), os.times(), 0
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, env=env, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()[-2000:]}")
    return ResourceUse(
        time.monotonic() - started, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1e6
    )


def count_stored(database: Path, table: str, feed: str) -> tuple[int, int]:
    """Count the entries in a database's table, and the feeds that have any."""
    with closing(sqlite3.connect(database)) as connection:
        query = f"SELECT count(*), count(DISTINCT {feed}) FROM {table}"
        entries, feeds = connection.execute(query).fetchone()
    return entries, feeds


def compare_with_reader(urls: list[str], folder: Path) -> bool:
    """Poll the feeds twice with each program, and return whether the targets are met."""
    workflow = folder / "workflows" / "daily" / "workflow.yaml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text("sources:\n" + "".join(f"  - {url}\n" for url in urls))
    (folder / "publisher.yaml").write_text("timezone: Asia/Shanghai\n")
    with make_reader(str(folder / "reader.db")) as feeds:
        for url in urls:
            feeds.add_feed(url)
    met = True
    for name, target in (("first", FIRST_RATIO), ("unchanged", UNCHANGED_RATIO)):
        ours = measure_process("-m", "publisher", "--home", folder, "sources", "poll")
        theirs = measure_process("-c", READER, folder / "reader.db")
        for who, cost in (("publisher", ours), ("reader", theirs)):
            print(
                f"{name:10}{who:10}{cost.seconds:6.1f} s{cost.cpu_seconds:7.1f} s of CPU"
                f"{cost.megabytes:6.0f} MB"
            )
        ratio = theirs.seconds / ours.seconds
        print(
            f"{name:10}{ratio:.2f} times as fast (target {target}); load {os.getloadavg()[0]:.1f}"
        )
        met &= ratio >= target and ours.megabytes < MAX_MB
    we_have = count_stored(folder / "data" / "publisher.db", "items", "source")
    they_have = count_stored(folder / "reader.db", "entries", "feed")
    print(f"(entries, feeds with any) stored: publisher {we_have}, reader {they_have}")
    return met and we_have[0] >= they_have[0]


def main() -> None:
    """Run the benchmark, print its figures, and exit 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--feeds", type=int, default=1000)
    options = parser.parse_args()
    files = sorted(file for file in options.folder.iterdir() if file.is_file())
    files = [file for file in files if file.suffix in (".xml", ".rss", ".atom", ".rdf", ".json")]
    receiving, sending = multiprocessing.Pipe()
    multiprocessing.Process(target=serve_feeds, args=(files, sending), daemon=True).start()
    sites = [f"http://{host}:{port}" for host, port in zip(HOSTS, receiving.recv(), strict=True)]
    urls = [f"{sites[n % len(sites)]}/{n}" for n in range(options.feeds)]
    print(f"{len(urls)} feeds from {len(files)} files; load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if compare_with_reader(urls, Path(folder)) else "A target was missed.")


if __name__ == "__main__":
    main()

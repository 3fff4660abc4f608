"""How soon the command answers, and what the daemon takes while it is idle after a run.

    python -m benchmarks.footprint DATA [--idle 65] [--peer-python PYTHON]

DATA holds `feeds/` and `pages/`. Needs Linux and the `test` extra, and LangChain (the `bench`
extra) here or in the other Python. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import requests

from benchmarks.workload import read_resident_megabytes, start_workload
from publisher.actions.editors import add_editor, generate_password

MAX_SHARE, MAX_MEGABYTES, MAX_CPU = 0.1, 200, 0.01
ROUNDS = 7
PAGES = ("", "articles", "articles/1", "runs", "runs/1", "readership", "sources", "memory")


def time_command(*command: object) -> float:
    """Run a command, and return the seconds that it took."""
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def measure_start_up(peer_python: str) -> bool:
    """Time `publisher --help` beside importing LangChain, and return whether the target is met."""
    ours = Path(sys.executable).with_name("publisher"), "--help"
    peer = peer_python, "-c", "from langchain.agents import create_agent"
    # In turns, so that both meet the same load. The first round fills the caches.
    _, *rounds = [(time_command(*ours), time_command(*peer)) for _ in range(1 + ROUNDS)]
    own, other = map(median, zip(*rounds, strict=True))
    print(f"--help: {own:.3f} s; LangChain: {other:.2f} s; share {own / other:.3f}")
    return own <= MAX_SHARE * other


def read_cpu_seconds(pid: int) -> float:
    """Return the CPU seconds that a process has used."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def visit_desk_pages(address: str, password: str) -> None:
    """Log in and open each main page, so that the daemon has loaded all that it will."""
    with requests.Session() as browser:
        browser.trust_env = False
        form = browser.get(f"{address}/login").text
        token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', form)[1]
        fields = {"name": "mei", "password": password, "csrf_token": token}
        browser.post(f"{address}/login", fields).raise_for_status()
        for page in PAGES:
            reply = browser.get(f"{address}/{page}")
            if not reply.ok or "/login" in reply.url:
                sys.exit(f"/{page} was not shown: {reply.status_code} at {reply.url}")


def measure_idle_daemon(data: Path, seconds: float) -> bool:
    """Print an idle daemon's memory and CPU after a run, and return whether both are on target."""
    with start_workload(data, articles=3, seconds_a_call=0) as load:
        home, password = load.home, generate_password()
        add_editor(home.services().store, "mei", password)
        with home.daemon() as daemon:
            home.run("run")
            lines = home.log.read_text().splitlines()
            [port] = [json.loads(line)["port"] for line in lines if "desk.listening" in line]
            visit_desk_pages(f"http://127.0.0.1:{port}", password)
            before = read_cpu_seconds(daemon.pid)
            time.sleep(seconds)
            share = (read_cpu_seconds(daemon.pid) - before) / seconds
            megabytes = read_resident_megabytes(daemon.pid)
    print(f"Idle: {megabytes:.0f} MB, {share:.2%} of a core; load {os.getloadavg()[0]:.1f}")
    return megabytes < MAX_MEGABYTES and share < MAX_CPU


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--idle", type=float, default=65, help="seconds; upkeep comes every 60")
    parser.add_argument("--peer-python", default=sys.executable)
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    held = [measure_start_up(given.peer_python), measure_idle_daemon(given.data, given.idle)]
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())

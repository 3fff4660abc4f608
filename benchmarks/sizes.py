"""What the largest articles cost: python -m benchmarks.sizes [INPUT...] [--uses USE...]

Each input of `tests/support/large_articles.py` is rendered, checked against itself, added, and
saved on the desk, each in a new process. Then an ordinary article is timed at two sizes. Needs
Linux and the `test` extra. Exits 1 if a target is missed.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from publisher.actions import drafts
from publisher.actions.article_files import parse_article_file
from publisher.checks.report import run_code_checks
from publisher.domain.posts import Content, OutgoingPost
from publisher.domain.time import system_clock
from publisher.jobs.tuning import tune_process
from publisher.render.limits import MAX_CHARACTERS
from publisher.render.wechat import render_wechat_html
from publisher.render.wordpress import render_wordpress_html
from publisher.sources.passages import split_passages
from tests.support.checking import check_input, make_source
from tests.support.desk import Desk
from tests.support.home import TestHome
from tests.support.large_articles import LARGE_ARTICLES, ordinary_article

MAX_SECONDS, MAX_MEGABYTES, MAX_RATIO = 10, 500, 12
GIVE_UP_SECONDS = 40
ROUNDS = 3
USES = {
    "wechat": ["publisher", "render", "article.md", "--for", "wechat"],
    "wordpress": ["publisher", "render", "article.md", "--for", "wordpress"],
    "check": ["publisher", "check", "article.md", "--source", "source.md", "--language", "en"],
    "add": ["publisher", "drafts", "add", "article.md"],
    "desk": ["benchmarks.sizes", "--save-on-desk"],
}


def save_on_desk(folder: Path) -> int:
    """Paste the article over a short one, and open the page that follows and the history."""
    services = TestHome(folder).services()
    added = drafts.add(services, None, Content("A title", "A few words.\n"), "mei")
    editor = Desk(SimpleNamespace(services=services, store=services.store)).editor()
    address = f"/articles/{added.article_id}"
    text = (folder / "article.md").read_text("utf-8")
    if (page := editor.get(f"{address}/edit").press("Save", markdown=text)).path != address:
        print(*page.texts("//*[@role='alert']"), file=sys.stderr)
        return 2
    return int(editor.get(f"{address}/history").status != 200)


def measure_use(text: str, use: str) -> tuple[float, float, str]:
    """Put a text to one use in a new process; return its CPU seconds, peak MB and any error."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        home = TestHome(Path(folder))
        home.settings(destinations={"files": {"type": "markdown", "folder": "out"}})
        home.workflow(destinations=["files"])
        home.services()
        home.close()
        home.write("article.md", text)
        home.write("source.md", text)
        home.env["PYTHONPATH"] += f"{os.pathsep}{Path(__file__).parent.parent}"
        command = [sys.executable, "-m", *USES[use]]
        streams = {"stdout": subprocess.DEVNULL, "stderr": errors}
        with subprocess.Popen(command, cwd=folder, env=home.env, **streams) as process:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (GIVE_UP_SECONDS,) * 2)
            _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        said, code = errors.read(), os.waitstatus_to_exitcode(status)
    error = said.strip().splitlines()[-1] if code == 2 else ""
    if code not in (0, 2, int(use == "check")) or "Traceback" in said:
        error = f"BROKE with {code}: {said[-200:]}"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, error


def measure_large_article(name: str, uses: list[str]) -> bool:
    """Print what each use of one large article costs, and return whether all are on target."""
    text = LARGE_ARTICLES[name](MAX_CHARACTERS - 1000)
    costs = {use: measure_use(text, use) for use in uses}
    held = all(
        seconds <= MAX_SECONDS and megabytes <= MAX_MEGABYTES and not error.startswith("BROKE")
        for seconds, megabytes, error in costs.values()
    )
    figures = "  ".join(f"{use} {s:.1f} s {mb:.0f} MB" for use, (s, mb, _) in costs.items())
    errors = dict.fromkeys(error for _, _, error in costs.values() if error)
    print(f"{name}: {figures}{'' if held else '  MISSED'}", *errors, sep="\n    ", flush=True)
    return held


def time_ordinary_article(size: int, language: str, seed: int) -> float:
    """Return the CPU seconds to read an ordinary article, lay it out twice and check it.

    A new seed meets no cached parse.
    """
    text = ordinary_article(size, language, seed)
    start = time.process_time()
    content = parse_article_file(text, "It", Content("A title", ""))
    post = OutgoingPost("", content, language, system_clock())
    render_wechat_html(post)
    render_wordpress_html(post)
    run_code_checks(check_input(content.markdown, make_source("\n\n".join(split_passages(text)))))
    return time.process_time() - start


def measure_growth(language: str) -> bool:
    """Time an ordinary article at two sizes, and return whether the time grows linearly."""
    small, large = 5_000, 50_000
    time_ordinary_article(small, language, seed=0)  # Patterns are compiled on first use.
    rounds = [
        (
            sum(time_ordinary_article(small, language, 100 * n + part) for part in range(10)) / 10,
            time_ordinary_article(large, language, n),
        )
        for n in range(1, 1 + ROUNDS)
    ]
    few, many = map(min, zip(*rounds, strict=True))
    print(
        f"Ordinary, {language}: {small:,} characters {few:.2f} s, {large:,} {many:.2f} s, "
        f"ratio {many / few:.1f} (at most {MAX_RATIO})",
        flush=True,
    )
    return many / few <= MAX_RATIO


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help=", ".join([*LARGE_ARTICLES, "ordinary"])
    )
    parser.add_argument("--uses", nargs="+", choices=USES, default=list(USES))
    parser.add_argument("--save-on-desk", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    tune_process()  # as every command does
    if given.save_on_desk:
        return save_on_desk(Path.cwd())
    names = given.inputs or [*LARGE_ARTICLES, "ordinary"]
    held = [measure_large_article(name, given.uses) for name in names if name != "ordinary"]
    held += [measure_growth(language) for language in ("zh", "en") if "ordinary" in names]
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())

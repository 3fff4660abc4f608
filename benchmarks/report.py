"""Times `metrics report` on ten years of made-up articles: python benchmarks/report.py"""

import random
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from sqlalchemy import insert

from publisher.actions.report import DEFAULT_DAYS, build_report
from publisher.app import Services, open_services
from publisher.config.home import Home
from publisher.domain.time import system_clock
from publisher.storage import tables

ARTICLES, DAYS, CALLS_EACH = 30_000, 3650, 10
WORDS = [f"word{number}" for number in range(2000)]


def make_article_rows(
    services: Services, number: int, chance: random.Random
) -> dict[str, list[dict]]:
    """Make the database rows of one published article, by table."""
    at = services.clock() - timedelta(days=DAYS * (1 - number / ARTICLES))
    title, own = " ".join(chance.sample(WORDS, 9)), {"article_id": number}
    made = {"id": number, "workflow": "daily", "created_at": at, "dry_run": False}
    topic = {"sources": chance.sample(WORDS[:30], 2), "format": "analysis"}
    content = {"markdown": "text " * 1000, "tags": chance.sample(WORDS[:200], 3), "category": None}
    article = {"status": "approved", "origin": "model", "language": "en", "title": title}
    revision = {"number": 1, "title_key": title, "body_hash": "", "author": "", "origin": "model"}
    revision |= {"created_at": at, "notice": "", "report": {}, "content": content}
    call = {"run_id": number, "task": "write", "model": "m", "address": "", "at": at}
    call |= {"input_tokens": 1, "output_tokens": 1, "cost": 0.001}
    reading = {"workflow": "daily", "subject": str(number), "title": title, "published": at.date()}
    reading |= {"reads": chance.randrange(5000), "score": chance.gauss(0, 1)}
    actions = ("written", "approved")
    return {
        "runs": [made | {"status": "done"}],
        "articles": [made | article | {"revision": 1, "topic": topic}],
        "revisions": [own | revision],
        "events": [own | {"at": at, "actor": "mei", "action": a, "detail": {}} for a in actions],
        "deliveries": [own | {"destination": "mp", "key": "", "status": "live", "live_at": at}],
        "model_calls": [own | call] * CALLS_EACH,
        "readings": [own | reading],
    }


def fill_home(services: Services) -> None:
    """Insert ten years of made-up articles."""
    chance = random.Random(0)
    with services.store.database.write() as connection:
        for start in range(1, ARTICLES, 1000):
            batch = [
                make_article_rows(services, number, chance) for number in range(start, start + 1000)
            ]
            for name in batch[0]:
                rows = [row for each in batch for row in each[name]]
                connection.execute(insert(tables.metadata.tables[name]), rows)


def main() -> None:
    """Print the median time of the report for each period."""
    with tempfile.TemporaryDirectory() as folder:
        workflow = Path(folder, "workflows", "daily", "workflow.yaml")
        workflow.parent.mkdir(parents=True)
        workflow.write_text("sources: [feed.xml]\n")
        services = open_services(Home.load(Path(folder), {}), system_clock)
        fill_home(services)
        for days, rounds in ((DEFAULT_DAYS, 21), (365, 5), (None, 3)):
            times = []
            for _ in range(rounds):
                start = time.process_time()
                articles = build_report(services, None, days).readers.articles
                times.append((time.process_time() - start) * 1000)
            print(f"{days or 'all'} days, {articles} articles: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()

"""Times recall among 30,000 articles, and counts the repeats that it catches.

    python -m benchmarks.recall [--model NAME] [TABLE.csv...]

`--model` adds search by meaning with that sentence-transformers model. The tables need a `title`
column; without them only the repeats are counted.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import insert

from benchmarks.grouping import read_titles, split_in_half
from publisher.app import Services, open_services
from publisher.config.home import Home
from publisher.domain.stories import StoredItem, Story
from publisher.domain.time import system_clock
from publisher.llm.embeddings import LocalEmbedder, Vector
from publisher.memory.recall import KeywordIndex, Recall
from publisher.memory.semantic_index import SemanticIndex
from publisher.pipeline.recall import build_recall
from publisher.pipeline.repeats import RepeatFilter
from publisher.storage import tables

ARTICLES, DAYS, QUERIES, MAX_MILLISECONDS = 30_000, 3650, 100, 100
EMBEDDED = 1000  # by the model itself; see `NoisyEmbedder`
EVENTS = Path(__file__).parent / "data" / "repeats.txt"

StoryText = tuple[str, str]  # a headline and a lead


@dataclass
class NoisyEmbedder:
    """Saves half an hour of embedding, by adding noise to vectors made earlier."""

    name: str
    made: list[Vector]
    batch = 500

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        chance = random.Random(texts[0])
        return [[x * (0.5 + chance.random()) for x in chance.choice(self.made)] for _ in texts]


@contextmanager
def open_home_with_articles(texts: Sequence[StoryText], days: int) -> Iterator[Services]:
    """Yield a home with an article for each text, spread over that many days up to yesterday."""
    with tempfile.TemporaryDirectory() as folder:
        services = open_services(Home.load(Path(folder), {}), system_clock)
        rows = defaultdict(list)
        for number, (title, lead) in enumerate(texts, 1):
            at = services.clock() - timedelta(days=1 + days * (1 - number / len(texts)))
            rows["articles"].append(
                {"id": number, "workflow": "daily", "created_at": at, "dry_run": False}
                | {"status": "approved", "origin": "model", "language": "en", "title": title}
                | {"revision": 1}
            )
            rows["revisions"].append(
                {"article_id": number, "number": 1, "title_key": title, "body_hash": ""}
                | {"author": "", "origin": "model", "created_at": at, "notice": "", "report": {}}
                | {"content": {"title": title, "markdown": lead}}
            )
        with services.store.database.write() as connection:
            for name, each in rows.items():
                connection.execute(insert(tables.metadata.tables[name]), each)
        yield services


def make_story(number: int, text: StoryText) -> Story:
    """Make a story of one item, from a headline and a lead."""
    url, now = f"https://news.example/{number}", system_clock()
    return Story((StoredItem(number, "news", "News", url, *text, url, now, now),))


def read_events() -> dict[str, list[StoryText]]:
    """Read the labelled stories from the data file, by their kind."""
    events = defaultdict(list)
    for line in EVENTS.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            kind, _, text = line.partition(" ")
            headline, _, lead = text.partition(" | ")
            events[kind].append((headline, lead))
    return events


def count_repeat_outcomes(model: str | None) -> dict[str, Counter[str]]:
    """Count what becomes of each kind of story, the day after all the articles were written."""
    events, counts = read_events(), defaultdict(Counter)
    with open_home_with_articles(events.pop("wrote"), 0) as services:
        recall = build_recall(services, "daily")
        if model:
            embedder = LocalEmbedder(model, services.home.path)
            recall.semantic = SemanticIndex(services.store, "daily", embedder)
        for kind, texts in events.items():
            for number, text in enumerate(texts, 1):
                kept = RepeatFilter(recall, {}).shortlist([make_story(number, text)], list)
                if not kept:
                    outcome = "left out"
                elif (earlier := kept[0][1]) is None:
                    outcome = "unmarked"
                elif earlier.article_id != number:
                    outcome = "marked with another article"
                else:
                    outcome = "marked, with new facts" if earlier.new else "marked, nothing new"
                counts[kind][outcome] += 1
        if recall.problem:
            raise SystemExit(recall.problem)
    return counts


def make_texts(titles: list[list[str]], count: int, chance: random.Random) -> list[StoryText]:
    """Make up texts: each joins halves of two real titles, over a lead of four more."""
    texts = []
    for table in chance.choices(titles, k=count):
        one, other, *rest = chance.sample(table, 6)
        texts.append((split_in_half(one)[0] + split_in_half(other)[1], " ".join(rest)))
    return texts


def time_call(work: Callable[..., object], *arguments: object) -> float:
    """Call a function, and return its CPU time in milliseconds."""
    start = time.process_time()
    work(*arguments)
    return (time.process_time() - start) * 1000


def print_percentiles(name: str, times: Sequence[float]) -> float:
    """Print the median and the 95th percentile of the times, and return the latter."""
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"{name}: median {statistics.median(times):.0f} ms, 95th percentile {slow:.0f} ms")
    return slow


@dataclass(frozen=True)
class TimedEmbedder(LocalEmbedder):
    """The local embedding model, keeping the CPU time of each call."""

    times: list[float] = field(default_factory=list, compare=False)

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        start = time.process_time()
        made = super().embed(texts)
        self.times.append((time.process_time() - start) * 1000)
        return made


def time_recall(
    index: KeywordIndex, model: TimedEmbedder | None, texts: Sequence[StoryText]
) -> bool:
    """Time searches and a day's test for repeats, and return whether search is on target.

    Half of the queries are whole headlines, and half their first few characters.
    """

    def fresh() -> Recall:
        """As for each request to the desk."""
        semantic = model and SemanticIndex(index.store, index.workflow, model)
        return Recall(index, datetime.now(index.zone).date(), semantic)

    def search(query: str) -> None:
        if problem := fresh().search(query).problem:
            raise SystemExit(problem)

    queries = [
        title if n % 2 else split_in_half(split_in_half(title)[0])[0]
        for n, (title, _) in enumerate(texts)
    ]
    print(f"First search: {time_call(search, queries[0]):.0f} ms")
    times = [time_call(search, query) for query in queries]
    slow = print_percentiles("Search by words and meaning" if model else "Search by words", times)
    if model:
        reading = model.times[-len(times) :]
        print_percentiles("  The model reading the query", reading)
        print_percentiles(
            "  The rest", [whole - part for whole, part in zip(times, reading, strict=True)]
        )
    recall = fresh()
    day = [make_story(*each) for each in enumerate(texts[:20])]
    spent = time_call(RepeatFilter(recall, {}).shortlist, day, list)
    print(f"  Comparing a day's {len(day)} stories: {spent:.0f} ms")
    if recall.problem:
        raise SystemExit(recall.problem)
    return slow < MAX_MILLISECONDS


def measure_search(titles: list[list[str]], model: str | None) -> bool:
    """Index 30,000 articles, time searching them, and return whether that is on target."""
    chance = random.Random(0)
    texts, asked = make_texts(titles, ARTICLES, chance), make_texts(titles, QUERIES, chance)
    with open_home_with_articles(texts, DAYS) as services:
        recall = build_recall(services, "daily")
        print(f"Indexing {ARTICLES:,} articles: {time_call(recall.index.catch_up) / 1000:.0f} s")
        quick = time_recall(recall.index, None, asked)
        if model:
            real = TimedEmbedder(model, services.home.path)
            padded = NoisyEmbedder(real.name, real.embed([title for title, _ in texts[:EMBEDDED]]))
            while SemanticIndex(services.store, "daily", padded).catch_up(600):
                pass
            quick &= time_recall(recall.index, real, asked)
    return quick


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--model")
    given = parser.parse_args()
    for model in dict.fromkeys([None, given.model]):
        print(f"With {model or 'words only'}")
        for kind, counts in count_repeat_outcomes(model).items():
            print(f"  {kind}: " + "; ".join(f"{n} {name}" for name, n in sorted(counts.items())))
    return int(
        bool(given.tables) and not measure_search([*map(read_titles, given.tables)], given.model)
    )


if __name__ == "__main__":
    raise SystemExit(main())

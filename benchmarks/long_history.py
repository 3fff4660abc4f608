"""Fills a home with ten years of history, by bulk inserts. All its text is made of real titles.

Each run writes three articles for three destinations. Those of the last run wait for review, with
flags, and one more run waits for its topics to be confirmed.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import insert

from benchmarks.grouping import split_in_half
from publisher.actions.derived_readings import refresh_readings
from publisher.app import Services
from publisher.domain.journal import to_json
from publisher.domain.observations import Origin
from publisher.domain.text import detect_language, title_key
from publisher.domain.urls import make_url_key
from publisher.runs.snapshot import take_snapshot
from publisher.storage import tables

ARTICLES, DAYS, ARTICLES_PER_RUN = 30_000, 3650, 3
WORKFLOW, SITES, FOLDER = "daily", ("blog", "wechat"), "files"
_JOURNALLED, _RUNS_AT_ONCE = 100, 200
_PARAGRAPHS, _PARAGRAPH_BYTES, _SOURCES, _TURNS, _FLAGS, _DAYS_COUNTED = 14, 400, 2, 4, 5, 45
_FORMATS = ("analysis", "tutorial", "retelling")


def fill_history(
    services: Services, titles: Sequence[Sequence[str]], articles: int = ARTICLES
) -> None:
    """Fill an empty home with ten years of runs and articles. `titles` has a list per language."""
    builder, runs = _HistoryBuilder(services, titles), articles // ARTICLES_PER_RUN
    builder.add_runs(runs, DAYS)
    builder.add_current_state(runs + 1)
    builder.save()
    refresh_readings(services, everything=True)


def fill_past(
    services: Services, titles: Sequence[Sequence[str]], articles: int, days: int
) -> None:
    """Fill an empty home with the finished runs of so many days, and their articles."""
    _HistoryBuilder(services, titles).add_runs(articles // ARTICLES_PER_RUN, days)
    refresh_readings(services, everything=True)


def _make_paragraph(titles: Sequence[str], chance: random.Random) -> str:
    text = ""
    while len(text.encode()) < _PARAGRAPH_BYTES:
        title = chance.choice(titles)
        text += title + (". " if title.isascii() else "。")
    return text.strip()


class _HistoryBuilder:
    """Gathers the rows of made-up runs and articles, and inserts them in bulk."""

    def __init__(self, services: Services, titles: Sequence[Sequence[str]]) -> None:
        self.services, self.now, self.chance = services, services.clock(), random.Random(0)
        self.titles = titles
        self.paragraphs = [
            [_make_paragraph(each, self.chance) for _ in range(2000)] for each in titles
        ]
        self.rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.events = 0
        self.snapshot = to_json(take_snapshot(services, services.home.workflow(WORKFLOW)))

    def add(self, table: str, **row: Any) -> None:
        self.rows[table].append(row)

    def save(self) -> None:
        with self.services.store.database.write() as connection:
            for table in tables.metadata.sorted_tables:
                if rows := self.rows.pop(table.name, None):
                    connection.execute(insert(table), rows)

    def sample_paragraphs(self, number: int, paragraphs: int) -> list[str]:
        return self.chance.sample(self.paragraphs[number % len(self.titles)], paragraphs)

    def make_topic(self, number: int) -> dict[str, Any]:
        one, other, angle, reason = self.chance.sample(self.titles[number % len(self.titles)], 4)
        title, last = split_in_half(one)[0] + split_in_half(other)[1], number * _SOURCES
        documents = list(range(last - _SOURCES + 1, last + 1))
        return (
            {"key": str(number), "title": title, "angle": angle, "reason": reason}
            | {"language": detect_language(title), "format": self.chance.choice(_FORMATS)}
            | {"documents": documents, "covers": [f"news.example/{n}" for n in documents]}
            | {"sources": [f"Feed {self.chance.randrange(40)}" for _ in documents]}
        )

    def add_runs(self, runs: int, days: int) -> None:
        self.add_syncs()
        for run in range(1, runs + 1):
            self.add_run(run, runs, days)
            if run % _RUNS_AT_ONCE == 0 or run == runs:
                self.save()

    def add_run(self, run: int, runs: int, days: int) -> None:
        at = self.now - timedelta(days=days * (1 - run / runs), hours=1)
        numbers = range((run - 1) * ARTICLES_PER_RUN + 1, run * ARTICLES_PER_RUN + 1)
        topics = {number: self.make_topic(number) for number in numbers}
        names = [topic["title"] for topic in topics.values()]
        own = {"workflow": WORKFLOW, "dry_run": False, "created_at": at, "slot": at}
        own["pruned"] = pruned = run <= runs - _JOURNALLED
        snapshot = None if pruned else self.snapshot
        self.add("runs", id=run, status="done", finished_at=at, snapshot=snapshot, **own)
        told = {"workflow": WORKFLOW, "outcome": "done", "topics": names, "titles": names}
        self.add("episodes", run_id=run, at=at, tokens=60_000, cost=0.03, **told)
        self.add_model_calls(run, "pick", None, at)
        for number, topic in topics.items():
            self.add_article(number, run, topic, at, waiting=run == runs)
            self.add_model_calls(run, f"write/{number}", number, at)
        if not pruned:
            self.add_journal(run, list(topics.values()), at)

    def add_model_calls(self, run: int, task: str, article: int | None, at: datetime) -> None:
        for turn in range(_TURNS):
            failure = "timeout" if self.chance.random() < 0.01 else None
            model = {"model": "strong" if turn else "fast", "address": "https://model.example"}
            spent = {"input_tokens": 3000, "output_tokens": 700, "cost": 0.002, "failure": failure}
            self.add(
                "model_calls", run_id=run, task=task, article_id=article, at=at, **model, **spent
            )

    def add_journal(self, run: int, topics: list[dict[str, Any]], at: datetime) -> None:
        def entry(key: str, kind: str, data: object) -> None:
            times = {"started_at": at, "finished_at": at}
            self.add("journal", run_id=run, key=key, kind=kind, data=data, **times)

        entry("collect", "done", {})
        steps = ("write", "check", "stage")
        for task in ("pick", *(f"{step}/{topic['key']}" for step in steps for topic in topics)):
            entry(task, "done", {"output": topics if task == "pick" else None})
            prompt = {
                "instructions": "\n".join(self.sample_paragraphs(run, 8)),
                "task": self.sample_paragraphs(run, 1)[0],
            }
            entry(f"{task}/prompt", "prompt", prompt | {"agent": "writer", "tools": ["read"]})
            for turn in range(1, _TURNS + 1):
                said = {"role": "assistant", "content": "\n".join(self.sample_paragraphs(run, 3))}
                usage = {"input_tokens": 3000, "output_tokens": 700, "cost": 0.002}
                done = {"model": "strong", "message": said, "finish_reason": "stop", "usage": usage}
                entry(f"{task}/turn {turn}", "turn", done)
                read = {
                    "name": "read",
                    "arguments": "{}",
                    "result": "\n".join(self.sample_paragraphs(run, 12)),
                }
                entry(f"{task}/tool {turn}.1", "tool", read | {"failed": False})

    def add_article(
        self, number: int, run: int, topic: dict[str, Any], at: datetime, *, waiting: bool
    ) -> None:
        status = "review" if waiting else "rejected" if number % 10 == 5 else "approved"
        latest = 2 if waiting or number % 3 == 0 else 1
        own = {"workflow": WORKFLOW, "origin": "model", "created_at": at, "topic": topic}
        own |= {"title": topic["title"], "language": topic["language"], "revision": latest}
        own["reason"] = "Nothing new in it." if status == "rejected" else None
        self.add("articles", id=number, status=status, run_id=run, run_key=topic["key"], **own)
        self.add_sources(number, topic, at)
        self.add_revisions(number, topic, at, latest, _FLAGS if waiting else 0)
        for action in ("written", "edited")[:latest] + (() if waiting else (status,)):
            self.events += 1
            detail = {"revision": str(1 if action == "written" else latest)}
            self.add("events", article_id=number, at=at, actor="mei", action=action, detail=detail)
        state = {"review": "draft", "rejected": "withdrawn", "approved": "live"}[status]
        for destination in (*SITES, FOLDER):
            self.add_delivery(number, destination, state, latest, at)
        # Readers are counted from the next day, and for a few articles never.
        if state == "live" and (self.now - at).days and number % 50 != 1:
            for site in SITES:
                self.add_observation(number, site, topic["title"], at)

    def add_sources(self, number: int, topic: dict[str, Any], at: datetime) -> None:
        for place, identity in enumerate(topic["covers"]):
            document, named = (
                topic["documents"][place],
                {"workflow": WORKFLOW, "identity": identity},
            )
            page = {"title": topic["angle"], "url": f"https://{identity}", "site": "news.example"}
            passages = self.sample_paragraphs(number, _PARAGRAPHS)
            self.add("documents", id=document, read_at=at, passages=passages, **named, **page)
            self.add("article_sources", article_id=number, number=place + 1, document_id=document)
            self.add("covered", article_id=number, **named)

    def add_revisions(
        self, number: int, topic: dict[str, Any], at: datetime, latest: int, flagged: int
    ) -> None:
        body = self.sample_paragraphs(number, _PARAGRAPHS)
        tags = [f"tag {int(self.chance.paretovariate(0.5)) % 500}" for _ in range(4)]
        for revision in range(1, latest + 1):
            body[-2:] = self.sample_paragraphs(number, 2)
            cited = (f"{text}[S{n % _SOURCES + 1}.{n + 1}]" for n, text in enumerate(body))
            content = {"title": topic["title"], "markdown": "\n\n".join(cited), "tags": tags}
            flags = [
                {"kind": "number", "sentence": text[:80], "doubted": text[20:30]}
                | {"reason": "No source has this.", "citation": "S1.1", "passage": body[-1]}
                for text in body[:flagged]
            ]
            row = {"content": content | {"digest": topic["angle"]}, "notice": ""}
            row |= {"report": {"flags": flags, "judged": body[:7]}, "created_at": at}
            row |= {"title_key": topic["title"], "body_hash": f"{number}.{revision}"}
            row |= {"author": "mei", "origin": "editor" if revision > 1 else "model"}
            self.add("revisions", article_id=number, number=revision, **row)

    def add_delivery(
        self, number: int, where: str, status: str, revision: int, at: datetime
    ) -> None:
        url, live = f"https://{where}.example/{number}", status == "live"
        row = {"status": status, "url": url, "remote_id": str(number), "changed_at": at}
        remote = {"id": str(number), "status": status, "url": url, "fingerprint": "0" * 64}
        row["remote"] = remote | {"details": {}}
        row |= dict.fromkeys(("approved_revision", "released_revision"), revision if live else None)
        row |= {"staged_revision": revision, "live_at": at if live else None}
        self.add("deliveries", article_id=number, destination=where, key=f"pub{number}", **row)

    def add_syncs(self) -> None:
        """Add each site's folded sync, which its old observations are stored under."""
        for entry_id, site in enumerate(SITES, 1):
            entry = {"origin": Origin.SYNC, "workflow": WORKFLOW, "destination": site}
            self.add("read_entries", id=entry_id, made_at=self.now, folded=True, **entry)

    def add_observation(self, number: int, site: str, title: str, at: datetime) -> None:
        day, entry_id = at.astimezone(self.services.zone).date(), SITES.index(site) + 1
        usual = 1000 * 2.7 ** self.chance.gauss(0, 0.8)
        figures = [
            [str(day + timedelta(age)), int(usual * (age + 1) / (age + 2)), entry_id]
            for age in range(min((self.now - at).days, _DAYS_COUNTED) + 1)
        ]
        url = f"https://{site}.example/{number}"
        row = {"workflow": WORKFLOW, "destination": site, "title": title, "url": url}
        row |= {"post_id": str(number), "url_key": make_url_key(url), "title_key": title_key(title)}
        row |= {"published": day, "seen_on": day, "figures": figures, "day_known": True}
        self.add("read_observations", entry_id=entry_id, follows=int(usual / 200), **row)

    def add_current_state(self, run: int) -> None:
        """Add a run that waits for confirmation, and memory's notes and lessons. Nothing is due."""
        own, tomorrow = {"workflow": WORKFLOW}, self.now + timedelta(days=1)
        waits = {"status": "waiting", "dry_run": False, "wake_at": tomorrow}
        self.add("runs", id=run, created_at=self.now, **own, **waits)
        topics = [self.make_topic(number) for number in range(1, 6)]
        self.add("confirmations", run_id=run, task="pick", question=topics, expires_at=tomorrow)
        self.add("studied", event_id=self.events, **own)
        for site in SITES:
            self.add("syncs", destination=site, due_at=tomorrow, **own)
        for n, text in enumerate(self.chance.sample(self.titles[0], 40)):
            self.add("notes", key=f"note {n}", value=text, updated_at=self.now, **own)
            if n < 8:
                self.add("lessons", text=text, articles=[n + 1], updated_at=self.now, **own)

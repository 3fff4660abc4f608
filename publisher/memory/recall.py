"""Finds past articles and notes by their words."""

from collections.abc import Iterable
from typing import TypeVar
from zoneinfo import ZoneInfo

from publisher.domain.memories import Recalled, Remembered
from publisher.domain.text import terms
from publisher.memory.digest import remembered
from publisher.storage.memories import Memories

T = TypeVar("T")
MOST_FOUND = 6


def recall(memories: Memories, workflow: str, query: str, zone: ZoneInfo) -> Recalled:
    ours = [remembered(article, zone) for article in memories.written(workflow)]
    imported = [
        Remembered(reading.title, reading.published, reading.reads)
        for reading in memories.readings(workflow)
        if reading.article_id is None
    ]
    articles = _best(query, ((article.title, article) for article in ours + imported))
    notes = _best(query, ((" ".join(note), note) for note in memories.notes(workflow).items()))
    return Recalled(tuple(articles), dict(notes))


def _best(query: str, texts: Iterable[tuple[str, T]]) -> list[T]:
    wanted = set(terms(query))
    shared = [(len(wanted.intersection(terms(text))), found) for text, found in texts]
    ranked = sorted(shared, key=lambda pair: -pair[0])
    return [found for count, found in ranked[:MOST_FOUND] if count and count >= len(wanted) / 4]

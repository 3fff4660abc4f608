"""The short, bounded account of the past that goes into prompts."""

from zoneinfo import ZoneInfo

from publisher.domain.memories import Digest, Remembered
from publisher.domain.states import ArticleStatus
from publisher.domain.text import one_line, shorten
from publisher.storage.memories import Memories, Written

RECENT, BEST, REJECTED, NOTES = 12, 5, 4, 10
NOTE_CHARACTERS, _TITLE_CHARACTERS = 300, 120


def digest_of(memories: Memories, workflow: str, zone: ZoneInfo) -> Digest:
    recent = [remembered(each, zone) for each in memories.written(workflow, RECENT)]
    rejected = memories.written(workflow, REJECTED, ArticleStatus.REJECTED)
    best = [
        Remembered(_title(reading.title), reading.published, reading.reads)
        for reading in memories.readings(workflow, BEST)
    ]
    notes = list(memories.notes(workflow).items())[:NOTES]
    return Digest(
        recent=tuple(recent),
        best=tuple(best),
        rejected=tuple(remembered(each, zone) for each in rejected if each.reason),
        notes=dict(notes),
    )


def remembered(article: Written, zone: ZoneInfo) -> Remembered:
    rejected = article.status is ArticleStatus.REJECTED
    return Remembered(
        _title(article.title),
        article.created_at.astimezone(zone).date(),
        article.reads,
        _sentence(article.reason or "") if rejected else None,
    )


def _title(title: str) -> str:
    return shorten(one_line(title), _TITLE_CHARACTERS)


def _sentence(text: str) -> str:
    return shorten(one_line(text), NOTE_CHARACTERS)

"""The short, bounded account of the past that goes into prompts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from zoneinfo import ZoneInfo

from publisher.domain.memories import Digest, Remembered
from publisher.domain.readings import Result
from publisher.domain.text import one_line, shorten, title_key
from publisher.storage.memories import RememberedArticle
from publisher.storage.store import Store

TOKENS = 600
NOTE_CHARACTERS = 200
_HEADINGS, _FOR_NOTES, _FOR_REJECTIONS = 70, 260, 140
_BESIDE_A_NOTE, _BESIDE_A_TITLE = 4, 16  # a line's bullet, date and figures
_TITLE_TOKENS, _REASON_TOKENS = 32, 70
_RECENT, _BEST, _WORST, _FOLLOWED, _REJECTED = 12, 5, 3, 2, 4
_RESULTS_COMPARED = 200
_MIN_READS_FOR_A_RATE = 100


@dataclass
class _Room:
    left: int

    def takes(self, overhead: int, *texts: str | None) -> bool:
        cost = overhead + sum(_tokens(text or "") for text in texts)
        if fits := cost <= self.left:
            self.left -= cost
        return fits


def digest_of(store: Store, workflow: str, zone: ZoneInfo) -> Digest:
    """The editor's own words come first. No prompt gets both the past and the lessons."""
    memories = store.memories
    room = _Room(_FOR_NOTES)
    notes = [n for n in memories.notes(workflow) if room.takes(_BESIDE_A_NOTE, n.key, n.value)]
    room.left += _FOR_REJECTIONS
    rejected = [
        each
        for each in (_ours(each, zone) for each in memories.rejected(workflow, _REJECTED))
        if room.takes(_BESIDE_A_NOTE * 2, each.title, each.rejected_for)
    ]
    rest = room.left + TOKENS - _HEADINGS - _FOR_NOTES - _FOR_REJECTIONS
    written = [_ours(each, zone) for each in memories.written(workflow, _RECENT)]
    results = store.readings.latest_results(workflow, _RESULTS_COMPARED)
    recent, best, worst, followed = _in_turns(_Room(rest), written, *_notable(results))
    room = _Room(rest)
    lessons = [each.text for each in store.lessons.active(workflow)]
    return Digest(
        recent,
        best,
        worst,
        followed,
        tuple(rejected),
        {note.key: note.value for note in notes},
        tuple(text for text in lessons if room.takes(_BESIDE_A_NOTE, text)),
    )


def _notable(results: Sequence[Result]) -> list[list[Remembered]]:
    """The best, the worst, and the most followed. Bare reads serve until scores can."""
    scored = [each for each in results if each.score is not None]
    above = [each for each in scored if (each.score or 0) > 0]
    best = _top(above if scored else results, _BEST, lambda each: each.score or each.reads)
    praised = {each.title for each in best}
    below = [each for each in scored if (each.score or 0) < 0 and _title(each.title) not in praised]
    won = [each for each in results if each.follows and each.reads >= _MIN_READS_FOR_A_RATE]
    return [
        best,
        _top(below, _WORST, lambda each: -(each.score or 0)),
        _top(won, _FOLLOWED, lambda each: (each.follows or 0) / each.reads),
    ]


def _top(results: Iterable[Result], most: int, by: Callable[[Result], float]) -> list[Remembered]:
    """An article that went to several destinations is listed once."""
    found: dict[object, Remembered] = {}
    for each in sorted(results, key=by, reverse=True):
        told = Remembered(_title(each.title), each.published, each.reads, follows=each.follows)
        found.setdefault(each.article_id or title_key(each.title), told)
    return list(found.values())[:most]


def _in_turns(room: _Room, *lists: Sequence[Remembered]) -> list[tuple[Remembered, ...]]:
    """Each list gets its first line before any gets its second."""
    kept: list[list[Remembered]] = [[] for _ in lists]
    for turn in zip_longest(*lists):
        for place, each in enumerate(turn):
            if each and room.takes(_BESIDE_A_TITLE, each.title):
                kept[place].append(each)
    return list(map(tuple, kept))


def _ours(article: RememberedArticle, zone: ZoneInfo) -> Remembered:
    return Remembered(
        _title(article.title),
        article.created_at.astimezone(zone).date(),
        article.reads,
        _within(article.reason, _REASON_TOKENS) if article.reason else None,
    )


def _title(title: str) -> str:
    return _within(title, _TITLE_TOKENS)


def _within(text: str, tokens: int) -> str:
    text = one_line(text)
    return shorten(text, len(text.encode()[: 3 * tokens].decode(errors="ignore")))


def _tokens(text: str) -> int:
    """On the safe side for common tokenizers: one for a Chinese character, or three letters."""
    return -(-len(text.encode()) // 3)

"""Builds the short summary of notes, past articles and lessons that goes into prompts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from statistics import fmean
from zoneinfo import ZoneInfo

from publisher.domain.memories import HeadlineChoice, MemoryDigest, PastArticle, Retitling
from publisher.domain.readings import PostResult
from publisher.domain.text import one_line, shorten, title_key
from publisher.storage.headline_choices import list_recent_choices
from publisher.storage.memories import RememberedArticle
from publisher.storage.store import Store

MAX_DIGEST_TOKENS = 600
MAX_NOTE_LENGTH = 200
_HEADING_TOKENS, _NOTE_TOKENS, _REJECTION_TOKENS = 70, 260, 140
_NOTE_OVERHEAD, _TITLE_OVERHEAD = 4, 16  # a line's bullet, date and figures
_TITLE_TOKENS, _REASON_TOKENS = 32, 70
_MAX_RECENT, _MAX_BEST, _MAX_WORST, _MAX_FOLLOWED, _MAX_REJECTED = 12, 5, 3, 2, 4
_MAX_RETITLED = 4
_MAX_RESULTS = 200
_MIN_READS_FOR_A_RATE = 100


@dataclass
class _TokenBudget:
    """Counts down the tokens left for a part of the digest."""

    left: int

    def try_spend(self, overhead: int, *texts: str | None) -> bool:
        """Deduct the texts' tokens and `overhead` if they fit, and return whether they did."""
        cost = overhead + sum(_estimate_tokens(text or "") for text in texts)
        if fits := cost <= self.left:
            self.left -= cost
        return fits


def build_memory_digest(store: Store, workflow: str, zone: ZoneInfo) -> MemoryDigest:
    """Gather a workflow's notes, rejections, past articles and lessons, within a token budget.

    The editor's own words come first. No prompt gets both the past and the lessons, and the one
    that gets the choices of headline gets, of the past, only the best and worst.
    """
    memories = store.memories
    budget = _TokenBudget(_NOTE_TOKENS)
    notes = [
        n for n in memories.notes(workflow) if budget.try_spend(_NOTE_OVERHEAD, n.key, n.value)
    ]
    budget.left += _REJECTION_TOKENS
    rejected = [
        each
        for each in (
            _to_digest_entry(each, zone) for each in memories.rejected(workflow, _MAX_REJECTED)
        )
        if budget.try_spend(_NOTE_OVERHEAD * 2, each.title, each.rejected_for)
    ]
    rest = budget.left + MAX_DIGEST_TOKENS - _HEADING_TOKENS - _NOTE_TOKENS - _REJECTION_TOKENS
    written = [_to_digest_entry(each, zone) for each in memories.written(workflow, _MAX_RECENT)]
    results = store.readership.latest_results(workflow, _MAX_RESULTS)
    recent, best, worst, followed = _fill_round_robin(
        _TokenBudget(rest), written, *_notable_articles(results)
    )
    told = sum(_TITLE_OVERHEAD + _estimate_tokens(each.title) for each in (*best, *worst))
    choices = list_recent_choices(store.database, workflow)
    retitled = _fit_choices(_TokenBudget(rest - told), choices)
    budget = _TokenBudget(rest)
    lessons = [each.text for each in store.lessons.active(workflow)]
    return MemoryDigest(
        recent,
        best,
        worst,
        followed,
        tuple(rejected),
        {note.key: note.value for note in notes},
        tuple(text for text in lessons if budget.try_spend(_NOTE_OVERHEAD, text)),
        retitled,
    )


def _fit_choices(budget: _TokenBudget, choices: Sequence[HeadlineChoice]) -> tuple[Retitling, ...]:
    """Shorten the latest choices of headline, and keep those that fit in the budget."""
    latest = (
        Retitling(_short_title(c.chosen), _short_title(c.replaced), c.chosen not in c.offered)
        for c in choices[:_MAX_RETITLED]
    )
    return tuple(c for c in latest if budget.try_spend(_NOTE_OVERHEAD * 3, c.chosen, c.replaced))


def _notable_articles(results: Sequence[PostResult]) -> list[list[PastArticle]]:
    """Return three lists of articles: the best read, the worst read, and the most followed.

    Raw read counts are used until there are scores.
    """
    articles = _merge_destinations(results)
    scored = [each for each in articles if each.score is not None]
    above = [each for each in scored if (each.score or 0) > 0]
    best = _top_articles(
        above if scored else articles, _MAX_BEST, lambda each: each.score or each.reads
    )
    below = [each for each in scored if (each.score or 0) < 0]
    won = [each for each in results if each.follows and each.reads >= _MIN_READS_FOR_A_RATE]
    return [
        best,
        _top_articles(below, _MAX_WORST, lambda each: -(each.score or 0)),
        _top_articles(won, _MAX_FOLLOWED, lambda each: (each.follows or 0) / each.reads),
    ]


def _merge_destinations(results: Iterable[PostResult]) -> list[PostResult]:
    """Give each article one result: its most read post's, with the mean score of them all.

    The list of recent articles also gives the highest reads, so a prompt has one figure for each.
    """
    by_article = defaultdict(list)
    for each in results:
        by_article[each.article_id or title_key(each.title)].append(each)
    merged = []
    for posts in by_article.values():
        scores = [each.score for each in posts if each.score is not None]
        most_read = max(posts, key=lambda each: each.reads)
        merged.append(replace(most_read, score=fmean(scores) if scores else None))
    return merged


def _top_articles(
    results: Iterable[PostResult], limit: int, by: Callable[[PostResult], float]
) -> list[PastArticle]:
    """Return the `limit` highest-ranked articles by the key `by`.

    An article that went to several destinations is listed once.
    """
    found: dict[object, PastArticle] = {}
    for each in sorted(results, key=by, reverse=True):
        article = PastArticle(
            _short_title(each.title), each.published, each.reads, follows=each.follows
        )
        found.setdefault(each.article_id or title_key(each.title), article)
    return list(found.values())[:limit]


def _fill_round_robin(
    budget: _TokenBudget, *lists: Sequence[PastArticle]
) -> list[tuple[PastArticle, ...]]:
    """Take articles from each list in turn, and keep those that fit in the budget.

    Each list gets its first line before any gets its second.
    """
    kept: list[list[PastArticle]] = [[] for _ in lists]
    for turn in zip_longest(*lists):
        for place, each in enumerate(turn):
            if each and budget.try_spend(_TITLE_OVERHEAD, each.title):
                kept[place].append(each)
    return list(map(tuple, kept))


def _to_digest_entry(article: RememberedArticle, zone: ZoneInfo) -> PastArticle:
    """Reduce a stored article to its title, day, reads and reason for rejection."""
    return PastArticle(
        _short_title(article.title),
        article.created_at.astimezone(zone).date(),
        article.reads,
        _truncate(article.reason, _REASON_TOKENS) if article.reason else None,
    )


def _short_title(title: str) -> str:
    """Shorten a title to the tokens that the digest allows for one."""
    return _truncate(title, _TITLE_TOKENS)


def _truncate(text: str, tokens: int) -> str:
    """Put the text on one line, and shorten it to about `tokens` tokens."""
    text = one_line(text)
    return shorten(text, len(text.encode()[: 3 * tokens].decode(errors="ignore")))


def _estimate_tokens(text: str) -> int:
    """Estimate a text's tokens: one for a Chinese character, or for three letters.

    That is on the safe side for common tokenizers.
    """
    return -(-len(text.encode()) // 3)

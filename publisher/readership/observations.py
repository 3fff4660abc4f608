"""Builds observations from what a table or a provider gives, and folds old syncs together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from publisher.domain.observations import Figure, Observation, PostKey, ReadsEntry
from publisher.domain.text import one_line, shorten, strip_controls
from publisher.domain.urls import make_url_key
from publisher.readership.contract import PostCounts
from publisher.readership.keys import make_title_key, parse_wechat_message_id

SYNCS_KEPT_APART = timedelta(days=14)  # Older ones are folded, and cannot be undone.
_OTHER_COUNTS = ("shares", "likes", "comments", "follows")
_MAX_TITLE_LENGTH = 300


def build_observation(counted: PostCounts, entry: ReadsEntry, today: date) -> Observation:
    """Build the observation of one row of an import."""
    row = counted.row
    title, url = one_line(row.title or ""), strip_controls(row.url or "").strip()
    totals = dict(counted.earlier)
    if row.reads is not None:
        totals[row.counted_on or today] = row.reads
    post_id = counted.post_id or parse_wechat_message_id(url)
    url_key = make_url_key(url) if url else ""
    if not (title or url_key or post_id):  # It could never be found again.
        title = url or "?"
    title_key = make_title_key(title)
    key = PostKey(entry.destination, post_id, url_key or None, title_key or None, row.published)
    return Observation(
        entry.id,
        entry.origin,
        entry.workflow,
        key,
        shorten(title or url or counted.post_id or "", _MAX_TITLE_LENGTH),
        url or None,
        today,
        tuple(Figure(day, reads, entry.id) for day, reads in sorted(totals.items())),
        day_known=row.counted_on is not None,
        finish_rate=row.finish_rate,
        year_guessed=row.year_guessed,
        **{name: getattr(row, name) for name in _OTHER_COUNTS},
    )


def combine_other_figures(rows: Sequence[Observation]) -> dict[str, Any]:
    """Return the highest shares, likes, comments and follows, and the most read's finish rate."""
    combined: dict[str, Any] = {
        name: max(
            (count for row in rows if (count := getattr(row, name)) is not None), default=None
        )
        for name in _OTHER_COUNTS
    }
    rates = [(row.reads or 0, row.finish_rate) for row in rows if row.finish_rate is not None]
    return combined | {"finish_rate": max(rates)[1] if rates else None}


def fold_observations(rows: Iterable[Observation]) -> list[Observation]:
    """Make one row of those that describe a post alike. The same readings are derived from it.

    Each figure keeps the entry that first gave it, which decides what a typed one overrules.
    """
    alike = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.entry_id):
        alike[row.workflow, row.key, row.title, row.url, row.day_known].append(row)
    return [_fold(each) for each in alike.values()]


def _fold(rows: Sequence[Observation]) -> Observation:
    first: dict[tuple[date, int], Figure] = {}
    for figure in sorted(figure for row in rows for figure in row.figures):
        first.setdefault((figure.day, figure.reads), figure)
    return replace(rows[0], figures=tuple(first.values()), **combine_other_figures(rows))

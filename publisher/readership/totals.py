"""Merges new counts into stored readings. Totals only grow, so their order does not matter."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from publisher.domain.readings import Reading
from publisher.domain.text import one_line, shorten, strip_controls
from publisher.readership.contract import Counted
from publisher.readership.identity import key_of_title, key_of_url, message_id_in

_COUNTS = ("shares", "likes", "comments", "follows")
_MAX_TITLE_LENGTH = 300
_DAYS_KEPT = 45  # past this age only the latest total is kept


def new_subject() -> str:
    """Return a new random id under which to store a post's reading."""
    return secrets.token_hex(8)


def reading_of(counted: Counted, workflow: str, destination: str, today: date) -> Reading:
    """Build a new `Reading` from one post's counts, with its keys for matching."""
    row = counted.row
    title, url = one_line(row.title or ""), strip_controls(row.url or "").strip()
    totals = dict(counted.earlier)
    if row.reads is not None:
        totals[row.counted_on or today] = row.reads
    return Reading(
        new_subject(),
        workflow,
        destination,
        shorten(title or url or counted.post_id or "", _MAX_TITLE_LENGTH),
        row.published,
        post_id=counted.post_id or message_id_in(url),
        url_key=key_of_url(url) or None,
        title_key=key_of_title(title) or None,
        dated=row.published is not None,
        url=url or None,
        totals=totals,
        finish_rate=row.finish_rate,
        **{name: getattr(row, name) for name in _COUNTS},
    )


def merged(old: Reading, new: Reading, *, day_known: bool = True) -> Reading:
    """Combine two readings of one post, keeping the higher counts and the later details.

    Without `day_known`, a total that is no higher is a table seen before, or an older one.
    """
    before, now = (-1 if each.reads is None else each.reads for each in (old, new))
    later, earlier = (new, old) if now > before or (day_known and now == before) else (old, new)
    totals = dict(old.totals)
    if day_known or now > before:
        totals |= {day: max(total, totals.get(day, 0)) for day, total in new.totals.items()}
    titled = next((each for each in (later, earlier) if each.title_key), old)
    linked = later if later.url else earlier
    published = new.published if new.dated and (day_known or not old.dated) else old.published
    counts = {name: _max_or_none(getattr(old, name), getattr(new, name)) for name in _COUNTS}
    return replace(
        old,
        title=old.title if titled.title_key == old.title_key else titled.title,
        title_key=titled.title_key,
        url=linked.url,
        url_key=linked.url_key,
        post_id=old.post_id or new.post_id,
        published=published,
        dated=old.dated or new.dated,
        totals=_prune_totals(totals, published),
        finish_rate=earlier.finish_rate if later.finish_rate is None else later.finish_rate,
        **counts,  # type: ignore[arg-type]
    )


def corrected(reading: Reading, reads: int, today: date) -> Reading:
    """Return the reading with today's total set to `reads`, and any higher totals dropped.

    This lets a person put a slip right.
    """
    if reads == reading.reads:
        return reading
    lower = {day: total for day, total in reading.totals.items() if total <= reads}
    return replace(reading, totals=_prune_totals(lower | {today: reads}, reading.published))


def _max_or_none(*counts: int | None) -> int | None:
    return max((count for count in counts if count is not None), default=None)


def _prune_totals(totals: Mapping[date, int], published: date | None) -> dict[date, int]:
    """Keep the daily totals of a post's first `_DAYS_KEPT` days, and only the latest after that."""
    if not totals:
        return {}
    young = {d: n for d, n in totals.items() if published and (d - published).days <= _DAYS_KEPT}
    last = max(totals)
    return young if last in young else young | {last: max(totals.values())}

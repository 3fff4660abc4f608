"""Tracks shortfalls: preparing, checking or mending that failed, and that an article went without.

A shortfall makes the run `partial`, and a retry of the run does the missing work.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from publisher.articles.reports import why_unjudged
from publisher.domain.errors import Fault, PublisherError
from publisher.domain.journal import Entry, Journal, from_json, to_json
from publisher.domain.runs import Run
from publisher.storage.store import Store

Work = Literal["prepare", "check", "mend"]

_SHORTFALL = "shortfall"
_ROUND = "finishing"  # lists the shortfalls that one retry took on


@dataclass(frozen=True)
class Shortfall:
    """One piece of work that failed for an article, which went on without it."""

    article: int
    work: Work
    fault: Fault


def record_shortfall(
    journal: Journal, article: int, work: Work, what: str, error: PublisherError
) -> str:
    """Record in the journal that an article went without some work, and return the message.

    `what` is a sentence on what was left undone. The message is that and the error.
    """
    fault = Fault(error.kind, f"{what} {error}")
    journal.write(f"no {work}", _SHORTFALL, Shortfall(article, work, fault))
    return fault.message


def open_shortfalls(store: Store, run: Run) -> list[Shortfall]:
    """List the work that the run's articles went without, and that no retry has taken on."""
    if run.errand == "check":  # The check is all that it does, so it fails instead.
        return []
    found: list[Shortfall] = []
    for entry in store.runs.entries(run.id, (_SHORTFALL, _ROUND)):
        found = [*found, from_json(Shortfall, entry.data)] if entry.kind == _SHORTFALL else []
    return [each for each in found if each.work != "check" or _is_unchecked(store, each.article)]


def _is_unchecked(store: Store, article: int) -> bool:
    """Tell whether the article's latest revision still lacks its check by model.

    A later check, in the run or by an editor, may have made up for the one that failed.
    """
    revisions = store.articles.revisions(article)
    return not revisions or why_unjudged(revisions[-1].report) is not None


def shortfalls_by_retry(store: Store, run: Run) -> list[list[Shortfall]]:
    """List, for each retry of the run, the skipped work that it took on."""
    return [from_json(list[Shortfall], each.data) for each in store.runs.entries(run.id, (_ROUND,))]


def build_retry_entries(store: Store, run: Run) -> Sequence[Entry]:
    """Build the journal entry by which a retry takes on the run's skipped work, if there is any."""
    if not (shortfalls := open_shortfalls(store, run)):
        return []
    name, now = f"{_ROUND} {len(shortfalls_by_retry(store, run)) + 1}", store.runs.clock()
    return [Entry(name, _ROUND, to_json(shortfalls), now, now)]

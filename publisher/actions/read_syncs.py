"""Fetches read counts from the destinations that give them, daily or when asked."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from publisher.actions.derived_readings import list_sites
from publisher.actions.read_imports import import_counts
from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import Fault, OutsideError, TransientError
from publisher.domain.journal import Interrupted
from publisher.domain.observations import Origin, ReadsEntry
from publisher.domain.readings import Reading
from publisher.domain.retries import SYNC_RETRIES
from publisher.readership.contract import NOT_READY, PostCounts, ReadsUnavailable, next_sync_time
from publisher.runs.renamed_workflows import describe_open_rename

_COUNTING_PERIOD = timedelta(days=31)  # WeChat counts an article for 30 days
_MAX_LOOKBACK = timedelta(days=90)
_MAX_POST_AGE = timedelta(days=30)


@dataclass(frozen=True)
class SyncResult:
    """The outcome of fetching one workflow's read counts from one destination."""

    workflow: str
    destination: str
    readings: tuple[Reading, ...]
    uncounted: tuple[int, ...]  # articles that are live there, and whose reads it did not give
    fault: Fault | None  # what cut it short; the readings before it are kept

    @property
    def failed(self) -> bool:
        """Whether a real error cut the sync short.

        Figures that are late, or that this account never has, are nobody's fault.
        """
        return self.fault is not None and self.fault.kind not in (ReadsUnavailable.kind, NOT_READY)

    @property
    def status(self) -> str:
        """The outcome in one word: synced, unavailable or failed."""
        return "failed" if self.failed else "unavailable" if self.fault else "synced"

    @property
    def ours(self) -> int:
        """The number of readings with a read count that are matched to an article."""
        return sum(1 for each in self.readings if each.reads is not None and each.article_id)

    @property
    def history(self) -> int:
        """The number of readings with a read count that are matched to no article."""
        return sum(1 for each in self.readings if each.reads is not None and not each.article_id)


def syncable_destinations(services: Services, workflow: LoadedWorkflow) -> list[str]:
    """Return the names of the workflow's destinations whose read counts can be fetched."""
    return list(filter(services.has_readership, list_sites(services, workflow)))


def list_sync_targets(services: Services, name: str | None) -> list[tuple[LoadedWorkflow, str]]:
    """Return the (workflow, destination) pairs to sync, for the named workflow or for all."""
    home = services.home
    workflows = map(home.workflow, [name] if name else home.workflow_names())
    return [(each, where) for each in workflows for where in syncable_destinations(services, each)]


def sync_read_counts(services: Services, name: str | None = None) -> list[SyncResult]:
    """Fetch and store read counts for the named workflow, or for all.

    A destination that fails does not stop the rest.
    """
    return [
        _sync_destination(services, workflow, where)
        for workflow, where in list_sync_targets(services, name)
    ]


def sync_if_due(
    services: Services, workflow: LoadedWorkflow, destination: str
) -> SyncResult | None:
    """Fetch a destination's read counts if its daily sync is due; otherwise return None.

    The sync is claimed first, so it runs once however many processes ask.
    """
    until = services.clock() + SYNC_RETRIES.delay()
    lease = services.store.readership.claim_sync(workflow.name, destination, until)
    if lease and not describe_open_rename(services, workflow.name):
        with suppress(Interrupted):  # It took so long that another process has taken it over.
            return _sync_destination(services.under(lease), workflow, destination)
    return None


def _sync_destination(services: Services, workflow: LoadedWorkflow, destination: str) -> SyncResult:
    """Fetch and store one destination's recent read counts, and record when to sync next."""
    store, today, started = services.store, services.today, services.clock()
    since = today - _MAX_LOOKBACK
    if whole_on := store.readership.last_complete_sync(workflow.name, destination):
        since = max(since, whole_on - _COUNTING_PERIOD)
    live = store.readership.list_live_deliveries(
        workflow.name, destination, datetime.combine(since, time(), services.zone)
    )
    counts: list[PostCounts] = []
    due_at, fault = next_sync_time(started), None
    try:
        remotes = [each.remote for each in live if each.remote]
        counts.extend(services.readership(destination).count(since, remotes))
    except OutsideError as error:
        fault = Fault.from_error(error)
        if isinstance(error, TransientError):
            due_at = min(due_at, started + SYNC_RETRIES.delay())
    entry = ReadsEntry(0, Origin.SYNC, workflow.name, destination, "", "", started)
    imported = import_counts(services, entry, counts)
    readings = tuple(post.reading for post in imported.posts if post.reading)
    counted = {each.article_id for each in readings if each.reads is not None}
    uncounted = tuple(each.article_id for each in live if each.article_id not in counted)
    synced = SyncResult(workflow.name, destination, readings, uncounted, fault)
    why = fault.message if fault and synced.failed else None
    store.readership.record_sync(workflow.name, destination, due_at, None if fault else today, why)
    return synced


@dataclass(frozen=True)
class DailyReads:
    """The reads that one post gained in one day."""

    reading: Reading
    reads: int


def list_yesterdays_reads(services: Services, workflows: Sequence[str]) -> list[DailyReads]:
    """Return the reads that each recent post gained yesterday, the most read first.

    A post counts only if its totals before and after that day are known.
    """
    yesterday = services.today - timedelta(days=1)
    found = []
    for reading in services.store.readership.list_published_since(
        yesterday - _MAX_POST_AGE, list(workflows)
    ):
        after = reading.totals.get(yesterday)
        new = reading.published == yesterday
        before = 0 if new else reading.totals.get(yesterday - timedelta(days=1))
        if after is not None and before is not None:
            found.append(DailyReads(reading, max(after - before, 0)))
    return sorted(found, key=lambda each: -each.reads)

"""Fetches readership from the destinations that have it."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from publisher.actions.intake import ingest_counts, sites_of
from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.errors import Fault, OutsideError, TransientError
from publisher.domain.readings import Reading
from publisher.readership.contract import Counted, Unavailable
from publisher.readership.wechat import NOT_READY, next_ready
from publisher.runs.renamed_workflows import rename_question

_COUNTING_PERIOD = timedelta(days=31)  # WeChat counts an article for 30 days
_MAX_LOOKBACK = timedelta(days=90)
_RETRY_DELAY = timedelta(hours=3)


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
        return self.fault is not None and self.fault.kind not in (Unavailable.kind, NOT_READY)

    @property
    def status(self) -> str:
        return "failed" if self.failed else "unavailable" if self.fault else "synced"

    @property
    def ours(self) -> int:
        """The number of readings with a read count that are matched to an article."""
        return sum(1 for each in self.readings if each.reads is not None and each.article_id)

    @property
    def history(self) -> int:
        """The number of readings with a read count that are matched to no article."""
        return sum(1 for each in self.readings if each.reads is not None and not each.article_id)


def syncable_destinations(services: Services, workflow: Workflow) -> list[str]:
    """Return the names of the workflow's destinations whose read counts can be fetched."""
    return list(filter(services.has_readership, sites_of(services, workflow)))


def sync_targets(services: Services, name: str | None) -> list[tuple[Workflow, str]]:
    """Return the (workflow, destination) pairs to sync, for the named workflow or for all."""
    home = services.home
    workflows = map(home.workflow, [name] if name else home.workflow_names())
    return [(each, where) for each in workflows for where in syncable_destinations(services, each)]


def sync(services: Services, name: str | None = None) -> list[SyncResult]:
    """Fetch and store read counts for the named workflow, or for all.

    A destination that fails does not stop the rest.
    """
    return [
        _sync_destination(services, workflow, where)
        for workflow, where in sync_targets(services, name)
    ]


def sync_if_due(services: Services, workflow: Workflow, destination: str) -> SyncResult | None:
    """Fetch a destination's read counts if its daily sync is due; otherwise return None.

    The sync is claimed first, so it runs once however many processes ask.
    """
    until = services.clock() + _RETRY_DELAY
    due = services.store.syncs.claim(workflow.name, destination, until)
    if not due or rename_question(services, workflow.name):
        return None
    return _sync_destination(services, workflow, destination)


def _sync_destination(services: Services, workflow: Workflow, destination: str) -> SyncResult:
    """Fetch and store one destination's recent read counts, and record when to sync next."""
    store, today, started = services.store, services.today, services.clock()
    since = today - _MAX_LOOKBACK
    if whole_on := store.syncs.whole_on(workflow.name, destination):
        since = max(since, whole_on - _COUNTING_PERIOD)
    live = store.readership_queries.live(
        workflow.name, destination, datetime.combine(since, time(), services.zone)
    )
    counts: list[Counted] = []
    due_at, fault = next_ready(started), None
    try:
        remotes = [each.remote for each in live if each.remote]
        counts.extend(services.readership(destination).count(since, remotes))
    except OutsideError as error:
        fault = Fault.of(error)
        if isinstance(error, TransientError):
            due_at = min(due_at, started + _RETRY_DELAY)
    readings = tuple(filter(None, ingest_counts(services, workflow, destination, counts)))
    store.syncs.record(workflow.name, destination, due_at, None if fault else today)
    counted = {each.article_id for each in readings if each.reads is not None}
    uncounted = tuple(each.article_id for each in live if each.article_id not in counted)
    return SyncResult(workflow.name, destination, readings, uncounted, fault)

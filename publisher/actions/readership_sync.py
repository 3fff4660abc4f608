"""Fetches readership from the destinations that have it."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from publisher.actions.intake import take_in
from publisher.config.workflow import Workflow
from publisher.domain.errors import Fault, OutsideError, TransientError
from publisher.domain.readings import Reading
from publisher.readership.contract import Counted, Unavailable
from publisher.readership.wechat import NOT_READY, next_ready
from publisher.steps.services import Services

_FOLLOWED_FOR = timedelta(days=31)  # WeChat counts an article for 30 days
_FURTHEST_BACK = timedelta(days=90)
_TRY_AGAIN_AFTER = timedelta(hours=3)


@dataclass(frozen=True)
class Synced:
    workflow: str
    destination: str
    readings: tuple[Reading, ...]
    uncounted: tuple[int, ...]  # articles that are live there, and whose reads it did not give
    fault: Fault | None  # what cut it short; the readings before it are kept

    @property
    def failed(self) -> bool:
        """Figures that are late, or that this account never has, are nobody's fault."""
        return self.fault is not None and self.fault.kind not in (Unavailable.kind, NOT_READY)


def counting(services: Services, workflow: Workflow) -> list[str]:
    """Its destinations that can be asked for their readership."""
    known = services.home.destinations
    names = (name for name in workflow.settings.destinations if name in known)
    return [name for name in names if known[name].type in services.readership_kinds]


def sync(services: Services, workflow: Workflow) -> list[Synced]:
    return [_sync(services, workflow.name, each) for each in counting(services, workflow)]


def sync_if_due(services: Services, workflow: str, destination: str) -> Synced | None:
    """Once a day, however many processes ask."""
    due = services.store.syncs.claim(workflow, destination, services.clock() + _TRY_AGAIN_AFTER)
    return _sync(services, workflow, destination) if due else None


def _sync(services: Services, workflow: str, destination: str) -> Synced:
    store, today, started = services.store, services.today, services.clock()
    since = today - _FURTHEST_BACK
    if whole_on := store.syncs.whole_on(workflow, destination):
        since = max(since, whole_on - _FOLLOWED_FOR)
    live = store.audiences.live(
        workflow, destination, datetime.combine(since, time(), services.zone)
    )
    counts: list[Counted] = []
    due_at, fault = next_ready(started), None
    try:
        remotes = [each.remote for each in live if each.remote]
        counts.extend(services.readership(destination).count(since, remotes))
    except OutsideError as error:
        fault = Fault.of(error)
        if isinstance(error, TransientError):
            due_at = min(due_at, started + _TRY_AGAIN_AFTER)
    readings = tuple(filter(None, take_in(services, workflow, destination, counts)))
    store.syncs.record(workflow, destination, due_at, None if fault else today)
    counted = {each.article_id for each in readings if each.reads is not None}
    uncounted = tuple(each.article_id for each in live if each.article_id not in counted)
    return Synced(workflow, destination, readings, uncounted, fault)

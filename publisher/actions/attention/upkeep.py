"""What has failed in the background: the daemon, settings, backups, messages, sources and so on."""

from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta

from publisher.actions.attention.entries import RECENT, Action, Kind, TodayEntry
from publisher.actions.backups import find_backup_fault
from publisher.actions.notifications import list_channels
from publisher.actions.read_questions import count_questions
from publisher.actions.read_syncs import syncable_destinations
from publisher.actions.readership_text import describe_open_questions
from publisher.actions.sources import list_sources
from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.archive_imports import ImportStatus
from publisher.domain.sources import SourceHealth
from publisher.domain.text import shorten
from publisher.i18n import join, msg, plural

_MAX_SOURCES_NAMED = 3
_MAX_IMPORTS = 20
_OVERTAKEN_AFTER = timedelta(minutes=1)  # A message that is due and not tried is no longer news.


def list_problem_entries(
    health_problems: Collection[str], mistakes: Collection[str]
) -> Iterator[TodayEntry]:
    """Yield an entry for each thing that is wrong with the daemon or with the settings."""
    for problem in health_problems:
        yield TodayEntry(Kind.UNHEALTHY, msg("Work has stopped"), Action.RESTART, problem)
    for mistake in mistakes:
        meanwhile = msg("Until a file is fixed, its last good version is used, if there is one.")
        heading, why = msg("The settings have a mistake"), join(" ", [mistake, meanwhile])
        yield TodayEntry(Kind.SETTINGS_MISTAKE, heading, Action.FIX_SETTINGS, why)


def list_upkeep_entries(
    services: Services, workflows: Sequence[LoadedWorkflow]
) -> Iterator[TodayEntry]:
    """Yield the entries for backups, messages, sources, readership and imports."""
    if fault := find_backup_fault(services):
        yield TodayEntry(
            Kind.BACKUP_FAILED, msg("The backup failed"), Action.BACK_UP, fault.message
        )
    yield from _list_messages(services)
    yield from _list_sources(services, workflows)
    yield from _list_readership(services, workflows)
    yield from _list_imports(services)


def _list_messages(services: Services) -> Iterator[TodayEntry]:
    for channel in list_channels(services):
        if failed := services.store.attention.find_failed_message(channel.key):
            is_owed = failed.due_at and failed.due_at + _OVERTAKEN_AFTER > services.clock()
            yield TodayEntry(
                Kind.MESSAGE_FAILED,
                msg("A message to address {number} was not sent", number=channel.number),
                Action.TRY_AGAIN if is_owed else Action.DISMISS,
                failed.error,
                since=failed.tried_at,
                keys=(f"message/{channel.key}/{failed.tried_at.date()}",),
            )


def _list_sources(services: Services, workflows: Sequence[LoadedWorkflow]) -> Iterator[TodayEntry]:
    failing = services.store.attention.list_workflows_with_failing_sources()
    for workflow in (each for each in workflows if each.name in failing):
        known = (each.health for each in list_sources(services, workflow))
        if broken := [each for each in known if each.fault and not each.paused]:
            yield TodayEntry(
                Kind.SOURCES_BROKEN,
                plural("{count} source is broken", "{count} sources are broken", len(broken)),
                Action.FIX_SOURCES,
                join(" · ", map(_name_source, broken[:_MAX_SOURCES_NAMED])),
                workflow.name,
            )


def _name_source(source: SourceHealth) -> str:
    """Return a source's name, or its address without a query or a password."""
    return shorten(source.name or source.source.partition("?")[0].rpartition("@")[2], 40)


def _list_readership(
    services: Services, workflows: Sequence[LoadedWorkflow]
) -> Iterator[TodayEntry]:
    known = {each.name: each for each in workflows}
    for sync in services.store.attention.list_failed_syncs():
        workflow = known.get(sync.workflow)
        if workflow and sync.destination in syncable_destinations(services, workflow):
            yield TodayEntry(
                Kind.SYNC_FAILED,
                msg("The reads could not be fetched"),
                Action.SYNC,
                sync.error,
                sync.workflow,
                destination=sync.destination,
                keys=(f"sync/{sync.workflow}/{sync.destination}/{sync.whole_on}",),
            )
    for name, count in count_questions(services).items():
        if name in known:
            heading = describe_open_questions(count)
            yield TodayEntry(Kind.READS_TO_MATCH, heading, Action.MATCH_READS, workflow=name)


def _list_imports(services: Services) -> Iterator[TodayEntry]:
    """Yield an entry for each source whose latest import into the archive failed or stopped."""
    now, seen = services.clock(), set()
    for job in services.store.archive_imports.latest(slice(0, _MAX_IMPORTS)):
        is_short = job.status_at(now) in (ImportStatus.FAILED, ImportStatus.STOPPED)
        if is_short and job.source not in seen and now - job.active_at < RECENT:
            yield TodayEntry(
                Kind.IMPORT_FAILED,
                msg("An import into the archive did not finish"),
                Action.IMPORT_AGAIN,
                join(": ", [job.source, job.error or job.tally.describe()]),
                since=job.active_at,
                keys=(f"import/{job.id}/{job.active_at.date()}",),
            )
        seen.add(job.source)

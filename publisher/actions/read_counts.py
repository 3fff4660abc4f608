"""Brings read counts in: from a table, typed by an editor, or fetched from a destination."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

from publisher.actions.readings import ReadingChanges, ingest_counts, list_destinations_with_readers
from publisher.actions.sent_drafts import follow_readings
from publisher.app import Services
from publisher.config.fields import did_you_mean, match_ignoring_case
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import Fault, OutsideError, Refused, TransientError, UsageError
from publisher.domain.journal import Interrupted
from publisher.domain.readings import Reading, ReadsRow
from publisher.domain.retries import SYNC_RETRIES
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import join_with_and, shorten
from publisher.i18n import advice, join, msg
from publisher.net.http import parse_host
from publisher.readership.contract import NOT_READY, PostCounts, ReadsUnavailable, next_sync_time
from publisher.readership.readings import correct_reading, new_subject_id
from publisher.readership.tables.cells import parse_count
from publisher.readership.tables.table import ReadsTable, SkippedRow
from publisher.runs.renamed_workflows import describe_open_rename, load_last_known_workflow

_COUNTING_PERIOD = timedelta(days=31)  # WeChat counts an article for 30 days
_MAX_LOOKBACK = timedelta(days=90)
_MAX_POST_AGE = timedelta(days=30)


@dataclass(frozen=True)
class ImportedRow:
    """One row of an imported table, and the article that it was matched to."""

    row: ReadsRow
    destination: str  # empty if it could not be told
    article_id: int | None  # None: not one of this workflow's
    offered: tuple[int, ...] = ()  # articles that it may be
    elsewhere: bool = False  # another workflow wrote it; any other row is kept as history


@dataclass(frozen=True)
class TableImport:
    """The outcome of importing a table of read counts."""

    rows: list[ImportedRow]
    skipped: list[SkippedRow]
    destination: str | None
    choices: list[str]  # of destination, if there are several and the table does not say
    # Each row is counted in one of these four.
    ours: int
    history: int
    elsewhere: int
    without_reads: int


def import_table(
    services: Services,
    name: str | None,
    table: ReadsTable,
    *,
    destination: str | None = None,
    dry_run: bool = False,
) -> TableImport:
    """Import a parsed table of read counts into the named workflow, and tally the outcomes.

    `table` is from `read_table`, or for an upload `parse_table`.
    """
    rows = import_reads(services, name, table.rows, destination=destination, dry_run=dry_run)
    here = [each for each in rows if not each.elsewhere]
    counted = [each for each in here if each.row.reads is not None]
    ours = sum(1 for each in counted if each.article_id)
    where = rows[0].destination if rows else None
    sites = list_destinations_with_readers(services, services.home.workflow(name))
    return TableImport(
        rows,
        table.skipped,
        where or None,
        choices=sites if where == "" and len(sites) > 1 else [],
        ours=ours,
        history=len(counted) - ours,
        elsewhere=len(rows) - len(here),
        without_reads=len(here) - len(counted),
    )


def import_reads(
    services: Services,
    name: str | None,
    rows: Sequence[ReadsRow],
    *,
    destination: str | None = None,
    dry_run: bool = False,
) -> list[ImportedRow]:
    """Store rows of read counts in the named workflow, and return what each was matched to.

    With no `destination`, it is inferred from the rows' addresses.
    """
    workflow = services.home.workflow(name)
    where = (
        _resolve_destination_name(services, destination)
        if destination
        else _infer_destination(services, workflow, rows)
    )
    readings = ingest_counts(
        services, workflow, where, [PostCounts(row) for row in rows], dry_run=dry_run
    )
    return [
        ImportedRow(row, where, reading.article_id, reading.offered)
        if reading
        else ImportedRow(row, where, None, elsewhere=True)
        for row, reading in zip(rows, readings, strict=True)
    ]


def set_reads(
    services: Services, article_id: int, typed: str, destination: str | None = None
) -> Reading:
    """Store a read count that an editor typed for an article, and return its reading.

    The destination need be named only if the article is out at several.
    """
    store, reads = services.store, _parse_count(typed)
    article = store.articles.get(article_id)
    if article.dry_run or not article.revision:
        raise Refused(
            msg(
                "Article {article} was never finished for publishing, so has no readers.",
                article=article.id,
            )
        )
    where = (
        _resolve_destination_name(services, destination)
        if destination
        else _published_destination(services, article.id)
    )
    where = where or _infer_destination(
        services, load_last_known_workflow(services, article.workflow), ()
    )
    out = store.readership.first_published_at(article.id, where) or article.created_at
    day = out.astimezone(services.zone).date()
    with store.readership.transaction() as book:
        old = book.of_articles([article.id], where).get(article.id)
        if not (old or destination):  # It may have come in a table that named no destination.
            old = book.of_articles([article.id], "").get(article.id)
        blank = Reading(new_subject_id(), article.workflow, where, article.title, day)
        reading = correct_reading(
            old or replace(blank, article_id=article.id), reads, services.today
        )
        changes = ReadingChanges(book)
        changes.put(reading, old)
        changes.save()
    follow_readings(services)
    return reading


def set_several_reads(services: Services, typed: Mapping[tuple[int, str], str]) -> int:
    """Store typed read counts, keyed by article and destination, and return how many.

    Blanks are skipped, and one bad count stops them all.
    """
    given = {place: text for place, text in typed.items() if text.strip()}
    for text in given.values():
        _parse_count(text)
    for (article_id, destination), text in given.items():
        set_reads(services, article_id, text, destination or None)
    return len(given)


def _parse_count(typed: str) -> int:
    """Parse a typed read count such as 1234 or 1.2万, or raise UsageError."""
    with suppress(ValueError):
        if (count := parse_count(typed)) is not None:
            return count
    typed = shorten(typed, 60)
    raise UsageError(
        msg("{typed} is not a count of reads. Write it as 1234 or 1.2万.", typed=repr(typed))
    )


def _folder_destinations(services: Services) -> list[str]:
    return [name for name, each in services.home.destinations.items() if each.is_folder]


def _resolve_destination_name(services: Services, typed: str) -> str:
    """Return the configured spelling of a typed destination name, or raise UsageError."""
    names = list(services.home.destinations)
    if name := match_ignoring_case(typed.strip(), names):
        return name
    unknown = msg("publisher.yaml has no destination {typed}.", typed=repr(typed))
    raise UsageError(join(" ", [unknown, did_you_mean(typed, names)]))


def _infer_destination(
    services: Services, workflow: LoadedWorkflow, rows: Sequence[ReadsRow]
) -> str:
    """Return the one destination that the rows' addresses point to, or "" if that is unclear.

    If no row has an address, it is the workflow's only destination with readers.
    """
    sites = {
        name: services.home.destinations[name]
        for name in list_destinations_with_readers(services, workflow)
    }
    hosts = {name: _bare_host(settings.posts_url) for name, settings in sites.items()}
    linked = {_bare_host(row.url) for row in rows if row.url} - {""}
    found = [name for name, host in hosts.items() if host in linked or not linked]
    return found[0] if len(found) == 1 else ""


def _bare_host(url: str) -> str:
    """Return the URL's host without "www.", or "" if it is not a URL."""
    return parse_host(url).removeprefix("www.") if "//" in url else ""


def _published_destination(services: Services, article_id: int) -> str | None:
    """Return the one site that the article is out at, or else goes to; None if it has no site.

    Raises UsageError if there are several.
    """
    folders = _folder_destinations(services)
    sites = [
        each
        for each in services.store.deliveries.of_article(article_id)
        if each.destination not in folders
    ]
    out = [d for d in sites if d.status in (DeliveryStatus.LIVE, DeliveryStatus.MANUAL)] or sites
    if len(out) > 1:
        names = join_with_and(each.destination for each in out)
        problem = msg("Article {article} goes to {names}.", article=article_id, names=names)
        hint = advice(msg("Name one with --destination."))
        raise UsageError(join(" ", [problem, hint]))
    return out[0].destination if out else None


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
    return list(filter(services.has_readership, list_destinations_with_readers(services, workflow)))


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
    readings = tuple(filter(None, ingest_counts(services, workflow, destination, counts)))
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

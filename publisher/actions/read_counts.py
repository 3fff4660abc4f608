"""Brings read counts in: from a table, typed by an editor, or fetched from a destination."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

from publisher.actions.derived_readings import Deriver, list_links, list_sites, open_readership
from publisher.actions.read_imports import ImportedPost, Outcome, import_counts
from publisher.actions.readings import Decided, look_up_post
from publisher.app import Services
from publisher.config.fields import did_you_mean, match_ignoring_case
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import Fault, OutsideError, Refused, TransientError, UsageError
from publisher.domain.journal import Interrupted
from publisher.domain.observations import Figure, Observation, Origin, PostKey, ReadsEntry
from publisher.domain.readings import QuestionKind, Reading, ReadsRow
from publisher.domain.retries import SYNC_RETRIES
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import join_with_and, one_line, shorten
from publisher.i18n import advice, join, msg
from publisher.readership.contract import NOT_READY, PostCounts, ReadsUnavailable, next_sync_time
from publisher.readership.keys import parse_bare_host
from publisher.readership.tables.cells import parse_count
from publisher.readership.tables.table import ReadsTable, SkippedRow
from publisher.runs.renamed_workflows import describe_open_rename, load_last_known_workflow

_COUNTING_PERIOD = timedelta(days=31)  # WeChat counts an article for 30 days
_MAX_LOOKBACK = timedelta(days=90)
_MAX_POST_AGE = timedelta(days=30)
_MAX_FILE_NAME_LENGTH = 200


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
    """What importing a table of read counts changed, or would change."""

    import_id: int | None  # None for a preview, or a table with no rows
    workflow: str
    destination: str | None  # None if it is unclear, or there are several
    choices: list[str]  # of destination, if the editor will be asked for one
    rows: list[ImportedRow]
    skipped: list[SkippedRow]
    posts: list[ImportedPost]  # one for each, however many rows it has
    undated: list[ReadsRow]
    future: list[ReadsRow]
    # All the reads that count for the workflow.
    total_before: int
    total_after: int

    def having(self, outcome: Outcome) -> list[ImportedPost]:
        """List the posts with this outcome."""
        return [post for post in self.posts if post.outcome == outcome]

    @property
    def ours(self) -> int:
        """The number of our articles that it gives reads for."""
        return sum(1 for post in self._counted if post.article_id)

    @property
    def history(self) -> int:
        """The number of the account's other posts that it gives reads for."""
        return len(self._counted) - self.ours

    @property
    def elsewhere(self) -> int:
        """The number of its posts that are another workflow's articles."""
        return len(self.having(Outcome.ELSEWHERE))

    @property
    def without_reads(self) -> int:
        """The number of its posts that it gives no reads for."""
        return len(self.having(Outcome.NO_READS))

    @property
    def overruled(self) -> list[ImportedPost]:
        """The posts that it gives a figure for which has been marked wrong."""
        return [
            post
            for post in self.having(Outcome.UNCHANGED)
            if post.given is not None and (post.after is None or post.given > post.after)
        ]

    @property
    def _counted(self) -> list[ImportedPost]:
        return [post for post in self.posts if None not in (post.given, post.after)]


def import_table(
    services: Services,
    name: str | None,
    table: ReadsTable,
    *,
    destination: str | None = None,
    dry_run: bool = False,
    take_lower: bool = False,
    file_name: str = "",
    editor: str = "",
) -> TableImport:
    """Import a parsed table of read counts into the named workflow. A dry run is its preview.

    With no `destination`, it is inferred. With `take_lower`, a figure that is lower than the
    post's count corrects that, and is not asked about.
    """
    workflow, rows = services.home.workflow(name), table.rows
    if destination:
        where = resolve_destination_name(services, destination)
    else:
        where = _infer_destination(services, workflow, rows)
    file_name = shorten(one_line(file_name), _MAX_FILE_NAME_LENGTH)
    entry = ReadsEntry(0, Origin.FILE, workflow.name, where, file_name, editor, services.clock())
    with open_readership(services, writing=False) as deriver:
        total = deriver.tables.readings.sum_reads(workflow.name)
    counts = [PostCounts(row) for row in rows]
    done = import_counts(services, entry, counts, dry_run=dry_run, take_lower=take_lower)
    places = {post.destination for post in done.posts}
    asked = {post.reading.question for post in done.posts if post.reading}
    return TableImport(
        done.entry_id,
        workflow.name,
        (places.pop() or None) if len(places) == 1 else None,
        list(list_sites(services, workflow)) if QuestionKind.DESTINATION in asked else [],
        [_describe_row(row, post) for row, post in zip(rows, done.of_rows, strict=True)],
        table.skipped,
        done.posts,
        undated=[row for row in rows if not row.published],
        future=[row for row in rows if row.published and row.published > services.today],
        total_before=total,
        total_after=total + done.gain,
    )


def _describe_row(row: ReadsRow, post: ImportedPost) -> ImportedRow:
    offered = post.reading.offered if post.reading else ()
    return ImportedRow(row, post.destination, post.article_id, offered, post.reading is None)


def set_reads(
    services: Services,
    article_id: int,
    typed: str,
    destination: str | None = None,
    editor: str = "",
) -> Decided:
    """Log a read count that an editor typed for an article, and return its entry and reading.

    The destination need be named only if the article is out at several.
    """
    row = _build_typed_row(services, article_id, typed, destination)
    with open_readership(services) as deriver:
        return _log_typed(deriver, [row], editor)[0]


def set_several_reads(
    services: Services, typed: Mapping[tuple[int, str], str], editor: str = ""
) -> list[int]:
    """Log typed read counts, keyed by article and destination, and return their entries' ids.

    Blanks are skipped, and one bad count stops them all.
    """
    rows = [
        _build_typed_row(services, article_id, text, destination)
        for (article_id, destination), text in typed.items()
        if text.strip()
    ]
    if not rows:
        return []
    with open_readership(services) as deriver:
        return [each.entry_id for each in _log_typed(deriver, rows, editor)]


def correct_count(services: Services, reading_id: int, typed: str, editor: str = "") -> Decided:
    """Log a read count that an editor typed for any post, the account's history included."""
    reads, today = _parse_count(typed), services.today
    with open_readership(services) as deriver:
        post = look_up_post(deriver, reading_id)
        reading, seen = post.reading, post.observations[0]
        key, url = seen.key._replace(destination=reading.destination), seen.url
        row = Observation(0, Origin.TYPED, reading.workflow, key, seen.title, url, today)
        row = replace(row, figures=(Figure(today, reads, 0),), year_guessed=seen.year_guessed)
        return _log_typed(deriver, [row], editor)[0]


def _build_typed_row(
    services: Services, article_id: int, typed: str, destination: str | None
) -> Observation:
    """Build the observation, with no entry yet, of reads that were typed for an article."""
    reads, today = _parse_count(typed), services.today
    article = services.store.articles.get(article_id)
    if article.dry_run or not article.revision:
        raise Refused(
            msg(
                "Article {article} was never finished for publishing, so has no readers.",
                article=article.id,
            )
        )
    if destination:
        where = resolve_destination_name(services, destination)
    else:
        where = _published_destination(services, article.id) or _infer_destination(
            services, load_last_known_workflow(services, article.workflow), ()
        )
    key, figures = PostKey(where, article_id=article.id), (Figure(today, reads, 0),)
    return Observation(0, Origin.TYPED, article.workflow, key, article.title, None, today, figures)


def _log_typed(deriver: Deriver, rows: Sequence[Observation], editor: str) -> list[Decided]:
    """Log each typed figure as an entry of its own, and derive the readings once."""
    log, now = deriver.tables.log, deriver.services.clock()
    logged = []
    for row in rows:
        about = row.workflow, row.key.destination, row.title
        entry_id = log.add_entry(ReadsEntry(0, Origin.TYPED, *about, editor, now, posts=1))
        figures = tuple(figure._replace(entry_id=entry_id) for figure in row.figures)
        logged.append(replace(row, entry_id=entry_id, figures=figures))
    log.add_observations(logged)
    posts = deriver.save(deriver.derive(list_links(logged, ())))
    readings = {row.entry_id: post.reading for post in posts for row in post.observations}
    return [Decided(row.entry_id, readings[row.entry_id]) for row in logged]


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


def resolve_destination_name(services: Services, typed: str) -> str:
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
    linked = {parse_bare_host(row.url) for row in rows} - {""}
    sites = list_sites(services, workflow)
    found = [name for name, host in sites.items() if host in linked or not linked]
    return found[0] if len(found) == 1 else ""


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
    import_id: int | None = None  # None if it gave no rows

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
    synced = SyncResult(workflow.name, destination, readings, uncounted, fault, imported.entry_id)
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

"""Imports a table of read counts, or previews it, and tells whose readers it counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from publisher.actions.derived_readings import list_sites, open_readership
from publisher.actions.read_imports import ImportedPost, Outcome, import_counts
from publisher.app import Services
from publisher.config.fields import did_you_mean, match_ignoring_case
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import UsageError
from publisher.domain.observations import Origin, ReadsEntry
from publisher.domain.readings import QuestionKind, ReadsRow
from publisher.domain.text import one_line, shorten
from publisher.i18n import join, msg
from publisher.readership.contract import PostCounts
from publisher.readership.keys import parse_bare_host
from publisher.readership.tables.table import ReadsTable, SkippedRow

_MAX_FILE_NAME_LENGTH = 200


@dataclass(frozen=True)
class ImportedRow:
    """One row of an imported table, and the article that it was matched to."""

    row: ReadsRow
    destination: str  # empty if it could not be told
    article_id: int | None  # None: not one of this workflow's
    offered: tuple[int, ...] = ()  # articles that it may be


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
    workflow, rows, today = services.home.workflow(name), table.rows, services.today
    if destination:
        where = resolve_destination_name(services, destination)
    else:
        where = infer_destination(services, workflow, rows)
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
        future=[row for row in rows if row.published and row.published > today],
        total_before=total,
        total_after=total + done.gain,
    )


def _describe_row(row: ReadsRow, post: ImportedPost) -> ImportedRow:
    offered = post.reading.offered if post.reading else ()
    return ImportedRow(row, post.destination, post.article_id, offered)


def resolve_destination_name(services: Services, typed: str) -> str:
    """Return the configured spelling of a typed destination name, or raise UsageError."""
    names = list(services.home.destinations)
    if name := match_ignoring_case(typed.strip(), names):
        return name
    unknown = msg("publisher.yaml has no destination {typed}.", typed=repr(typed))
    raise UsageError(join(" ", [unknown, did_you_mean(typed, names)]))


def infer_destination(
    services: Services, workflow: LoadedWorkflow, rows: Sequence[ReadsRow]
) -> str:
    """Return the one destination that the rows' addresses point to, or "" if that is unclear.

    If no row has an address, it is the workflow's only destination with readers.
    """
    linked = {parse_bare_host(row.url) for row in rows} - {""}
    sites = list_sites(services, workflow)
    found = [name for name, host in sites.items() if host in linked or not linked]
    return found[0] if len(found) == 1 else ""

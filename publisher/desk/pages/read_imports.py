"""Imports of reads: an upload with its preview, and the log from which anything is undone."""

from flask import Blueprint, render_template, request, url_for

from publisher.actions import readership_text as text
from publisher.actions.derived_readings import list_sites
from publisher.actions.read_counts import TableImport, import_table
from publisher.actions.read_imports import Outcome
from publisher.actions.read_log import list_imports, restore_entry, undo_entry
from publisher.desk.access import needs
from publisher.desk.context import PAGE_SIZE, get_editor, get_services, get_workflow, read_number
from publisher.desk.forms import FormResult, form_action, read_uploaded_file
from publisher.desk.held_uploads import HeldUpload, get_held_uploads
from publisher.desk.pages import readership
from publisher.desk.pages.read_posts import find_post_url
from publisher.desk.seen import NO_STATE
from publisher.domain.errors import NotFound, UsageError
from publisher.domain.observations import Origin
from publisher.domain.roles import Role
from publisher.i18n import join, msg, plural
from publisher.readership.tables.table import parse_table

blueprint = Blueprint("read_imports", __name__, url_prefix="/readership")

_LISTS = {"decisions": [Origin.DECISION], "syncs": [Origin.SYNC]}
_MAX_POSTS_SHOWN, _MAX_SKIPPED_EXPLAINED = 100, 200


@blueprint.post("/import")
@needs(Role.EDITOR)
@form_action(readership.show, NO_STATE)
def upload() -> FormResult:
    """Read an uploaded table of reads, and go on to its preview."""
    data, name = read_uploaded_file()
    table = parse_table(data, name, get_services().today)
    if not table.rows:
        raise UsageError(msg("The table has a header, and no articles under it."))
    held = HeldUpload(get_editor(), name, table)
    get_held_uploads().add(held)
    workflow, destination = get_workflow().name, _read_destination()
    return FormResult(
        url_for(".preview", token=held.token, workflow=workflow, destination=destination)
    )


def _read_destination() -> str | None:
    return request.values.get("destination") or None


def _import(held: HeldUpload, *, dry_run: bool) -> TableImport:
    """Import an upload, or only try it, for the workflow and destination that the request names."""
    return import_table(
        get_services(),
        get_workflow().name,
        held.table,
        destination=_read_destination(),
        dry_run=dry_run,
        file_name=held.name,
        editor=get_editor(),
        take_lower="accept_lower" in request.form and not dry_run,
    )


@blueprint.get("/import/<token>")
@needs(Role.EDITOR)
def preview(token: str) -> str:
    """Show what an upload would add and change, and for which workflow and destination."""
    try:
        held = get_held_uploads().get(token)
    except NotFound as error:
        return render_template("readership/upload_gone.html", message=str(error))
    done = _import(held, dry_run=True)
    skipped = sorted(done.skipped, key=lambda each: each.column is not None)
    return readership.render(
        "preview",
        held=held,
        done=done,
        has_links=any(row.url for row in held.table.rows),
        chosen=_read_destination(),
        sites=list(list_sites(get_services(), get_workflow())),
        places=sorted({each.destination for each in done.posts} - {""}),
        groups=[(each, posts) for each in text.OUTCOMES if (posts := done.having(each))],
        lower=len(done.having(Outcome.LOWER)),
        max_posts=_MAX_POSTS_SHOWN,
        explained=skipped[:_MAX_SKIPPED_EXPLAINED],
        unexplained=skipped[_MAX_SKIPPED_EXPLAINED:],
    )


@blueprint.post("/import/<token>")
@needs(Role.EDITOR)
@form_action(preview, NO_STATE)
def confirm(token: str) -> FormResult:
    """Import an upload as its preview showed it."""
    held = get_held_uploads().get(token)
    done = _import(held, dry_run=False)
    get_held_uploads().remove(token)
    summary = msg(
        "{file} is imported into {workflow}, with reads for {ours} and {history}.",
        file=held.name,
        workflow=done.workflow,
        ours=plural("{count:,} article written here", "{count:,} articles written here", done.ours),
        history=plural("{count:,} earlier post", "{count:,} earlier posts", done.history),
    )
    notable = join(" ", text.describe_outcomes(done, text.NOTABLE_OUTCOMES))
    warnings = [*filter(None, [notable]), *text.describe_odd_rows(done)]
    if done.skipped:
        warnings.append(msg("Skipped {row}", row=text.name_skipped_rows(done.skipped)))
    return FormResult(
        readership.make_overview_url(),
        join(" ", [summary, text.describe_total(done)]),
        tuple(warnings),
        readership.undo_entries(*filter(None, [done.import_id])),
    )


@blueprint.get("/imports")
@needs(Role.WRITER)
def show() -> str:
    """List a workflow's imports, its editors' decisions or its syncs, the latest first."""
    listed = _read_list()
    entries = list_imports(
        get_services(),
        get_workflow().name,
        origins=_LISTS.get(listed or ""),
        before=read_number("before"),
        limit=PAGE_SIZE + 1,
    )
    return readership.render(
        "imports",
        listed=listed,
        entries=entries[:PAGE_SIZE],
        before=entries[PAGE_SIZE - 1].id if entries[PAGE_SIZE:] else None,
    )


def _read_list() -> str | None:
    return next((name for name in _LISTS if name == request.args.get("list")), None)


@blueprint.post("/imports/<id:entry_id>/undo")
@needs(Role.EDITOR)
@form_action(lambda **_: show(), NO_STATE)
def undo(entry_id: int) -> FormResult:
    """Take an import or a decision back. The log offers to restore it."""
    entry = undo_entry(get_services(), entry_id, get_editor())
    return FormResult(
        _make_return_url(entry.workflow),
        msg("Taken back: {what}", what=text.describe_entry(entry)),
    )


@blueprint.post("/imports/<id:entry_id>/restore")
@needs(Role.EDITOR)
@form_action(lambda **_: show(), NO_STATE)
def restore(entry_id: int) -> FormResult:
    """Let an import or a decision that was taken back count again."""
    entry = restore_entry(get_services(), entry_id, get_editor())
    return FormResult(
        _make_return_url(entry.workflow),
        msg("Restored: {what}", what=text.describe_entry(entry)),
        undo=readership.undo_entries(entry_id),
    )


def _make_return_url(workflow: str) -> str:
    """Return the address of the post's page that the form was on, or else of the log."""
    return find_post_url(read_number("post")) or url_for(
        ".show", workflow=workflow, list=_read_list(), before=read_number("before")
    )

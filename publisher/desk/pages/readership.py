"""Readership: what was read, and the ways to bring reads in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from math import floor, log, log10

from flask import Blueprint, Response, render_template, request, send_file, url_for

from publisher.actions.derived_readings import list_sites
from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.read_counts import (
    TableImport,
    import_table,
    set_several_reads,
    sync_read_counts,
    syncable_destinations,
)
from publisher.actions.read_questions import accept_question, decline_question, list_questions
from publisher.actions.readings import undo_entry
from publisher.actions.report import DEFAULT_DAYS, build_report, format_report_csv, times_usual
from publisher.desk.access import needs
from publisher.desk.context import (
    get_daemon,
    get_editor,
    get_services,
    get_workflow,
    paginate,
    read_number,
    read_page_slice,
    read_search_text,
)
from publisher.desk.forms import FormResult, form_action, read_uploaded_file
from publisher.desk.localization import _, format_number, ngettext
from publisher.desk.seen import NO_STATE
from publisher.domain.errors import Refused
from publisher.domain.roles import Role
from publisher.i18n import join, msg
from publisher.readership.tables.table import parse_table

blueprint = Blueprint("readership", __name__, url_prefix="/readership")

_PERIODS = (30, DEFAULT_DAYS, 180)
_MAX_ROWS_ASKED, _MAX_SKIPPED_SHOWN = 5, 2
_READS_FIELD = re.compile(r"reads-([0-9]{1,9})-(.*)")

_MAX_LOG_RATIO = log(4)  # times the usual, either way


def _render(template: str, **values: object) -> str:
    """Render a readership template, with the values that all of them need."""
    return render_template(
        f"readership/{template}.html",
        workflow=get_workflow().name,
        workflows=get_daemon().workflows(),
        times_usual=times_usual,
        **values,
    )


def _requested_days() -> int:
    """Return the report's period in days: the one requested if it is offered, else the default."""
    return next((days for days in _PERIODS if days == read_number("days")), DEFAULT_DAYS)


def _overview_url() -> str:
    return url_for("readership.show", workflow=get_workflow().name)


@blueprint.get("")
@needs(Role.WRITER)
def show() -> str:
    """Show a workflow's readership report, with the posts whose reads are unknown or unmatched."""
    services, workflow = get_services(), get_workflow()
    return _render(
        "overview",
        report=build_report(services, workflow.name, _requested_days()),
        days=_requested_days(),
        periods=_PERIODS,
        unread=list_articles_without_reads(services, workflow.name),
        doubts=list_questions(services, workflow.name, _MAX_ROWS_ASKED + 1),
        max_rows=_MAX_ROWS_ASKED,
        sites=list(list_sites(services, workflow)),
        counting=syncable_destinations(services, workflow),
    )


@blueprint.get("/articles")
@needs(Role.WRITER)
def articles() -> str:
    """List the reads of every article, filtered by title words."""
    words, figures = read_search_text(), get_services().store.reports
    found = figures.results(get_workflow().name, None, words, read_page_slice())
    return _render("articles", results=paginate(found), words=words)


@blueprint.get("/missing")
@needs(Role.EDITOR)
def missing() -> str:
    """List the posts whose reads are unknown, with a field to type each count into."""
    services, name, words = get_services(), get_workflow().name, read_search_text()
    unread = list_articles_without_reads(services, name, with_this_week=True)
    wanted = words.casefold().split()
    found = [each for each in unread if all(word in each.title.casefold() for word in wanted)]
    return _render("missing", unread=paginate(found[read_page_slice()]), words=words)


@blueprint.get("/report.csv")
@needs(Role.WRITER)
def download() -> Response:
    """Serve the readership report as a CSV file."""
    days = None if request.args.get("days") == "all" else _requested_days()
    made = build_report(get_services(), get_workflow().name, days)
    name = f"readership-{made.workflow}-{made.until}.csv"
    sent = send_file(BytesIO(format_report_csv(made)), "text/csv", True, name)
    sent.headers["Cache-Control"] = "no-store"
    return sent


@blueprint.post("")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def save_reads() -> FormResult:
    """Save the read counts that were typed into the overview."""
    return _save_reads(_overview_url())


@blueprint.post("/missing")
@needs(Role.EDITOR)
@form_action(missing, NO_STATE)
def save_missing_reads() -> FormResult:
    """Save the read counts that were typed into the list of posts that have none."""
    name = get_workflow().name
    return _save_reads(url_for("readership.missing", workflow=name, q=read_search_text() or None))


@blueprint.post("/articles")
@needs(Role.EDITOR)
@form_action(articles, NO_STATE)
def correct_reads() -> FormResult:
    """Save a corrected read count from the list of every article."""
    name, words, start = get_workflow().name, read_search_text() or None, read_number("start")
    return _save_reads(url_for("readership.articles", workflow=name, q=words, start=start))


def _save_reads(then: str) -> FormResult:
    """Save the read counts typed into the form, and go on to the URL `then`."""
    fields = ((_READS_FIELD.fullmatch(name), text) for name, text in request.form.items())
    typed = {(int(field[1]), field[2]): text for field, text in fields if field}
    saved = set_several_reads(get_services(), typed)
    return FormResult(then, _("Saved.") if saved else _("Nothing was changed."))


@blueprint.post("/import")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def upload() -> FormResult:
    """Import read counts from an uploaded spreadsheet or CSV file."""
    table = parse_table(*read_uploaded_file(), get_services().today)
    destination = request.form.get("destination") or None
    done = import_table(get_services(), get_workflow().name, table, destination=destination)
    template = _("Reads came in for %(ours)s articles written here and %(history)s earlier posts.")
    counts = {"ours": format_number(done.ours), "history": format_number(done.history)}
    message = template % counts if done.ours or done.history else None
    return FormResult(_overview_url(), message, _import_warnings(done))


def _import_warnings(done: TableImport) -> tuple[str, ...]:
    """Return warnings about the rows that an import of a readership table left out."""
    warnings = []
    if not done.rows:
        warnings.append(_("The table has a header, and no articles under it."))
    if done.choices:
        warnings.append(
            _("The table does not say whose readers these are. Choose, and upload it again.")
        )
    if count := done.without_reads:
        template = ngettext("%(num)d row gives no reads.", "%(num)d rows give no reads.", count)
        warnings.append(template % {"num": count})
    if count := done.elsewhere:
        template = ngettext(
            "%(num)d row is another workflow's. Upload the table there too.",
            "%(num)d rows are another workflow's. Upload the table there too.",
            count,
        )
        warnings.append(template % {"num": count})
    if done.skipped:
        first = join(" ", done.skipped[:_MAX_SKIPPED_SHOWN])
        warnings.append(
            msg("Rows or cells skipped: {count}. {first}", count=len(done.skipped), first=first)
        )
    return tuple(warnings)


@blueprint.post("/sync")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def sync() -> FormResult:
    """Fetch read counts now from each destination that can report them."""
    synced = sync_read_counts(get_services(), get_workflow().name)
    if not synced:
        raise Refused(msg("No destination of this workflow can be asked for its reads."))
    counted = sum(each.ours + each.history for each in synced)
    template = ngettext(
        "Fetched the reads of %(num)d post.", "Fetched the reads of %(num)d posts.", counted
    )
    faults = tuple(each.fault.message for each in synced if each.fault)
    return FormResult(
        _overview_url(), template % {"num": counted} if counted or not faults else None, faults
    )


@blueprint.post("/match")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def match() -> FormResult:
    """Record which of our articles an imported row of reads is about, or that it is none."""
    match_id = read_number("match") or 0
    if article_id := read_number("article"):
        accept_question(get_services(), match_id, get_editor(), article_id=article_id)
        return FormResult(_overview_url(), _("Noted."))
    done = decline_question(get_services(), match_id, get_editor())
    message = msg("“{title}” is none of those articles.", title=done.reading.title)
    return FormResult(
        _overview_url(), message, undo=lambda: undo_entry(get_services(), done.entry_id)
    )


@dataclass(frozen=True)
class Bar:
    """A bar's start and length along an axis, in percent so that the chart fits any width."""

    start: float
    length: float


@blueprint.app_template_global()
def choose_axis_top(values: Sequence[int | None]) -> int:
    """Return a round number for the top of an axis, which none of the values exceeds."""
    highest = max(filter(None, values), default=1)
    unit: int = 10 ** floor(log10(highest))
    tops = (unit * tenths // 10 for tenths in (10, 12, 16, 20, 30, 40, 50, 60, 80, 100))
    return next(top for top in tops if top >= highest)


@blueprint.app_template_global()
def scale_ratio_bar(times_usual: float) -> Bar:
    """Return the bar for a ratio to the usual, drawn from the centre on a log scale.

    Twice and half the usual reach equally far.
    """
    reach = 50 * max(-1, min(1, log(times_usual) / _MAX_LOG_RATIO))
    return Bar(round(50 + min(reach, 0), 2), round(abs(reach), 2))

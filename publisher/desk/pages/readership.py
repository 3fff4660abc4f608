"""Readership: what was read, and the ways to bring reads in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from math import floor, log, log10

from flask import Blueprint, Response, render_template, request, send_file, session, url_for

from publisher.actions import readership_text
from publisher.actions.derived_readings import list_sites
from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.read_log import undo_entry
from publisher.actions.read_questions import list_questions
from publisher.actions.read_syncs import sync_read_counts, syncable_destinations
from publisher.actions.report import DEFAULT_DAYS, build_report, times_usual
from publisher.actions.report_csv import format_report_csv
from publisher.actions.typed_reads import set_several_reads
from publisher.desk.access import may_use, needs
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
from publisher.desk.forms import FormResult, form_action
from publisher.desk.localization import _, ngettext
from publisher.desk.seen import NO_STATE
from publisher.domain.errors import Refused
from publisher.domain.roles import Role
from publisher.i18n import msg

blueprint = Blueprint("readership", __name__, url_prefix="/readership")

_PERIODS = (30, DEFAULT_DAYS, 180)
_MAX_ROWS_ASKED, _MAX_QUESTIONS = 5, 3
_READS_FIELD = re.compile(r"reads-([0-9]{1,9})-(.*)")

_MAX_LOG_RATIO = log(4)  # times the usual, either way


def render(template: str, workflow: str | None = None, **values: object) -> str:
    """Render a readership template, with the values that all of them need."""
    return render_template(
        f"readership/{template}.html",
        workflow=workflow or get_workflow().name,
        workflows=get_daemon().workflows(),
        times_usual=times_usual,
        text=readership_text,
        **values,
    )


def _requested_days() -> int:
    """Return the report's period in days: the one requested, else the last one, or the default."""
    if (days := read_number("days")) in _PERIODS:
        session["days"] = days
    return int(session.get("days", DEFAULT_DAYS))


def make_overview_url() -> str:
    """Return the address of the overview, for the workflow and period that the editor is on."""
    return url_for("readership.show", workflow=get_workflow().name, days=_requested_days())


def undo_entries(*entry_ids: int) -> Callable[[], object] | None:
    """Return a form's `undo`, which takes these imports or decisions back, if there are any."""

    def undo() -> None:
        for entry_id in reversed(entry_ids):
            undo_entry(get_services(), entry_id, get_editor())

    return undo if entry_ids else None


@blueprint.get("")
@needs(Role.WRITER)
def show() -> str:
    """Show a workflow's readership report, with its questions and the reads that are missing."""
    services, workflow = get_services(), get_workflow()
    may_answer = may_use("read_questions.answer")
    return render(
        "overview",
        report=build_report(services, workflow.name, _requested_days()),
        days=_requested_days(),
        periods=_PERIODS,
        unread=list_articles_without_reads(services, workflow.name),
        questions=list_questions(services, workflow.name, _MAX_QUESTIONS + 1) if may_answer else [],
        max_questions=_MAX_QUESTIONS,
        max_rows=_MAX_ROWS_ASKED,
        sites=list(list_sites(services, workflow)),
        counting=syncable_destinations(services, workflow),
    )


@blueprint.get("/missing")
@needs(Role.EDITOR)
def missing() -> str:
    """List the posts whose reads are unknown, with a field to type each count into."""
    services, name, words = get_services(), get_workflow().name, read_search_text()
    unread = list_articles_without_reads(services, name, with_this_week=True)
    wanted = words.casefold().split()
    found = [each for each in unread if all(word in each.title.casefold() for word in wanted)]
    return render("missing", unread=paginate(found[read_page_slice()]), words=words)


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
    return _save_reads(make_overview_url())


@blueprint.post("/missing")
@needs(Role.EDITOR)
@form_action(missing, NO_STATE)
def save_missing_reads() -> FormResult:
    """Save the read counts that were typed into the list of posts that have none."""
    name = get_workflow().name
    return _save_reads(url_for("readership.missing", workflow=name, q=read_search_text() or None))


def _save_reads(then: str) -> FormResult:
    """Save the read counts typed into the form, and go on to the URL `then`."""
    fields = ((_READS_FIELD.fullmatch(name), text) for name, text in request.form.items())
    typed = {(int(field[1]), field[2]): text for field, text in fields if field}
    saved = set_several_reads(get_services(), typed, get_editor())
    message = _("Saved.") if saved else _("Nothing was changed.")
    return FormResult(then, message, undo=undo_entries(*saved))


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
        make_overview_url(), template % {"num": counted} if counted or not faults else None, faults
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

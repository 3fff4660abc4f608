"""Readership: what was read, and the ways to bring reads in."""

import re
from io import BytesIO

from flask import Blueprint, Response, render_template, request, send_file, url_for

from publisher.actions.read_counts import (
    TableImport,
    import_table,
    list_posts_without_reads,
    list_recent_posts_without_reads,
    set_several_reads,
    sync_read_counts,
    syncable_destinations,
)
from publisher.actions.readings import accept_match, decline_match, list_doubtful_matches, sites_of
from publisher.actions.report import DEFAULT_DAYS, build_report, format_report_csv, times_usual
from publisher.desk import charts
from publisher.desk.formats import number
from publisher.desk.forms import Done, acts
from publisher.desk.site import chosen_workflow, editor, number_asked, services, site
from publisher.desk.slices import slice_of, span_asked, words_asked
from publisher.desk.uploads import uploaded_file
from publisher.desk.words import _, language, ngettext
from publisher.domain.errors import Refused
from publisher.phrases import reworded
from publisher.readership.tables.table import parse_table

page = Blueprint("readership", __name__, url_prefix="/readership")

_PERIODS = (30, DEFAULT_DAYS, 180)
_ASKED_AT_ONCE, _SKIPPED_NAMED = 5, 2
_READS_FIELD = re.compile(r"reads-([0-9]{1,9})-(.*)")


def _render(template: str, **values: object) -> str:
    """Render a readership template, with the values that all of them need."""
    return render_template(
        f"readership/{template}.html",
        workflow=chosen_workflow().name,
        workflows=site().workflows(),
        charts=charts,
        times_usual=times_usual,
        **values,
    )


def _requested_days() -> int:
    """Return the report's period in days: the one requested if it is offered, else the default."""
    return next((days for days in _PERIODS if days == number_asked("days")), DEFAULT_DAYS)


def _overview_url() -> str:
    return url_for("readership.show", workflow=chosen_workflow().name)


@page.get("")
def show() -> str:
    ours, workflow = services(), chosen_workflow()
    return _render(
        "overview",
        report=build_report(ours, workflow.name, _requested_days()),
        days=_requested_days(),
        periods=_PERIODS,
        unread=list_posts_without_reads(ours, workflow.name),
        doubts=list_doubtful_matches(ours, workflow.name, _ASKED_AT_ONCE + 1),
        most=_ASKED_AT_ONCE,
        sites=sites_of(ours, workflow),
        counting=syncable_destinations(ours, workflow),
    )


@page.get("/articles")
def articles() -> str:
    words, figures = words_asked(), services().store.report_queries
    found = figures.results(chosen_workflow().name, None, words, span_asked())
    return _render("articles", results=slice_of(found), words=words)


@page.get("/missing")
def missing() -> str:
    ours, name, words = services(), chosen_workflow().name, words_asked()
    unread = list_posts_without_reads(ours, name) + list_recent_posts_without_reads(ours, name)
    wanted = words.casefold().split()
    found = [each for each in unread if all(word in each.title.casefold() for word in wanted)]
    return _render("missing", unread=slice_of(found[span_asked()]), words=words)


@page.get("/report.csv")
def download() -> Response:
    days = None if request.args.get("days") == "all" else _requested_days()
    made = build_report(services(), chosen_workflow().name, days)
    name = f"readership-{made.workflow}-{made.until}.csv"
    sent = send_file(BytesIO(format_report_csv(made)), "text/csv", True, name)
    sent.headers["Cache-Control"] = "no-store"
    return sent


@page.post("")
@acts(show)
def type_in() -> Done:
    return _save_reads(_overview_url())


@page.post("/missing")
@acts(missing)
def type_in_missing() -> Done:
    name = chosen_workflow().name
    return _save_reads(url_for("readership.missing", workflow=name, q=words_asked() or None))


@page.post("/articles")
@acts(articles)
def correct() -> Done:
    name, words, start = chosen_workflow().name, words_asked() or None, number_asked("start")
    return _save_reads(url_for("readership.articles", workflow=name, q=words, start=start))


def _save_reads(then: str) -> Done:
    """Save the read counts typed into the form, and go on to the URL `then`."""
    fields = ((_READS_FIELD.fullmatch(name), text) for name, text in request.form.items())
    typed = {(int(field[1]), field[2]): text for field, text in fields if field}
    saved = set_several_reads(services(), typed)
    return Done(then, _("Saved.") if saved else _("Nothing was changed."))


@page.post("/import")
@acts(show)
def upload() -> Done:
    table, destination = parse_table(*uploaded_file()), request.form.get("destination") or None
    done = import_table(services(), chosen_workflow().name, table, destination=destination)
    told = _("Reads came in for %(ours)s articles written here and %(history)s earlier posts.")
    counts = {"ours": number(done.ours), "history": number(done.history)}
    message = told % counts if done.ours or done.history else None
    return Done(_overview_url(), message, _import_warnings(done))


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
        told = ngettext("%(num)d row gives no reads.", "%(num)d rows give no reads.", count)
        warnings.append(told % {"num": count})
    if count := done.elsewhere:
        told = ngettext(
            "%(num)d row is another workflow's. Upload the table there too.",
            "%(num)d rows are another workflow's. Upload the table there too.",
            count,
        )
        warnings.append(told % {"num": count})
    if done.skipped:
        first = " ".join(reworded(str(each), language()) for each in done.skipped[:_SKIPPED_NAMED])
        told = _("Rows or cells skipped: %(num)d. %(first)s")
        warnings.append(told % {"num": len(done.skipped), "first": first})
    return tuple(warnings)


@page.post("/sync")
@acts(show)
def sync() -> Done:
    synced = sync_read_counts(services(), chosen_workflow().name)
    if not synced:
        raise Refused(_("No destination of this workflow can be asked for its reads."))
    counted = sum(each.ours + each.history for each in synced)
    told = ngettext(
        "Fetched the reads of %(num)d post.", "Fetched the reads of %(num)d posts.", counted
    )
    faults = tuple(each.fault.message for each in synced if each.fault)
    return Done(_overview_url(), told % {"num": counted} if counted or not faults else None, faults)


@page.post("/match")
@acts(show)
def match() -> Done:
    match_id = number_asked("match") or 0
    if article_id := number_asked("article"):
        accept_match(services(), match_id, editor(), article_id)
    else:
        decline_match(services(), match_id)
    return Done(_overview_url(), _("Noted."))

"""The list of runs, and one run's timeline."""

from flask import Blueprint, render_template, request, url_for

from publisher.actions.run_control import can_retry, cancel_run, retry_run
from publisher.actions.run_journal import build_timeline, format_value, read_outputs
from publisher.desk.forms import Done, acts
from publisher.desk.site import PAGE_SIZE, editor, number_asked, services, site
from publisher.desk.slices import filters_asked
from publisher.desk.words import _
from publisher.domain.states import RunStatus

page = Blueprint("runs", __name__, url_prefix="/runs")


@page.get("")
def index() -> str:
    store, asked = services().store, filters_asked(RunStatus)
    found = store.runs.latest(
        asked["workflow"],
        PAGE_SIZE + 1,
        status=asked["status"],
        words=asked["q"] or "",
        before=number_asked("before"),
    )
    shown = found[:PAGE_SIZE]
    return render_template(
        "runs/index.html",
        runs=[(run, store.spending.of_run(run.id)) for run in shown],
        titles=store.runs.titles([run.id for run in shown]),
        before=shown[-1].id if len(found) > PAGE_SIZE else None,
        asked=asked,
        statuses=list(RunStatus),
        workflows=site().workflows(),
    )


@page.get("/<id:run_id>")
def show(run_id: int) -> str:
    store = services().store
    run = store.runs.get(run_id)
    entries = store.runs.entries(run.id)
    articles = (
        [store.articles.get(run.article_id)] if run.article_id else store.articles.of_run(run.id)
    )
    return render_template(
        "runs/run.html",
        run=run,
        tasks=build_timeline(entries),
        notes=list(dict.fromkeys(str(each.data) for each in entries if each.kind == "note")),
        articles=[(each, store.spending.of_article(each.id)) for each in articles],
        spend=store.spending.of_run(run.id),
        questions=store.confirmations.open(run.id)[:1],
        outputs=[(each, format_value(each.value)) for each in read_outputs(services(), run)],
        can_retry=can_retry(run),
        full=request.args.get("full"),
    )


@page.post("/<id:run_id>/retry")
@acts(show)
def retry(run_id: int) -> Done:
    retry_run(services(), run_id)
    return Done(url_for("runs.show", run_id=run_id), _("Trying again now."))


@page.post("/<id:run_id>/cancel")
@acts(show)
def cancel(run_id: int) -> Done:
    cancel_run(services(), run_id, editor())
    return Done(url_for("runs.show", run_id=run_id), _("The run is cancelled."))

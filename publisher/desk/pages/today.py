"""Today: what waits for a person, what went out, and what comes next."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from flask import Blueprint, g, render_template, request, url_for

from publisher.actions import attention
from publisher.actions.attention.articles import MAX_DRAFTS
from publisher.actions.attention.deliveries import ScheduledPost, list_scheduled_posts
from publisher.actions.backups import back_up_if_due
from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.read_syncs import list_yesterdays_reads
from publisher.actions.runs import (
    check_pasted_links,
    describe_joined_run,
    next_run_at,
    retry_all_now,
    start_or_join_run,
)
from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.desk.access import needs
from publisher.desk.context import (
    PAGE_SIZE,
    get_daemon,
    get_editor,
    get_services,
    is_background_refresh,
    read_number,
)
from publisher.desk.entry_buttons import choose_button
from publisher.desk.forms import FormResult, form_action
from publisher.desk.localization import _
from publisher.desk.run_form import RunForm, build_run_form, read_chosen_folder, read_typed_inputs
from publisher.desk.seen import NO_STATE
from publisher.domain.errors import UsageError
from publisher.domain.roles import Role
from publisher.domain.runs import INTERRUPTED, Run
from publisher.engine.graph import TASK_KINDS
from publisher.i18n import msg
from publisher.runs.daily_cap import reached_daily_cap

blueprint = Blueprint("today", __name__)

_MAX_WORKFLOWS_SHOWN = 10
_STATES = (INTERRUPTED, *TASK_KINDS, "skipped")  # A step has the first that any of its tasks has.


@dataclass(frozen=True)
class StepProgress:
    """One step's state, and how many of its tasks are done."""

    name: str
    state: str  # one of `_STATES`
    done: int
    tasks: int  # without those that were skipped


@dataclass(frozen=True)
class RunProgress:
    """A run with its steps' progress, its notes and the number of articles written."""

    run: Run
    status: str
    steps: list[StepProgress]
    notes: list[str]
    written: int


def summarize_progress(services: Services, run: Run) -> RunProgress:
    """Summarize how far a run has come, from its journal."""
    kinds: dict[str, list[str]] = defaultdict(list)
    status = services.store.runs.find_shown_status(run)
    tasks = dict(services.store.runs.list_entry_keys(run.id, TASK_KINDS))
    tasks |= dict.fromkeys(services.store.runs.list_skipped_tasks(run.id), "skipped")
    for key, kind in tasks.items():
        step = key.partition("/")[0]
        if key == step or tasks.get(step) != "done":  # It did without what failed within it.
            kinds[step].append(status if (kind, status) == ("started", INTERRUPTED) else kind)
    steps = [
        StepProgress(
            name,
            min(found, key=_STATES.index),
            found.count("done"),
            len(found) - found.count("skipped"),
        )
        for name, found in kinds.items()
    ]
    notes = (str(entry.data) for entry in services.store.runs.entries(run.id, ("note",)))
    written = sum(1 for article in services.store.articles.of_run(run.id) if article.revision)
    return RunProgress(run, status, steps, list(dict.fromkeys(notes)), written)


@dataclass(frozen=True)
class WorkflowCard:
    """One workflow's part of the page."""

    workflow: LoadedWorkflow
    next_run: datetime | None
    latest: RunProgress | None
    asks: RunForm

    @property
    def lacks_sources(self) -> bool:
        """Whether the workflow collects stories but has no source to collect from."""
        return self.workflow.settings.reads_sources and not self.workflow.settings.sources


@blueprint.get("/")
@needs(Role.WRITER)
def show() -> str:
    """Show the home page: all that needs a person, and below it what only informs."""
    services, daemon = get_services(), get_daemon()
    store, workflows = services.store, daemon.workflows()
    yesterday = datetime.combine(services.today - timedelta(days=1), time(), services.zone)
    entries = attention.list_entries(
        services,
        workflows,
        editor=get_editor(),
        role=g.role,
        health_problems=daemon.health_problems(),
        mistakes=daemon.mistakes(),
    )
    scheduled = list_scheduled_posts(services)
    return render_template(
        "today.html",
        today=services.today,
        tomorrow=services.today + timedelta(days=1),
        home=services.home,
        entries=entries,
        choose_button=choose_button,
        max_drafts=MAX_DRAFTS,
        max_rows=None if "all" in request.args else PAGE_SIZE,
        pauses=_group_pauses(workflows),
        scheduled=scheduled,
        rereading=_reread_times(scheduled),
        out=store.articles.list_live_deliveries(yesterday, PAGE_SIZE),
        reads=list_yesterdays_reads(services, [each.name for each in workflows]),
        unread=Counter(each.workflow for each in list_articles_without_reads(services)),
        spend=store.spending.of_day(services.today, services.zone),
        known_cost=store.spending.known_cost_of_day(services.today, services.zone),
        capped=reached_daily_cap(services),
        cards=[_build_card(each) for each in _workflows_to_show(workflows)],
        workflows=workflows,
    )


def _reread_times(scheduled: list[ScheduledPost]) -> bool:
    """Have the posts that their sites hold read again, as a time can be moved there.

    Returns whether any reading is under way.
    """
    services = get_services()
    held = [each.delivery for each in scheduled[:PAGE_SIZE] if each.is_timed_there]
    if held and request.method == "GET" and not is_background_refresh():
        services.store.deliveries.queue_check(*(each.id for each in held))
        return True
    return any(each.due_at and each.due_at <= services.clock() for each in held)


def _group_pauses(workflows: list[LoadedWorkflow]) -> list[tuple[datetime | None, list[str]]]:
    """List the ends of the present pauses, each with the workflows that are paused until then."""
    current, names = get_services().store.pauses.list_current(), defaultdict(list)
    for workflow in workflows:
        if pause := current.get(workflow.name):
            names[pause.until].append(workflow.name)
    return list(names.items())


def _workflows_to_show(workflows: list[LoadedWorkflow]) -> list[LoadedWorkflow]:
    """Return the first few workflows. If there are more, the one requested comes first."""
    asked = request.values.get("workflow") if len(workflows) > _MAX_WORKFLOWS_SHOWN else None
    return sorted(workflows, key=lambda each: each.name != asked)[:_MAX_WORKFLOWS_SHOWN]


def _build_card(workflow: LoadedWorkflow) -> WorkflowCard:
    """Gather a workflow's next run and latest progress."""
    services = get_services()
    latest = services.store.runs.last(workflow.name)
    progress = summarize_progress(services, latest) if latest else None
    return WorkflowCard(
        workflow, next_run_at(services, workflow), progress, build_run_form(services, workflow)
    )


@blueprint.post("/run")
@needs(Role.WRITER)
@form_action(show, NO_STATE)
def run_now() -> FormResult:
    """Start a run, on whatever the editor gave for it, or lead to the same one under way."""
    services = get_services()
    name = services.home.resolve_workflow_name(request.form.get("workflow"))
    pasted, topic = (request.form.get(field, "").strip() for field in ("link", "topic"))
    if "own" in request.form and not (pasted or topic):
        raise UsageError(msg("Paste a link, or give a topic."))
    links = check_pasted_links(services, name, pasted, has_topic=bool(topic)) if pasted else []
    workflow = services.home.workflow(name)
    sources = links or read_chosen_folder(services, workflow)
    inputs = read_typed_inputs(workflow)
    run, is_new = start_or_join_run(services, name, sources, topic or None, inputs)
    if is_new:
        url = url_for("today.show", workflow=name, _anchor="runs")
        return FormResult(url, _("The run has started."))
    page = "runs.confirmation" if services.store.confirmations.open(run.id) else "runs.show"
    return FormResult(url_for(page, run_id=run.id), None, (describe_joined_run(services, run),))


@blueprint.post("/dismiss")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def dismiss() -> FormResult:
    """Take an entry off the list. Its key names the failure that was seen."""
    services, key = get_services(), request.form.get("key", "")
    entry = attention.dismiss(services, get_daemon().workflows(), key, get_editor())
    return FormResult(
        url_for("today.show"),
        msg("Taken off the list: {heading}", heading=entry.heading),
        undo=lambda: get_services().store.attention.restore(entry.keys),
    )


@blueprint.post("/back-up")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def back_up() -> FormResult:
    """Try the daily backup again, after it has failed."""
    back_up_if_due(get_services())
    return FormResult(url_for("today.show"), _("The backup is made."))


@blueprint.post("/resume")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def retry_all() -> FormResult:
    """Retry every run and delivery that is waiting after a failure, without the wait."""
    retry_all_now(get_services())
    article = read_number("article")
    back = url_for("article.show", article_id=article) if article else url_for("today.show")
    return FormResult(back, _("Trying again now."))

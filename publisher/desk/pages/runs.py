"""The list of runs, one run's timeline, and the questions that a run asks before it goes on."""

from flask import Blueprint, render_template, request, url_for

from publisher.actions.run_control import can_retry, cancel_run, retry_run
from publisher.actions.run_journal import (
    build_timeline,
    describe_round,
    format_value,
    list_given_values,
    list_round_texts,
    read_outputs,
)
from publisher.actions.runs import (
    answer_questions,
    ask_for_another_round,
    check_pasted_links,
    confirm_topics,
    list_inputs_to_reuse,
    list_yes_no_questions,
    start_or_join_run,
)
from publisher.desk.access import needs
from publisher.desk.context import (
    PAGE_SIZE,
    get_daemon,
    get_editor,
    get_services,
    read_list_filters,
    read_number,
)
from publisher.desk.forms import FormResult, form_action
from publisher.desk.localization import _
from publisher.desk.run_state import CANCELLING, RETRY, TOPICS
from publisher.desk.seen import NO_STATE
from publisher.domain.errors import UsageError
from publisher.domain.roles import Role
from publisher.domain.runs import describe_interruption
from publisher.domain.states import RunStatus
from publisher.i18n import msg
from publisher.pipeline.confirmations import (
    find_topic_confirmation,
    parse_offered_topics,
    parse_topic_choices,
)
from publisher.runs.daily_cap import can_go_on

blueprint = Blueprint("runs", __name__, url_prefix="/runs")


@blueprint.get("")
@needs(Role.WRITER)
def index() -> str:
    """List runs, the latest first, filtered by words, status and workflow."""
    store, filters = get_services().store, read_list_filters(RunStatus)
    found = store.runs.latest(
        filters["workflow"],
        PAGE_SIZE + 1,
        status=filters["status"],
        words=filters["q"] or "",
        before=read_number("before"),
    )
    shown = found[:PAGE_SIZE]
    return render_template(
        "runs/index.html",
        runs=[(run, store.spending.of_run(run.id)) for run in shown],
        titles=store.runs.titles([run.id for run in shown]),
        before=shown[-1].id if len(found) > PAGE_SIZE else None,
        filters=filters,
        statuses=list(RunStatus),
        checkers=store.checkers.totals(),
        workflows=get_daemon().workflows(),
    )


@blueprint.get("/<id:run_id>")
@needs(Role.WRITER)
def show(run_id: int) -> str:
    """Show a run: its state, cost, articles, outputs, notes and what each task did."""
    store = get_services().store
    run = store.runs.get(run_id)
    entries = store.runs.entries(run.id)
    articles = (
        [store.articles.get(run.article_id)] if run.article_id else store.articles.of_run(run.id)
    )
    return render_template(
        "runs/run.html",
        run=run,
        given=list_given_values(get_services(), run),
        tasks=build_timeline(entries),
        describe_round=describe_round,
        describe_interruption=describe_interruption,
        list_round_texts=list_round_texts,
        notes=list(dict.fromkeys(str(each.data) for each in entries if each.kind == "note")),
        articles=[(each, store.spending.of_article(each.id)) for each in articles],
        spend=store.spending.of_run(run.id),
        questions=store.confirmations.open(run.id)[:1],
        outputs=[(each, format_value(each.value)) for each in read_outputs(get_services(), run)],
        can_retry=(can_retry(run) or can_go_on(get_services(), run))
        and store.rights.may_resume(run.id),
        full=request.args.get("full"),
    )


@blueprint.post("/<id:run_id>/retry")
@needs(Role.WRITER)
@form_action(show, RETRY)
def retry(run_id: int) -> FormResult:
    """Try a failed or waiting run again now, keeping what it has finished."""
    status = get_services().store.runs.get(run_id).status
    if status not in (RunStatus.QUEUED, RunStatus.RUNNING):  # Or someone has just retried it.
        retry_run(get_services(), run_id)
    return FormResult(url_for("runs.show", run_id=run_id), _("Trying again now."))


@blueprint.post("/<id:run_id>/cancel")
@needs(Role.EDITOR)
@form_action(show, CANCELLING)
def cancel(run_id: int) -> FormResult:
    """Cancel an unfinished run."""
    url, message = url_for("runs.show", run_id=run_id), _("The run is cancelled.")
    if get_services().store.runs.get(run_id).status is RunStatus.CANCELLED:
        return FormResult(url, message)
    cancel_run(get_services(), run_id, get_editor())
    return FormResult(url, message, undo=lambda: retry_run(get_services(), run_id))


@blueprint.get("/<id:run_id>/confirm")
@needs(Role.WRITER)
def confirmation(run_id: int) -> str:
    """Show the topics or yes-or-no questions that a run waits on, or how they were answered."""
    store = get_services().store
    run = store.runs.get(run_id)
    waiting = store.confirmations.open(run.id)
    earlier = [] if waiting else store.confirmations.latest(run.id, PAGE_SIZE)
    asked, questions = find_topic_confirmation(waiting or earlier), list_yes_no_questions(waiting)
    topics = parse_offered_topics(asked) if asked else []
    return render_template(
        "confirm/page.html",
        run=run,
        asked=asked,
        is_open=bool(waiting),
        until=waiting[0].expires_at if waiting else None,
        questions=questions[:PAGE_SIZE],
        more=len(questions[PAGE_SIZE:]),
        closed=list_yes_no_questions(earlier[::-1]),
        readable=format_value,
        topics=[(each, list(map(store.items.document, each.documents))) for each in topics],
        chosen={each.number: each for each in parse_topic_choices(asked)} if asked else {},
    )


@blueprint.post("/<id:run_id>/confirm")
@needs(Role.WRITER)
@form_action(confirmation, TOPICS)
def choose_topics(run_id: int) -> FormResult:
    """Confirm the topics that the editor kept, and start a run on any link that they pasted."""
    services, form = get_services(), request.form
    keep = form.getlist("keep", type=int)
    views = {
        int(number): text
        for name, text in form.items()
        if (number := name.removeprefix("view-")).isdecimal() and len(number) < 4 and text.strip()
    }
    workflow, pasted = services.store.runs.get(run_id).workflow, form.get("link", "").strip()
    # First, since a link that is of no use must not close the question.
    links = check_pasted_links(services, workflow, pasted) if pasted else []
    if not (keep or links):
        raise UsageError(msg("Choose a topic, paste a link, or skip today."))
    inputs = list_inputs_to_reuse(services, services.store.runs.get(run_id)) if links else ()
    confirm_topics(services, run_id, get_editor(), keep, views)
    if not links:
        return FormResult(url_for("runs.show", run_id=run_id), _("The writing has begun."))
    own = start_or_join_run(services, workflow, links, inputs=inputs)[0]
    message = _("Your link is being written in run %(number)d.") % {"number": own.id}
    return FormResult(url_for("runs.show", run_id=run_id if keep else own.id), message)


@blueprint.post("/<id:run_id>/confirm/answer")
@needs(Role.EDITOR)
@form_action(confirmation, NO_STATE)
def answer_yes_or_no(run_id: int) -> FormResult:
    """Answer yes, no, or "again" with a note, to the run's questions that the form names."""
    services, answer = get_services(), request.form.get("answer")
    shown = request.form.getlist("question", type=int)
    if answer == "again":
        ask_for_another_round(services, run_id, get_editor(), shown, request.form.get("note", ""))
        message = _("The step is being done again with your note. You will be asked once more.")
    elif answer in ("yes", "no"):
        answer_questions(services, run_id, get_editor(), shown, yes=answer == "yes")
        message = _("You said yes.") if answer == "yes" else _("You said no.")
    else:
        raise UsageError(msg("The request was incomplete, so nothing was done."))
    after = "runs.confirmation" if services.store.confirmations.open(run_id) else "runs.show"
    return FormResult(url_for(after, run_id=run_id), message)


@blueprint.post("/<id:run_id>/confirm/skip")
@needs(Role.WRITER)
@form_action(confirmation, TOPICS)
def skip_topics(run_id: int) -> FormResult:
    """Decline all of the run's topics, so that it writes nothing."""
    confirm_topics(get_services(), run_id, get_editor(), [])
    return FormResult(url_for("today.show"), _("Skipped. These stories may be offered again."))

"""`runs`: what each run did, from its journal; and answering, retrying or cancelling one."""

import re
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from publisher.actions.run_journal import (
    build_timeline,
    list_given_values,
    read_outputs,
)
from publisher.actions.runs import (
    OpenQuestion,
    answer_questions,
    ask_for_another_round,
    confirm_topics,
    list_yes_no_questions,
)
from publisher.app import Services
from publisher.cli.article_views import article_to_json, format_article
from publisher.cli.formats import format_cost, format_local_time, format_spending
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import (
    ID,
    Invocation,
    all_workflows_option,
    pass_invocation,
)
from publisher.cli.run_views import (
    print_next_step,
    print_outputs,
    print_questions,
    print_wait_reason,
    raise_for_runs,
    run_to_json,
)
from publisher.cli.task_views import (
    format_task,
    print_events,
    print_labelled,
    print_rounds,
    task_to_json,
)
from publisher.cli.waiting import wait_for_run
from publisher.domain.errors import Refused, UsageError
from publisher.domain.labels import format_label
from publisher.domain.runs import PRUNED, Run, describe_interruption
from publisher.domain.text import one_line
from publisher.i18n import join, msg
from publisher.pipeline.confirmations import find_topic_confirmation
from publisher.runs.daily_cap import reached_daily_cap
from publisher.runs.snapshot import read_run_inputs


@click.group()
def runs() -> None:
    """See what each run did; answer, retry or cancel one."""


@runs.command("list")
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, 10**6))
@all_workflows_option
@pass_invocation
def list_(invocation: Invocation, limit: int, workflow: str | None) -> None:
    """List runs, the latest first."""
    services = open_home(invocation)
    found = services.store.runs.latest(
        workflow and services.home.resolve_workflow_name(workflow), limit
    )
    listed = [{"id": str(run.id)} | run_to_json(services, run) for run in found]
    invocation.result = {"runs": listed, "today": _today_to_json(services)}
    rows = []
    for run in found:
        spend = services.store.spending.of_run(run.id)
        started = format_local_time(services, run.created_at)
        trigger = _format_trigger(run)
        written = sum(1 for article in services.store.articles.of_run(run.id) if article.revision)
        cost = format_cost(spend.cost)
        status = format_label(services.store.runs.find_shown_status(run))
        rows.append((run.id, started, run.workflow, trigger, status, written, spend.tokens, cost))
    if not rows:
        invocation.say(msg("No runs. `publisher run` starts one."))
        return
    headings = (
        "ID",
        msg("Started"),
        msg("Workflow"),
        msg("By"),
        msg("Status"),
        msg("Articles"),
        msg("Tokens"),
        msg("Cost"),
    )
    invocation.table(headings, rows)
    for each in (each for each in listed if each["interrupted"]):
        invocation.say(describe_interruption(int(str(each["id"]))))
    invocation.say("", _format_today(services))


def _format_trigger(run: Run) -> str:
    """Say what started a run: the schedule, a person, or later work on an article."""
    if run.follow_up:
        return format_label(run.follow_up)
    return msg("dry run") if run.dry_run else msg("schedule") if run.slot else msg("hand")


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@click.option("--full", is_flag=True, help="Print prompts, replies, results and outputs whole.")
@pass_invocation
def show(invocation: Invocation, run_id: int, full: bool) -> None:
    """Show a run's steps, model turns and tool calls, with times and tokens."""
    services = open_home(invocation)
    run = services.store.runs.get(run_id)
    entries = services.store.runs.entries(run.id)
    tasks = build_timeline(entries)
    steps = [task_to_json(services, task) for task in tasks]
    articles = services.store.articles.of_run(run.id)
    spent = {article.id: services.store.spending.of_article(article.id) for article in articles}
    priced = [
        article_to_json(services, each)
        | {"tokens": spent[each.id].tokens, "cost": spent[each.id].cost}
        for each in articles
    ]
    more = {"articles": priced, "steps": steps, "today": _today_to_json(services)}
    more["inputs"] = {} if run.follow_up else read_run_inputs(services, run.id)
    invocation.result = {"id": str(run.id)} | run_to_json(services, run) | more
    status = services.store.runs.find_shown_status(run)
    heading = msg(
        "Run {run} of {workflow}, started {when}: {status}, {spending}.",
        run=run.id,
        workflow=run.workflow,
        when=format_local_time(services, run.created_at),
        status=format_label(status),
        spending=format_spending(services.store.spending.of_run(run.id)),
    )
    invocation.say(heading)
    for label, text in list_given_values(services, run):
        print_labelled(invocation, label, text, "    ", full=full)
    invocation.say()
    if run.pruned:
        invocation.say(PRUNED)
    for task in tasks:
        invocation.say(format_task(task, entries, status))
        print_events(invocation, task.events, full=full)
        print_rounds(invocation, task, full=full)
        if task.fault:
            invocation.say("    " + task.fault.message)
    invocation.say()
    for article in articles:
        invocation.say(format_article(services, article))
        if article.topic and article.topic.forecast:
            invocation.say("    " + msg("Readers: {forecast}", forecast=article.topic.forecast))
        invocation.say("    " + format_spending(spent[article.id]))
    invocation.result |= print_outputs(invocation, run, read_outputs(services, run), whole=full)
    invocation.result |= print_wait_reason(invocation, services, run)
    invocation.say(_format_today(services))


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@pass_invocation
def retry(invocation: Invocation, run_id: int) -> None:
    """Do again what failed in a run. Good replies are not paid for twice."""
    from publisher.actions.run_control import retry_run  # It imports every step.

    services = open_home(invocation)
    ended = wait_for_run(invocation, services, retry_run(services, run_id))
    print_next_step(invocation, services, ended)
    raise_for_runs([ended])


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@pass_invocation
def cancel(invocation: Invocation, run_id: int) -> None:
    """Stop a run. Its drafts stay, and its unwritten stories are offered again."""
    from publisher.actions.run_control import cancel_run  # It imports every step.

    services = open_home(invocation)
    run = cancel_run(services, run_id, get_editor_name())
    invocation.result = run_to_json(services, run)
    invocation.say(
        msg("Run {run} is cancelled. `publisher runs retry {run}` takes it up again.", run=run.id)
    )
    for article in services.store.articles.of_run(run.id):
        invocation.say(format_article(services, article))


def _today_to_json(services: Services) -> dict[str, Any]:
    """Return today's spending and the daily cap as JSON."""
    spend = services.store.spending.of_day(services.today, services.zone)
    return {
        "tokens": spend.tokens,
        "cost": spend.cost,
        "cap": services.home.settings.daily_cap.model_dump(),
        "cap_reached": reached_daily_cap(services) is not None,
    }


def _format_today(services: Services) -> str:
    """Return a line that states today's spending and the daily cap."""
    spend = services.store.spending.of_day(services.today, services.zone)
    cap = services.home.settings.daily_cap
    tokens = None if cap.tokens is None else msg("{count:,} tokens", count=cap.tokens)
    usd = None if cap.usd is None else f"${cap.usd:g}"
    limit = msg("{tokens} or {usd}", tokens=tokens, usd=usd) if tokens and usd else tokens or usd
    about = {"spending": format_spending(spend), "cap": limit}
    if not limit:
        return msg("Today: {spending}. Daily cap: none.", **about)
    if reached_daily_cap(services):
        return msg("Today: {spending}. Daily cap: {cap} (reached).", **about)
    return msg("Today: {spending}. Daily cap: {cap}.", **about)


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@click.option("--only", metavar="N,N", help="Answer only these questions, or keep these topics.")
@click.option(
    "--view",
    "views",
    type=(int, str),
    multiple=True,
    metavar="N TEXT",
    help="Your view on topic N. It becomes the article's argument.",
)
@click.option("--skip", is_flag=True, help="Say no; of topics, write none.")
@click.option("--again", metavar="NOTE", help="Have the step done again with this note.")
@pass_invocation
def confirm(
    invocation: Invocation,
    run_id: int,
    only: str | None,
    views: tuple[tuple[int, str], ...],
    skip: bool,
    again: str | None,
) -> None:
    """Say yes to what a run asks: its topics, a step, a result or a tool's call."""
    if only is not None and not re.fullmatch(r"\s*(?:\d{1,6}\b[\s,，、]*)+", only):
        raise UsageError(msg("--only takes the numbers of questions or topics, as in --only 1,3."))
    if again is not None and (skip or views):
        raise UsageError(msg("--again goes with neither --skip nor --view."))
    numbers = [int(number) for number in re.findall(r"\d+", only or "")]
    services, editor = open_home(invocation), get_editor_name()
    run = services.store.runs.get(run_id)
    waiting = services.store.confirmations.open(run.id)
    offer = find_topic_confirmation(waiting)
    if waiting and not offer:
        if views:
            raise UsageError(
                msg("--view is for topics, and run {run} asks for a yes or a no.", run=run.id)
            )
        seen = _choose_questions(invocation, services, run, numbers)
        if again is None:
            answer_questions(services, run.id, editor, [e.record.id for e in seen], yes=not skip)
        else:
            _refuse_repeated_note(() if numbers else seen, again)
            ask_for_another_round(services, run.id, editor, [e.record.id for e in seen], again)
        said = msg("Again, with your note.") if again else msg("No.") if skip else msg("Yes.")
        for each in seen:
            invocation.tell(f"{each.record.number}. " + join(" ", [each.heading, said]))
    else:
        if offer and again is not None:
            raise UsageError(msg("--again is for a step's result. For a topic, use --view."))
        if skip and (only or views):
            raise UsageError(
                msg("--skip writes nothing, so it goes with neither --only nor --view.")
            )
        # A run's only question cannot be mistaken for another, and its message lists the topics.
        if offer and editor not in offer.printed_for and (offer.number > 1 or waiting[1:]):
            _show_questions_and_refuse(invocation, services, run)
        joined = {n: "\n".join(text for other, text in views if other == n) for n, _ in views}
        confirm_topics(services, run.id, editor, numbers if only or skip else None, joined)
    ended = wait_for_run(invocation, services, services.store.runs.get(run.id))
    print_next_step(invocation, services, ended)
    raise_for_runs([ended])


def _choose_questions(
    invocation: Invocation, services: Services, run: Run, numbers: Sequence[int]
) -> list[OpenQuestion]:
    """Return the run's yes-or-no questions with these numbers, or with none given, all of them.

    Only questions that this editor has been shown may be answered.
    """
    editor = get_editor_name()
    waiting = {
        each.record.number: each
        for each in list_yes_no_questions(services.store.confirmations.open(run.id))
    }
    if unknown := [number for number in numbers if number not in waiting]:
        raise UsageError(
            msg(
                "Run {run} has no open question {number}. "
                "`publisher runs show {run}` lists those that it has.",
                run=run.id,
                number=unknown[0],
            )
        )
    meant = [waiting[number] for number in dict.fromkeys(numbers or waiting)]
    seen = [each for each in meant if editor in each.record.printed_for]
    if not seen or (numbers and len(seen) < len(meant)):
        _show_questions_and_refuse(invocation, services, run)
    return seen


def _refuse_repeated_note(asked: Sequence[OpenQuestion], note: str) -> None:
    """Raise if a result was made with this very note, as when a command is given twice."""
    for each in asked:
        if one_line(each.question.note or "") == one_line(note) != "":
            raise Refused(
                msg(
                    "Question {number} is already about a result made with that note. To give it "
                    "once more, add --only {number}.",
                    number=each.record.number,
                ),
                kind="changed",
            )


def _show_questions_and_refuse(invocation: Invocation, services: Services, run: Run) -> NoReturn:
    """Print the run's questions, then raise Refused because the editor had not yet seen them."""
    invocation.result = run_to_json(services, run) | print_questions(invocation, services, run)
    raise Refused(
        msg(
            "Nothing was answered, as you had not been shown this yet. Read it, then give the "
            "command again."
        ),
        kind="not_shown",
    )

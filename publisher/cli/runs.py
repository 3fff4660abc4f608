"""`runs`: what each run did, from its journal; and answering, retrying or cancelling one."""

import re
from collections.abc import Sequence
from textwrap import indent
from typing import Any, NoReturn

import click

from publisher.actions.run_journal import (
    PROMPT_TEXTS,
    TaskEvent,
    TaskRecord,
    build_timeline,
    read_outputs,
)
from publisher.actions.runs import answer_questions, confirm_topics, list_yes_no_questions
from publisher.agent.effects import EFFECT_KINDS
from publisher.app import Services
from publisher.cli.article_views import article_to_json, format_article
from publisher.cli.formats import format_cost, format_iso_time, format_local_time, format_spending
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import ID, Invocation, pass_invocation, workflow_option
from publisher.cli.run_views import (
    print_next_step,
    print_outputs,
    print_questions,
    print_wait_reason,
    raise_for_runs,
    run_to_json,
)
from publisher.cli.waiting import format_task_name, wait_for_run
from publisher.domain.errors import Refused, UsageError
from publisher.domain.journal import Entry
from publisher.domain.runs import PRUNED, Run
from publisher.domain.text import one_line, shorten
from publisher.pipeline.confirmations import find_topic_confirmation
from publisher.runs.daily_cap import reached_daily_cap

_MAX_PREVIEW_CHARACTERS = 110
# The rest of a journal is internal, so scripts are not given it to rely on.
_PUBLIC_FIELDS = {
    "prompt": ("agent", "instructions", "task"),
    "turn": (
        *("model", "reasoning", "text"),
        *("tokens", "input_tokens", "cached_tokens", "output_tokens", "cost"),
    ),
    "tool": ("tool", "arguments", "result", "failed"),
    "note": ("text",),
}


@click.group()
def runs() -> None:
    """See what each run did; answer, retry or cancel one."""


@runs.command("list")
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, 10**6))
@workflow_option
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
        how = run.errand or ("dry run" if run.dry_run else "schedule" if run.slot else "hand")
        written = sum(1 for article in services.store.articles.of_run(run.id) if article.revision)
        cost = format_cost(spend.cost)
        rows.append((run.id, started, run.workflow, how, run.status, written, spend.tokens, cost))
    if not rows:
        invocation.say("No runs. `publisher run` starts one.")
        return
    headings = ("ID", "Started", "Workflow", "By", "Status", "Articles", "Tokens", "Cost")
    invocation.table(headings, rows)
    invocation.say(f"\n{_format_today(services)}")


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
    steps = [_task_to_json(services, task) for task in tasks]
    articles = services.store.articles.of_run(run.id)
    spent = {article.id: services.store.spending.of_article(article.id) for article in articles}
    priced = [
        article_to_json(services, each)
        | {"tokens": spent[each.id].tokens, "cost": spent[each.id].cost}
        for each in articles
    ]
    more = {"articles": priced, "steps": steps, "today": _today_to_json(services)}
    invocation.result = {"id": str(run.id)} | run_to_json(services, run) | more
    spend = format_spending(services.store.spending.of_run(run.id))
    started = format_local_time(services, run.created_at)
    invocation.say(f"Run {run.id} of {run.workflow}, started {started}: {run.status}, {spend}.\n")
    if run.pruned:
        invocation.say(PRUNED)
    for task in tasks:
        tokens = f", {task.usage.tokens:,} tokens" if task.usage.tokens else ""
        name = format_task_name(task.entry.key, entries)
        invocation.say(f"{name}: {task.entry.kind}, {_duration_seconds(task.entry):.1f} s{tokens}")
        for happening in task.happenings:
            if full or happening.entry.kind not in EFFECT_KINDS:
                invocation.say(indent(format_event(happening, full), "    "))
        if task.fault:
            invocation.say(f"    {task.fault.message}")
    invocation.say()
    for article in articles:
        invocation.say(format_article(services, article))
        if article.topic and article.topic.forecast:
            invocation.say(f"    Readers: {article.topic.forecast}")
        invocation.say(f"    {format_spending(spent[article.id])}")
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
    invocation.say(f"Run {run.id} is cancelled. `publisher runs retry {run.id}` takes it up again.")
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
    caps = [] if cap.tokens is None else [f"{cap.tokens:,} tokens"]
    caps += [] if cap.usd is None else [f"${cap.usd:g}"]
    reached = " (reached)" if reached_daily_cap(services) else ""
    return f"Today: {format_spending(spend)}. Daily cap: {' or '.join(caps) or 'none'}{reached}."


def _task_to_json(services: Services, task: TaskRecord) -> dict[str, Any]:
    events = [
        event_to_json(each) | _timing_to_json(services, each.entry) for each in task.happenings
    ]
    return (
        {
            "name": task.entry.key,
            "status": task.entry.kind,
            "error": task.fault and vars(task.fault),
        }
        | _timing_to_json(services, task.entry)
        | {"tokens": task.usage.tokens, "events": events}
    )


def event_to_json(happening: TaskEvent) -> dict[str, Any]:
    """Return the public fields of a task's event, such as a model turn or tool call, as JSON."""
    kind = happening.entry.kind
    fields = {name: happening.particulars.get(name) for name in _PUBLIC_FIELDS.get(kind, ())}
    return {"name": happening.name, "kind": kind} | fields


def _timing_to_json(services: Services, entry: Entry) -> dict[str, Any]:
    """Return a journal entry's start time and duration as JSON."""
    return {
        "started": format_iso_time(services, entry.started_at),
        "seconds": _duration_seconds(entry),
    }


def _duration_seconds(entry: Entry) -> float:
    return round((entry.finished_at - entry.started_at).total_seconds(), 3)


def format_event(happening: TaskEvent, full: bool) -> str:
    """Format a task's event as text. Unless `full`, omit prompts and shorten the other texts."""
    kind, about, usage = happening.entry.kind, happening.particulars, happening.usage
    if kind == "note":
        return f"! {about['text']}"
    heading = f"{happening.name}: {_duration_seconds(happening.entry):.1f} s"
    if kind == "turn":
        heading += f", {about['model']}, {usage.input_tokens:,} tokens in"
        heading += f", {usage.output_tokens:,} out, {format_cost(usage.cost)}"
    elif kind == "tool":
        heading += f", {about['tool']}{' failed' if about['failed'] else ''}"
    elif kind == "prompt":
        heading = f"{happening.name}: to the {about['agent']} agent"
    lines = [heading]
    for name, text in happening.texts.items():
        if full or name not in PROMPT_TEXTS:
            shown = text if full else shorten(one_line(text), _MAX_PREVIEW_CHARACTERS)
            lines.append(indent(f"{name}: {shown}", "    "))
    return "\n".join(lines)


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@click.option("--only", metavar="N,N", help="Answer only these questions, or keep these topics.")
@click.option(
    "--view",
    "given",
    type=(int, str),
    multiple=True,
    metavar="N TEXT",
    help="Your view on topic N. It becomes the article's argument.",
)
@click.option("--skip", is_flag=True, help="Say no; of topics, write none.")
@pass_invocation
def confirm(
    invocation: Invocation,
    run_id: int,
    only: str | None,
    given: tuple[tuple[int, str], ...],
    skip: bool,
) -> None:
    """Say yes to what a run asks: its topics, a step, a result or a tool's call."""
    if only is not None and not re.fullmatch(r"\s*(?:\d{1,6}\b[\s,，、]*)+", only):
        raise UsageError("--only takes the numbers of questions or topics, as in --only 1,3.")
    numbers = [int(number) for number in re.findall(r"\d+", only or "")]
    services, editor = open_home(invocation), get_editor_name()
    run = services.store.runs.get(run_id)
    waiting = services.store.confirmations.open(run.id)
    offer = find_topic_confirmation(waiting)
    if waiting and not offer:
        if given:
            raise UsageError(f"--view is for topics, and run {run.id} asks for a yes or a no.")
        _answer_yes_no(invocation, services, run, numbers, yes=not skip)
    else:
        if skip and (only or given):
            raise UsageError("--skip writes nothing, so it goes with neither --only nor --view.")
        # A run's only question cannot be mistaken for another, and its message lists the topics.
        if offer and editor not in offer.printed_for and (offer.number > 1 or waiting[1:]):
            _show_questions_and_refuse(invocation, services, run)
        joined = {n: "\n".join(text for other, text in given if other == n) for n, _ in given}
        confirm_topics(services, run.id, editor, numbers if only or skip else None, joined)
    ended = wait_for_run(invocation, services, services.store.runs.get(run.id))
    print_next_step(invocation, services, ended)
    raise_for_runs([ended])


def _answer_yes_no(
    invocation: Invocation, services: Services, run: Run, numbers: Sequence[int], *, yes: bool
) -> None:
    """Answer the run's yes-or-no questions with these numbers, or with none given, all of them.

    Only questions that this editor has been shown are answered.
    """
    editor = get_editor_name()
    waiting = {
        each.record.number: each
        for each in list_yes_no_questions(services.store.confirmations.open(run.id))
    }
    if unknown := [number for number in numbers if number not in waiting]:
        raise UsageError(
            f"Run {run.id} has no open question {unknown[0]}. "
            f"`publisher runs show {run.id}` lists those that it has."
        )
    meant = [waiting[number] for number in dict.fromkeys(numbers or waiting)]
    seen = [each for each in meant if editor in each.record.printed_for]
    if not seen or (numbers and len(seen) < len(meant)):
        _show_questions_and_refuse(invocation, services, run)
    answer_questions(services, run.id, editor, [each.record.id for each in seen], yes=yes)
    for each in seen:
        invocation.tell(f"{each.record.number}. {each.heading} {'Yes' if yes else 'No'}.")


def _show_questions_and_refuse(invocation: Invocation, services: Services, run: Run) -> NoReturn:
    """Print the run's questions, then raise Refused because the editor had not yet seen them."""
    invocation.result = run_to_json(services, run) | print_questions(invocation, services, run)
    raise Refused(
        "Nothing was answered, as you had not been shown this yet. "
        "Read it, then give the command again.",
        kind="not_shown",
    )

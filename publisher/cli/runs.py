"""`runs`: the history of runs, from their journals."""

import json
from collections.abc import Sequence
from textwrap import indent
from typing import Any

import click

from publisher.cli import views
from publisher.cli.confirm import confirm
from publisher.cli.invocation import ID, Invocation, invoked, workflow_option
from publisher.cli.run import raise_for_runs, say_what_is_next, say_why_it_waits, see_through
from publisher.cli.task_names import task_name
from publisher.cli.wiring import editor_name, open_home
from publisher.domain.journal import Entry, from_json
from publisher.domain.text import one_line, shorten
from publisher.engine.attempt import TASK_KINDS, standing_of
from publisher.llm.contract import Completion
from publisher.steps.daily_cap import cap_reached
from publisher.steps.services import Services

_PREVIEW_CHARACTERS = 110
_TEXTS = ("instructions", "task", "reasoning", "text", "arguments", "result")


@click.group()
def runs() -> None:
    """See what each run did; answer, retry or cancel one."""


runs.add_command(confirm)


@runs.command("list")
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, 10**6))
@workflow_option
@invoked
def list_(invocation: Invocation, limit: int, workflow: str | None) -> None:
    """List runs, the latest first."""
    services = open_home(invocation)
    found = services.store.runs.latest(workflow and services.home.workflow_name(workflow), limit)
    listed = [{"id": str(run.id)} | views.run_json(services, run) for run in found]
    invocation.result = {"runs": listed, "today": _today_json(services)}
    rows = []
    for run in found:
        spend = services.store.spending.of_run(run.id)
        started = views.clock_time(services, run.created_at)
        how = run.errand or ("dry run" if run.dry_run else "schedule" if run.slot else "hand")
        written = sum(1 for article in services.store.articles.of_run(run.id) if article.revision)
        cost = views.money(spend.cost)
        rows.append((run.id, started, run.workflow, how, run.status, written, spend.tokens, cost))
    if not rows:
        invocation.say("No runs. `publisher run` starts one.")
        return
    headings = ("ID", "Started", "Workflow", "By", "Status", "Articles", "Tokens", "Cost")
    invocation.table(headings, rows)
    invocation.say(f"\n{_today_line(services)}")


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@click.option("--full", is_flag=True, help="Print prompts, replies and tool results whole.")
@invoked
def show(invocation: Invocation, run_id: int, full: bool) -> None:
    """Show a run's steps, model turns and tool calls, with times and tokens."""
    services = open_home(invocation)
    run = services.store.runs.get(run_id)
    entries = services.store.runs.entries(run.id)
    steps = _steps(services, entries)
    articles = services.store.articles.of_run(run.id)
    spent = {article.id: services.store.spending.of_article(article.id) for article in articles}
    priced = [
        views.article_json(services, each)
        | {"tokens": spent[each.id].tokens, "cost": spent[each.id].cost}
        for each in articles
    ]
    more = {"articles": priced, "steps": steps, "today": _today_json(services)}
    invocation.result = {"id": str(run.id)} | views.run_json(services, run) | more
    spend = views.spend_line(services.store.spending.of_run(run.id))
    started = views.clock_time(services, run.created_at)
    invocation.say(f"Run {run.id} of {run.workflow}, started {started}: {run.status}, {spend}.\n")
    for step in steps:
        tokens = f", {step['tokens']:,} tokens" if step["tokens"] else ""
        name = task_name(step["name"], entries)
        invocation.say(f"{name}: {step['status']}, {step['seconds']:.1f} s{tokens}")
        for event in step["events"]:
            invocation.say(indent(_event_lines(event, full), "    "))
        if step["error"]:
            invocation.say(f"    {step['error']['message']}")
    invocation.say()
    for article in articles:
        invocation.say(views.article_lines(services, article))
        if article.topic and article.topic.forecast:
            invocation.say(f"    Readers: {article.topic.forecast}")
        invocation.say(f"    {views.spend_line(spent[article.id])}")
    say_why_it_waits(invocation, services, run)
    invocation.say(_today_line(services))


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@invoked
def retry(invocation: Invocation, run_id: int) -> None:
    """Do again what failed in a run. Good replies are not paid for twice."""
    from publisher.actions.run_control import retry_run  # It imports every step.

    services = open_home(invocation)
    ended = see_through(invocation, services, retry_run(services, run_id))
    say_what_is_next(invocation, services, ended)
    raise_for_runs([ended])


@runs.command()
@click.argument("run_id", metavar="ID", type=ID)
@invoked
def cancel(invocation: Invocation, run_id: int) -> None:
    """Stop a run. Its drafts stay, and its unwritten stories are offered again."""
    from publisher.actions.run_control import cancel_run  # It imports every step.

    services = open_home(invocation)
    run = cancel_run(services, run_id, editor_name())
    invocation.result = views.run_json(services, run)
    invocation.say(f"Run {run.id} is cancelled. `publisher runs retry {run.id}` takes it up again.")
    for article in services.store.articles.of_run(run.id):
        invocation.say(views.article_lines(services, article))


def _today_json(services: Services) -> dict[str, Any]:
    spend = services.store.spending.of_day(services.today, services.zone)
    return {
        "tokens": spend.tokens,
        "cost": spend.cost,
        "cap": services.home.settings.daily_cap.model_dump(),
        "cap_reached": cap_reached(services) is not None,
    }


def _today_line(services: Services) -> str:
    spend = services.store.spending.of_day(services.today, services.zone)
    cap = services.home.settings.daily_cap
    caps = [] if cap.tokens is None else [f"{cap.tokens:,} tokens"]
    caps += [] if cap.usd is None else [f"${cap.usd:g}"]
    reached = " (reached)" if cap_reached(services) else ""
    return f"Today: {views.spend_line(spend)}. Daily cap: {' or '.join(caps) or 'none'}{reached}."


def _steps(services: Services, entries: Sequence[Entry]) -> list[dict[str, Any]]:
    steps = []
    for task in (entry for entry in entries if entry.kind in TASK_KINDS):
        events: list[dict[str, Any]] = [
            {"name": entry.key.removeprefix(f"{task.key}/"), "kind": entry.kind}
            | _timing(services, entry)
            | _particulars(entry)
            for entry in entries
            if entry.key.startswith(f"{task.key}/")
        ]
        fault = standing_of(task).fault
        steps.append(
            {"name": task.key, "status": task.kind, "error": fault and vars(fault)}
            | _timing(services, task)
            | {"tokens": sum(event.get("tokens", 0) for event in events), "events": events}
        )
    return steps


def _timing(services: Services, entry: Entry) -> dict[str, Any]:
    seconds = round((entry.finished_at - entry.started_at).total_seconds(), 3)
    return {"started": views.iso(services, entry.started_at), "seconds": seconds}


def _particulars(entry: Entry) -> dict[str, Any]:
    if entry.kind == "turn":
        turn = from_json(Completion, entry.data)
        said = {"model": turn.model, "reasoning": turn.reasoning or None, "text": turn.text}
        return said | vars(turn.usage) | {"tokens": turn.usage.tokens}
    if isinstance(entry.data, dict):
        return {"tool" if key == "name" else key: value for key, value in entry.data.items()}
    return {"text": entry.data}


def _event_lines(event: dict[str, Any], full: bool) -> str:
    if event["kind"] == "note":
        return f"! {event['text']}"
    heading = f"{event['name']}: {event['seconds']:.1f} s"
    if event["kind"] == "turn":
        heading += f", {event['model']}, {event['input_tokens']:,} tokens in"
        heading += f", {event['output_tokens']:,} out, {views.money(event['cost'])}"
    elif event["kind"] == "tool":
        heading += f", {event['tool']}{' failed' if event['failed'] else ''}"
    elif event["kind"] == "prompt":
        heading = f"{event['name']}: to the {event['agent']} agent"
    lines = [heading]
    for name in filter(event.get, _TEXTS if full else _TEXTS[2:]):
        value = event[name]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        shown = text if full else shorten(one_line(text), _PREVIEW_CHARACTERS)
        lines.append(indent(f"{name}: {shown}", "    "))
    return "\n".join(lines)

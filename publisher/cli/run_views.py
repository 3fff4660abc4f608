"""A run as JSON and as text: its outcome, its steps' outputs, and the questions that it asks."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

from publisher.actions.run_journal import StepOutput, format_value, read_outputs
from publisher.actions.runs import (
    OpenQuestion,
    list_yes_no_questions,
)
from publisher.app import Services
from publisher.cli.article_views import article_to_json, format_article
from publisher.cli.formats import (
    format_iso_day,
    format_iso_time,
    format_local_time,
    format_spending,
)
from publisher.cli.home import get_editor_name
from publisher.cli.invocation import Invocation
from publisher.domain.errors import PublisherError
from publisher.domain.journal import from_json
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus, RunStatus
from publisher.domain.text import one_line, shorten
from publisher.pipeline.confirmations import find_topic_confirmation, parse_offered_topics
from publisher.runs.snapshot import Snapshot
from publisher.storage.confirmations import Confirmation

_MAX_PREVIEW_CHARACTERS = 200
_MAX_SKIPPED_FILES = 5


def run_to_json(services: Services, run: Run) -> dict[str, object]:
    """Return a run as JSON, with its spending, its articles and any topics to confirm."""
    spend = services.store.spending.of_run(run.id)
    return {
        "run": str(run.id),
        "workflow": run.workflow,
        "status": run.status,
        "dry_run": run.dry_run,
        "pruned": run.pruned,
        "slot": format_iso_time(services, run.slot),
        "started": format_iso_time(services, run.created_at),
        "finished": format_iso_time(services, run.finished_at),
        "resumes": format_iso_time(services, run.wake_at),
        "reason": run.fault and run.fault.message,
        "topics": topics_to_json(
            services, find_topic_confirmation(services.store.confirmations.open(run.id))
        ),
        "tokens": spend.tokens,
        "cost": spend.cost,
        "articles": [article_to_json(services, a) for a in services.store.articles.of_run(run.id)],
    }


def print_run_outcome(invocation: Invocation, services: Services, ended: Run) -> dict[str, object]:
    """Print the run's status, articles, outputs and questions, and return the same as JSON."""
    given = read_outputs(services, ended)
    invocation.say(format_run_summary(services, ended, given))
    for article in services.store.articles.of_run(ended.id):
        invocation.say(format_article(services, article))
    outputs = print_outputs(invocation, ended, given)
    return run_to_json(services, ended) | outputs | print_wait_reason(invocation, services, ended)


def print_wait_reason(invocation: Invocation, services: Services, ended: Run) -> dict[str, object]:
    """Print the run's open questions, or else why it is paused. Return the questions as JSON."""
    asked = print_questions(invocation, services, ended)
    if not any(asked.values()) and ended.wake_at and ended.fault:
        invocation.say(ended.fault.message)
        when = format_local_time(services, ended.wake_at)
        sooner = "" if ended.fault.kind == "wait" else "; `publisher resume` does it now"
        invocation.say(f"The daemon carries on at {when}{sooner}.")
    return asked


def print_next_step(invocation: Invocation, services: Services, ended: Run) -> None:
    """Suggest the commands to show and approve the run's first written article, if it has one."""
    articles = services.store.articles.of_run(ended.id)
    if shown := next((each for each in articles if each.revision), None):
        review = shown.status is ArticleStatus.REVIEW
        approve = f", then `publisher drafts approve {shown.id}`" if review else ""
        invocation.tell(f"Next: `publisher drafts show {shown.id}`{approve}.")


def raise_for_runs(runs: list[Run]) -> None:
    """Raise PublisherError if any of the runs failed, partly failed or was cancelled."""
    ended_badly = (RunStatus.PARTIAL, RunStatus.FAILED, RunStatus.CANCELLED)
    if faults := [each.fault for each in runs if each.fault and each.status in ended_badly]:
        raise PublisherError("\n".join(fault.message for fault in faults), kind=faults[0].kind)


def format_run_summary(services: Services, run: Run, outputs: Sequence[StepOutput]) -> str:
    """Return a line that sums up a run: its status, articles written and spending."""
    store = services.store
    figures = format_spending(store.spending.of_run(run.id))
    if from_json(Snapshot, store.runs.snapshot(run.id)).settings.find_step("deliver"):
        written = sum(1 for article in store.articles.of_run(run.id) if article.revision)
        figures = f"{written} article(s), {figures}"
    unanswered = sum(len(_collect_field(each, "research", "unanswered")) for each in outputs)
    gaps = f", with {unanswered} question(s) unanswered" if unanswered else ""
    return f"Run {run.id}: {run.status}{gaps}. {figures[0].upper()}{figures[1:]}."


def print_outputs(
    invocation: Invocation, run: Run, outputs: Sequence[StepOutput], *, whole: bool = False
) -> dict[str, object]:
    """Print the outputs of the run's steps, and return them as JSON.

    Unless `whole` is set, those that later steps work from are cut short.
    """
    for each in outputs:
        for line in _list_output_notices(run, each):
            invocation.say(line)
        if whole or (each.final and each.kind != "save"):
            invocation.say(f"Output of {each.step}:\n{indent(format_value(each.value), '    ')}")
        elif each.kind not in ("save", "research", "read_folder"):
            invocation.say(f"Output of {each.step}:\n    {_preview_output(each.value)}")
    return {"outputs": {each.step: each.value for each in outputs}}


def _preview_output(value: object) -> str:
    """Return the start of a value as one short line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shorten(one_line(text[: 2 * _MAX_PREVIEW_CHARACTERS]), _MAX_PREVIEW_CHARACTERS)


def _list_output_notices(run: Run, output: StepOutput) -> Iterator[str]:
    """Yield lines on a step's unanswered questions, skipped files and saved paths."""
    for question in _collect_field(output, "research", "unanswered"):
        yield f"Unanswered: {one_line(question)}"
    skipped = _collect_field(output, "read_folder", "skipped")
    for file in skipped[:_MAX_SKIPPED_FILES]:
        yield f"Skipped: {one_line(file['reason'])}"
    if more := len(skipped[_MAX_SKIPPED_FILES:]):
        yield f"Skipped {more} more: `publisher runs show {run.id} --full` lists them."
    for path in _collect_field(output, "save", "path"):
        yield f"{'A dry run, so not saved:' if run.dry_run else 'Saved'} {path}"


def _collect_field(output: StepOutput, kind: str, field: str) -> list[Any]:
    """Return a field's values from all of an output's entries, or [] if it is not of this kind.

    A fallback's output may lack the field.
    """
    entries = output.value if isinstance(output.value, list) else [output.value]
    found = (each.get(field, []) for each in entries if isinstance(each, dict))
    values = (one for each in found for one in (each if isinstance(each, list) else [each]))
    return list(values) if output.kind == kind else []


def print_questions(invocation: Invocation, services: Services, run: Run) -> dict[str, object]:
    """Print the run's open questions, record that this editor saw them, and return them as JSON.

    Topics come first and alone, so that a number in `--only` means one thing.
    """
    waiting = services.store.confirmations.open(run.id)
    offer, asked = find_topic_confirmation(waiting), list_yes_no_questions(waiting)
    topics = topics_to_json(services, offer)
    if offer:
        invocation.say(_format_topics(run, topics))
        if others := len(waiting) - 1:
            invocation.say(f"After that, it has {others} more question(s).")
        asked = []
    elif asked:
        invocation.say(_format_questions(run, asked))
    printed = [offer] if offer else [each.record for each in asked]
    services.store.confirmations.note_printed(printed, get_editor_name())
    questions = [
        {"number": each.record.number, "task": each.task} | vars(each.question) for each in asked
    ]
    return {"topics": topics, "questions": questions}


def _format_questions(run: Run, asked: Sequence[OpenQuestion]) -> str:
    """Format a run's yes-or-no questions as text, with how to answer them."""
    lines = [f"Run {run.id} waits for your answer:"]
    for each in asked:
        where = "" if each.task == each.question.name else f" (in {each.task})"
        lines += ["", f"{each.record.number}. {each.heading}{where}"]
        if each.question.shown not in (None, {}):
            lines.append(indent(format_value(each.question.shown), "   │ ", lambda _: True))
    command = f"`publisher runs confirm {run.id}`"
    advice = f"{command} says yes. Add --skip to say no."
    if len(asked) > 1:
        some = f"--only {asked[0].record.number} to answer some and leave the rest open"
        advice = f"{command} says yes to all {len(asked)}. Add --skip to say no, or {some}."
    return "\n".join([*lines, "", advice])


def topics_to_json(services: Services, offer: Confirmation | None) -> list[dict[str, Any]]:
    """Return the topics that a confirmation offers as JSON, numbered from 1, with their sources."""
    return [
        {
            "number": number,
            "title": topic.title,
            "angle": topic.angle,
            "reason": topic.reason,
            "forecast": topic.forecast,
            "format": topic.format,
            "follows": topic.follows and {"title": topic.follows.title, "new": topic.follows.new},
            "sources": [
                {
                    "title": each.title,
                    "site": each.site,
                    "url": each.url,
                    "published": format_iso_day(services, each.day(services.zone)),
                }
                for each in map(services.store.items.document, topic.documents)
            ],
        }
        for number, topic in enumerate(parse_offered_topics(offer) if offer else (), 1)
    ]


def _format_topics(run: Run, topics: list[dict[str, Any]]) -> str:
    """Format the topics from `topics_to_json` as text, with how to confirm them."""
    lines = ["These topics wait for you:"]
    for topic in topics:
        lines += ["", f"{topic['number']}. {topic['title']} ({topic['format']})"]
        lines += [f"   Angle: {topic['angle']}"] if topic["angle"] else []
        if follows := topic["follows"]:
            lines.append(f"   Follows “{follows['title']}”. New: {' '.join(follows['new']) or '-'}")
        lines.append(f"   Picked because: {topic['reason']}")
        lines += [f"   Readers: {topic['forecast']}"] if topic["forecast"] else []
        for each in topic["sources"]:
            day = (each["published"] or "").partition("T")[0] or "date unknown"
            lines.append(f"   - {each['site']}, {day}  {each['url'] or each['title']}")
    return "\n".join(
        [
            *lines,
            "",
            f"`publisher runs confirm {run.id}` has them written. Add --only 1,3 to choose, "
            '--view 1 "…" to give your view, or --skip for none.',
        ]
    )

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
from publisher.domain.labels import format_label
from publisher.domain.runs import Run, describe_interruption
from publisher.domain.states import ArticleStatus, RunStatus
from publisher.domain.text import one_line, shorten
from publisher.i18n import join, msg
from publisher.pipeline.confirmations import find_topic_confirmation, parse_offered_topics
from publisher.runs.snapshot import Snapshot
from publisher.storage.journals import Confirmation

_MAX_PREVIEW_CHARACTERS = 200
_MAX_SKIPPED_FILES = 5


def run_to_json(services: Services, run: Run) -> dict[str, object]:
    """Return a run as JSON, with its spending, its articles and any topics to confirm."""
    spend = services.store.spending.of_run(run.id)
    return {
        "run": str(run.id),
        "workflow": run.workflow,
        "status": run.status,
        "interrupted": services.store.runs.is_interrupted(run),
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
    if services.store.runs.is_interrupted(ended):
        invocation.say(describe_interruption(ended.id))
    if not any(asked.values()) and ended.wake_at and ended.fault:
        invocation.say(ended.fault.message)
        when = format_local_time(services, ended.wake_at)
        if ended.fault.kind == "wait":
            invocation.say(msg("The daemon carries on at {when}.", when=when))
        else:
            invocation.say(
                msg("The daemon carries on at {when}; `publisher resume` does it now.", when=when)
            )
    return asked


def print_next_step(invocation: Invocation, services: Services, ended: Run) -> None:
    """Suggest the commands to show and approve the run's first written article, if it has one."""
    articles = services.store.articles.of_run(ended.id)
    first = next((each for each in articles if each.revision), None)
    if first and first.status is ArticleStatus.REVIEW:
        invocation.tell(
            msg(
                "Next: `publisher drafts show {id}`, then `publisher drafts approve {id}`.",
                id=first.id,
            )
        )
    elif first:
        invocation.tell(msg("Next: `publisher drafts show {id}`.", id=first.id))


def raise_for_runs(runs: list[Run]) -> None:
    """Raise PublisherError if any of the runs failed, partly failed or was cancelled."""
    ended_badly = (RunStatus.PARTIAL, RunStatus.FAILED, RunStatus.CANCELLED)
    if faults := [each.fault for each in runs if each.fault and each.status in ended_badly]:
        raise PublisherError(join("\n", (each.message for each in faults)), kind=faults[0].kind)


def format_run_summary(services: Services, run: Run, outputs: Sequence[StepOutput]) -> str:
    """Return a line that sums up a run: its status, articles written and spending."""
    store, status = services.store, format_label(services.store.runs.find_shown_status(run))
    if unanswered := sum(len(_collect_field(each, "research", "unanswered")) for each in outputs):
        status = msg(
            "{status}, with {count} question(s) unanswered", status=status, count=unanswered
        )
    if any(each.unmet for each in outputs):
        status = msg("{status}, with a condition unmet", status=status)
    spend = store.spending.of_run(run.id)
    about = {"run": run.id, "status": status, "spending": format_spending(spend)}
    if from_json(Snapshot, store.runs.snapshot(run.id)).settings.find_step("deliver"):
        written = sum(1 for article in store.articles.of_run(run.id) if article.revision)
        return msg("Run {run}: {status}. {count} article(s), {spending}.", count=written, **about)
    if spend.calls:
        return msg("Run {run}: {status}. {spending}.", **about)
    return msg("Run {run}: {status}. No model calls.", **about)


def print_outputs(
    invocation: Invocation, run: Run, outputs: Sequence[StepOutput], *, whole: bool = False
) -> dict[str, object]:
    """Print the outputs of the run's steps, and return them as JSON.

    Unless `whole` is set, those that later steps work from are cut short.
    """
    for each in outputs:
        for line in (*each.warnings, *_list_output_notices(run, each)):
            invocation.say(line)
        heading = msg("Output of {step}:", step=each.step)
        if whole or (each.final and each.kind != "save"):
            invocation.say(heading, indent(format_value(each.value), "    "))
        elif each.kind not in ("save", "research", "read_folder", "overview"):
            invocation.say(heading, "    " + _preview_output(each.value))
    unmet = [task for each in outputs for task in each.unmet]
    return {"outputs": {each.step: each.value for each in outputs}, "unmet": unmet}


def _preview_output(value: object) -> str:
    """Return the start of a value as one short line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shorten(one_line(text[: 2 * _MAX_PREVIEW_CHARACTERS]), _MAX_PREVIEW_CHARACTERS)


def _list_output_notices(run: Run, output: StepOutput) -> Iterator[str]:
    """Yield lines on a step's unanswered questions, skipped files, conflicts and saved paths."""
    for question in _collect_field(output, "research", "unanswered"):
        yield msg("Unanswered: {question}", question=one_line(question))
    skipped = _collect_field(output, "read_folder", "skipped")
    for file in skipped[:_MAX_SKIPPED_FILES]:
        yield msg("Skipped: {reason}", reason=one_line(file["reason"]))
    if more := len(skipped[_MAX_SKIPPED_FILES:]):
        yield msg(
            "Skipped {count} more: `publisher runs show {run} --full` lists them.",
            count=more,
            run=run.id,
        )
    for conflict in _collect_field(output, "overview", "conflicts"):
        yield msg("The documents disagree: {about}", about=conflict["about"])
    yield from _collect_field(output, "overview", "gaps")
    for path in _collect_field(output, "save", "path"):
        if run.dry_run:
            yield msg("A dry run, so not saved: {path}", path=path)
        else:
            yield msg("Saved {path}", path=path)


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
        invocation.say(*_format_topics(run, topics))
        if others := len(waiting) - 1:
            invocation.say(msg("After that, it has {count} more question(s).", count=others))
        asked = []
    elif asked:
        invocation.say(*_format_questions(run, asked))
    printed = [offer] if offer else [each.record for each in asked]
    services.store.confirmations.mark_printed(printed, get_editor_name())
    questions = [
        {"number": each.record.number, "task": each.task} | vars(each.question) for each in asked
    ]
    return {"topics": topics, "questions": questions}


def _format_questions(run: Run, asked: Sequence[OpenQuestion]) -> Iterator[str]:
    """Yield lines that put a run's yes-or-no questions, and say how to answer them."""
    yield msg("Run {run} waits for your answer:", run=run.id)
    for each in asked:
        heading = each.heading
        if each.task != each.question.name:
            heading = msg("{question} (in {task})", question=heading, task=each.task)
        yield f"\n{each.record.number}. " + heading
        if each.question.shown not in (None, {}):
            yield indent(format_value(each.question.shown), "   │ ", lambda _: True)
        yield from ("   " + remark for remark in each.remarks)
        if each.question.unmet and each.question.critique is not None:
            yield indent(format_value(each.question.critique), "   │ ", lambda _: True)
    yield ""
    if len(asked) == 1:
        yield msg("`publisher runs confirm {run}` says yes. Add --skip to say no.", run=run.id)
    else:
        yield msg(
            "`publisher runs confirm {run}` says yes to all {count}. Add --skip to say no, "
            "or --only {first} to answer some and leave the rest open.",
            run=run.id,
            count=len(asked),
            first=asked[0].record.number,
        )
    if any(each.question.takes_note for each in asked):
        yield msg('Add --again "…" to have the step done again with your note.')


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
                    "published": format_iso_day(services, each.published_on(services.zone)),
                }
                for each in map(services.store.items.document, topic.documents)
            ],
        }
        for number, topic in enumerate(parse_offered_topics(offer) if offer else (), 1)
    ]


def _format_topics(run: Run, topics: list[dict[str, Any]]) -> Iterator[str]:
    """Yield lines that offer the topics from `topics_to_json`, and say how to confirm them."""
    yield msg("These topics wait for you:")
    for topic in topics:
        yield f"\n{topic['number']}. " + msg(
            "{title} ({format})", title=topic["title"], format=format_label(topic["format"])
        )
        if topic["angle"]:
            yield "   " + msg("Angle: {angle}", angle=topic["angle"])
        if follows := topic["follows"]:
            new = " ".join(follows["new"]) or "-"
            yield "   " + msg("Follows “{title}”. New: {new}", title=follows["title"], new=new)
        yield "   " + msg("Picked because: {reason}", reason=topic["reason"])
        if topic["forecast"]:
            yield "   " + msg("Readers: {forecast}", forecast=topic["forecast"])
        for each in topic["sources"]:
            day = (each["published"] or "").partition("T")[0] or msg("date unknown")
            yield f"   - {each['site']}, " + day + f"  {each['url'] or each['title']}"
    yield "\n" + msg(
        "`publisher runs confirm {run}` has them written. Add --only 1,3 to choose, "
        '--view 1 "…" to give your view, or --skip for none.',
        run=run.id,
    )

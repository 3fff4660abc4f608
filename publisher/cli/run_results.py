"""Prints how a run ended, and the outputs of its custom steps."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

from publisher.actions.run_journal import StepOutput, format_value
from publisher.app import Services
from publisher.cli import views
from publisher.cli.invocation import Invocation
from publisher.domain.journal import from_json
from publisher.domain.runs import Run
from publisher.domain.text import one_line, shorten
from publisher.runs.snapshot import Snapshot

_PREVIEW_CHARACTERS = 200
_SKIPPED_FILES_NAMED = 5


def headline(services: Services, run: Run, outputs: Sequence[StepOutput]) -> str:
    """Return a line that sums up a run: its status, articles written and spending."""
    store = services.store
    figures = views.spend_line(store.spending.of_run(run.id))
    if from_json(Snapshot, store.runs.snapshot(run.id)).settings.step_of("deliver"):
        written = sum(1 for article in store.articles.of_run(run.id) if article.revision)
        figures = f"{written} article(s), {figures}"
    unanswered = sum(len(_field_values(each, "research", "unanswered")) for each in outputs)
    gaps = f", with {unanswered} question(s) unanswered" if unanswered else ""
    return f"Run {run.id}: {run.status}{gaps}. {figures[0].upper()}{figures[1:]}."


def show_outputs(
    invocation: Invocation, run: Run, outputs: Sequence[StepOutput], *, whole: bool = False
) -> dict[str, object]:
    """Print the outputs of the run's steps, and return them as JSON.

    Unless `whole` is set, those that later steps work from are cut short.
    """
    for each in outputs:
        for line in _output_notices(run, each):
            invocation.say(line)
        if whole or (each.final and each.kind != "save"):
            invocation.say(f"Output of {each.step}:\n{indent(format_value(each.value), '    ')}")
        elif each.kind not in ("save", "research", "read_folder"):
            invocation.say(f"Output of {each.step}:\n    {_preview(each.value)}")
    return {"outputs": {each.step: each.value for each in outputs}}


def _preview(value: object) -> str:
    """Return the start of a value as one short line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shorten(one_line(text[: 2 * _PREVIEW_CHARACTERS]), _PREVIEW_CHARACTERS)


def _output_notices(run: Run, output: StepOutput) -> Iterator[str]:
    """Yield lines on a step's unanswered questions, skipped files and saved paths."""
    for question in _field_values(output, "research", "unanswered"):
        yield f"Unanswered: {one_line(question)}"
    skipped = _field_values(output, "read_folder", "skipped")
    for file in skipped[:_SKIPPED_FILES_NAMED]:
        yield f"Skipped: {one_line(file['reason'])}"
    if more := len(skipped[_SKIPPED_FILES_NAMED:]):
        yield f"Skipped {more} more: `publisher runs show {run.id} --full` lists them."
    for path in _field_values(output, "save", "path"):
        yield f"{'A dry run, so not saved:' if run.dry_run else 'Saved'} {path}"


def _field_values(output: StepOutput, kind: str, field: str) -> list[Any]:
    """Return a field's values from all of an output's entries, or [] if it is not of this kind.

    A fallback's output may lack the field.
    """
    entries = output.value if isinstance(output.value, list) else [output.value]
    found = (each.get(field, []) for each in entries if isinstance(each, dict))
    values = (one for each in found for one in (each if isinstance(each, list) else [each]))
    return list(values) if output.kind == kind else []

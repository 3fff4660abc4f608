"""How a run ended, and what its own steps gave, on the command line."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

from publisher.actions.outputs import Output, readable
from publisher.app import Services
from publisher.cli import views
from publisher.cli.invocation import Invocation
from publisher.domain.journal import from_json
from publisher.domain.runs import Run
from publisher.domain.text import one_line, shorten
from publisher.runs.snapshot import Snapshot

_PREVIEW_CHARACTERS = 200
_SKIPPED_FILES_NAMED = 5


def headline(services: Services, run: Run, outputs: Sequence[Output]) -> str:
    store = services.store
    figures = views.spend_line(store.spending.of_run(run.id))
    if from_json(Snapshot, store.runs.snapshot(run.id)).settings.step_of("deliver"):
        written = sum(1 for article in store.articles.of_run(run.id) if article.revision)
        figures = f"{written} article(s), {figures}"
    unanswered = sum(len(_listed(each, "research", "unanswered")) for each in outputs)
    gaps = f", with {unanswered} question(s) unanswered" if unanswered else ""
    return f"Run {run.id}: {run.status}{gaps}. {figures[0].upper()}{figures[1:]}."


def show_outputs(
    invocation: Invocation, run: Run, outputs: Sequence[Output], *, whole: bool = False
) -> dict[str, object]:
    """Prints them, and gives the same as JSON. Those that later steps work from are cut short."""
    for each in outputs:
        for line in _remarks(run, each):
            invocation.say(line)
        if whole or (each.final and each.kind != "save"):
            invocation.say(f"Output of {each.step}:\n{indent(readable(each.value), '    ')}")
        elif each.kind not in ("save", "research", "read_folder"):
            invocation.say(f"Output of {each.step}:\n    {_preview(each.value)}")
    return {"outputs": {each.step: each.value for each in outputs}}


def _preview(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shorten(one_line(text[: 2 * _PREVIEW_CHARACTERS]), _PREVIEW_CHARACTERS)


def _remarks(run: Run, output: Output) -> Iterator[str]:
    for question in _listed(output, "research", "unanswered"):
        yield f"Unanswered: {one_line(question)}"
    skipped = _listed(output, "read_folder", "skipped")
    for file in skipped[:_SKIPPED_FILES_NAMED]:
        yield f"Skipped: {one_line(file['reason'])}"
    if more := len(skipped[_SKIPPED_FILES_NAMED:]):
        yield f"Skipped {more} more: `publisher runs show {run.id} --full` lists them."
    for path in _listed(output, "save", "path"):
        yield f"{'A dry run, so not saved:' if run.dry_run else 'Saved'} {path}"


def _listed(output: Output, kind: str, field: str) -> list[Any]:
    """That field of a step of that kind, from all its entries. A fallback's output may lack it."""
    entries = output.value if isinstance(output.value, list) else [output.value]
    found = (each.get(field, []) for each in entries if isinstance(each, dict))
    values = (one for each in found for one in (each if isinstance(each, list) else [each]))
    return list(values) if output.kind == kind else []

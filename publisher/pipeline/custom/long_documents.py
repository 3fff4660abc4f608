"""Runs an agent step on a long document part by part, and joins the answers into one."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from threading import Lock, Semaphore
from typing import Any
from weakref import WeakValueDictionary

from publisher.agent.errors import AgentFailed
from publisher.config.step_kinds import ReadFolderOptions
from publisher.config.step_settings import StepSettings, is_list_type
from publisher.domain.errors import PermanentError
from publisher.domain.journal import Entry, JsonValue
from publisher.domain.parallel import map_in_threads
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.pipeline.custom.agent import agent
from publisher.pipeline.custom.variables import find_step, render_step_template
from publisher.sources.documents.splitting import measure, split_text

PART_FAILED = "part_failed"
_JOINING = {
    "en": "The document is too long to show. In place of its text stand the answers for each of "
    "its parts, in order. Give one answer for the whole document.",
    "zh": "文档太长，上面正文的位置按顺序放的是它各部分的回答。请据此为整份文档给出一个回答。",
}
_ONLY_FIELDS = {"en": " Give only these fields: {}.", "zh": "只给出这些字段：{}。"}
_slots: WeakValueDictionary[tuple[int, str], Semaphore] = WeakValueDictionary()
_slots_lock = Lock()


def find_folder_step(context: StepContext, step: StepSettings) -> StepSettings | None:
    """Return the read_folder step whose documents a step goes through, or None."""
    if step.source and step.source_fields == ["documents"]:
        source = find_step(context, step.source)
        return source if source.kind == "read_folder" else None
    return None


def run_agent_in_parts(context: StepContext, task: Task) -> JsonValue:
    """Run the agent step. If its item is a long document, do so for each part, and join them."""
    folder = find_folder_step(context, context.step)
    if folder is None or not isinstance(task.item, dict):
        return agent(context, task)
    limit = parse_step_options(replace(context, step=folder), ReadFolderOptions).words_in_a_part
    parts = split_text(str(task.item["text"]), limit)
    if len(parts) == 1 or not _reads_text(context, task):
        with _get_slots(context):
            return agent(context, task)
    answers = _ask_each(context, task, "part", parts)
    declared = context.step.output or {}
    lists = {
        name: _join_lists([each[name] or [] for each in answers])
        for name in declared
        if is_list_type(declared[name])
    }
    rest = {name: kind for name, kind in declared.items() if name not in lists}
    if lists and not rest:
        return dict(lists)
    if not declared:
        return _join_answers(context, task, None, answers, limit)  # type: ignore[no-any-return]
    answers = [{name: each[name] for name in rest} for each in answers]
    joined = _join_answers(context, task, rest, answers, limit) | lists
    return {name: joined[name] for name in declared}


def list_unanswered_entries(recorded: Sequence[Entry]) -> list[Entry]:
    """Return what was recorded for the parts that gave no answer, which a retry asks again."""
    done = tuple(e.key.removesuffix("answer") for e in recorded if e.key.endswith("/answer"))
    return [each for each in recorded if not each.key.startswith(done)]


def _get_slots(context: StepContext) -> Semaphore:
    """Return what holds a step's documents and their parts, together, to its `concurrency`."""
    with _slots_lock:
        key = context.run.id, context.step.name
        return _slots.setdefault(key, Semaphore(context.step.concurrency))


def _with_text(task: Task, text: str) -> Task:
    assert isinstance(task.item, dict)
    return replace(task, item=task.item | {"text": text, "landmarks": []})


def _reads_text(context: StepContext, task: Task) -> bool:
    """Tell whether the step shows its agent the document's text."""
    template = f"{context.step.instructions or ''}\n{context.step.prompt or ''}"
    one, other = (
        render_step_template(context, _with_text(task, t), template, "prompt") for t in "ab"
    )
    return one != other


def _ask_each(context: StepContext, task: Task, name: str, texts: Sequence[str]) -> list[Any]:
    """Ask the step's question of each text, side by side, each on a branch of the journal."""
    slots = _get_slots(context)

    def ask(numbered: tuple[int, str]) -> Any:
        number, text = numbered
        journal = task.journal.within(f"{name} {number}")
        work: Callable[[], Any] = partial(
            agent, context, replace(_with_text(task, text), journal=journal)
        )
        try:
            with slots:
                return journal.once("answer", "result", Any, work)
        except AgentFailed as error:
            problem = msg(
                "Part {number} of {count}: {problem}",
                number=number,
                count=len(texts),
                problem=error,
            )
            raise PermanentError(problem, kind=PART_FAILED) from None

    return map_in_threads(ask, enumerate(texts, 1), context.step.concurrency)


def _join_lists(lists: Sequence[list[JsonValue]]) -> list[JsonValue]:
    """Join the parts' lists by code, since a model would leave entries out."""
    return [entry for each in lists for entry in each]


def _join_answers(
    context: StepContext, task: Task, output: dict[str, Any] | None, answers: list[Any], limit: int
) -> Any:
    """Have the agent make one answer of several, in stages if they are longer than a part."""
    assert isinstance(task.item, dict)
    task, language = replace(task, item=task.item | {"joining": True}), context.settings.language
    prompt = f"{context.step.prompt}\n\n{_JOINING[language or 'en']}"
    if output:
        prompt += _ONLY_FIELDS[language or "en"].format(", ".join(output))
    step = context.step.model_copy(update={"prompt": prompt, "output": output, "tools": ()})
    stage = 0
    while len(answers) > 1:
        stage += 1
        lines = [json.dumps(each, ensure_ascii=False) for each in answers]
        texts = ["\n".join(each) for each in pack_lines(lines, limit, measure)]
        answers = _ask_each(replace(context, step=step), task, f"join {stage} part", texts)
    return answers[0]


def pack_lines(
    lines: Sequence[str], limit: int, size: Callable[[str], int], fewest: int = 2
) -> Iterator[list[str]]:
    """Yield the lines in batches within a limit. Each but the last has `fewest` at least."""
    batch: list[str] = []
    used = 0
    for line in lines:
        if len(batch) >= fewest and used + size(line) > limit:
            yield batch
            batch, used = [], 0
        batch.append(line)
        used += size(line)
    if batch:
        yield batch

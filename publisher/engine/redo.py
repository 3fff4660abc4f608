"""Works out how a journal must change for its failed tasks to be done again."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from publisher.agent.effects import EFFECT_KINDS
from publisher.domain.errors import Fault
from publisher.domain.journal import Entry, Journal
from publisher.engine.graph import BAD_INPUT, Step, group_by_task, parse_task_state
from publisher.engine.rounds import drop_finished_rounds
from publisher.i18n import msg

_TRY = re.compile(r"try (\d+)/")
_OUTDATED = msg("What it worked from was done again.")

# Given a task's fault and what it has recorded, the entries that would make it fail again.
EntriesToDiscard = Callable[[Fault, Sequence[Entry]], Iterable[Entry]]


@dataclass(frozen=True)
class RedoPlan:
    """The changes to a journal that make its failed tasks run again.

    Nothing is lost: what must not be replayed moves to a branch such as `write/12/try 1`.
    """

    tasks: list[str] = field(default_factory=list)  # whose own entries go
    moves: dict[str, str] = field(default_factory=dict)  # new keys, by old
    reasons: list[Entry] = field(default_factory=list)  # one to add for each task


def plan_redo(
    steps: Sequence[Step], entries: Sequence[Entry], entries_to_discard: EntriesToDiscard
) -> RedoPlan:
    """Plan the journal changes that rerun the failed tasks, and the steps that they outdate.

    Records of side effects are never moved, so those calls are not repeated. Nor are a failed
    task's finished rounds.
    """
    tasks = group_by_task(entries)
    kinds = {task.key: task.kind for task, _ in tasks}
    owners = {each.name: step for step in steps for each in _with_fallbacks(step)}
    undone = {key for key in kinds if not _is_done(key, owners, kinds)}
    # A step that ran a graph of its own, and ended well, has done without what failed there.
    undone -= {key for key in undone if kinds.get(_step_name(key)) == "done"}
    failed = {owners[_step_name(key)].name for key in undone if kinds[key] == "failed"}
    faults = ((task.key, parse_task_state(task).fault) for task, _ in tasks if task.key in undone)
    blaming = (
        owners[_step_name(key)] for key, fault in faults if fault and fault.kind == BAD_INPUT
    )
    blamed = {name for step in blaming for name in step.needs[:1]}
    blamed |= {owners[_step_name(t.key)].name for t, _ in tasks if parse_task_state(t).shortfall}
    outdated = _outdated_steps(steps, failed, blamed)
    redo = RedoPlan()
    for task, recorded in tasks:
        start = len(task.key) + 1
        tries = [int(found[1]) for each in recorded if (found := _TRY.match(each.key, start))]
        current = [each for each in recorded if not is_set_aside(task.key, each)]
        state = parse_task_state(task)
        fault = state.fault or state.shortfall
        if owners[_step_name(task.key)].name in outdated:
            discarded: Iterable[Entry] = current
        elif fault and task.key in undone:
            discarded = entries_to_discard(fault, drop_finished_rounds(current))
        else:
            continue
        branch = f"{task.key}/try {max(tries, default=0) + 1}"
        reason, at = fault.message if fault else _OUTDATED, task.finished_at
        redo.tasks.append(task.key)
        moved = (each.key for each in discarded if each.kind not in EFFECT_KINDS)
        redo.moves.update({key: f"{branch}/{key[start:]}" for key in moved})
        redo.reasons.append(Entry(f"{branch}/end", "setback", reason, at, at))
    return redo


def is_set_aside(task: str, entry: Entry) -> bool:
    """Tell whether an entry beneath this task belongs to an earlier try."""
    return bool(_TRY.match(entry.key, len(task) + 1))


def is_being_redone(task: Journal) -> bool:
    """Tell whether an earlier try of this task was set aside so that it would run again."""
    return task.read("try 1/end") is not None


def _outdated_steps(steps: Sequence[Step], failed: set[str], blamed: set[str]) -> set[str]:
    """Return the names of the steps that must run again in full.

    Those are the steps blamed for bad or incomplete output, and any that used the output of a step
    that will change. A step that follows another item by item keeps its other items.
    """
    changing, outdated = set(failed), set(blamed)
    for step in steps:
        if changing.intersection(step.needs) or step.for_each in outdated:
            outdated.add(step.name)
        if step.name in outdated or step.for_each in changing:
            changing.add(step.name)
    return outdated


def _is_done(key: str, owners: Mapping[str, Step], kinds: Mapping[str, str]) -> bool:
    """Tell whether the task was completed, by its own step or by any of that step's fallbacks."""
    item, chain = key.removeprefix(_step_name(key)), _with_fallbacks(owners[_step_name(key)])
    return any(kinds.get(each.name + item) == "done" for each in chain)


def _with_fallbacks(step: Step) -> list[Step]:
    """List the step, its fallback, that one's fallback, and so on."""
    return [step, *_with_fallbacks(step.fallback)] if step.fallback else [step]


def _step_name(key: str) -> str:
    """Return the step's name from a task's key, such as `write` from `write/12`."""
    return key.partition("/")[0]

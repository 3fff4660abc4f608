"""Does a task in rounds, until a condition holds and a person asks for no more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from publisher.domain.events import log_event
from publisher.domain.journal import Entry, Journal, JsonValue, from_json, to_json
from publisher.engine.graph import Round, Task, TaskState

ROUND = "round"  # the kind of the journal entry that holds a `FinishedRound`
ROUND_KINDS = (ROUND, "round result")


@dataclass(frozen=True)
class FinishedRound:
    """What one round gave, and how that was judged."""

    number: int
    result: JsonValue
    critique: JsonValue
    met: bool | None  # None if the step has no condition
    note: str | None  # with which a person asked for this round


@dataclass(frozen=True)
class Repetition:
    """What decides whether a task has another round. Each is given the round's task and result."""

    rounds: int = 1  # the most in a row; a person's note starts the count again
    critic: Callable[[Task, JsonValue], object] | None = None
    until: Callable[[Task, JsonValue, JsonValue], object] | None = None  # given the critique too
    # Shows a person the last round, and returns their note, or None to go on. It may wait or halt.
    review: Callable[[Task, FinishedRound], str | None] | None = None


def run_rounds(task: Task, act: Callable[[Task], object], repetition: Repetition) -> TaskState:
    """Run `act` round by round, and return the task's final state. Recorded rounds are replayed.

    The first round uses the task's own journal, and each later one a branch such as `round 2`.
    """
    current, left, note = task, repetition.rounds, None
    for number in count(1):
        work = partial(_run_round, current, act, repetition, note)
        finished = current.journal.once("round", ROUND, FinishedRound, work)
        left, note, notes = left - 1, None, current.round.notes
        if finished.met is not False or not left:
            note = repetition.review(current, finished) if repetition.review else None
            if note is None:
                break
            task.journal.once("sent back", "round result", bool, lambda: True)
            left, notes = repetition.rounds, (*notes, note)
        following = Round(number + 1, finished.result, finished.critique, notes, task.journal)
        current = replace(task, journal=task.journal.within(f"round {number + 1}"), round=following)
    return TaskState(finished.result, critique=finished.critique, unmet=finished.met is False)


def _run_round(
    task: Task, act: Callable[[Task], object], repetition: Repetition, note: str | None
) -> FinishedRound:
    """Get the round's result, have the critic judge it, and test the condition."""

    def produce() -> object:
        given = act(task)
        return given.output if isinstance(given, TaskState) else given

    result = to_json(task.journal.once("result", "round result", object, produce))
    judging, testing = (replace(task, journal=task.journal.within(n)) for n in ("critic", "until"))
    critique = to_json(repetition.critic(judging, result)) if repetition.critic else None
    met = bool(repetition.until(testing, result, critique)) if repetition.until else None
    if repetition.until or note:  # A result that is only confirmed is not shown as a round.
        log_event("round.done", task=task.shared_journal.path, round=task.round.number, met=met)
    return FinishedRound(task.round.number, result, critique, met, note)


def was_sent_back(task: Journal) -> bool:
    """Tell whether a person has asked for another round of this task."""
    return task.read("sent back") is not None


def list_finished_rounds(recorded: Sequence[Entry]) -> list[FinishedRound]:
    """Return the rounds among a task's journal entries."""
    return [from_json(FinishedRound, each.data) for each in recorded if each.kind == ROUND]


def drop_finished_rounds(recorded: Sequence[Entry]) -> Sequence[Entry]:
    """Return those of a task's journal entries that came after the last result of any round."""
    ends = (at for at, each in enumerate(recorded, 1) if each.kind in ROUND_KINDS)
    return recorded[max(ends, default=0) :]

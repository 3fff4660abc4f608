"""Gives the agents that run inside a workflow's step their place in its journal."""

from collections.abc import Sequence
from contextvars import ContextVar
from hashlib import sha256
from itertools import count
from threading import Lock
from typing import Any

from publisher.agent.loop import AgentLoop
from publisher.domain.journal import Journal


class StepJournal:
    """A step's journal, which gives each agent run in one attempt a branch of its own."""

    def __init__(self, journal: Journal, effects: Journal | None = None) -> None:
        self._journal = journal
        self.effects = effects  # where a step's rounds share their calls with side effects
        self._taken: set[str] = set()
        self._lock = Lock()

    def branch(
        self, name: str, instructions: str, said: Sequence[str], *, shared: bool = False
    ) -> Journal:
        """Return the journal branch recorded for these instructions, or else the next free one.

        Threads may arrive in another order when resumed. But instructions may hold the time, and an
        agent whose instructions have changed must still find its calls. A `shared` branch is the
        same one in each of the step's rounds.
        """
        journal = self.effects if shared and self.effects else self._journal
        mark = _short_hash(instructions)
        names = (f"{name} {_short_hash(said)} {number}" for number in count(1))
        with self._lock:
            free = []
            for branch in (each for each in names if each not in self._taken):
                free.append(branch)
                recorded = journal.read(f"{branch} instructions")
                if recorded is None or recorded.data == mark:
                    break
            chosen = free[-1] if recorded else free[0]
            self._taken.add(chosen)
            # Of this kind, it outlives a retry together with the calls that it leads to.
            journal.once(f"{chosen} instructions", "effect", str, lambda: mark)
        return journal.within(chosen)


def _short_hash(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:12]


step_journal: ContextVar[StepJournal | None] = ContextVar("step_journal", default=None)


def branch_step_journal(agent: AgentLoop[Any], *said: str) -> Journal | None:
    """Return a journal branch for this agent run, or None outside a workflow's step."""
    step = step_journal.get()
    return step.branch(agent.name, agent.instructions, said) if step else None


def get_effects_journal(own: Journal) -> Journal:
    """Return where an agent run records side effects: in `own`, unless it is in a round."""
    step = step_journal.get()
    return (step and step.effects) or own

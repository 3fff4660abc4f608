"""Derives a thought log from the journal, and reports its steps as they are recorded."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from threading import RLock

from publisher.agent.thought_log import AgentStep, OnStep, ThoughtLog
from publisher.domain.errors import PublisherError
from publisher.domain.events import log_event
from publisher.domain.journal import Entry, Journal, from_json
from publisher.domain.secrets import mask_known
from publisher.llm.contract import Completion

_LOOP_KINDS = ("prompt", "turn", "tool", "repair", "summary", "note")
_CALL = re.compile(r"(?:^|(?<=/))turn \d+ call \d+(?=/)")
_INNERMOST_CALL = re.compile(r"(?P<turn>(?:.*/)?turn \d+) call (?P<place>\d+)(?P<inside>/|$)")
_RESTART = re.compile(r"(?:^|/)restart \d+$")


def parse_steps(entries: Sequence[Entry], within: str) -> ThoughtLog:
    """Convert journal entries, oldest first, to steps named by their paths under `within`."""
    agents = {
        _get_branch(each.key): _read_text(each, "agent")
        for each in entries
        if each.kind == "prompt"
    }
    steps = [
        step
        for entry in entries
        for step in _parse_entry(entry, within, agents.get(_get_branch(entry.key), ""))
    ]
    return ThoughtLog(_sort_for_reading(steps))


def read_steps(journal: Journal) -> ThoughtLog:
    """Return the steps of the agent's run on this journal, as far as it has got."""
    return parse_steps(list(_walk_run(journal)), journal.path)


@contextmanager
def watch_steps(journal: Journal | None, on_step: OnStep | None) -> Iterator[Journal]:
    """Yield the journal on which to run an agent, so that `on_step` is told of each new step.

    One of our errors leaves the block with the steps that led to it.
    """
    journal = journal or Journal()
    try:
        yield replace(journal, store=_StepReporter(journal, on_step)) if on_step else journal
    except PublisherError as error:
        error.steps = read_steps(journal)
        raise


@dataclass(frozen=True)
class _StepReporter:
    """Wraps a journal's store, to pass each step to a callback once it is safely recorded."""

    journal: Journal
    on_step: OnStep
    _lock: RLock = field(default_factory=RLock)  # Tool calls end on threads of their own.

    def read(self, key: str) -> Entry | None:
        return self.journal.store.read(key)

    def write(self, entry: Entry) -> None:
        """Store the entry, and report it if the loop made it."""
        self.journal.store.write(entry)
        if entry.kind not in _LOOP_KINDS:
            return
        prompt = self.read(f"{_get_branch(entry.key)}/prompt".removeprefix("/"))
        agent = _read_text(prompt, "agent") if prompt else ""
        for step in _parse_entry(entry, self.journal.path, agent):
            with self._lock:
                try:
                    self.on_step(step)
                except Exception:  # noqa: BLE001  (a broken display must not lose a paid answer)
                    log_event("on_step.crashed", logging.ERROR, agent=agent, at_step=step.name)


def _walk_run(journal: Journal) -> Iterator[Entry]:
    """Yield the entries of an agent's run, by the names that the loop gives them.

    Listing a store instead would take as long as the whole workflow's journal is, for each agent.
    """
    yield from _walk_attempt(journal)
    for number in count(1):
        if not (entries := list(_walk_attempt(journal.within(f"restart {number}")))):
            return
        yield from entries


def _walk_attempt(journal: Journal) -> Iterator[Entry]:
    """Yield the entries of one attempt, with those of the agents that it called."""
    if not (prompt := journal.read("prompt")):
        return
    yield prompt
    for name in (f"turn {number}" for number in count(1)):
        for series in ("summary", "note"):
            found = (journal.read(f"{name} {series} {number}") for number in count(1))
            yield from filter(None, takewhile(bool, found))
        if not (turn := journal.read(name)):
            return
        yield turn
        for place, _ in enumerate(from_json(Completion, turn.data).calls, 1):
            if call := journal.read(f"{name} call {place}"):
                yield call
            yield from _walk_run(journal.within(f"{name} call {place}"))
        if repair := journal.read(f"{name} repair"):
            yield repair


def _parse_entry(entry: Entry, within: str, agent: str) -> list[AgentStep]:
    """Convert an entry to its step. The prompt of a restart also gives a step for the restart."""
    name = entry.key.removeprefix(f"{within}/")
    step = AgentStep(
        kind=entry.kind,
        name=name,
        agent=agent,
        depth=len(_CALL.findall(name)),
        started=entry.started_at,
        seconds=round(max((entry.finished_at - entry.started_at).total_seconds(), 0), 3),
    )
    if entry.kind == "turn":
        return [_add_reply(step, from_json(Completion, entry.data))]
    data = entry.data if isinstance(entry.data, dict) else {}
    filled = replace(
        step,
        instructions=_read_text(entry, "instructions"),
        task=_read_text(entry, "task"),
        text=_read_text(entry, "text"),
        tool=_read_text(entry, "name") if "arguments" in data else "",
        arguments=_unescape_json(_read_text(entry, "arguments")),
        result=_read_text(entry, "result"),
        failed=data.get("failed") is True,
        reused=data.get("reused") is True,
        confirmed=data.get("confirmed") is True,
    )
    if entry.kind == "prompt" and _RESTART.search(branch := _get_branch(name)):
        reason = _read_text(entry, "restart_reason")
        return [replace(step, kind="restart", name=branch, text=reason), filled]
    return [filled]


def _add_reply(step: AgentStep, reply: Completion) -> AgentStep:
    """Return a turn's step with what the model replied."""
    calls = tuple(
        replace(call, name=mask_known(call.name), arguments=_unescape_json(call.arguments))
        for call in reply.calls
    )
    return replace(
        step,
        model=reply.model,
        usage=reply.usage,
        reasoning=mask_known(reply.reasoning),
        text=mask_known(reply.text),
        calls=calls,
    )


def _read_text(entry: Entry, name: str) -> str:
    """Return a field of an entry as text, with secrets masked. A bare value is its `text`."""
    value = (entry.data if isinstance(entry.data, dict) else {"text": entry.data}).get(name) or ""
    return mask_known(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _unescape_json(arguments: str) -> str:
    """Return a call's arguments with secrets masked, and with any escaped Chinese readable."""
    if "\\u" in arguments:
        with suppress(ValueError, RecursionError):
            plain = json.dumps(json.loads(arguments), ensure_ascii=False)
            arguments = plain.encode(errors="backslashreplace").decode()  # Half a pair stays so.
    return mask_known(arguments)


def _get_branch(path: str) -> str:
    return path.rpartition("/")[0]


def _sort_for_reading(steps: Sequence[AgentStep]) -> list[AgentStep]:
    """Put each call after its turn, in the order asked, and an agent's steps after its call.

    They are recorded as they end, so calls made side by side come mixed, and each after its agent.
    """
    places: dict[str, tuple[int, ...]] = {}
    for index, step in enumerate(steps):
        place: tuple[int, ...] = (index,)
        if (call := _INNERMOST_CALL.match(step.name)) and call["turn"] in places:
            place = (*places[call["turn"]], int(call["place"]), index if call["inside"] else -1)
        places[step.name] = place
    return sorted(steps, key=lambda step: places[step.name])

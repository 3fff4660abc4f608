"""Waits for queued work, doing it in this process unless a daemon does, and prints progress."""

import os
import signal
import time
from collections.abc import Callable, Iterable
from threading import Event

import click

from publisher.app import Services
from publisher.cli.invocation import Invocation
from publisher.cli.task_names import task_name
from publisher.delivery.retries import SHORT_WAIT
from publisher.domain.deliveries import Delivery
from publisher.domain.journal import Entry
from publisher.domain.runs import Run
from publisher.engine.attempt import TASK_KINDS, parse_task_state

_POLL_SECONDS = 0.1
_SHOWN_KINDS = (*TASK_KINDS, "note")


def stop_on_signals() -> Event:
    """Install handlers for SIGTERM and Ctrl-C, and return the event that they set.

    The first signal asks for a clean stop. The second exits at once.
    """
    stop = Event()

    def handle_signal(*_: object) -> None:
        if stop.is_set():
            os._exit(130)  # As safe as a kill: the journal has everything that finished.
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle_signal)
    return stop


def wait_for_work(
    invocation: Invocation,
    services: Services,
    runs: Iterable[int] = (),
    deliveries: Callable[[], list[Delivery]] = list,
) -> None:
    """Wait until these runs and deliveries end or face a long wait, printing their progress.

    The work is done in this process, unless another process is in charge of the home.
    """
    from publisher.jobs.executor import executor_for  # It imports every step.

    ours, stop = set(runs), stop_on_signals()
    progress = _ProgressPrinter(invocation, services, ours)
    handed_over = False
    with executor_for(lambda: services, lambda run: run.id in ours) as executor:
        while not stop.is_set():
            soon = services.clock() + SHORT_WAIT
            unfinished: list[Run] = services.store.runs.unfinished()
            busy = any(run.id in ours and (run.wake_at or soon) <= soon for run in unfinished)
            progress.print_new()
            # With no daemon, a write that is a few seconds late is seen only by waiting for it.
            times = (each.due_at if each.fault else each.next_at for each in deliveries())
            if not busy and not any(at and at <= soon for at in times):
                return
            executor.dispatch()
            if not executor.in_charge and not handed_over:
                handed_over = True
                invocation.tell("Another publisher process is at work in this home. Following it.")
            time.sleep(_POLL_SECONDS)
        if executor.in_charge:
            invocation.tell("Finishing the calls in flight. Press Ctrl-C again to leave at once.")
    raise click.Abort


class _ProgressPrinter:
    """Prints the task events and notes of some runs as they reach the journal."""

    def __init__(self, invocation: Invocation, services: Services, runs: set[int]) -> None:
        self._invocation = invocation
        self._services = services
        self._runs = sorted(runs)
        self._said: set[str] = set()
        self._shown = {(run, entry.key, entry.finished_at) for run, entry in self._entries()}

    def print_new(self) -> None:
        """Print the journal entries that have appeared since the last call."""
        entries = self._entries()
        for run, entry in entries:
            if (mark := (run, entry.key, entry.finished_at)) not in self._shown:
                self._shown.add(mark)
                name = task_name(entry.key, (each for of, each in entries if of == run))
                line = _progress_line(entry, name)
                # Every call that falls back leaves the same note.
                if entry.kind != "note" or line not in self._said:
                    self._said.add(line)
                    self._invocation.tell(f"  {line}")

    def _entries(self) -> list[tuple[int, Entry]]:
        """Return the runs' task and note entries as (run id, entry) pairs, oldest first."""
        entries = self._services.store.runs.entries
        found = [(run, entry) for run in self._runs for entry in entries(run, _SHOWN_KINDS)]
        return sorted(found, key=lambda pair: pair[1].finished_at)


def _progress_line(entry: Entry, name: str) -> str:
    """Format a journal entry as one line of progress for the task called `name`."""
    if entry.kind == "note":
        return f"! {entry.data}"
    if entry.kind == "started":
        return f"{name} …"
    if fault := parse_task_state(entry).fault:
        return f"{name} {entry.kind}: {fault.message}"
    return f"{name} done in {(entry.finished_at - entry.started_at).total_seconds():.1f} s"

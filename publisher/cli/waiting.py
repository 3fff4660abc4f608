"""Waits for runs and deliveries, doing the work here unless a daemon does, and prints progress."""

import os
import re
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event

import click

from publisher.actions.run_journal import describe_round, read_topic_titles
from publisher.app import Services
from publisher.articles.review import find_unchanged_note
from publisher.cli.article_views import (
    format_article,
    full_article_to_json,
    print_conflicts,
    raise_for_deliveries,
)
from publisher.cli.correction_views import iter_correction_lines
from publisher.cli.flag_views import format_report_lines
from publisher.cli.invocation import Invocation
from publisher.cli.proof_views import format_mend_lines
from publisher.cli.run_views import (
    print_run_outcome,
    print_wait_reason,
    raise_for_runs,
    run_to_json,
)
from publisher.config.workflow import LoadedWorkflow
from publisher.delivery.moves import owes_release
from publisher.delivery.retries import SHORT_WAIT
from publisher.domain.deliveries import Delivery
from publisher.domain.errors import UsageError
from publisher.domain.journal import Entry
from publisher.domain.labels import format_author, format_step_name
from publisher.domain.runs import Run
from publisher.domain.text import shorten
from publisher.engine.graph import TASK_KINDS, parse_task_state
from publisher.engine.rounds import ROUND, list_finished_rounds
from publisher.i18n import join, msg

_POLL_SECONDS = 0.1
_SHOWN_KINDS = (*TASK_KINDS, "note", ROUND)
_MAX_TITLE_CHARACTERS = 50
_ROUND_SUFFIX = re.compile(r"(/round \d+)?/round$")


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
    from publisher.jobs.executor import create_executor  # It imports every step.

    ours, stop = set(runs), stop_on_signals()
    progress = _ProgressPrinter(invocation, services, ours)
    with create_executor(lambda: services, lambda run: run.id in ours) as executor:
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
            if not executor.is_leader and not invocation.handed_over:
                invocation.handed_over = True
                invocation.tell(
                    msg("Another publisher process is at work in this home. Following it.")
                )
            time.sleep(_POLL_SECONDS)
        if executor.is_leader:
            invocation.tell(
                msg("Finishing the calls in flight. Press Ctrl-C again to leave at once.")
            )
    raise click.Abort


class _ProgressPrinter:
    """Prints the task events and notes of some runs as they reach the journal."""

    def __init__(self, invocation: Invocation, services: Services, runs: set[int]) -> None:
        self._invocation = invocation
        self._services = services
        self._runs = sorted(runs)
        self._printed_lines: set[str] = set()
        self._seen_entries = {
            (run, entry.key, entry.finished_at) for run, entry in self._read_entries()
        }

    def print_new(self) -> None:
        """Print the journal entries that have appeared since the last call."""
        entries = self._read_entries()
        for run, entry in entries:
            if (mark := (run, entry.key, entry.finished_at)) not in self._seen_entries:
                self._seen_entries.add(mark)
                key = _ROUND_SUFFIX.sub("", entry.key) if entry.kind == ROUND else entry.key
                name = format_task_name(key, (each for of, each in entries if of == run))
                if not (line := _format_progress(entry, name)):
                    continue
                # Every call that falls back leaves the same note.
                if entry.kind != "note" or line not in self._printed_lines:
                    self._printed_lines.add(line)
                    self._invocation.tell("  " + line)

    def _read_entries(self) -> list[tuple[int, Entry]]:
        """Return the runs' task and note entries as (run id, entry) pairs, oldest first."""
        entries = self._services.store.runs.entries
        found = [(run, entry) for run in self._runs for entry in entries(run, _SHOWN_KINDS)]
        return sorted(found, key=lambda pair: pair[1].finished_at)


def _format_progress(entry: Entry, name: str) -> str | None:
    """Format a journal entry as a line of progress for the task called `name`, if it merits one."""
    for finished in list_finished_rounds([entry]):
        return None if finished.met is None else join(" · ", [name, describe_round(finished)])
    if entry.kind == "note":
        return "! " + str(entry.data)
    if entry.kind == "started":
        return name + " …"
    if fault := parse_task_state(entry).fault:
        if entry.kind == "waiting":
            return msg("{task} waiting: {problem}", task=name, problem=fault.message)
        return msg("{task} failed: {problem}", task=name, problem=fault.message)
    if parse_task_state(entry).skipped:
        return msg("{task}: skipped", task=name)
    seconds = (entry.finished_at - entry.started_at).total_seconds()
    return msg("{task} done in {seconds:.1f} s", task=name, seconds=seconds)


def format_task_name(task: str, entries: Iterable[Entry]) -> str:
    """Return a task's display name: its step and its topic's title, or else its key."""
    step, slash, key = task.partition("/")
    title = read_topic_titles(list(entries)).get(key)
    return format_step_name(step) + (
        f" “{shorten(title, _MAX_TITLE_CHARACTERS)}”" if title else slash + key
    )


def wait_for_run(invocation: Invocation, services: Services, started: Run) -> Run:
    """Wait until the run ends or must wait, print its outcome, and return it as it then stands."""
    about = {"run": started.id, "workflow": started.workflow}
    if model := services.home.model:
        invocation.tell(msg("Run {run} of {workflow}, with {model}.", model=model.model, **about))
    else:
        invocation.tell(
            msg("Run {run} of {workflow}, with no model configured, so it makes a digest.", **about)
        )
    invocation.result = run_to_json(services, started)
    unfinished = services.store.deliveries.unfinished
    wait_for_work(
        invocation,
        services,
        [started.id],
        lambda: [each for each in unfinished() if not each.fault],
    )
    written = services.store.articles.of_run(started.id)
    wait_for_editions(invocation, services, [each.id for each in written])
    ended = services.store.runs.get(started.id)
    invocation.result = print_run_outcome(invocation, services, ended)
    return ended


def pull_remote_changes_unless_releasing(
    invocation: Invocation, services: Services, article_id: int
) -> None:
    """Pull in changes made to the article's remote posts, unless a release is about to be sent.

    Reading the posts would carry out that release, just before it is called off.
    """
    deliveries = services.store.deliveries.of_article(article_id)
    soon = services.clock() + SHORT_WAIT
    if not any(owes_release(each) and each.due_at and each.due_at <= soon for each in deliveries):
        pull_remote_changes(invocation, services, article_id)


def pull_remote_changes(invocation: Invocation, services: Services, *article_ids: int) -> None:
    """Read these articles' remote posts, take in any edits made there, and report those."""
    store = services.store
    before = {each: store.articles.get(each).revision for each in article_ids}
    for article_id in article_ids:
        store.deliveries.queue_article_checks(article_id)

    def pending_reads() -> list[Delivery]:
        deliveries = (d for each in article_ids for d in store.deliveries.of_article(each))
        return [each for each in deliveries if each.due_at and not each.fault]

    if pending_reads():
        wait_for_work(invocation, services, deliveries=pending_reads)
    for article_id, seen in before.items():
        for revision in store.articles.revisions(article_id)[seen:]:
            invocation.tell(
                msg(
                    "Article {article} was edited by {author}. That text is now revision {number}.",
                    article=article_id,
                    author=format_author(revision.author),
                    number=revision.number,
                )
            )
    _wait_for_check_runs(invocation, services)


def _wait_for_check_runs(invocation: Invocation, services: Services) -> None:
    """Wait for any queued runs that check an edited article."""
    if checks := [run.id for run in services.store.runs.ready() if run.follow_up == "check"]:
        wait_for_work(invocation, services, checks)


def deliver_and_print(
    invocation: Invocation, services: Services, ids: Sequence[int], *, with_flags: bool = False
) -> None:
    """Wait for these articles' deliveries, print the articles, and raise if a delivery failed.

    The JSON result is of the first article.
    """
    store = services.store

    def deliveries() -> list[Delivery]:
        own = [d for each in ids for d in store.deliveries.of_article(each)]
        return own + [other for each in own for other in store.deliveries.sharing_a_draft(each)]

    wait_for_work(invocation, services, deliveries=deliveries)
    _wait_for_check_runs(invocation, services)
    wait_for_editions(invocation, services, ids)
    articles = [store.articles.get(each) for each in ids]
    invocation.result = full_article_to_json(services, articles[0])
    for article in articles:
        invocation.say(format_article(services, article))
        print_conflicts(invocation, services, article)
        for line in iter_correction_lines(services, article):
            invocation.say(line)
        if with_flags and article.revision:
            revision = store.articles.revision(article.id, article.revision)
            flags = format_report_lines(revision.report)
            invocation.say("", *flags, *format_mend_lines(article, revision))
    raise_for_deliveries([d for each in ids for d in store.deliveries.of_article(each)])


def wait_for_follow_up_run(
    invocation: Invocation, services: Services, article_id: int, run: Run
) -> None:
    """Wait for a follow-up run, print its article, and raise if the run failed."""
    wait_for_work(invocation, services, [run.id])
    ended = services.store.runs.get(run.id)
    if note := find_unchanged_note(services, ended):
        invocation.tell(note)
    deliver_and_print(invocation, services, [article_id], with_flags=True)
    invocation.result |= {"run": str(ended.id), "run_status": ended.status}
    print_wait_reason(invocation, services, ended)
    raise_for_runs([ended])


def wait_for_editions(invocation: Invocation, services: Services, ids: Iterable[int]) -> None:
    """Wait for the editions that these articles' approvals have queued."""
    store = services.store
    others = (store.editions.find_other(store.articles.get(each)) for each in ids)
    queued = {each.run_id for each in others if each and each.original_id and not each.revision}
    if runs := [run.id for run in store.runs.ready() if run.id in queued]:
        wait_for_work(invocation, services, runs)


@contextmanager
def send_news_afterwards(invocation: Invocation, services: Services) -> Iterator[None]:
    """Run the `with` block, then send the notifications that no daemon has sent or is sending."""
    if not services.home.settings.notify:
        yield
        return
    from publisher.actions.notifications import register_channels, send_news

    workflows = list(_load_valid_workflows(services))
    register_channels(services, workflows)
    yield
    for failure in send_news(services, workflows):
        invocation.tell(failure + " " + msg("It is tried again later."))


def _load_valid_workflows(services: Services) -> Iterator[LoadedWorkflow]:
    """Yield the home's workflows, skipping any whose file has a mistake."""
    for name in services.home.workflow_names():
        with suppress(UsageError):  # Another workflow's mistake does not stop this command.
            yield services.home.workflow(name)

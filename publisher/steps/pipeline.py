"""The one entry point that advances a run until it ends or must wait."""

from collections.abc import Callable
from functools import partial
from threading import Event

import structlog

from publisher.config.workflow import StepSettings
from publisher.domain.errors import Fault
from publisher.domain.journal import Interrupted, Journal, from_json
from publisher.domain.runs import Episode, Run
from publisher.domain.states import ArticleStatus, RunStatus
from publisher.engine.advance import advance
from publisher.engine.graph import Outcome, Step, Task
from publisher.steps.check import check
from publisher.steps.collect import collect
from publisher.steps.context import StepContext
from publisher.steps.deliver import deliver
from publisher.steps.errands import ERRANDS
from publisher.steps.learn import learn
from publisher.steps.pick import pick
from publisher.steps.prepare import prepare
from publisher.steps.services import Services
from publisher.steps.snapshot import Snapshot
from publisher.steps.write import write
from publisher.storage.runs import RunEntries

STEP_KINDS: dict[str, Callable[[StepContext, Task], object]] = {
    "collect": collect,
    "pick": pick,
    "write": write,
    "prepare": prepare,
    "check": check,
    "deliver": deliver,
}

log = structlog.get_logger()


def advance_run(services: Services, run_id: int, stopping: Event) -> None:
    runs = services.store.runs
    run = runs.claim(run_id)
    if run is None:
        return
    with structlog.contextvars.bound_contextvars(run=run.id, workflow=run.workflow):
        log.info("run.running")
        steps = steps_of(services, run, from_json(Snapshot, runs.snapshot(run.id)))
        journal = Journal(RunEntries(services.store.database, run), services.clock, stopping)
        try:
            outcome = advance(steps, journal, run.hurried_at)
        except Interrupted:
            runs.leave(run, RunStatus.QUEUED, None, None)
            log.info("run.interrupted")
            return
        status = _conclude(services, run, outcome) if outcome.status.ended else outcome.status
        fault = _summary(outcome)
        runs.leave(run, status, fault, outcome.wake_at)
        log.info(f"run.{status}", error=fault and fault.message)


def steps_of(services: Services, run: Run, snapshot: Snapshot) -> list[Step]:
    if run.errand:
        context = StepContext(services, run, snapshot, StepSettings(name=run.errand))
        if snapshot.errand is None:
            return [Step(run.errand, partial(learn, context))]
        return [Step(run.errand, partial(ERRANDS[run.errand], context, snapshot.errand))]
    steps: list[Step] = []
    for settings in snapshot.settings.steps:
        act = partial(_act, StepContext(services, run, snapshot, settings))
        needs = (steps[-1].name,) if steps and not settings.for_each else ()
        steps.append(Step(settings.name, act, needs, settings.for_each))
    return steps


def _act(context: StepContext, task: Task) -> object:
    """In a retried run, a failed article comes back with the first task that works on it."""
    key, articles = task.journal.path.partition("/")[2], context.store.articles
    for article in articles.of_run(context.run.id):
        topic = article.topic
        failed = article.status is ArticleStatus.FAILED
        if (
            failed
            and topic
            and topic.key == key
            and not articles.revive(context.run, article.id, topic)
        ):
            task.journal.note(
                "covered", f"Another run has covered “{topic.title}” in the meantime."
            )
            return None
    return STEP_KINDS[context.step.kind](context, task)


def _conclude(services: Services, run: Run, outcome: Outcome) -> RunStatus:
    """Safe to repeat: the run counts as ended only afterwards."""
    store = services.store
    reasons = {task.partition("/")[2]: fault.message for task, fault in outcome.faults.items()}
    articles = store.articles.of_run(run.id)
    for article in articles:
        if article.status is ArticleStatus.WRITING and article.topic:
            store.articles.fail(article.id, reasons.get(article.topic.key, "The run ended first."))
    written = any(article.revision for article in articles)
    status = RunStatus.PARTIAL if written and outcome.faults else outcome.status
    remember(services, run, status)
    return status


def remember(services: Services, run: Run, status: RunStatus) -> None:
    """Leaves the run's episode in memory, in place of any from before a retry."""
    store = services.store
    if not (run.dry_run or run.errand):
        articles = store.articles.of_run(run.id)
        titles = tuple(article.title for article in articles if article.revision)
        topics = tuple(article.topic.title for article in articles if article.topic)
        spend = store.spending.of_run(run.id)
        episode = Episode(
            run.id, services.clock(), status, topics, titles, spend.tokens, spend.cost
        )
        store.memories.save_episode(run.workflow, episode)


def _summary(outcome: Outcome) -> Fault | None:
    faults = list(dict.fromkeys(outcome.faults.values()))
    return Fault(faults[0].kind, "\n".join(fault.message for fault in faults)) if faults else None

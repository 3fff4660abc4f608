"""How far a run has come, step by step."""

from collections import defaultdict
from dataclasses import dataclass

from publisher.app import Services
from publisher.domain.runs import Run
from publisher.engine.attempt import TASK_KINDS


@dataclass(frozen=True)
class StepProgress:
    """One step's state, and how many of its tasks are done."""

    name: str
    state: str  # one of the engine's kinds of task entry
    done: int
    tasks: int


@dataclass(frozen=True)
class Progress:
    """A run with its steps' progress, its notes and the number of articles written."""

    run: Run
    stages: list[StepProgress]
    notes: list[str]
    written: int


def progress_of(services: Services, run: Run) -> Progress:
    """Summarize how far a run has come, from its journal."""
    kinds: dict[str, list[str]] = defaultdict(list)
    tasks = dict(services.store.runs.outline(run.id, TASK_KINDS))
    for key, kind in tasks.items():
        step = key.partition("/")[0]
        if key == step or tasks.get(step) != "done":  # It did without what failed within it.
            kinds[step].append(kind)
    stages = [
        StepProgress(name, min(found, key=TASK_KINDS.index), found.count("done"), len(found))
        for name, found in kinds.items()
    ]
    notes = (str(entry.data) for entry in services.store.runs.entries(run.id, ("note",)))
    written = sum(1 for article in services.store.articles.of_run(run.id) if article.revision)
    return Progress(run, stages, list(dict.fromkeys(notes)), written)

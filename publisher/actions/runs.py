"""Queues runs, and answers what a waiting run asks. The `jobs` package does the work."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from publisher.actions.derived_readings import refresh_readings
from publisher.actions.pasted_links import find_links, require_usable_links
from publisher.app import Services
from publisher.articles.review import expire_drafts
from publisher.config.inputs import TypedInputs, parse_inputs, read_defaults
from publisher.config.sources import SourceSettings
from publisher.config.step_loader import find_step_needing_topic
from publisher.config.validation import describe_pydantic_error
from publisher.config.workflow import LoadedWorkflow
from publisher.delivery.retries import breaker_key
from publisher.domain.articles import Format
from publisher.domain.errors import Refused, SettingsError, UsageError
from publisher.domain.journal import JsonValue, from_json, mask_secrets, to_json
from publisher.domain.runs import Run
from publisher.domain.states import describe_status
from publisher.domain.text import one_line, strip_controls
from publisher.domain.time import Timetable
from publisher.i18n import advice, join, msg
from publisher.pipeline.confirmations import (
    MAX_NOTES,
    Question,
    TopicChoice,
    find_topic_confirmation,
    parse_offered_topics,
    parse_question,
)
from publisher.pipeline.learn import queue_learning
from publisher.runs.daily_cap import wake_capped_runs
from publisher.runs.renamed_workflows import require_no_open_rename
from publisher.runs.snapshot import OwnMaterial, Snapshot, read_run_inputs, take_snapshot
from publisher.storage.journals import Confirmation

MAX_TOPIC_LENGTH = 500
MAX_VIEW_LENGTH = 5000


def start_run(
    services: Services,
    name: str | None,
    sources: Sequence[str] = (),
    *,
    topic: str | None = None,
    format: Format | None = None,
    dry_run: bool = False,
    material: OwnMaterial | None = None,
    inputs: TypedInputs = (),
) -> Run:
    """Validate the request and queue a run of the named workflow, with a snapshot of settings."""
    workflow = services.home.workflow(name)
    snapshot = _prepare_snapshot(services, workflow, sources, topic, inputs)
    snapshot = replace(snapshot, material=material)
    if format:
        settings = snapshot.settings.model_copy(update={"formats": (format,)})
        snapshot = replace(snapshot, settings=settings)
    return services.store.runs.add(workflow.name, to_json(snapshot), dry_run=dry_run)


def start_or_join_run(
    services: Services,
    name: str,
    sources: Sequence[str] = (),
    topic: str | None = None,
    inputs: TypedInputs = (),
) -> tuple[Run, bool]:
    """Queue a run, unless an unfinished one was asked for the same. Return it, and if it is new.

    A second run would pay for another pick, and write more drafts than were wanted.
    """
    workflow = services.home.workflow(name)
    snapshot = _prepare_snapshot(services, workflow, sources, topic, inputs)
    is_same = partial(_asks_for, snapshot.sources, snapshot.topic, snapshot.inputs)
    return services.store.runs.add_unless_under_way(workflow.name, to_json(snapshot), is_same)


def find_run_to_join(services: Services, workflow: str, topic: str | None) -> Run | None:
    """Return the unfinished run that asking for one on this topic, or on none, would lead to."""
    inputs = read_defaults(services.home.workflow(workflow).settings.inputs)
    return services.store.runs.find_under_way(workflow, partial(_asks_for, (), topic, inputs))


def _asks_for(
    sources: Sequence[str], topic: str | None, inputs: dict[str, JsonValue], stored: JsonValue
) -> bool:
    """Tell whether a run's stored snapshot is of just this request."""
    other, asked = from_json(Snapshot, stored), (set(sources), topic, mask_secrets(inputs), None)
    return (set(other.sources), other.topic, other.inputs, other.material) == asked


def list_inputs_to_reuse(services: Services, run: Run) -> TypedInputs:
    """Return a run's inputs, to start another with. Raise if they no longer fit its workflow."""
    declared = services.home.workflow(run.workflow).settings.inputs
    kept = [pair for pair in read_run_inputs(services, run.id).items() if pair[0] in declared]
    parse_inputs(declared, kept)
    return kept


def describe_joined_run(services: Services, run: Run) -> str:
    """Say why no second run was started, and what the first one waits for."""
    if services.store.confirmations.open(run.id):
        return msg("Run {run} waits for your choice, so no other was started.", run=run.id)
    if run.wake_at:
        time = f"{run.wake_at.astimezone(services.zone):%Y-%m-%d %H:%M}"
        return msg(
            "Run {run} is unfinished, so no other was started. Its next try is at {time}.",
            run=run.id,
            time=time,
        )
    return msg("Run {run} is under way, so no other was started.", run=run.id)


def _prepare_snapshot(
    services: Services,
    workflow: LoadedWorkflow,
    sources: Sequence[str],
    topic: str | None,
    inputs: TypedInputs,
) -> Snapshot:
    """Return the snapshot for a run on this request, or raise if it cannot run."""
    require_no_open_rename(services, workflow.name)
    topic, values = check_request(services, workflow, topic, inputs)
    shapes, steps = services.home.extensions.step_specs, workflow.settings.steps
    step = next((each.name for each in steps if shapes[each.kind].uses_model), None)
    if step and services.home.model is None:
        raise SettingsError(
            msg(
                "The {step} step needs a model. Set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL in "
                ".env.",
                step=step,
            )
        )
    if workflow.settings.reads_sources and not (sources or topic or workflow.settings.sources):
        file = services.home.workflow_file(workflow.name)
        problem = msg("{file}: sources: there are none.", file=file)
        hint = advice(
            msg(
                "Run `publisher sources add ADDRESS` (in a new home, `publisher init`), or pass "
                "one with --source."
            ),
            msg("Add one under Sources."),
        )
        raise SettingsError(join(" ", [problem, hint]))
    given = tuple(_resolve_source(services, typed) for typed in sources)
    refresh_readings(services)  # With no daemon, nothing else has since our articles changed.
    return replace(take_snapshot(services, workflow), sources=given, topic=topic, inputs=values)


def check_request(
    services: Services, workflow: LoadedWorkflow, topic: str | None, inputs: TypedInputs
) -> tuple[str | None, dict[str, JsonValue]]:
    """Return a run's topic and the values of its inputs, or raise `UsageError`."""
    values = _parse_inputs(workflow, inputs)
    if topic is not None and not 0 < len(topic := one_line(topic)) <= MAX_TOPIC_LENGTH:
        raise UsageError(msg("A topic takes 1 to {limit} characters.", limit=MAX_TOPIC_LENGTH))
    shapes, steps = services.home.extensions.step_specs, workflow.settings.steps
    if topic is None and (step := find_step_needing_topic(steps, shapes)):
        raise UsageError(
            msg("The {step} step uses a topic. Start the run with a topic (--topic).", step=step)
        )
    return topic, values


def _parse_inputs(workflow: LoadedWorkflow, inputs: TypedInputs) -> dict[str, JsonValue]:
    """Return the values of the workflow's inputs. A refusal says how a command gives them."""
    declared = workflow.settings.inputs
    try:
        return parse_inputs(declared, inputs)
    except UsageError as error:
        if not declared:
            raise
        forms = [f'--input {name}="…"  ({each.type})' for name, each in declared.items()]
        takes = msg("{workflow} takes:", workflow=workflow.name)
        raise UsageError(join("\n", [str(error), advice(join("\n  ", [takes, *forms]))])) from None


def extract_links(services: Services, pasted: str) -> list[str]:
    """Return every web link in pasted text, validated as a source, or raise UsageError.

    This is for the desk, from which no file on this machine may be named.
    """
    return list(dict.fromkeys(_resolve_source(services, each) for each in find_links(pasted)))


def check_pasted_links(
    services: Services, workflow: str, pasted: str, *, has_topic: bool = False
) -> list[str]:
    """Return the links in pasted text, once each has been read and found fit to write from."""
    links = extract_links(services, pasted)
    require_usable_links(services, workflow, links, has_topic=has_topic)
    return links


def _resolve_source(services: Services, typed: str) -> str:
    """Validate a typed source, and return its URL, its absolute path or its type's name.

    A path is made absolute since the daemon that reads it has another current folder.
    """
    start = Path.cwd() if Path(typed).exists() else services.home.path
    try:
        source = SourceSettings.model_validate(typed, context={"home": start})
    except ValidationError as invalid:
        problem = describe_pydantic_error(invalid.errors()[0])
        raise UsageError(join(": ", ["--source", problem])) from None
    return source.url or source.type


def confirm_topics(
    services: Services,
    run_id: int,
    editor: str,
    keep: Sequence[int] | None = None,
    views: Mapping[int, str] | None = None,
) -> None:
    """Record which of a waiting run's topics to write, and the editor's view on any of them.

    Topics are numbered from 1. By default all are kept.
    """
    run = services.store.runs.get(run_id)
    asked = find_topic_confirmation(services.store.confirmations.open(run.id))
    if asked is None:
        raise Refused(
            msg(
                "Run {run} is {status}, and waits for no confirmation.",
                run=run.id,
                status=describe_status(run.status),
            )
        )
    numbers, views = range(1, len(parse_offered_topics(asked)) + 1), views or {}
    kept = sorted(set(numbers if keep is None else keep))
    if unknown := [number for number in (*kept, *views) if number not in numbers]:
        raise UsageError(
            msg(
                "There is no topic {number}: they are 1 to {count}.",
                number=unknown[0],
                count=len(numbers),
            )
        )
    if dropped := [number for number in views if number not in kept]:
        raise UsageError(
            msg("Topic {number} has a view, but is not among those kept.", number=dropped[0])
        )
    choices = [TopicChoice(n, validate_view(views[n]) if n in views else None) for n in kept]
    services.store.confirmations.answer(asked, choices, editor)


def validate_view(typed: str) -> str:
    """Return an editor's instruction to the writer, cleaned. Raise if it is empty or too long."""
    if not 0 < len(view := strip_controls(typed).strip()) <= MAX_VIEW_LENGTH:
        raise UsageError(
            msg("A view or request takes 1 to {limit:,} characters.", limit=MAX_VIEW_LENGTH)
        )
    return view


def retry_all_now(services: Services) -> None:
    """End the back-off of every run, delivery, destination and message, and do overdue upkeep."""
    services.store.runs.skip_backoff()
    reset_breakers(services)
    services.store.deliveries.skip_backoff()
    services.store.messages.skip_backoff()
    run_overdue_maintenance(services)


def reset_breakers(services: Services) -> None:
    """Close every destination's circuit breaker, so that it is tried again at once."""
    for name in services.home.destinations:
        services.store.breakers.record_success(breaker_key(services, name)[0])


def run_overdue_maintenance(services: Services) -> None:
    """Do the upkeep that the daemon would have done by now.

    It expires old drafts, queues learning, has remote drafts and due posts read again, and prunes.
    """
    for name in services.home.workflow_names():
        with suppress(UsageError):  # A broken workflow is reported when it is run.
            workflow = services.home.workflow(name)
            expire_drafts(services, workflow)
            queue_learning(services, workflow)
    wake_capped_runs(services)
    services.store.deliveries.queue_draft_checks()
    services.store.deliveries.queue_due_checks()
    services.store.retention.prune(services.home.settings.retention)


def iter_coming_runs(
    services: Services, workflow: LoadedWorkflow, after: datetime
) -> Iterator[datetime]:
    """Yield the times of the workflow's scheduled runs after a moment, but for those paused."""
    cron, paused = workflow.settings.schedule, services.store.pauses.get(workflow.name)
    if paused and paused.lasts_beyond(after):
        if paused.until is None:
            return
        after = paused.until - timedelta(microseconds=1)  # A run at that very time is made.
    if cron:
        yield from Timetable(cron, services.zone).times_after(after)


def next_run_at(services: Services, workflow: LoadedWorkflow) -> datetime | None:
    """Return the time of the workflow's next scheduled run, or None if none is to come."""
    return next(iter_coming_runs(services, workflow, services.clock()), None)


@dataclass(frozen=True)
class OpenQuestion:
    """A yes-or-no question that a run has asked, with its stored confirmation record."""

    record: Confirmation
    question: Question

    @property
    def heading(self) -> str:
        """The question as a sentence for the editor."""
        name = self.question.name
        return {
            "before": msg("Run the step {name}?", name=name),
            "after": msg("Go on with this result of {name}?", name=name),
            "call": msg("Let the agent call {name}?", name=name),
            "again": msg(
                "A call to {name} was cut short, and may have taken effect. Make it again?",
                name=name,
            ),
        }[self.question.about]

    @property
    def task(self) -> str:
        """The journal key of the task that asked the question."""
        return self.record.task.rpartition("/")[0].removesuffix(f"/round {self.question.round}")

    @property
    def remarks(self) -> list[str]:
        """Sentences on the rounds that led to the result in question."""
        asked, found = self.question, list[str]()
        if asked.round > 1:
            found.append(msg("This is round {number}.", number=asked.round))
        if asked.note:
            found.append(msg("The last note was: {note}", note=asked.note))
        if asked.unmet:
            found.append(msg("The rounds ran out with the step's condition unmet."))
        return found


def list_yes_no_questions(records: Collection[Confirmation]) -> list[OpenQuestion]:
    """Return the confirmation records that are yes-or-no questions, each with its question."""
    return [OpenQuestion(each, question) for each in records if (question := parse_question(each))]


def answer_questions(
    services: Services, run_id: int, editor: str, shown: Collection[int], *, yes: bool
) -> None:
    """Answer yes or no to the run's open questions whose ids are in `shown`.

    Any others stay open. If one in `shown` is no longer open, nothing is answered.
    """
    chosen = _require_open(services, run_id, shown)
    services.store.confirmations.answer_all([each.record for each in chosen], yes, editor)


def ask_for_another_round(
    services: Services, run_id: int, editor: str, shown: Collection[int], note: str
) -> None:
    """Answer the questions whose ids are in `shown` with a note, with which each is done again."""
    chosen = _require_open(services, run_id, shown)
    if other := next((each for each in chosen if not each.question.takes_note), None):
        raise UsageError(
            msg(
                "Question {number} takes only a yes or a no. A note is for an agent step's result, "
                "at most {count} times.",
                number=other.record.number,
                count=MAX_NOTES,
            )
        )
    if not 0 < len(note := strip_controls(note.replace("\r\n", "\n")).strip()) <= MAX_VIEW_LENGTH:
        raise UsageError(msg("A note takes 1 to {limit:,} characters.", limit=MAX_VIEW_LENGTH))
    services.store.confirmations.answer_all([each.record for each in chosen], note, editor)


def _require_open(services: Services, run_id: int, shown: Collection[int]) -> list[OpenQuestion]:
    """Return the run's questions with these ids, or raise `Refused` unless all are open."""
    ids, waiting = set(shown), list_yes_no_questions(services.store.confirmations.open(run_id))
    chosen = [each for each in waiting if each.record.id in ids]
    if not chosen or len(chosen) < len(ids):
        raise Refused(
            msg("That question is no longer open, so nothing was answered."), kind="changed"
        )
    return chosen

"""The collect step: poll the sources, rank their stories, and shortlist those not yet covered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from itertools import chain, zip_longest
from statistics import pstdev
from types import MappingProxyType

from publisher.config.sources import SourceSettings
from publisher.config.step_kinds import CollectOptions
from publisher.domain.articles import Format, PredictedReads
from publisher.domain.errors import PermanentError, TransientError
from publisher.domain.journal import from_json
from publisher.domain.memories import Coverage
from publisher.domain.sources import PollResult
from publisher.domain.stories import Story
from publisher.domain.text import Language, detect_language
from publisher.engine.graph import Task
from publisher.i18n import advice, join, msg
from publisher.memory.accuracy import SET_ASIDE, load_accuracy
from publisher.memory.prediction import (
    MAX_EXAMPLES,
    Outlook,
    PastPerformance,
    StoryTraits,
    TrainingExample,
    TraitRecord,
    build_examples,
    explain_forecast,
)
from publisher.pipeline.archived_coverage import ArchivedCoverage
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.pipeline.evidence import load_pasted_links
from publisher.pipeline.our_week import OwnStory, find_week_start, list_own_stories
from publisher.pipeline.polling import UNREADABLE_SOURCES_ADVICE, poll_sources
from publisher.pipeline.recall import build_step_recall
from publisher.pipeline.repeats import RepeatFilter
from publisher.sources.grouping import group_into_stories
from publisher.sources.ranking import passes_filters, shortlist_stories
from publisher.storage.store import Store

_MAX_STORIES = 300  # the best by the other signals
_MAX_RESULTS = 3 * MAX_EXAMPLES  # an article has one for each destination
_MAX_HINTS = 5
_MIN_HINT_RATIO = 1.15  # times the usual reads, either way
MAX_UNLISTED_AGE = timedelta(days=7)  # An item that no poll has seen for longer is not news.
SHORTLIST_SIZE = 20
SHORTLIST_BY_DAY = 42
_MAX_BROKEN_NOTED = _MAX_REPEATS_NOTED = 10


@dataclass(frozen=True)
class Forecast:
    """The reads expected of each shortlisted story, and how each format has done.

    It is empty while no article has reads to compare.
    """

    outlooks: dict[int, Outlook] = field(default_factory=dict)  # by story id
    formats: tuple[TraitRecord, ...] = ()
    steers: bool = True  # if not, it is shown to no one, and kept only to be tested
    spread: float = 0  # the standard deviation of the scores predicted, shortlisted or not

    def select_hints(self) -> dict[int, Outlook]:
        """Return the few clearest and largest forecasts, by story id, to show the topic agent."""
        sizes = {
            story_id: max(each.times, 1 / each.times)
            for story_id, each in self.outlooks.items()
            if self.steers and each.record and each.record.is_clear
        }
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MAX_HINTS]
        return {each: self.outlooks[each] for each in largest if sizes[each] >= _MIN_HINT_RATIO}

    def explain(self, story_id: int, form: Format) -> str:
        """Explain to the editor the reads expected of this story in this format."""
        if not self.steers:
            return SET_ASIDE
        record = next((each for each in self.formats if each.name == form), None)
        return explain_forecast(self.outlooks.get(story_id), record)

    def get_prediction(self, story_id: int, form: Format) -> PredictedReads | None:
        """Return the prediction to keep with a topic. A roundup has none: it is many stories."""
        outlook = None if form is Format.ROUNDUP else self.outlooks.get(story_id)
        return PredictedReads(outlook.times, self.steers, self.spread) if outlook else None


def load_examples(store: Store, workflow: str, today: date) -> list[TrainingExample]:
    """Load a workflow's past articles and their reads, as training examples for the forecast."""
    results = store.readership.latest_results(workflow, _MAX_RESULTS)
    topics = store.articles.topics({each.article_id for each in results if each.article_id})
    # A view counter's table may name a post only by its address.
    titles = store.archive.find_missing_titles(workflow)
    titled = (
        replace(each, title=title) for each in results if (title := titles.get(each.id, each.title))
    )
    return build_examples(titled, topics, today)


def rank_stories(
    stories: Sequence[Story],
    examples: Sequence[TrainingExample],
    now: datetime,
    size: int,
    *,
    sources: Mapping[str, SourceSettings] = MappingProxyType({}),
    interests: Sequence[str] = (),
    steer: bool = True,
) -> tuple[list[Story], Forecast]:
    """Return the best `size` stories and their forecast. With `steer`, it counts in the ranking."""
    pool = shortlist_stories(
        stories, now, max(size, _MAX_STORIES), sources=sources, interests=interests
    )
    if not (pool and examples):
        return pool[:size], Forecast()
    from publisher.memory.prediction_model import predict_reads  # numpy is slow to load

    traits = {story.id: StoryTraits(story.title, tuple(story.source_names)) for story in pool}
    predicted = dict(zip(traits, predict_reads(examples, list(traits.values())), strict=True))
    promise = {story_id: each.promise for story_id, each in predicted.items() if steer}
    best = shortlist_stories(pool, now, size, sources=sources, interests=interests, promise=promise)
    past = PastPerformance(examples)
    outlooks = {
        each.id: past.build_outlook(traits[each.id], predicted[each.id].score) for each in best
    }
    formats = tuple(past.list_format_records() if steer else ())
    spread = pstdev(each.score for each in predicted.values())
    return best, Forecast(outlooks, formats, steer, spread)


@dataclass(frozen=True)
class ShortlistedStory:
    """A shortlisted story, with any earlier article that covered it."""

    story: Story
    earlier: Coverage | None = None


@dataclass(frozen=True)
class Shortlist:
    """The output of the collect step: the stories that topics are picked from."""

    language: Language
    candidates: tuple[ShortlistedStory, ...]
    forecast: Forecast = field(default_factory=Forecast)
    ours: tuple[OwnStory, ...] = ()  # our own articles of the week, if it is to round them up


def collect(context: StepContext, task: Task) -> Shortlist:
    """Run the collect step: poll the sources, and shortlist the best stories not yet covered."""
    if material := context.snapshot.material:
        return Shortlist(material.language, ())
    run = context.run
    polled = poll_sources(context.services, run.workflow, context.sources, force=run.slot is None)
    _note_broken_sources(task, polled)
    # The editor's own topic can still be searched for.
    searchable = context.snapshot.topic and not context.snapshot.sources
    ours = list_own_stories(context) if _is_our_week(context) else ()
    if not (searchable or ours or any(each.served for each in polled)):
        fault = next((each.health.fault for each in polled if each.health.fault), None)
        reason: str = msg("The workflow has none, or all are paused.")
        if fault:
            reason = join(" ", [fault.message, UNREADABLE_SOURCES_ADVICE])
        # A scheduled run sits out a network outage; a person at the terminal is told at once.
        error_type = TransientError if run.slot and fault else PermanentError
        raise error_type(msg("No source could be read. {reason}", reason=reason), kind="sources")
    candidates, forecast = _shortlist_stories(context, task)
    titles = [each.title for each in ours] or [each.story.title for each in candidates]
    detected = detect_language(context.snapshot.topic or " ".join(titles))
    return Shortlist(context.settings.language or detected, candidates, forecast, ours)


def _is_our_week(context: StepContext) -> bool:
    """Tell whether the run rounds up our own articles, and not what the editor has asked for."""
    is_asked = context.snapshot.topic or load_pasted_links(context)
    return parse_step_options(context, CollectOptions).our_week and not is_asked


def _build_repeat_filter(context: StepContext, covered: Mapping[str, int]) -> RepeatFilter:
    """Build the filter of repeats. It looks in the archive too, unless a repeat may be meant."""
    recall, services = build_step_recall(context), context.services
    archived = ArchivedCoverage(recall.index, services.clock(), context.settings.language)
    if _is_our_week(context):
        start = find_week_start(context).astimezone(services.zone).date()
        return RepeatFilter(recall, covered, archived, start)
    # A roundup of the sources' week is meant to have the stories that we have run.
    if parse_step_options(context, CollectOptions).by_day or load_pasted_links(context):
        return RepeatFilter(recall, covered)
    return RepeatFilter(recall, covered, archived)


def parse_shortlist(task: Task) -> Shortlist:
    """Return the shortlist that the collect step gave to this task."""
    return from_json(Shortlist, next(iter(task.inputs.values())))


def _shortlist_stories(
    context: StepContext, task: Task
) -> tuple[tuple[ShortlistedStory, ...], Forecast]:
    """Group stored items into stories, drop the old and covered ones, and rank the rest.

    Returns the best of them, and the forecast of their reads.
    """
    sources = {source.key: source for source in context.sources}
    workflow, now = context.run.workflow, context.services.clock()
    covered = context.store.articles.covered(workflow)
    max_age = None if load_pasted_links(context) else context.settings.max_age
    listed_since = None if max_age else now - MAX_UNLISTED_AGE
    items = context.store.items.of_sources(workflow, list(sources), listed_since)
    stories = [
        story
        for story in group_into_stories(
            (i for i in items if passes_filters(i, sources[i.source])), list(sources)
        )
        if any(
            item.identity not in covered and not (max_age and now - item.effective_time > max_age)
            for item in story.items
        )
    ]
    by_day = parse_step_options(context, CollectOptions).by_day
    size = max(SHORTLIST_BY_DAY if by_day else SHORTLIST_SIZE, 3 * context.settings.topics)
    past = load_examples(context.store, workflow, context.services.today)
    interests = context.settings.interests
    forecast = Forecast()
    if not (steer := load_accuracy(context.store, workflow).steers):
        task.journal.note("predictions", SET_ASIDE)

    def best_of(left: Sequence[Story]) -> Sequence[Story]:
        """Rank these stories and return the best, keeping their forecast."""
        nonlocal forecast
        left = _best_of_each_day(context, left, sources, size) if by_day else left
        best, forecast = rank_stories(
            left, past, now, size, sources=sources, interests=interests, steer=steer
        )
        return best

    repeat_filter = _build_repeat_filter(context, covered)
    shortlist = repeat_filter.shortlist(stories, best_of)
    if _leaves_repeats_out(context, has_stories=bool(shortlist)):
        _note_repeats(task, repeat_filter)
    return tuple(ShortlistedStory(*each) for each in shortlist), forecast


def _leaves_repeats_out(context: StepContext, *, has_stories: bool) -> bool:
    """Tell whether the run does without a story that is missing from the shortlist.

    Research and the editor's topic draw on any item, and pasted links are used all or none.
    """
    if context.snapshot.topic or context.settings.find_step("research"):
        return False
    return not (has_stories and context.snapshot.uses_model and load_pasted_links(context))


def _best_of_each_day(
    context: StepContext, stories: Sequence[Story], sources: Mapping[str, SourceSettings], size: int
) -> list[Story]:
    """Choose `size` stories by taking each day's best in turn, the latest day first.

    So today's news cannot crowd out Monday's.
    """
    days: dict[date, list[Story]] = defaultdict(list)
    for story in stories:
        latest = max(item.effective_time for item in story.items)
        days[latest.astimezone(context.services.zone).date()].append(story)
    now, interests = context.services.clock(), context.settings.interests
    ranked = (
        shortlist_stories(days[day], now, size, sources=sources, interests=interests)
        for day in sorted(days, reverse=True)
    )
    return [story for story in chain.from_iterable(zip_longest(*ranked)) if story][:size]


def _note_broken_sources(task: Task, polled: Sequence[PollResult]) -> None:
    """Note in the journal which sources could not be polled, and why."""
    broken = [(each, each.health.fault) for each in polled if each.health.fault]
    for number, (each, fault) in enumerate(broken[:_MAX_BROKEN_NOTED], 1):
        problem = msg(
            "Source {name} is broken: {problem}", name=each.health.source, problem=fault.message
        )
        instead = msg("Its fallback was read instead.") if each.served else ""
        task.journal.note(f"source {number}", join(" ", [problem, instead]))
    if (count := len(broken) - _MAX_BROKEN_NOTED) > 0:
        more = advice(
            msg("So are {count} more: see `publisher sources list`.", count=count),
            msg("So are {count} more: see Sources.", count=count),
        )
        task.journal.note("sources", more)


def _note_repeats(task: Task, repeat_filter: RepeatFilter) -> None:
    """Note in the journal the stories left out as repeats, and any failure of embeddings."""
    for story, earlier in repeat_filter.repeats[:_MAX_REPEATS_NOTED]:
        task.journal.note(
            f"repeat {story.id}",
            msg(
                "Left out “{title}”: it adds nothing to “{earlier}” of {day}.",
                title=story.title,
                earlier=earlier.title,
                day=earlier.day,
            ),
        )
    if (unnamed := len(repeat_filter.repeats) - _MAX_REPEATS_NOTED) > 0:
        task.journal.note("repeats", msg("Left out {count} more repeat(s).", count=unnamed))
    if problem := repeat_filter.recall.problem:
        task.journal.note(
            "recall", msg("Repeats were looked for by their words only. {problem}", problem=problem)
        )

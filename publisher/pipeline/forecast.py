"""Ranks today's stories with a forecast of their reads, learned from earlier articles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from types import MappingProxyType

from publisher.config.sources import SourceSettings
from publisher.domain.articles import Format
from publisher.domain.stories import Story
from publisher.domain.text import Language
from publisher.memory.prediction import MAX_EXAMPLES, Example, StoryTraits, build_examples
from publisher.memory.prediction_reasons import (
    Outlook,
    PastPerformance,
    TraitRecord,
    explain_forecast,
)
from publisher.sources.ranking import shortlist
from publisher.storage.store import Store

_MAX_STORIES = 300  # the best by the other signals
_MAX_RESULTS = 3 * MAX_EXAMPLES  # an article has one for each destination
_MAX_HINTS = 5
_WORTH_A_HINT = 1.15  # times the usual reads, either way


@dataclass(frozen=True)
class Forecast:
    """The reads expected of each shortlisted story, and how each format has done.

    It is empty while no article has reads to compare.
    """

    outlooks: dict[int, Outlook] = field(default_factory=dict)  # by story id
    formats: tuple[TraitRecord, ...] = ()

    def hints(self) -> dict[int, Outlook]:
        """Return the few clearest and largest forecasts, by story id, to show the topic agent."""
        sizes = {
            story_id: max(each.times, 1 / each.times)
            for story_id, each in self.outlooks.items()
            if each.record and each.record.is_clear
        }
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MAX_HINTS]
        return {each: self.outlooks[each] for each in largest if sizes[each] >= _WORTH_A_HINT}

    def why(self, story_id: int, form: Format, language: Language) -> str:
        """Explain to the editor the reads expected of this story in this format."""
        record = next((each for each in self.formats if each.name == form), None)
        return explain_forecast(self.outlooks.get(story_id), record, language)


def load_examples(store: Store, workflow: str, today: date) -> list[Example]:
    """Load a workflow's past articles and their reads, as training examples for the forecast."""
    results = store.readings.latest_results(workflow, _MAX_RESULTS)
    topics = store.articles.topics({each.article_id for each in results if each.article_id})
    return build_examples(results, topics, today)


def rank_stories(
    stories: Sequence[Story],
    examples: Sequence[Example],
    now: datetime,
    size: int,
    *,
    sources: Mapping[str, SourceSettings] = MappingProxyType({}),
    interests: Sequence[str] = (),
) -> tuple[list[Story], Forecast]:
    """Return the best `size` stories, with predicted reads counted in, and their forecast."""
    pool = shortlist(stories, now, max(size, _MAX_STORIES), sources=sources, interests=interests)
    if not (pool and examples):
        return pool[:size], Forecast()
    from publisher.memory.prediction_model import predict  # numpy is slow to load

    traits = {story.id: StoryTraits(story.title, tuple(story.source_names)) for story in pool}
    predicted = dict(zip(traits, predict(examples, list(traits.values())), strict=True))
    promise = {story_id: each.promise for story_id, each in predicted.items()}
    best = shortlist(pool, now, size, sources=sources, interests=interests, promise=promise)
    past = PastPerformance(examples)
    outlooks = {each.id: past.outlook(traits[each.id], predicted[each.id].score) for each in best}
    return best, Forecast(outlooks, tuple(past.formats()))

"""The collect step: read the sources, and shortlist the stories not yet covered."""

from dataclasses import dataclass

from publisher.domain.errors import PermanentError, TransientError
from publisher.domain.stories import Story
from publisher.domain.text import Language, language_of
from publisher.engine.graph import Task
from publisher.sources.ranking import shortlist, wanted
from publisher.sources.stories import group
from publisher.steps.context import StepContext
from publisher.steps.polling import poll

SHORTLIST_SIZE = 20
_BROKEN_NAMED = 10


@dataclass(frozen=True)
class Candidate:
    story: Story
    covered_as: str | None = None  # the title of our article on its earlier items


@dataclass(frozen=True)
class Shortlist:
    language: Language
    candidates: tuple[Candidate, ...]


def collect(context: StepContext, task: Task) -> Shortlist:
    run = context.run
    polled = poll(context.services, run.workflow, context.sources, force=run.slot is None)
    broken = [(each, each.health.fault) for each in polled if each.health.fault]
    for number, (each, fault) in enumerate(broken[:_BROKEN_NAMED], 1):
        instead = " Its fallback was read instead." if each.served else ""
        message = f"Source {each.health.source} is broken: {fault.message}{instead}"
        task.journal.note(f"source {number}", message)
    if (unnamed := len(broken) - _BROKEN_NAMED) > 0:
        task.journal.note("sources", f"So are {unnamed} more: see `publisher sources list`.")
    # The editor's own topic can still be searched for.
    searchable = context.snapshot.topic and not context.snapshot.sources
    if not any(each.served for each in polled) and not searchable:
        first = broken[0][1].message if broken else "The workflow has none."
        # A scheduled run sits out a network outage; a person at the terminal is told at once.
        kind = TransientError if run.slot and broken else PermanentError
        raise kind(f"No source could be read. {first}", kind="sources")
    candidates = _candidates(context)
    titles = context.snapshot.topic or " ".join(each.story.title for each in candidates)
    return Shortlist(context.settings.language or language_of(titles), candidates)


def _candidates(context: StepContext) -> tuple[Candidate, ...]:
    sources = {source.key: source for source in context.sources}
    workflow, now = context.run.workflow, context.services.clock()
    covered = context.store.articles.covered(workflow)
    max_age = context.settings.max_age
    items = context.store.items.of_sources(workflow, list(sources))
    stories = [
        story
        for story in group(item for item in items if wanted(item, sources[item.source]))
        if any(
            item.identity not in covered and not (max_age and now - item.dated > max_age)
            for item in story.items
        )
    ]

    def candidate(story: Story) -> Candidate:
        earlier = [covered[item.identity] for item in story.items if item.identity in covered]
        return Candidate(story, context.store.articles.get(max(earlier)).title if earlier else None)

    size = max(SHORTLIST_SIZE, 3 * context.settings.topics)
    best = shortlist(stories, now, size, sources=sources, interests=context.settings.interests)
    return tuple(map(candidate, best))

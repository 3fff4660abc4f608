"""The collect step: read the sources, and shortlist the stories not yet covered."""

from dataclasses import dataclass
from functools import partial

import structlog

from publisher.config.sources import SourceSettings
from publisher.domain.errors import Fault, PermanentError, PublisherError, TransientError
from publisher.domain.stories import Story
from publisher.domain.text import Language, language_of
from publisher.engine.graph import Task
from publisher.sources.ranking import shortlist
from publisher.sources.reading import read_source
from publisher.sources.stories import group
from publisher.sources.urls import identity_of
from publisher.steps.context import StepContext
from publisher.steps.parallel import in_parallel

SHORTLIST_SIZE = 20

log = structlog.get_logger()


@dataclass(frozen=True)
class Candidate:
    story: Story
    covered_as: str | None = None  # the title of our article on its earlier items


@dataclass(frozen=True)
class Shortlist:
    language: Language
    candidates: tuple[Candidate, ...]


def collect(context: StepContext, task: Task) -> Shortlist:
    sources = {source.key: source for source in context.sources}
    errors = in_parallel(partial(_poll, context), sources.values())
    broken = {key: error for key, error in zip(sources, errors, strict=True) if error}
    for number, (key, error) in enumerate(broken.items(), 1):
        task.journal.note(f"source {number}", f"Source {key} is broken: {Fault.of(error).message}")
    if len(broken) == len(sources):
        raise _nothing_read(context, list(broken.values()))
    candidates = _candidates(context, list(sources))
    titles = " ".join(candidate.story.title for candidate in candidates)
    return Shortlist(context.settings.language or language_of(titles), candidates)


def _poll(context: StepContext, source: SourceSettings) -> Exception | None:
    try:
        listing = read_source(source, context.http, context.services.zone)
    except Exception as error:  # A fault in one source's parser must not stop the others.
        if not isinstance(error, PublisherError):
            log.exception("source.crashed", source=source.key)
        return error
    context.store.items.save(context.run.workflow, source.key, listing, identity_of)
    return None


def _nothing_read(context: StepContext, errors: list[Exception]) -> PublisherError:
    first = Fault.of(errors[0]).message if errors else "The workflow has none."
    # A scheduled run sits out a network outage; a person at the terminal is told at once.
    passing = context.run.slot and any(isinstance(error, TransientError) for error in errors)
    kind = TransientError if passing else PermanentError
    return kind(f"No source could be read. {first}", kind="sources")


def _candidates(context: StepContext, sources: list[str]) -> tuple[Candidate, ...]:
    workflow, now = context.run.workflow, context.services.clock()
    covered = context.store.articles.covered(workflow)
    max_age = context.settings.max_age
    stories = [
        story
        for story in group(context.store.items.of_sources(workflow, sources))
        if any(
            item.identity not in covered and not (max_age and now - item.dated > max_age)
            for item in story.items
        )
    ]

    def candidate(story: Story) -> Candidate:
        earlier = [covered[item.identity] for item in story.items if item.identity in covered]
        return Candidate(story, context.store.articles.get(max(earlier)).title if earlier else None)

    size = max(SHORTLIST_SIZE, 3 * context.settings.topics)
    return tuple(map(candidate, shortlist(stories, now, size)))

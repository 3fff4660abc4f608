"""The pick step: the topic agent chooses among the shortlisted stories."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from publisher.agent.tools import Tool, tool
from publisher.domain.articles import Origin, Topic
from publisher.domain.errors import PermanentError
from publisher.domain.journal import from_json
from publisher.domain.text import Language, one_line, shorten
from publisher.engine.graph import Task
from publisher.memory.recall import recall
from publisher.steps.collect import Candidate, Shortlist
from publisher.steps.context import StepContext
from publisher.steps.digest import digest_topic
from publisher.steps.evidence import Evidence, gather
from publisher.steps.leads import find_leads
from publisher.steps.ordered import ordered_topic, pasted_links
from publisher.steps.parallel import in_parallel

MOST_ROUNDS = 3
_LEAD_CHARACTERS = {"zh": 50, "en": 130}
_SAMPLE_CHARACTERS = 1200
_SOURCES_NAMED = 4


class Pick(BaseModel):
    story_id: int
    angle: str = Field(min_length=2)
    reason: str = Field(min_length=2)
    search: str | None = None


class Picks(BaseModel):
    topics: list[Pick]


def pick(context: StepContext, task: Task) -> list[Topic]:
    shortlist = from_json(Shortlist, next(iter(task.inputs.values())))
    links = pasted_links(context)
    if context.snapshot.topic or (links and shortlist.candidates and context.snapshot.uses_model):
        return [ordered_topic(context, shortlist, links)]
    if not shortlist.candidates:
        task.journal.note("nothing", "No topics today: the sources have no story left to cover.")
        return []
    if not context.snapshot.uses_model:
        return [digest_topic(context, shortlist)]
    topics, unreadable = _readable_picks(context, task, shortlist)
    if unreadable and not topics:
        raise PermanentError(
            f"No article was written: no chosen story has a readable source. {unreadable[0]}",
            kind="no_evidence",
        )
    if not topics:
        task.journal.note("nothing", "No topics today: the topic agent found none worth writing.")
    return topics


def _readable_picks(
    context: StepContext, task: Task, shortlist: Shortlist
) -> tuple[list[Topic], list[str]]:
    """A pick with no evidence yields its place, and the agent chooses again from the rest."""
    offered = {candidate.story.id: candidate for candidate in shortlist.candidates}
    topics: list[Topic] = []
    unreadable: list[str] = []
    for attempt in range(1, MOST_ROUNDS + 1):
        picks = _choose(context, task, attempt, shortlist.language, offered, topics)
        chosen = [offered.pop(each.story_id) for each in picks]
        found = in_parallel(partial(_evidence, context, task), zip(picks, chosen, strict=True))
        for each, candidate, evidence in zip(picks, chosen, found, strict=True):
            taken = {identity for topic in topics for identity in topic.covers}
            if evidence.documents and taken.issuperset(evidence.identities):
                same = f"“{candidate.story.title}” has the same sources as another topic."
                task.journal.note(f"same {each.story_id}", same)
            elif evidence.documents:
                topics.append(_topic(each, candidate, evidence, shortlist.language))
            else:
                unreadable.append(f"“{candidate.story.title}”: {' '.join(evidence.problems)}")
                task.journal.note(f"unreadable {each.story_id}", f"Passed over {unreadable[-1]}")
        if not offered or all(evidence.documents for evidence in found):
            break
    return topics, unreadable


def _evidence(context: StepContext, task: Task, chosen: tuple[Pick, Candidate]) -> Evidence:
    story = chosen[1].story
    work = partial(gather, context, story, chosen[0].search)
    return task.journal.once(f"evidence {story.id}", "evidence", Evidence, work)


def _topic(picked: Pick, candidate: Candidate, evidence: Evidence, language: Language) -> Topic:
    story = candidate.story
    covers = tuple(dict.fromkeys([*(item.identity for item in story.items), *evidence.identities]))
    angle, reason = one_line(picked.angle), one_line(picked.reason)
    return Topic(
        str(story.id),
        story.title,
        angle,
        reason,
        language,
        covers,
        evidence.documents,
        Origin.MODEL,
    )


def _choose(
    context: StepContext,
    task: Task,
    attempt: int,
    language: Language,
    offered: Mapping[int, Candidate],
    taken: Sequence[Topic],
) -> list[Pick]:
    count = context.settings.topics - len(taken)

    def check(answer: Picks) -> None:
        ids = [each.story_id for each in answer.topics]
        if unknown := [story_id for story_id in ids if story_id not in offered]:
            raise ValueError(f"No listed story has the id {unknown[0]}. Use only the listed ids.")
        if len(set(ids)) < len(ids):
            raise ValueError("A story was chosen twice.")

    stories = [_as_listed(context, candidate, language) for candidate in offered.values()]
    instructions = context.prompt("pick", language)
    request = context.prompt("pick.task", language, count=count, stories=stories, taken=taken)
    agent = context.agent(task, "topic", instructions, Picks, _tools(context, language, offered))
    answer = agent.run(request, journal=task.journal.within(f"choice {attempt}"), check=check)
    return answer.value.topics[:count]


def _as_listed(context: StepContext, candidate: Candidate, language: Language) -> dict[str, object]:
    story = candidate.story
    dates = [item.published for item in story.items if item.published]
    return {
        "id": story.id,
        "title": shorten(story.title, 150),
        "lead": shorten(story.lead, _LEAD_CHARACTERS[language]),
        "sources": [shorten(name, 24) for name in story.source_names[:_SOURCES_NAMED]],
        "day": max(dates).astimezone(context.services.zone).date() if dates else None,
        "covered_as": candidate.covered_as,
    }


def _tools(
    context: StepContext, language: Language, offered: Mapping[int, Candidate]
) -> list[Tool[..., Any]]:
    @tool(timeout=90)
    def read_story(story_id: int) -> str:
        """Read the start of a listed story's sources."""
        if story_id not in offered:
            raise ValueError(f"No listed story has the id {story_id}.")
        evidence = gather(context, offered[story_id].story)
        if not evidence.documents:
            return f"Nothing readable: {' '.join(evidence.problems)}"
        documents = map(context.store.items.document, evidence.documents)
        share = _SAMPLE_CHARACTERS // len(evidence.documents)
        return "\n\n".join(
            f"{each.title} ({each.site})\n{shorten(' '.join(each.passages), share)}"
            for each in documents
        )

    @tool
    def recall_memory(query: str) -> str:
        """Search this account's past articles, their reads, and the editor's notes."""
        found = recall(context.store.memories, context.run.workflow, query, context.services.zone)
        return context.prompt("recall", language, found=found)

    @tool
    def search(query: str) -> str:
        """See which reports there are on a subject."""
        found = find_leads(context, query)
        lines = [
            f"- {lead.item.title} ({lead.site}) {shorten(lead.snippet, _LEAD_CHARACTERS[language])}"
            for lead in found.leads
        ]
        return "\n".join(filter(None, [*lines, found.problem])) or "Nothing was found."

    return [read_story, search, recall_memory]

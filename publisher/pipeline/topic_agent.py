"""Runs the topic agent, which chooses the stories to write about, and defines its tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from publisher.agent.tools import Tool, tool
from publisher.domain.articles import Format, Topic
from publisher.domain.errors import PermanentError
from publisher.domain.journal import Journal
from publisher.domain.text import Language, detect_language, fold, shorten
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.pipeline.collect import Forecast, ShortlistedStory
from publisher.pipeline.context import StepContext
from publisher.pipeline.evidence import find_leads, gather_evidence
from publisher.pipeline.fallbacks import find_filtered, is_filtered, shorten_until_accepted
from publisher.pipeline.our_week import OwnStory, count_missed_allowed
from publisher.pipeline.recall import build_step_recall
from publisher.sources.reading import is_document_source

MAX_ROUNDUP_STORIES = 6
_MAX_LEAD_LENGTH = {"zh": 50, "en": 130}
_MAX_SAMPLE_LENGTH = 1200
_MAX_SOURCE_NAMES = 4
_MAX_OURS_LISTED = 40


class Pick(BaseModel):
    """One topic that the agent chose: its stories, angle and format, and what is new."""

    story_id: int
    angle: str = Field(min_length=2)
    reason: str = Field(min_length=2)
    format: str | None = None
    also: list[int] | None = None
    search: str | None = None
    new: str | None = None

    def choose_format(self, allowed: Sequence[Format]) -> Format:
        """Return the format that the agent named if it is allowed, or else the first allowed."""
        named = fold(self.format or "").strip()
        return next((each for each in allowed if each == named), allowed[0])

    def story_ids(self) -> list[int]:
        """Return the ids of all the stories in this topic, the main one first.

        The others are a roundup's stories, or reports of one event that grouping left apart.
        """
        return list(dict.fromkeys([self.story_id, *(self.also or [])]))[:MAX_ROUNDUP_STORIES]


class Picks(BaseModel):
    """The topic agent's answer."""

    topics: list[Pick]


@dataclass(frozen=True)
class TopicChooser:
    """Asks the topic agent to choose among the offered stories."""

    context: StepContext
    task: Task
    language: Language
    offered: dict[int, ShortlistedStory]  # loses the stories that a content filter refuses
    forecast: Forecast
    ours: Sequence[OwnStory] = ()  # If there are any, it only adds what they missed.

    def choose(self, attempt: int, taken: Sequence[Topic]) -> list[Pick]:
        """Ask the topic agent for the topics that are still needed beyond those `taken`.

        If a content filter refuses the prompt, drop the stories that cause it and ask again.
        """
        journal, name = self.task.journal, f"filtered {attempt}"
        if journal.read(name) is None:
            try:
                return self._ask_agent(
                    f"choice {attempt}",
                    taken,
                    build_topic_tools(self.context, self.language, self.offered),
                )
            except PermanentError as error:
                if not is_filtered(error):
                    raise
        for story_id in journal.once(name, "filtered", list[int], self._find_filtered_stories):
            title = self.offered.pop(story_id).story.title
            journal.note(
                f"refused {story_id}",
                msg("The model's content filter refused “{title}”.", title=title),
            )
        # With no tools, as it may have been a page that they fetched.
        return self._ask_agent(f"choice {attempt} again", taken, []) if self.offered else []

    def _ask_agent(
        self, name: str, taken: Sequence[Topic], tools: list[Tool[..., Any]]
    ) -> list[Pick]:
        """Show the offered stories to the topic agent, and return its validated picks."""
        context = self.context
        count = (1 if self.ours else context.settings.topics) - len(taken)

        def check(answer: Picks) -> None:
            """Reject an answer that names an unlisted story, or one story twice."""
            ids = [n for each in answer.topics for n in each.story_ids()]
            if unknown := [story_id for story_id in ids if story_id not in self.offered]:
                raise ValueError(
                    msg("No listed story has the id {id}. Use only the listed ids.", id=unknown[0])
                )
            if len(set(ids)) < len(ids):
                raise ValueError(msg("A story was chosen twice."))

        stories = [_story_for_prompt(context, each) for each in self.offered.values()]
        instructions = context.prompt("pick", self.language)
        readers = {
            "outlooks": self.forecast.select_hints(),
            "format_records": self.forecast.formats,
            "ours": self.ours[:_MAX_OURS_LISTED],
            "missed": count_missed_allowed(self.ours),
        }
        agent = context.agent(self.task, "topic", instructions, Picks, tools)

        def ask(journal: Journal, divisor: int) -> Picks:
            """Run the agent on the best stories, their number divided by `divisor`."""
            best = stories[: max(len(stories) // divisor, count)]
            request = context.prompt(
                "pick.task", self.language, count=count, stories=best, taken=taken, **readers
            )
            return agent.run(request, journal=journal, check=check).value

        picks = shorten_until_accepted(self.task.journal.within(name), ask).topics[:count]
        for each in picks if self.ours else ():
            each.also = each.story_ids()[1 : count_missed_allowed(self.ours)]
            each.format = Format.ROUNDUP
        return picks

    def _find_filtered_stories(self) -> list[int]:
        """Probe the model to find the ids of the stories that its content filter refuses."""
        agent = self.context.agent(self.task, "topic", "Answer with only the word OK.", str)

        def probe(ids: Sequence[int]) -> None:
            """Send these stories' titles and leads to the model, to see whether it refuses them."""
            listed = (_story_for_prompt(self.context, self.offered[each]) for each in ids)
            lines = "\n".join(f"{each['title']} {each['lead']}" for each in listed)
            agent.run(lines, journal=self.task.journal.within(f"probe {ids[0]}+{len(ids)}"))

        return find_filtered(list(self.offered), probe)


def _short_lead(text: str) -> str:
    """Shorten a text to the length of a lead in the topic agent's list."""
    return shorten(text, _MAX_LEAD_LENGTH[detect_language(text)])


def _story_for_prompt(context: StepContext, candidate: ShortlistedStory) -> dict[str, object]:
    """Return the fields of a candidate story that the topic agent's prompt shows."""
    story, earlier = candidate.story, candidate.earlier
    dates = [item.published for item in story.items if item.published]
    return {
        "id": story.id,
        "title": shorten(story.title, 150),
        "lead": _short_lead(story.lead),
        "sources": [shorten(name, 24) for name in story.source_names[:_MAX_SOURCE_NAMES]],
        "day": max(dates).astimezone(context.services.zone).date() if dates else None,
        "earlier": earlier,
        "new": _short_lead(" ".join(earlier.new)) if earlier else "",
    }


def build_topic_tools(
    context: StepContext, language: Language, offered: Mapping[int, ShortlistedStory]
) -> list[Tool[..., Any]]:
    """Build the topic agent's tools: to read a story, search reports and search memory."""

    @tool(timeout=90)
    def read_story(story_id: int) -> str:
        """Read the start of a listed story's sources."""
        if story_id not in offered:
            raise ValueError(f"No listed story has the id {story_id}.")
        evidence = gather_evidence(context, offered[story_id].story)
        if not evidence.documents:
            return f"Nothing readable: {' '.join(evidence.problems)}"
        documents = map(context.store.items.document, evidence.documents)
        share = _MAX_SAMPLE_LENGTH // len(evidence.documents)
        return "\n\n".join(
            f"{each.title} ({each.site})\n{shorten(' '.join(each.passages), share)}"
            for each in documents
        )

    @tool
    def recall_memory(query: str, page: int = 1) -> str:
        """Search this account's past articles, their reads, and the editor's notes."""
        found = build_step_recall(context).search(query, page)
        return context.prompt("recall", language, found=found)

    @tool
    def search(query: str) -> str:
        """See which reports match two or three keywords."""
        # The agent has read the openings of any private files, and may search with their words.
        has_files = any(map(is_document_source, context.sources))
        found = find_leads(context, query, on_web=not has_files)
        lines = [
            f"- {each.item.title} ({each.site}) {_short_lead(each.snippet)}" for each in found.leads
        ]
        return "\n".join(filter(None, [*lines, found.problem])) or "Nothing was found."

    return [read_story, search, recall_memory]

"""Runs a researcher agent, which reads about one question and returns a cited summary."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from threading import Lock

from pydantic import BaseModel

from publisher.domain.citations import parse_citations, renumber_citations
from publisher.domain.errors import PermanentError
from publisher.domain.journal import Journal, from_json
from publisher.domain.stories import Document
from publisher.domain.text import Language, count_words, strip_controls
from publisher.engine.graph import Task
from publisher.pipeline.context import StepContext
from publisher.pipeline.reading_tools import MAX_SOURCES, build_source_tools, excerpt_sources

UNANSWERED = "unanswered"
MAX_SUMMARY_LENGTH = 600  # Chinese characters or English words


class Summary(BaseModel):
    summary: str | None


@dataclass(frozen=True)
class ResearchFinding:
    """A researcher's cited answer to one question."""

    question: str
    summary: str
    documents: dict[int, int]  # the id of each one that the summary cites, by its number there


class SourceList:
    """Numbers source documents as they are added. With a journal, the numbers survive a restart."""

    def __init__(self, context: StepContext, journal: Journal | None = None) -> None:
        self._items, self._journal, self._lock = context.store.items, journal, Lock()
        entry = journal.read("sources") if journal else None
        self.ids = from_json(list[int], entry.data) if entry else []

    def documents(self) -> list[Document]:
        """Load the documents, in the order of their numbers."""
        return [self._items.document(each) for each in self.ids]

    def add(self, document_id: int) -> int:
        """Add a document unless it is listed already, and return its number.

        A text that two researchers read at once, and both stored, gets one number.
        """
        new = self._items.document(document_id)
        with self._lock:
            for number, known in enumerate(self.documents(), 1):
                if replace(known, read_at=new.read_at) == new:
                    return number
            self.ids.append(document_id)
            if self._journal:
                self._journal.write("sources", "source", self.ids)
            return len(self.ids)

    def take_in(self, findings: Iterable[ResearchFinding]) -> list[dict[str, str]]:
        """Add the findings' sources, and return each question and summary, citations renumbered."""
        answers = []
        for each in findings:
            numbers = {number: self.add(found) for number, found in each.documents.items()}
            summary = renumber_citations(each.summary, numbers)
            answers.append({"question": each.question, "summary": summary})
        return answers


@dataclass(frozen=True)
class Researcher:
    """Answers questions about a subject, each with an agent that searches and reads sources."""

    context: StepContext
    instructions: str
    subject: str
    language: Language
    given: Sequence[int]  # the documents that the editor linked to

    def answer(self, task: Task, question: str) -> ResearchFinding:
        """Research one question and return a cited summary, or raise if no source answers it.

        `task.inputs` are the findings that this question builds on.
        """
        context, source_list = self.context, SourceList(self.context, task.journal)
        linked = len({source_list.add(each) for each in self.given})
        earlier = [from_json(ResearchFinding, each) for each in task.inputs.values()]
        known = source_list.take_in(earlier)
        inherited = linked + sum(len(each.documents) for each in earlier)
        asked = {"subject": self.subject, "question": question, "earlier_answers": known}
        shown = excerpt_sources(context, source_list.documents()[:linked])
        sources = context.prompt("sources", self.language, sources=shown)
        request = f"{json.dumps(asked, ensure_ascii=False)}\n{sources}"
        tools = build_source_tools(
            context,
            self.language,
            source_list.documents,
            source_list.add,
            most=inherited + MAX_SOURCES,
        )
        agent = context.agent(task, "researcher", self.instructions, Summary, tools)

        def check(answer: Summary) -> None:
            if (answer.summary or "").strip():
                _validate_summary(answer.summary or "", source_list.documents())

        summary = agent.run(request, journal=task.journal, check=check).value.summary
        if not (summary := strip_controls(summary or "").strip()):
            raise PermanentError(f"No source answers “{question}”.", kind=UNANSWERED)
        cited = {each.source: source_list.ids[each.source - 1] for each in parse_citations(summary)}
        return ResearchFinding(question, summary, cited)


def _validate_summary(summary: str, documents: Sequence[Document]) -> None:
    """Raise `ValueError` if a summary is too long, cites nothing, or cites an unknown passage."""
    if (length := count_words(summary)) > MAX_SUMMARY_LENGTH:
        raise ValueError(f"The summary has {length} words; the most is {MAX_SUMMARY_LENGTH}.")
    if not (citations := parse_citations(summary)):
        raise ValueError(
            "It cites nothing. Mark each fact with its passage, as in [S1.2], or give null."
        )
    for each in citations:
        known = 1 <= each.source <= len(documents)
        if not (known and 1 <= (each.passage or 0) <= len(documents[each.source - 1].passages)):
            raise ValueError(f"[{each}] is not a passage of your sources. Cite only what you read.")

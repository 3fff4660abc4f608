"""The research step: a planner splits a subject into questions, and researchers answer them.

The questions run as a graph of their own on the engine, within the step's one task.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock, Semaphore

from pydantic import BaseModel

from publisher.agent.errors import AgentFailed
from publisher.config.step_kinds import ResearchOptions
from publisher.domain.citations import parse_citations, renumber_citations
from publisher.domain.errors import PermanentError, PublisherError, UsageError
from publisher.domain.journal import Journal, from_json
from publisher.domain.stories import Document
from publisher.domain.text import (
    count_words,
    detect_language,
    one_line,
    strip_controls,
)
from publisher.engine.advance import advance_graph
from publisher.engine.graph import GraphResult, Step, Task, Wait
from publisher.i18n import msg
from publisher.pipeline.background import store_background
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.pipeline.custom.given_pages import GivenPages
from publisher.pipeline.custom.planner import Planner, ResearchQuestion
from publisher.pipeline.custom.research_output import ResearchOutput, ResearchSource
from publisher.pipeline.custom.variables import render_step_template
from publisher.pipeline.evidence import (
    MAX_LINKS,
    Evidence,
    build_lead,
    load_pasted_links,
    read_leads,
)
from publisher.pipeline.fallbacks import is_filtered
from publisher.pipeline.reading_tools import (
    MAX_SOURCES,
    SourceExcerpt,
    build_source_tools,
    excerpt_sources,
)

UNANSWERED = "unanswered"
MAX_SUMMARY_LENGTH = 600  # Chinese characters or English words


class ResearchSummary(BaseModel):
    """A researcher agent's answer. It is None if no source answers the question."""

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

    def merge_findings(self, findings: Iterable[ResearchFinding]) -> list[dict[str, str]]:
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
    given: Sequence[int]  # the ids of `pages`
    pages: GivenPages
    shares: dict[str, str]  # of the pages, by the query of each planned question

    def answer(self, task: Task, planned: ResearchQuestion) -> ResearchFinding:
        """Research one question and return a cited summary, or raise if no source answers it.

        `task.inputs` are the findings that this question builds on.
        """
        context, source_list = self.context, SourceList(self.context, task.journal)
        question = planned.title
        linked = len({source_list.add(each) for each in self.given})
        earlier = [from_json(ResearchFinding, each) for each in task.inputs.values()]
        known = source_list.merge_findings(earlier)
        inherited = linked + sum(len(each.documents) for each in earlier)
        asked = {"subject": self.subject, "question": question, "earlier_answers": known}
        shares = self.shares
        if planned.query not in shares:  # It replaces a question that failed.
            shares = self.pages.share_out([planned.query], len(shares))
        shown = shares[planned.query]
        request = f"{json.dumps(asked, ensure_ascii=False)}\n{shown}"
        tools = [self.pages.build_find_tool(shown)] if self.given else []
        if not self.pages.are_all_there_is:
            tools += build_source_tools(
                context,
                self.pages.language,
                source_list.documents,
                source_list.add,
                limit=inherited + MAX_SOURCES,
            )
        agent = context.agent(task, "researcher", self.instructions, ResearchSummary, tools)

        def check(answer: ResearchSummary) -> None:
            if (answer.summary or "").strip():
                _validate_summary(answer.summary or "", source_list.documents())

        summary = agent.run(request, journal=task.journal, check=check).value.summary
        if not (summary := strip_controls(summary or "").strip()):
            raise PermanentError(
                msg("No source answers “{question}”.", question=question), kind=UNANSWERED
            )
        cited = {each.source: source_list.ids[each.source - 1] for each in parse_citations(summary)}
        return ResearchFinding(question, summary, cited)


def _validate_summary(summary: str, documents: Sequence[Document]) -> None:
    """Raise `ValueError` if a summary is too long, cites nothing, or cites an unknown passage."""
    if (length := count_words(summary)) > MAX_SUMMARY_LENGTH:
        raise ValueError(
            msg(
                "The summary has {length} words; the most is {limit}.",
                length=length,
                limit=MAX_SUMMARY_LENGTH,
            )
        )
    if not (citations := parse_citations(summary)):
        raise ValueError(
            msg("It cites nothing. Mark each fact with its passage, as in [S1.2], or give null.")
        )
    for each in citations:
        known = 1 <= each.source <= len(documents)
        if not (known and 1 <= (each.passage or 0) <= len(documents[each.source - 1].passages)):
            raise ValueError(
                msg(
                    "[{citation}] is not a passage of your sources. Cite only what you read.",
                    citation=each,
                )
            )


def research(context: StepContext, task: Task) -> ResearchOutput:
    """Run the research step: plan questions on the subject, and answer them with citations."""
    options = parse_step_options(context, ResearchOptions)
    if not (subject := one_line(render_step_template(context, task, options.subject, "subject"))):
        raise UsageError(msg("There is nothing to research. Start the run with a topic (--topic)."))
    given = _read_given_pages(context, task)
    pages = GivenPages(
        context, context.settings.language or detect_language(subject), given.documents()
    )
    planner = Planner(
        context, render_step_template(context, task, options.planner, "planner"), subject, pages
    )
    planned = _run_subgraph(
        context, task, [Step("plan", partial(planner.plan, limit=options.questions))]
    )
    questions = from_json(list[ResearchQuestion], planned.outputs["plan"])
    instructions = render_step_template(context, task, options.researcher, "researcher")
    shares = pages.share_out([each.query for each in questions], len(questions))
    researcher = Researcher(context, instructions, subject, given.ids, pages, shares)
    branches = _QuestionRunner(planner, researcher, questions, Semaphore(context.step.concurrency))
    steps = [
        Step(each.key, partial(branches.answer_or_replan, each), each.needs) for each in questions
    ]
    return _combine_findings(context, task, subject, questions, _run_subgraph(context, task, steps))


def _read_given_pages(context: StepContext, task: Task) -> SourceList:
    """Number the pages that the editor gave, and note why any could not be read."""
    read = task.journal.once("links", "evidence", Evidence, partial(_read_pasted_links, context))
    for number, problem in enumerate(read.problems, 1):
        task.journal.note(f"unread {number}", problem)
    given = SourceList(context)
    for each in read.documents:
        given.add(each)
    return given


def _read_pasted_links(context: StepContext) -> Evidence:
    """Read and store the pages that the editor gave with `--source`, in the order given."""
    links, keys = load_pasted_links(context), [each.key for each in context.sources]
    items = sorted(links.items if links else (), key=lambda item: keys.index(item.source))
    return read_leads(context, [build_lead(context, item) for item in items], MAX_LINKS)


def _run_subgraph(context: StepContext, task: Task, steps: Sequence[Step]) -> GraphResult:
    """Run these steps within the research task, and raise any wait or failure among them.

    Only a question with no answer can be done without. An outage stops the whole step.
    """
    outcome = advance_graph(steps, task.journal, context.run.skip_backoff_before)
    for fault in outcome.faults.values():
        if outcome.wake_at:
            raise Wait(outcome.wake_at, fault.message, fault.kind)
        if fault.kind != UNANSWERED:
            raise PermanentError(fault.message, kind=fault.kind)
    return outcome


@dataclass(frozen=True)
class _QuestionRunner:
    """Answers the planned questions, a limited number at once."""

    planner: Planner
    researcher: Researcher
    questions: Sequence[ResearchQuestion]
    slots: Semaphore

    def answer_or_replan(self, question: ResearchQuestion, task: Task) -> ResearchFinding:
        """Research a question. If it proves unanswerable, try one replacement for it."""
        with self.slots:
            if task.journal.read("failure") is None:
                try:
                    return self.researcher.answer(task, question)
                except PublisherError as error:
                    task.journal.write("failure", "setback", _reason_or_raise(error))
            try:
                return self._replan_and_answer(question, task)
            except PublisherError as error:
                raise PermanentError(_reason_or_raise(error), kind=UNANSWERED) from None

    def _replan_and_answer(self, question: ResearchQuestion, task: Task) -> ResearchFinding:
        """Ask the planner to replace a failed question, and research the new one."""
        failure = task.journal.read("failure")
        failed = {"question": question.title, "why": failure and failure.data}
        others = [each.title for each in self.questions if each != question]
        [new] = self.planner.plan(task, 1, failed=failed, other_questions=others)
        task.journal.note(
            "replanned",
            msg(
                "“{question}” was planned again as “{new}”.", question=question.title, new=new.title
            ),
        )
        fresh_task = replace(task, journal=task.journal.within("second question"))
        return self.researcher.answer(fresh_task, new)


def _reason_or_raise(error: PublisherError) -> str:
    """Return why a question failed, or raise the error if any other question would meet it too."""
    if isinstance(error, AgentFailed) or error.kind == UNANSWERED or is_filtered(error):
        return str(error)
    raise error


def _combine_findings(
    context: StepContext,
    task: Task,
    subject: str,
    questions: Sequence[ResearchQuestion],
    outcome: GraphResult,
) -> ResearchOutput:
    """Merge the questions' findings into one result with one list of sources.

    Raises if no question was answered.
    """
    found = [outcome.outputs[each.key] for each in questions if each.key in outcome.outputs]
    if not found:
        raise PermanentError(
            msg(
                "No question about “{subject}” could be answered. Add sources on it, or set up a "
                "web search.",
                subject=subject,
            ),
            kind="no_evidence",
        )
    unanswered = [each.title for each in questions if each.key not in outcome.outputs]
    for number, title in enumerate(unanswered, 1):
        task.journal.note(
            f"unanswered {number}",
            msg("Went on without an answer to “{question}”.", question=title),
        )
    source_list = SourceList(context)
    answers = source_list.merge_findings(from_json(ResearchFinding, each) for each in found)
    background = _add_background(context, subject, answers, source_list)
    zone = context.services.zone
    sources = [
        ResearchSource(
            number,
            each.title,
            each.site,
            each.url,
            source_list.ids[number - 1],
            each.published_on(zone),
        )
        for number, each in enumerate(source_list.documents(), 1)
    ]
    return ResearchOutput(subject, answers, unanswered, sources, background)


def _add_background(
    context: StepContext, subject: str, answers: list[dict[str, str]], source_list: SourceList
) -> tuple[SourceExcerpt, ...]:
    """Add our earlier articles on the subject to the sources, and lay them out for the writer."""
    language = context.settings.language or detect_language(subject)
    found = "\n".join(each["summary"] for each in answers)
    added = store_background(context, language, [(subject, found)])
    excerpts = excerpt_sources(context, list(map(context.store.items.document, added)))
    return tuple(
        replace(each, number=n, text=renumber_citations(each.text, {each.number: n}))
        for each, n in zip(excerpts, map(source_list.add, added), strict=True)
    )

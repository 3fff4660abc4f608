"""The research step: a planner's graph of questions, answered on the engine within one task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from threading import Semaphore

from publisher.agent.errors import AgentFailed
from publisher.config.step_options import ResearchOptions
from publisher.domain.errors import PermanentError, PublisherError, UsageError
from publisher.domain.journal import from_json
from publisher.domain.text import detect_language, one_line
from publisher.engine.advance import advance_graph
from publisher.engine.graph import GraphResult, Step, Task, Wait
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.pipeline.custom.planner import Planner, ResearchQuestion
from publisher.pipeline.custom.researcher import UNANSWERED, Researcher, ResearchFinding, SourceList
from publisher.pipeline.custom.variables import render_step_template
from publisher.pipeline.evidence import Evidence, read_leads
from publisher.pipeline.fallbacks import is_filtered
from publisher.pipeline.leads import lead_from_item, pasted_links
from publisher.pipeline.preflight import check_destinations
from publisher.pipeline.requested_topics import MAX_LINKS


@dataclass(frozen=True)
class Source:
    """A source that the research cites, as later steps see it."""

    number: int
    title: str
    site: str
    url: str | None
    document: int
    day: date | None = None  # of its publication


@dataclass(frozen=True)
class Research:
    """The output of the research step: cited answers, unanswered questions, and sources."""

    subject: str
    answers: list[dict[str, str]]
    unanswered: list[str]
    sources: list[Source]


def research(context: StepContext, task: Task) -> Research:
    """Run the research step: plan questions on the subject, and answer them with citations."""
    options = parse_step_options(context, ResearchOptions)
    if not (subject := one_line(render_step_template(context, task, options.subject, "subject"))):
        raise UsageError("There is nothing to research. Start the run with a topic (--topic).")
    if context.settings.step_of("deliver"):
        check_destinations(context, task)
    planner = Planner(
        context, render_step_template(context, task, options.planner, "planner"), subject
    )
    planned = _run_subgraph(
        context, task, [Step("plan", partial(planner.plan, most=options.questions))]
    )
    questions = from_json(list[ResearchQuestion], planned.outputs["plan"])
    researcher = Researcher(
        context,
        render_step_template(context, task, options.researcher, "researcher"),
        subject,
        context.settings.language or detect_language(subject),
        task.journal.once(
            "links", "evidence", Evidence, partial(_read_pasted_links, context)
        ).documents,
    )
    branches = _QuestionRunner(planner, researcher, questions, Semaphore(context.step.concurrency))
    steps = [
        Step(each.key, partial(branches.answer_or_replan, each), each.needs) for each in questions
    ]
    return _combine_findings(context, task, subject, questions, _run_subgraph(context, task, steps))


def _read_pasted_links(context: StepContext) -> Evidence:
    """Read and store the pages that the editor gave with `--source`."""
    links = pasted_links(context)
    leads = [lead_from_item(context, item) for item in links.items] if links else []
    return read_leads(context, leads, MAX_LINKS)


def _run_subgraph(context: StepContext, task: Task, steps: Sequence[Step]) -> GraphResult:
    """Run these steps within the research task, and raise any wait or failure among them.

    Only a question with no answer can be done without. An outage stops the whole step.
    """
    outcome = advance_graph(steps, task.journal, context.run.hurried_at)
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
    turns: Semaphore

    def answer_or_replan(self, question: ResearchQuestion, task: Task) -> ResearchFinding:
        """Research a question. If it proves unanswerable, try one replacement for it."""
        with self.turns:
            if task.journal.read("failure") is None:
                try:
                    return self.researcher.answer(task, question.title)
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
        task.journal.note("replanned", f"“{question.title}” was planned again as “{new.title}”.")
        afresh = replace(task, journal=task.journal.within("second question"))
        return self.researcher.answer(afresh, new.title)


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
) -> Research:
    """Merge the questions' findings into one result with one list of sources.

    Raises if no question was answered.
    """
    found = [outcome.outputs[each.key] for each in questions if each.key in outcome.outputs]
    if not found:
        raise PermanentError(
            f"No question about “{subject}” could be answered. "
            "Add sources on it, or set up a web search.",
            kind="no_evidence",
        )
    unanswered = [each.title for each in questions if each.key not in outcome.outputs]
    for number, title in enumerate(unanswered, 1):
        task.journal.note(f"unanswered {number}", f"Went on without an answer to “{title}”.")
    source_list = SourceList(context)
    answers = source_list.take_in(from_json(ResearchFinding, each) for each in found)
    zone = context.services.zone
    sources = [
        Source(number, each.title, each.site, each.url, source_list.ids[number - 1], each.day(zone))
        for number, each in enumerate(source_list.documents(), 1)
    ]
    return Research(subject, answers, unanswered, sources)

"""The overview step: the main points across a folder's documents, and where they disagree.

Agents see what an earlier step drew from each document, and answer with numbers. Code supplies the
names, words and places that those stand for.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, combinations, pairwise
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from publisher.agent.errors import AgentFailed
from publisher.config.step_kinds import OverviewOptions
from publisher.config.templates import escape_prompt_tags
from publisher.domain.errors import Fault, PermanentError
from publisher.domain.journal import to_json
from publisher.domain.parallel import map_in_threads
from publisher.domain.text import Language, one_line, shorten
from publisher.engine.graph import Task, TaskState
from publisher.i18n import msg, translate
from publisher.llm.contract import estimate_tokens
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.pipeline.custom.agent import ask_or_reuse
from publisher.pipeline.custom.document_notes import Notes, Statement, collect_notes
from publisher.pipeline.custom.long_documents import pack_lines
from publisher.pipeline.custom.quote_fields import describe_misquotes
from publisher.pipeline.custom.variables import render_step_template
from publisher.sources.documents.quotes import QuotedText

MAX_BATCH_TOKENS = 32_000  # Whatever its context, a model overlooks more in a longer list.
MAX_BLOCKS = 8  # of statements, each half a batch: comparing every two takes 28 calls
_MAX_POINTS = 12
_MAX_DISPUTES_SHOWN = 30  # to the agent that sums up
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|「([^」]+)」')

AnswerT = TypeVar("AnswerT", bound=BaseModel)
_Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=800)]


class _Point(BaseModel):
    text: _Sentence
    documents: list[int] = Field(min_length=1)


class _Summary(BaseModel):
    points: list[_Point] = Field(min_length=1, max_length=_MAX_POINTS)


class _Dispute(BaseModel):
    about: _Sentence
    difference: _Sentence
    statements: list[int] = Field(min_length=2)


class _Comparison(BaseModel):
    conflicts: list[_Dispute]


@dataclass(frozen=True)
class Point:
    """One of the overview's points, and the `number` and `name` of each document behind it."""

    text: str
    documents: list[dict[str, int | str]]


@dataclass(frozen=True)
class Conflict:
    """Statements that cannot all be true."""

    about: str
    difference: str
    sides: list[dict[str, int | str]]  # a document's `number` and `name`, a `place` and a `quote`


@dataclass(frozen=True)
class Overview:
    """The output of the overview step."""

    points: list[Point]
    conflicts: list[Conflict]
    compared: int  # statements
    gaps: list[str]  # what it could not take into account


def overview(context: StepContext, task: Task) -> TaskState:
    """Run the overview step: compare the documents' statements, and then sum the documents up."""
    notes = collect_notes(context, task)
    agents = _Agents(context, task, {each.document.number: each for each in notes})
    agents.gaps += (gap for each in notes for gap in each.gaps)
    statements = [statement for each in notes for statement in each.statements]
    conflicts, compared = agents.find_conflicts(statements)
    points = agents.sum_up(conflicts)
    for number, gap in enumerate(gaps := list(dict.fromkeys(agents.gaps)), 1):
        task.journal.note(f"left out {number}", gap)
    output = Overview(points, conflicts, compared, [translate(g, agents.language) for g in gaps])
    return TaskState(to_json(output), shortfall=agents.shortfall)


@dataclass
class _Agents:
    """Asks the overview's questions, in batches that fit the model, and checks the answers."""

    context: StepContext
    task: Task
    notes: dict[int, Notes]  # by the document's number
    gaps: list[str] = field(default_factory=list)
    shortfall: Fault | None = None  # if a call gave no answer

    @property
    def language(self) -> Language:
        return self.context.settings.language or "en"

    @property
    def batch_tokens(self) -> int:
        models = self.context.services.home.model_registry.fallback_chain(self.context.step)
        return min([MAX_BATCH_TOKENS, *(each.context // 2 for each in models.values())])

    def find_conflicts(self, statements: Sequence[Statement]) -> tuple[list[Conflict], int]:
        """Return the conflicts among the statements, and how many of those were compared."""
        ordered = dict(enumerate(sorted(statements, key=lambda each: each.about.casefold()), 1))
        lines = {number: f"{number}. {each.describe()}" for number, each in ordered.items()}
        batches = self._plan_batches(list(lines.values())) if len(lines) > 1 else []

        def compare(numbered: tuple[int, list[int]]) -> _Comparison | None:
            index, batch = numbered
            check = partial(self._check_comparison, {number: ordered[number] for number in batch})
            return self._ask("compare", index, [lines[n] for n in batch], _Comparison, check)

        answers = map_in_threads(compare, enumerate(batches, 1), self.context.step.concurrency)
        disputes = _merge_disputes([d for each in answers if each for d in each.conflicts])
        conflicts = [
            Conflict(
                one_line(each.about),
                one_line(each.difference),
                [self._format_side(side) for side in sorted(ordered[n] for n in each.statements)],
            )
            for each in disputes
        ]
        pairs = zip(batches, answers, strict=True)
        return conflicts, len({number for batch, answer in pairs if answer for number in batch})

    def _plan_batches(self, lines: Sequence[str]) -> list[list[int]]:
        """Group the lines' numbers so that every two meet or, past the limit, near ones do."""
        if sum(map(estimate_tokens, lines)) <= self.batch_tokens:
            return [list(range(1, len(lines) + 1))]
        sizes = map(len, pack_lines(lines, self.batch_tokens // 2, estimate_tokens))
        blocks = [list(range(a, b)) for a, b in pairwise(accumulate(sizes, initial=1))]
        if len(blocks) <= MAX_BLOCKS:
            return [a + b for a, b in combinations(blocks, 2)] or blocks
        self.gaps.append(
            msg(
                "{count:,} statements are too many to compare each with every other. They were "
                "sorted by subject and compared with those nearby, so one that names its subject "
                "differently may be missed. Report on smaller folders to compare them all.",
                count=len(lines),
            )
        )
        return [a + b for a, b in pairwise(blocks)]

    def sum_up(self, conflicts: Sequence[Conflict]) -> list[Point]:
        """Return the main points. Too many documents for one batch are summed up in stages."""
        disputed = [
            _to_line({"disputed": shorten(each.about, 100)})
            for each in conflicts[:_MAX_DISPUTES_SHOWN]
        ]
        lines = [
            _to_line({"documents": [number], "file": each.document.name, "says": each.fields})
            for number, each in self.notes.items()
        ]
        asked = 0

        def ask(numbered: tuple[int, list[str]]) -> _Summary | None:
            index, batch = numbered
            shown = {number for line in batch for number in json.loads(line)["documents"]}
            check = partial(self._check_summary, shown)
            return self._ask("summary", index, [*batch, *disputed], _Summary, check)

        while lines:
            # More lines than an answer has points, so that each stage leaves fewer.
            batches = list(pack_lines(lines, self.batch_tokens, estimate_tokens, 2 * _MAX_POINTS))
            answers = map_in_threads(
                ask, enumerate(batches, asked + 1), self.context.step.concurrency
            )
            points = [point for each in answers if each for point in each.points]
            if len(batches) == 1:
                return [
                    Point(one_line(each.text), list(map(self._cite, sorted(set(each.documents)))))
                    for each in points
                ]
            lines, asked = [_to_line(each.model_dump()) for each in points], asked + len(batches)
        return []

    def _ask(
        self,
        name: str,
        index: int,
        lines: Sequence[str],
        shape: type[AnswerT],
        check: Callable[[AnswerT], None],
    ) -> AnswerT | None:
        """Ask the agent of this name about some lines, or record why it gave no answer."""
        context, task = self.context, self.task
        template = getattr(parse_step_options(context, OverviewOptions), name)
        instructions = render_step_template(context, task, template, name)
        prompt = "\n".join(["<source>", *(str(escape_prompt_tags(x)) for x in lines), "</source>"])
        own = replace(task, journal=task.journal.within(f"{name} {index}"))

        def ask() -> Any:
            built = context.agent(own, context.step.name, instructions, shape)
            return built.run(prompt, journal=own.journal, check=check).value.model_dump()

        try:
            return shape.model_validate(ask_or_reuse(context, own, instructions, prompt, ask))
        except (AgentFailed, PermanentError) as error:
            # The documents' own sections are worth having without it.
            self.gaps.append(
                msg("Some statements were not compared. Run it again. {problem}", problem=error)
                if name == "compare"
                else msg("Some documents are not summed up. Run it again. {problem}", problem=error)
            )
            problem = msg("The overview is incomplete, because the model gave no usable answer.")
            self.shortfall = Fault(Fault.from_error(error).kind, problem)
            return None

    def _check_comparison(self, shown: dict[int, Statement], answer: _Comparison) -> None:
        """Raise `ValueError` unless each conflict has two of the statements, and quotes truly."""
        for each in answer.conflicts:
            _require_shown(each.statements, set(shown))
            if len(set(each.statements)) < 2:
                raise ValueError(msg("A conflict needs two different statements."))
            documents = [shown[number].document for number in each.statements]
            self._require_true_quotes(f"{each.about} {each.difference}", documents)

    def _check_summary(self, shown: set[int], answer: _Summary) -> None:
        """Raise `ValueError` unless each point cites what was shown, and quotes truly."""
        for each in answer.points:
            _require_shown(each.documents, shown)
            self._require_true_quotes(each.text, each.documents)

    def _require_true_quotes(self, text: str, numbers: Sequence[int]) -> None:
        if not (quotes := ["".join(found) for found in _QUOTED.findall(text)]):
            return
        cited = (self.notes[number].document for number in numbers)
        files = [QuotedText(f"{each.name}\n{each.text}") for each in cited]
        if wrong := [quote for quote in quotes if not any(quote in file for file in files)]:
            raise ValueError(describe_misquotes(wrong))

    def _cite(self, number: int) -> dict[str, int | str]:
        return {"number": number, "name": self.notes[number].document.name}

    def _format_side(self, side: Statement) -> dict[str, int | str]:
        place = translate(side.place, self.language)
        return self._cite(side.document) | {"place": place, "quote": side.words}


def _to_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _require_shown(cited: Sequence[int], shown: set[int]) -> None:
    if unknown := set(cited) - shown:
        raise ValueError(
            msg("Nothing has the number {number}. Cite only what is listed.", number=min(unknown))
        )


def _merge_disputes(disputes: Sequence[_Dispute]) -> Iterator[_Dispute]:
    """Yield each dispute once, though several batches may have found it."""
    merged: list[tuple[_Dispute, set[int]]] = []
    for each in disputes:
        same = next((known for _, known in merged if len(known & set(each.statements)) > 1), None)
        if same is None:
            merged.append((each, set(each.statements)))
        else:
            same.update(each.statements)
    return (each.model_copy(update={"statements": sorted(known)}) for each, known in merged)

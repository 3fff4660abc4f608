"""Pairs each of a folder's documents with what an agent step drew from it, and finds the quotes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from publisher.config.step_settings import StepSettings
from publisher.domain.errors import SettingsError
from publisher.domain.journal import from_json
from publisher.domain.text import one_line
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.pipeline.context import StepContext
from publisher.pipeline.custom.long_documents import find_folder_step
from publisher.pipeline.custom.quote_fields import is_quote_type
from publisher.pipeline.custom.read_folder import FolderDocument, FolderOutput
from publisher.pipeline.custom.variables import find_step
from publisher.sources.documents.quotes import QuotedText


@dataclass(frozen=True, order=True)
class Statement:
    """Something that a document says, in its own words."""

    document: int  # its number
    name: str
    place: str
    words: str
    about: str

    def describe(self) -> str:
        """Put it on one line for a model."""
        return one_line(f"{self.about}: “{self.words}” ({self.name} {self.place})")


@dataclass(frozen=True)
class Notes:
    """What was drawn from one document."""

    document: FolderDocument
    fields: Any  # the answer, less its lists
    statements: list[Statement]
    gaps: list[str]


def collect_notes(context: StepContext, task: Task) -> list[Notes]:
    """Return the notes that the nearest step which went through a folder's documents made."""
    for name, answers in task.inputs.items():
        step = find_step(context, name)
        if (folder := find_folder_step(context, step)) and isinstance(answers, list):
            items = (each.item for each in task.failures if each.step == name)
            failed = {from_json(FolderDocument, each).number for each in items}
            read = from_json(FolderOutput, task.inputs[folder.name]).documents
            documents = [each for each in read if each.number not in failed]
            if len(documents) == len(answers):
                return [_build_notes(step, *pair) for pair in zip(documents, answers, strict=True)]
    raise SettingsError(
        msg(
            "{name} must follow a step that answers for each of a folder's documents, and skips "
            "none.",
            name=context.step.name,
        )
    )


def _build_notes(step: StepSettings, document: FolderDocument, answer: Any) -> Notes:
    if not isinstance(answer, dict):
        return Notes(document, answer, [], [])
    text = QuotedText(document.text, document.landmarks)
    found = [(about, text.find(quote)) for about, quote in _list_quotes(step, answer)]
    statements = dict.fromkeys(
        Statement(document.number, document.name, each.place, each.words, about)
        for about, each in found
        if each
    )
    gaps: list[str] = []
    if missing := sum(each is None for _, each in found):
        gaps.append(
            msg(
                "{count} statement(s) drawn from {name} were not compared, because the file does "
                "not have the words that the model quoted.",
                count=missing,
                name=document.name,
            )
        )
    fields = {name: value for name, value in answer.items() if not isinstance(value, list)}
    return Notes(document, fields, list(statements), gaps)


def _list_quotes(step: StepSettings, answer: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield what each entry of an answer's lists is about, and its quote, if its type has one."""
    for name, declared in (step.output or {}).items():
        entries = answer[name] if isinstance(answer.get(name), list) else []
        if is_quote_type(declared):
            yield from (("", each) for each in entries)
        elif isinstance(declared, list) and isinstance(declared[0], dict):
            quoted = [key for key, kind in declared[0].items() if is_quote_type(kind)]
            for entry in entries:
                about = "; ".join(str(v) for key, v in entry.items() if v and key not in quoted)
                yield from ((about, entry[key]) for key in quoted if entry.get(key) is not None)

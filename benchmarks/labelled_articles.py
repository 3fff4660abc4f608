"""Loads articles whose sentences are labelled right or wrong, each set split in two halves."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

from ruamel.yaml import YAML

from publisher.actions.source_files import read_source_file
from publisher.checks.sentences import split_sentences
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.domain.text import Language, one_line
from publisher.render.escaping import escape_text
from publisher.sources.passages import split_passages

WRITTEN = Path(__file__).with_name("data") / "labelled"
READ_AT = datetime(2026, 1, 1, tzinfo=UTC)
MIN_SENTENCES = 200  # from each public set
_SOURCES_PER_ARTICLE = 8


@dataclass(frozen=True)
class Label:
    """A sentence or statement as it stands in an article, and its kind of error if it has one."""

    text: str
    error: str | None


@dataclass(frozen=True)
class LabelledArticle:
    """An article with its sources and labels."""

    name: str
    language: Language
    content: Content
    sources: Sequence[Document]
    labels: Sequence[Label]


def make_document(title: str, text: str, published: datetime | None = None) -> Document:
    """Make a source document from a title and a text."""
    return Document(title, None, "", published, READ_AT, split_passages(text))


def read_json_lines(path: Path) -> list[dict]:
    """Read a file that has one JSON object on each line."""
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load_written(data: Path, held_out: bool, *, planted: bool) -> Iterator[LabelledArticle]:
    """Load the model-written articles, in their faithful version or with errors planted.

    In the planted version only the errors are labelled, so that no sentence counts twice.
    """
    specs = (
        _read_folder("held_out")
        if held_out
        else [*_read_folder("development"), *_read_planted(data)]
    )
    for name, spec in specs:
        title, body = spec["title"], spec["body"]
        sources = [read_source_file(data / path).document for path in spec["sources"]]
        labels = [Label(each.raw, None) for each in split_sentences(Content(title, body))]
        if planted:
            for error in spec["errors"]:
                title, body = (x.replace(error["right"], error["wrong"]) for x in (title, body))
            labels = [Label(error["wrong"], error["kind"]) for error in spec["errors"]]
        yield LabelledArticle(name, spec["language"], Content(title, body), sources, labels)


def _read_folder(half: str) -> Iterator[tuple[str, dict]]:
    for path in sorted((WRITTEN / half).glob("*.yaml")):
        yield path.stem, YAML(typ="safe").load(path)


def _read_planted(data: Path) -> Iterator[tuple[str, dict]]:
    """Read the data folder's three articles into the form of those in `data/labelled`."""
    folder = data / "grounding/planted"
    rows = read_json_lines(folder / "cases.jsonl")
    for path in sorted(folder.glob("*.faithful.md")):
        name = path.name.partition(".")[0]
        faithful, planted = (
            path.with_name(f"{name}.{version}.md")
            .read_text("utf-8")
            .removeprefix("# ")
            .split("\n", 1)
            for version in ("faithful", "planted")
        )
        own = [row for row in rows if row["article"] == f"{name}.planted"]
        kinds = {row["sentence"]: row["kind"] for row in own}
        pairs = zip(*(split_sentences(Content(*each)) for each in (faithful, planted)), strict=True)
        errors = [
            {"right": right.raw, "wrong": wrong.raw, "kind": kinds[wrong.raw]}
            for right, wrong in pairs
            if right.raw != wrong.raw
        ]
        spec = {"title": faithful[0], "body": faithful[1], "errors": errors}
        yield name, spec | {"language": own[0]["language"], "sources": own[0]["sources"]}


def _read_half(data: Path, name: str, held_out: bool) -> list[dict]:
    """Return a public set's odd rows, which are held out, or its even ones, in a fixed shuffle."""
    rows = read_json_lines(data / "grounding" / f"{name}.jsonl")[held_out::2]
    Random(0).shuffle(rows)
    return rows


def load_ragtruth(data: Path, held_out: bool) -> Iterator[LabelledArticle]:
    """Load one summary of each report: one with an error if any has, since errors are rare."""
    for row in _read_half(data, "ragtruth_summary", held_out):
        flawed = [each for each in row["responses"] if each["labels"]]
        summary = Random(row["source_id"]).choice(flawed or row["responses"])
        content, labels = Content("", summary["response"]), []
        for sentence in split_sentences(content):
            start = content.markdown.find(sentence.raw)
            end = start + len(sentence.raw)
            wrong = any(span["start"] < end and start < span["end"] for span in summary["labels"])
            labels.append(Label(sentence.raw, "unsupported" if wrong else None))
        source = make_document("", row["source"].replace("\n", "\n\n"))
        yield LabelledArticle(str(row["source_id"]), "en", content, [source], labels)


# A source, and the statements about it, each with whether it is supported.
Statements = tuple[Document, Sequence[tuple[str, bool]]]


def _gather(items: Sequence[Statements], language: Language) -> Iterator[LabelledArticle]:
    """Gather statements into articles, as paragraphs that each cite their own source."""
    for start in range(0, len(items), _SOURCES_PER_ARTICLE):
        group = items[start : start + _SOURCES_PER_ARTICLE]
        labels = [
            Label(f"{escape_text(one_line(text))}[S{n}]", None if right else "unsupported")
            for n, (_, statements) in enumerate(group, 1)
            for text, right in statements
        ]
        content = Content("", "\n\n".join(label.text for label in labels))
        yield LabelledArticle(str(start), language, content, [each for each, _ in group], labels)


def load_citecheck(data: Path, held_out: bool) -> Iterator[LabelledArticle]:
    """Load CiteCheck's statements, each with the text that it cites."""
    items = [
        (
            make_document("", re.sub(r"\[\d+\] ", "\n\n", row["quote"])),
            [(row["statement"], bool(row["label"]))],
        )
        for row in _read_half(data, "citecheck_zh", held_out)
    ]
    return _gather(items, "zh")


def load_qags(data: Path, held_out: bool) -> Iterator[LabelledArticle]:
    """Load QAGS's sentences, from CNN/DM and XSum in turn, labelled by the majority's vote."""
    cnndm, xsum = (_read_half(data, f"qags_{name}", held_out) for name in ("cnndm", "xsum"))
    items: list[Statements] = []
    for place, row in enumerate(cnndm[: len(xsum) // 3]):  # A CNN/DM summary has three sentences.
        for each in (row, *xsum[3 * place : 3 * place + 3]):
            # The CNN/DM articles were tokenised, which split 3,800 and 2.4 after the mark.
            source = make_document("", _rejoin_numbers(each["article"]))
            votes = [
                (_rejoin_numbers(s["sentence"]), s["supported_votes"]) for s in each["sentences"]
            ]
            items.append((source, [(text, v.count("yes") * 2 > len(v)) for text, v in votes]))
    return _gather(items, "en")


def _rejoin_numbers(text: str) -> str:
    return re.sub(r"(\d,(?= \d{3}\b)|\d\.(?= \d)) ", r"\1", text)


def load_uhgeval(data: Path, held_out: bool) -> Iterator[LabelledArticle]:
    """Load UHGEval's invented and real continuations. The real ones are copied from the source."""
    items: list[Statements] = []
    for row in _read_half(data, "uhgeval_zh", held_out):
        published = datetime.fromisoformat(row["broadcastDate"][:10]).replace(tzinfo=UTC)
        text = f"{row['newsBeginning']}\n{row['newsRemainder']}".replace("\n", "\n\n")
        statements = [(row["hallucinatedContinuation"], False), (row["realContinuation"], True)]
        Random(text).shuffle(statements)
        items.append((make_document(row["headLine"], text, published), statements))
    return _gather(items, "zh")


Loader = Callable[[Path, bool], Iterator[LabelledArticle]]
WRITTEN_SETS: dict[str, Loader] = {
    "planted": partial(load_written, planted=True),
    "faithful": partial(load_written, planted=False),
}
PUBLIC_SETS: dict[str, Loader] = {
    "ragtruth": load_ragtruth,
    "qags": load_qags,
    "citecheck": load_citecheck,
    "uhgeval": load_uhgeval,
}

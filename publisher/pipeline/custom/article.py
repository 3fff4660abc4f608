"""The article step: text from earlier steps becomes an article, with the sources that it cites."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel
from structlog.contextvars import bind_contextvars

from publisher.checks.citations import describe_unknown_citation
from publisher.checks.sentences import split_sentences
from publisher.config.step_kinds import ArticleOptions
from publisher.config.step_settings import StepSettings
from publisher.config.templates import find_variables
from publisher.domain.articles import Manuscript, Topic
from publisher.domain.citations import bracket_row_citations, parse_citations, renumber_citations
from publisher.domain.errors import PermanentError
from publisher.domain.journal import JsonValue, from_json
from publisher.domain.posts import Content
from publisher.domain.stories import Document, Provenance
from publisher.domain.text import detect_language, one_line
from publisher.engine.graph import BAD_INPUT, Task
from publisher.i18n import join, msg
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.pipeline.custom.read_folder import FolderDocument, FolderOutput
from publisher.pipeline.custom.research_output import ResearchOutput
from publisher.pipeline.custom.variables import find_step, render_step_template
from publisher.pipeline.write import WrittenArticle, require_citations
from publisher.render.escaping import escape_text
from publisher.render.markdown import split_title
from publisher.sources.folder import credit_files
from publisher.sources.passages import quote_opening, split_passages
from publisher.sources.urls import get_site_name

_MAX_PROBLEMS_NAMED = 10


@dataclass(frozen=True)
class _CitableSource:
    """A source that the text may cite. Neither function is called until it is needed."""

    count_passages: Callable[[], int]
    store: Callable[[], int]  # gives the id of its document


def article(context: StepContext, task: Task) -> list[dict[str, object]]:
    """Run the article step: store earlier steps' text as an article, with the sources it cites."""
    sources = _list_sources(context, task.inputs)
    written = _parse_text(context, task, sources)
    cited = sorted(
        {each.source for each in parse_citations(bracket_row_citations(written.markdown))}
    )
    cited = [number for number in cited if 1 <= number <= len(sources)]
    documents = [
        task.journal.once(f"source {number}", "source", int, sources[number - 1].store)
        for number in cited
    ]
    topic = Topic(
        context.step.name,
        context.snapshot.topic or written.title,
        "",
        msg("The editor asked for it."),
        context.settings.language or detect_language(written.markdown),
        (),
        tuple(documents),
        ordered=True,
    )
    articles = context.store.articles
    created = articles.start(context.run, topic)
    assert created is not None  # An ordered topic is never passed over.
    bind_contextvars(article=created.id)
    # After a retry the article exists already, with the sources of the earlier text.
    numbers = {n: articles.add_source(created.id, d) for n, d in zip(cited, documents, strict=True)}
    content = Content(written.title, renumber_citations(written.markdown, numbers))
    # The tasks that follow go by its key and title.
    return [vars(Manuscript(created.id, content)) | {"key": topic.key, "title": written.title}]


def _parse_text(
    context: StepContext, task: Task, sources: Sequence[_CitableSource]
) -> WrittenArticle:
    """Fill in the step's text and title, and parse them as an article, or raise."""
    options = parse_step_options(context, ArticleOptions)
    text = render_step_template(context, task, options.text, "text")
    if title := one_line(render_step_template(context, task, options.title or "", "title")):
        text = f"# {escape_text(title)}\n\n{split_title(text)[1]}"
    by_agent = any(find_step(context, name).kind == "agent" for name in list(task.inputs)[:1])
    try:
        written = WrittenArticle.from_text(text)
        if sources:
            require_citations(written)
        if by_agent:  # Other text could not be asked for again, so the checks flag it instead.
            _require_known_citations(written.markdown, sources)
    except ValueError as error:
        raise PermanentError(
            msg("The text cannot become an article. {error}", error=error),
            kind=BAD_INPUT if by_agent else "text",
        ) from None
    return written


def check_draft(context: StepContext, task: Task, answer: object) -> None:
    """Raise `ValueError` if an agent step's answer would fail an article step that uses it.

    An answer that is only a part of the text is checked only for what it cites.
    """
    name = _find_replaced_step(context, context.step).name
    for step in (each for each in context.settings.steps if each.kind == "article"):
        template = str(step.options.get("text"))
        if name not in find_variables(template):
            continue
        inputs = {each: task.inputs[each] for each in step.needs or () if each in task.inputs}
        sources = _list_sources(context, inputs)
        is_whole = re.fullmatch(rf"\s*{{{{\s*{name}\s*}}}}\s*", template)
        if is_whole and isinstance(answer, str) and not step.options.get("title"):
            written = WrittenArticle.from_text(answer)
            if sources:
                require_citations(written)
            answer = written.markdown
        # An agent that was not given the sources' step is left to the article step.
        if sources or not any(_gives_sources(context, each) for each in step.needs or ()):
            _require_known_citations("\n\n".join(_list_texts(answer)), sources)


def _find_replaced_step(context: StepContext, step: StepSettings) -> StepSettings:
    """Return the step whose output this one gives: itself, unless it is a fallback."""
    replaced = next((each for each in context.settings.steps if each.fallback == step.name), None)
    return _find_replaced_step(context, replaced) if replaced else step


def _list_texts(value: object) -> Iterator[str]:
    """Yield each text in an agent's answer, whatever its fields."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel):
        yield from _list_texts([field for _, field in value])
    elif isinstance(value, list):
        for each in value:
            yield from _list_texts(each)


def _require_known_citations(markdown: str, sources: Sequence[_CitableSource]) -> None:
    """Raise `ValueError` if the text cites a source or a passage that does not exist."""
    sentences = split_sentences(Content("", markdown))
    cited = dict.fromkeys(citation for each in sentences for citation in each.citations)
    numbers = {each.source for each in cited}
    lengths = [each.count_passages() if n in numbers else 0 for n, each in enumerate(sources, 1)]
    if problems := [p for each in cited if (p := describe_unknown_citation(each, lengths))]:
        remedy = msg("Use only the citations that were given, and drop any claim that has none.")
        raise ValueError(join(" ", [*problems[:_MAX_PROBLEMS_NAMED], remedy]))


def _gives_sources(context: StepContext, name: str) -> bool:
    return find_step(context, name).kind in ("research", "read_folder")


def _list_sources(context: StepContext, inputs: Mapping[str, JsonValue]) -> list[_CitableSource]:
    """List the sources of the nearest research or read_folder step that gave any output."""
    name = next((n for n, output in inputs.items() if output and _gives_sources(context, n)), None)
    if name is None:
        return []
    if find_step(context, name).kind == "research":
        return [
            _CitableSource(
                partial(_count_stored, context, each.document), partial(int, each.document)
            )
            for each in from_json(ResearchOutput, inputs[name]).sources
        ]
    return [
        _CitableSource(partial(_count_in_file, each), partial(_store_file, context, each))
        for each in from_json(FolderOutput, inputs[name]).documents
    ]


def _count_stored(context: StepContext, document_id: int) -> int:
    return len(context.store.items.document(document_id).passages)


def _count_in_file(file: FolderDocument) -> int:
    return len(split_passages(file.text))


def _store_file(context: StepContext, file: FolderDocument) -> int:
    """Store a file from a read_folder step as a document, and return its id."""
    now = context.services.clock()
    site = get_site_name(file.url) or credit_files(file.text)
    document = Document(
        site if file.title == quote_opening(file.text) else file.title,
        file.url,
        site,
        file.published,
        now,
        split_passages(file.text),
        provenance=Provenance.WEB if file.url else Provenance.FILE,
        omissions=file.omissions,
    )
    return context.store.items.save_document(context.run.workflow, "", document)

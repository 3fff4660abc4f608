"""The read_folder step: the text of each document in a folder, and why any was skipped."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from publisher.articles.omissions import describe_omissions
from publisher.config.sources import is_web_address
from publisher.config.step_kinds import ReadFolderOptions
from publisher.domain.errors import PermanentError, PublisherError, UsageError
from publisher.domain.stories import Landmark, Omission
from publisher.domain.text import count_words
from publisher.engine.graph import Task
from publisher.i18n import join, keeps_translation, msg, translate
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.sources.contract import DOCUMENT_SUFFIXES, TABLE_SUFFIXES
from publisher.sources.dates import discard_future_date
from publisher.sources.documents.reader import read_document_file
from publisher.sources.documents.splitting import measure
from publisher.sources.folder import escape_file_name, list_documents

MAX_CHARACTERS = 20_000_000  # The run's journal holds them all.


@dataclass(frozen=True)
class FolderDocument:
    """One document that was read from the folder."""

    key: str  # names its task in a step that fans out
    number: int  # by which an article cites it
    name: str
    title: str
    url: str | None
    text: str
    published: datetime | None = None
    omissions: tuple[Omission, ...] = ()
    scanned_pages: tuple[int, ...] = ()
    landmarks: tuple[Landmark, ...] = ()
    heading: str = ""  # its title, unless that is only its opening words or first row


@dataclass(frozen=True)
class SkippedFile:
    """A file in the folder that could not be read, and why."""

    name: str
    reason: str


@dataclass(frozen=True)
class FolderOutput:
    """The output of the read_folder step: the documents read, and the files skipped."""

    name: str
    documents: list[FolderDocument]
    skipped: list[SkippedFile]


def read_folder(context: StepContext, task: Task) -> FolderOutput:
    """Run the read_folder step: read each document in the folder, and list the files skipped."""
    options = parse_step_options(context, ReadFolderOptions)
    folder = _given_folder(context) or options.folder
    documents: list[FolderDocument] = []
    reasons: dict[str, str] = {}

    def skip(path: Path, reason: str) -> None:
        """Record why a file is skipped, naming it by its path within the folder."""
        name = escape_file_name(path.relative_to(folder).as_posix())
        shorten_path = keeps_translation(
            lambda text: escape_file_name(text).replace(escape_file_name(str(path)), name)
        )
        reasons[name] = shorten_path(reason)

    size = 0
    for path in list_documents(folder, skip, (*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES)):
        try:
            documents.append(
                _read_file(context, folder, path, len(documents) + 1, options.max_length)
            )
        except PublisherError as error:
            skip(path, str(error))
            continue
        if (size := size + len(documents[-1].text)) > MAX_CHARACTERS:
            problem = msg(
                "{folder} holds over {limit:,} characters. Name a smaller folder.",
                folder=folder,
                limit=MAX_CHARACTERS,
            )
            raise PermanentError(problem, kind="folder")
    if not documents:
        why = next(
            iter(reasons.values()),
            msg("Put text, Markdown, HTML, PDF, DOCX, CSV or Excel files there."),
        )
        raise PermanentError(
            msg("{folder} has no document that can be read. {reason}", folder=folder, reason=why),
            kind="folder",
        )
    if reasons:
        task.journal.note(
            "skipped", msg("Skipped {count} file(s) that could not be read.", count=len(reasons))
        )
    for each in documents:
        if lines := describe_omissions(each.omissions):
            task.journal.note(f"left out {each.number}", join(" ", [f"{each.title}:", *lines]))
    language = context.settings.language or "en"  # The reasons go into the workflow's own text.
    skipped = [SkippedFile(name, translate(reasons[name], language)) for name in sorted(reasons)]
    return FolderOutput(escape_file_name(folder.name), documents, skipped)


def _given_folder(context: StepContext) -> Path | None:
    """Return the folder given with `--source`, or None.

    `--source` is for the collect step, if the workflow has one.
    """
    given = () if context.settings.find_step("collect") else context.snapshot.sources
    if given and (given[1:] or is_web_address(given[0]) or not Path(given[0]).is_dir()):
        raise UsageError(msg("--source: this workflow reads one folder. Name that."))
    return Path(given[0]) if given else None


def _read_file(
    context: StepContext, folder: Path, path: Path, number: int, max_length: int | None
) -> FolderDocument:
    """Read one document of the folder, or raise `UsageError` if it is empty or too long."""
    name = escape_file_name(path.relative_to(folder).as_posix())
    item = read_document_file(path, context.services.zone)
    if not count_words(item.text):
        raise UsageError(msg("{name} has no text.", name=name))
    if max_length and measure(item.text) > max_length:
        raise UsageError(
            msg(
                "{name} is longer than max_length ({limit:,}). Split it.",
                name=name,
                limit=max_length,
            )
        )
    return FolderDocument(
        name.replace("/", " > "),
        number,
        name,
        item.title,
        item.url,
        item.marked_text or item.text,
        discard_future_date(item.published, context.run.created_at),
        item.omissions,
        item.scanned_pages,
        item.landmarks,
        item.title if item.heading and not name.lower().endswith(TABLE_SUFFIXES) else "",
    )

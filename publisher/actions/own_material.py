"""Starts an article from an editor's own notes and files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from publisher.actions.runs import MAX_TOPIC_LENGTH, extract_links, start_run
from publisher.app import Services
from publisher.articles.omissions import describe_omissions
from publisher.config.inputs import TypedInputs
from publisher.domain import credits
from publisher.domain.articles import Format
from publisher.domain.errors import SettingsError, UsageError
from publisher.domain.runs import Run
from publisher.domain.stories import Document, Omission, Provenance
from publisher.domain.text import Language, count_words, detect_language, one_line, shorten
from publisher.domain.transcripts import split_turns
from publisher.i18n import join, msg, translate
from publisher.runs.snapshot import OwnMaterial
from publisher.sources.documents.off_record import remove_off_record
from publisher.sources.documents.reader import DocumentText, read_document, read_notes
from publisher.sources.passages import is_substantial, quote_opening, split_passages

MAX_PIECES = 8
MAX_CHARACTERS = 500_000  # in all: some twenty hours of talk in Chinese, or eight in English
MAX_CREDIT_LENGTH = 100


@dataclass(frozen=True)
class Piece:
    """One file, or the pasted notes, without what is off the record."""

    name: str  # for the editor alone; it is never stored
    text: str
    omissions: tuple[Omission, ...] = ()
    scanned_pages: tuple[int, ...] = ()
    is_pdf: bool = False
    credit: str = ""  # the editor's, in place of the default

    @property
    def words(self) -> int:
        return count_words(self.text)

    @property
    def is_transcript(self) -> bool:
        return bool(split_turns(self.text))

    def choose_credit(self, language: Language) -> str:
        """Return how readers are told of it: as the editor says, or else by what it looks like."""
        if self.is_transcript:
            default = credits.INTERVIEW
        else:
            default = credits.DOCUMENT if self.is_pdf else credits.NOTES
        return one_line(self.credit) or translate(default, language)

    def describe_gaps(self) -> list[str]:
        """Say what of it will not be used."""
        lines = describe_omissions(self.omissions)
        if self.scanned_pages:
            pages = shorten(", ".join(map(str, self.scanned_pages)), 100)
            lines.append(msg("These pages have no text, and may be scans: {pages}.", pages=pages))
        return lines


@dataclass(frozen=True)
class Assignment:
    """What an editor asks to have written."""

    pieces: Sequence[Piece]
    links: str = ""  # as pasted
    angle: str = ""
    format: Format | None = None
    allows_search: bool = False
    inputs: TypedInputs = ()


def read_file_piece(data: bytes, name: str) -> Piece:
    """Read a file as material, or raise UsageError with its name and what to do."""
    return _build_piece(read_document(data, name), name)


def read_notes_piece(typed: str) -> Piece:
    """Read pasted notes as material."""
    name = msg("The pasted text")
    _require_within_limit(len(typed))
    return _build_piece(read_notes(typed), name)


def _build_piece(read: DocumentText, name: str) -> Piece:
    if not is_substantial(read.text, ""):
        problem = msg("{name} has too little text to write from.", name=name)
        raise UsageError(join(" ", [problem, *describe_omissions(read.omissions[:3])]))
    _require_within_limit(len(read.text))
    return Piece(name, read.text, read.omissions, read.scanned_pages, read.is_pdf)


def require_room(pieces: Sequence[Piece]) -> None:
    """Raise UsageError if these are too many or too long for one article."""
    if len(pieces) > MAX_PIECES:
        raise UsageError(msg("One article takes up to {limit} files.", limit=MAX_PIECES))
    _require_within_limit(sum(len(each.text) for each in pieces))


def _require_within_limit(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UsageError(
            msg(
                "One article takes up to {limit:,} characters of material. Give the parts that "
                "matter.",
                limit=MAX_CHARACTERS,
            )
        )


def choose_language(services: Services, workflow: str | None, pieces: Sequence[Piece]) -> Language:
    """Return the article's language: the workflow's, or else that of the material."""
    stated = services.home.workflow(workflow).settings.language
    return stated or detect_material_language(pieces)


def detect_material_language(pieces: Sequence[Piece]) -> Language:
    """Return the language that the pieces are mostly in."""
    return detect_language(" ".join(each.text[:2000] for each in pieces))


def start_own_article(
    services: Services, workflow: str | None, assignment: Assignment, *, dry_run: bool = False
) -> Run:
    """Validate the assignment, and queue the run that writes its article."""
    loaded, pieces = services.home.workflow(workflow), assignment.pieces
    if not pieces:
        raise UsageError(msg("There is nothing to write from. Give notes or a file."))
    require_room(pieces)
    if not loaded.settings.find_step("pick"):
        raise UsageError(
            msg("The workflow {name} has no pick step. Choose one that has.", name=loaded.name)
        )
    if services.home.model is None:
        raise SettingsError(
            msg("Writing needs a model. Set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL in .env.")
        )
    links = extract_links(services, assignment.links) if assignment.links.strip() else []
    angle, language = _validate_angle(assignment.angle), choose_language(services, workflow, pieces)
    has_transcript = any(each.is_transcript for each in pieces)
    material = OwnMaterial(
        tuple(_build_document(services, each, language) for each in pieces),
        language,
        assignment.format or (Format.INTERVIEW if has_transcript else Format.ANALYSIS),
        angle,
        assignment.allows_search,
    )
    title = angle or quote_opening(pieces[0].text.lstrip("#\n ").partition("\n")[0])
    title = title or material.documents[0].title
    return start_run(
        services,
        workflow,
        links,
        topic=title,
        dry_run=dry_run,
        material=material,
        inputs=assignment.inputs,
    )


def _validate_angle(typed: str) -> str:
    if len(angle := one_line(typed)) > MAX_TOPIC_LENGTH:
        raise UsageError(msg("An angle takes up to {limit} characters.", limit=MAX_TOPIC_LENGTH))
    if remove_off_record(angle)[1]:
        raise UsageError(msg("The angle goes to the model, so it cannot be off the record."))
    return angle


def _build_document(services: Services, piece: Piece, language: Language) -> Document:
    """Make a source of a piece. Readers see only its credit: its heading was not meant for them."""
    if len(credit := piece.choose_credit(language)) > MAX_CREDIT_LENGTH:
        raise UsageError(msg("A credit takes up to {limit} characters.", limit=MAX_CREDIT_LENGTH))
    passages = split_passages(piece.text)
    document = Document(credit, None, credit, None, services.clock(), passages)
    return replace(document, provenance=Provenance.OWN, omissions=piece.omissions)

"""What comes out of a PDF or DOCX file. The child process imports this, so it stays light."""

from dataclasses import dataclass, field
from typing import Literal

MAX_PAGES = 500
MAX_UNPACKED_BYTES = 100_000_000

Problem = Literal["locked", "scan", "damaged", "pages", "too_large", "not_docx"]


@dataclass(frozen=True)
class Extract:
    """A PDF's text, or a DOCX file's HTML."""

    body: str
    title: str = ""  # as printed; the metadata's is often a file's name
    asides: list[str] = field(default_factory=list)  # comments, running headers and hidden text
    scanned_pages: list[int] = field(default_factory=list)
    page_starts: list[tuple[int, int]] = field(default_factory=list)  # offsets, and page numbers
    markup: str = ""  # of a DOCX file, once its body is text


class CannotExtract(Exception):
    """The file gives no text, for the reason named."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem

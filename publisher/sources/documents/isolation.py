"""Has a child process read each PDF or DOCX file, and words why one cannot be read.

PDFium is not thread-safe, which is one more reason to keep it out of the daemon.
"""

import json
import signal
import subprocess
from typing import Literal

from publisher.config.child_process import run_child
from publisher.domain.errors import UsageError
from publisher.i18n import msg
from publisher.sources.documents import worker
from publisher.sources.documents.extract import MAX_PAGES, Extract, Problem


class UnreadableDocument(UsageError):
    """A file gives no text that can be used."""


def extract_in_child(
    kind: Literal["pdf", "docx", "illustrated docx"], data: bytes, name: str
) -> Extract:
    """Extract a file's content in a process of its own. `name` is for error messages."""
    try:
        child = run_child(worker.__name__, kind, data=data)
    except subprocess.TimeoutExpired:
        raise build_refusal("too_large", name) from None
    if child.returncode:
        raise build_refusal("too_large" if child.returncode == -signal.SIGKILL else "damaged", name)
    if "problem" in (result := json.loads(child.stdout)):
        raise build_refusal(result["problem"], name)
    return Extract(**result)


def build_refusal(problem: Problem, name: str) -> UnreadableDocument:
    """Build the error that names a file, what is wrong with it, and what to do."""
    messages = {
        "locked": msg("{name} is locked with a password. Save a copy without one.", name=name),
        "scan": msg(
            "{name} has no text that can be read: it may be a scan. Run text recognition (OCR) "
            "on it, or paste its text.",
            name=name,
        ),
        "damaged": msg("{name} is damaged or cut short. Save or download it again.", name=name),
        "pages": msg(
            "{name} has over {limit} pages. Save the pages that matter as a file of their own.",
            name=name,
            limit=MAX_PAGES,
        ),
        "too_large": msg("{name} takes too much time or memory to read. Split it.", name=name),
        "not_docx": msg(
            "{name} is not a text, Markdown, HTML, PDF, DOCX, CSV or Excel file. Save it as one "
            "of those.",
            name=name,
        ),
    }
    return UnreadableDocument(messages[problem])

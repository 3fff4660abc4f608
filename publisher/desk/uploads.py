"""A file that a form sent."""

from flask import request

from publisher.desk.words import _
from publisher.domain.errors import UsageError
from publisher.domain.text import one_line, shorten


def uploaded_file() -> tuple[bytes, str]:
    """Return the uploaded file's content, and its name for messages. Raises if there is none."""
    file = request.files.get("file")
    if not (file and file.filename):
        raise UsageError(_("Choose a file first."))
    return file.read(), shorten(one_line(file.filename), 100)

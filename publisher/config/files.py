"""Reads a text file as its author's editor or spreadsheet saved it, and writes a file whole."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from publisher.domain.errors import UsageError, describe_os_error
from publisher.i18n import msg
from publisher.text.decoding import USUAL_ENCODINGS, decode

MAX_TEXT_BYTES = 5_000_000
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
OFFICE_FILES = (b"PK\x03\x04", OLD_OFFICE)  # how zip and older Office files start
_SAVE_AS_TEXT = msg("Save it as UTF-8 text.")


def read_text(
    path: Path,
    error: type[UsageError] = UsageError,
    *,
    limit: int = MAX_TEXT_BYTES,
    advice: str = _SAVE_AS_TEXT,
) -> str:
    """Read a text file in any usual encoding, or raise `error` with advice on the fix."""
    data = read_bytes(path, error, limit=limit)
    if data.startswith(OFFICE_FILES):
        problem = msg("{path} is a workbook, a Word file or an archive.", path=path)
        raise error(problem + " " + advice)
    return decode_file(data, str(path), error, advice=advice)


def read_bytes(path: Path, error: type[UsageError] = UsageError, *, limit: int) -> bytes:
    """Read a file of at most `limit` bytes, or raise `error` with advice on the fix."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except PermissionError:
        raise error(
            msg(
                "Cannot read {path}: Permission denied. "
                "Run this as its owner, or take it over: sudo chown {user} {path}",
                path=path,
                user=os.getuid(),
            )
        ) from None
    except OSError as problem:
        reason = describe_os_error(problem)
        raise error(
            msg("Cannot read {path}: {reason}. Check the path.", path=path, reason=reason)
        ) from None
    check_size(data, str(path), error, limit=limit)
    return data


def check_size(data: bytes, name: str, error: type[UsageError] = UsageError, *, limit: int) -> None:
    """Raise `error` if the file called `name` holds more than `limit` bytes."""
    if len(data) > limit:
        raise error(
            msg("{name} is over the limit of {limit:g} MB. Split it.", name=name, limit=limit / 1e6)
        )


def decode_file(
    data: bytes,
    name: str,
    error: type[UsageError] = UsageError,
    *,
    advice: str,
    encodings: Sequence[str] = USUAL_ENCODINGS,
) -> str:
    """Decode a file's bytes and normalize its line ends, or raise `error` if it is not text."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := decode(data, encodings)):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise error(msg("{name} is not text in a known encoding.", name=name) + " " + advice)


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a reader or a kill finds the old or all of the new.

    Raises `OSError`.
    """
    with write_temporary_sibling(path, data) as aside:
        aside.replace(path)


@contextmanager
def write_temporary_sibling(path: Path, data: bytes) -> Iterator[Path]:
    """Write data to a hidden file beside `path`, with its permissions, and yield that file.

    It is deleted afterwards unless the caller renames it.
    """
    aside = path.with_name(f".{uuid4().hex}.tmp")
    try:
        with aside.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, aside)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield aside
    finally:
        aside.unlink(missing_ok=True)

"""Reads a text file as its author's editor or spreadsheet saved it, and writes a file whole."""

import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from charset_normalizer import from_bytes

from publisher.domain.errors import UsageError

MAX_TEXT_BYTES = 5_000_000
# With every encoding on offer, a short GBK file is taken for Big5, Korean or Japanese.
USUAL_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
OFFICE_FILES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text(
    path: Path,
    error: type[UsageError] = UsageError,
    *,
    limit: int = MAX_TEXT_BYTES,
    advice: str = "Save it as UTF-8 text.",
) -> str:
    """Read a text file in any usual encoding, or raise `error` with advice on the fix."""
    saved = read_bytes(path, error, limit=limit)
    if saved.startswith(OFFICE_FILES):
        raise error(f"{path} is a workbook, a Word file or an archive. {advice}")
    return decode(saved, str(path), error, advice=advice)


def read_bytes(path: Path, error: type[UsageError] = UsageError, *, limit: int) -> bytes:
    """Read a file of at most `limit` bytes, or raise `error` with advice on the fix."""
    try:
        with path.open("rb") as file:
            saved = file.read(limit + 1)
    except PermissionError:
        advice = f"Run this as its owner, or take it over: sudo chown {os.getuid()} {path}"
        raise error(f"Cannot read {path}: Permission denied. {advice}") from None
    except OSError as problem:
        raise error(f"Cannot read {path}: {problem.strerror}. Check the path.") from None
    if len(saved) > limit:
        raise error(f"{path} is over the limit of {limit / 1e6:g} MB. Split it.")
    return saved


def decode(saved: bytes, name: str, error: type[UsageError] = UsageError, *, advice: str) -> str:
    """Decode bytes in the likeliest usual encoding and normalize line ends, or raise `error`."""
    text = best_decoding(saved, USUAL_ENCODINGS)
    if text is None or "\0" in text:
        raise error(f"{name} is not text in a known encoding. {advice}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def best_decoding(saved: bytes, encodings: list[str]) -> str | None:
    """Decode bytes in the likeliest of these encodings, preferring UTF-8. None if none fits."""
    found = from_bytes(
        saved,
        cp_isolation=encodings,
        threshold=math.inf,  # However odd the text looks, it is not refused.
        preemptive_behaviour=False,
        language_threshold=1,  # Or English keys make a few words of GBK pass for cp1252.
    )
    # The best come first, but rare characters in UTF-8 can score worse than their bytes in cp1252.
    best = min(found, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    return None if best is None else str(best).lstrip("\ufeff")


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a reader or a kill finds the old or all of the new.

    Raises `OSError`.
    """
    with written_aside(path, data) as aside:
        aside.replace(path)


@contextmanager
def written_aside(path: Path, data: bytes) -> Iterator[Path]:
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

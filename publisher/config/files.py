"""Reads a text file as its author's editor saved it."""

from pathlib import Path

from charset_normalizer import from_bytes

from publisher.domain.errors import UsageError

MAX_TEXT_BYTES = 5_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]


def read_text(path: Path, error: type[UsageError] = UsageError) -> str:
    try:
        with path.open("rb") as file:
            saved = file.read(MAX_TEXT_BYTES + 1)
    except OSError as problem:
        raise error(f"Cannot read {path}: {problem.strerror}.") from None
    if len(saved) > MAX_TEXT_BYTES:
        raise error(f"{path} is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    decoded = from_bytes(saved, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\0" in str(decoded):
        raise error(f"{path} is not a text file. Save it as UTF-8 text.")
    return str(decoded).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

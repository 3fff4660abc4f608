"""Describes a plugin's error with its file and line, and stores it for other processes."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from traceback import extract_tb

from pydantic import ValidationError

from publisher.config.validation import describe_pydantic_error
from publisher.config.yaml_file import format_location
from publisher.domain.secrets import redact_error
from publisher.domain.text import one_line, shorten
from publisher.i18n import join, msg
from publisher.i18n.stored import dump_json, load_json


class PluginContractError(Exception):
    """A plugin is not written, or did not answer, as its role asks."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


def describe_plugin_error(
    error: BaseException, file: str | None = None, line: int | None = None
) -> str:
    """Describe an exception in one line, with its file and line number and no secrets.

    The line is the last one of `file` that it passed through; by default, of any file.
    """
    frames = [f for f in extract_tb(error.__traceback__) if file in (None, f.filename)]
    if frames:
        file, line = frames[-1].filename, frames[-1].lineno
    problem = f"{type(error).__name__}: {error}"
    if isinstance(error, PluginContractError):
        problem, line = str(error), error.line or line
    elif isinstance(error, SyntaxError) and error.filename and Path(error.filename).is_file():
        problem, file, line = f"{type(error).__name__}: {error.msg}", error.filename, error.lineno
    elif isinstance(error, ValidationError):  # Its own text repeats values, which may be secret.
        first = error.errors()[0]
        field = " ".join(map(str, (error.title, *first["loc"][:1])))
        problem = join(": ", [field, describe_pydantic_error(first)])
    elif isinstance(error, SystemExit):
        problem = msg("it called sys.exit({code}).", code=repr(error.code))
    where = format_location(short_path(file or ""), line)
    return msg(
        "{where}: {problem}", where=where, problem=shorten(one_line(redact_error(problem)), 500)
    )


def short_path(file: str) -> str:
    """Return the last two parts of a path, such as "plugins/feed.py"."""
    return "/".join(Path(file).parts[-2:])


@dataclass(frozen=True)
class LastErrorFile:
    """A file that holds one plugin part's latest failure, for other processes to read.

    It is kept until a call succeeds or the part's code changes.
    """

    path: Path
    version: str

    def read(self) -> str | None:
        """Return the stored message, or None if there is none for this version of the code."""
        with suppress(OSError):
            version, _, message = self.path.read_text("utf-8", "replace").partition("\n")
            if version == self.version:
                return _load_message(message)
        return None

    def write(self, message: str) -> None:
        """Store the message with the code's version, ignoring a failure to write."""
        with suppress(OSError):  # A home in which nothing has run has no folder for it.
            self.path.parent.mkdir(exist_ok=True)
            self.path.write_text(f"{self.version}\n{dump_json(message)}", "utf-8", "replace")

    def clear(self) -> None:
        """Delete the stored message, if there is one."""
        with suppress(OSError):
            self.path.unlink()


def _load_message(stored: str) -> str:
    """Read a message stored as JSON, or the plain text that an earlier version stored."""
    with suppress(ValueError):
        return str(load_json(stored))
    return stored

"""A journal kept in a file of JSON lines."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout

from publisher.domain.errors import Refused, StorageError, UsageError, describe_os_error
from publisher.domain.journal import EntriesInMemory, Entry, from_json, to_json
from publisher.i18n import msg
from publisher.i18n.stored import dump_json, load_json

# The first entry tells the two kinds of journal apart. No step's name starts with a space.
CONVERSATION_MARK = " conversation"
_OPENING = b'{"key": " '


class EntriesInFile(EntriesInMemory):
    """Journal entries held in memory, and appended to a file so that they survive a crash.

    Any process may read the file at any time. One that writes holds its `lock`.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self._lock = path, Lock()
        expanded = os.path.expanduser(path)  # noqa: PTH111  (pathlib's raises for "~notes.jsonl")
        self._file = Path(os.path.realpath(expanded))  # One lock, by whatever name it is opened.
        self._loaded = 0  # bytes
        self.load()

    def load(self) -> None:
        """Read the whole lines that have been added to the file since it was last read."""
        with self._lock, self._reporting_errors():
            if not self._file.exists() and not self._loaded:
                return
            if self._file.exists() and not self._file.is_file():
                raise self._unreadable_error()
            if self._file.stat().st_size < self._loaded:
                raise Refused(msg("{path} has been replaced. Open it again.", path=self.path))
            with self._file.open("rb") as file:
                file.seek(self._loaded)
                for line in file:
                    if not line.endswith(b"\n"):
                        self._check_torn_line(line)
                        break
                    self._load_line(line)

    @contextmanager
    def lock(self, wait_seconds: float = 0) -> Iterator[None]:
        """Become the file's only writer, catch up with it, and cut off a line torn by a kill."""
        with ExitStack() as held:
            with self._reporting_errors():
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
                try:
                    held.enter_context(FileLock(f"{self._file}.lock", timeout=wait_seconds))
                except Timeout:
                    busy = msg("Another program is running on {path}.", path=self.path)
                    raise Refused(busy) from None
                self.load()
                with self._lock:
                    if self._file.exists() and self._file.stat().st_size > self._loaded:
                        os.truncate(self._file, self._loaded)
            yield

    def write(self, entry: Entry) -> None:
        """Append an entry to the file, and then keep it in memory."""
        with self._lock:
            self._append(to_json(entry))
            super().write(entry)

    def forget(self, key: str) -> None:
        """Delete an entry, by appending a line that marks its key as gone."""
        with self._lock:
            self._append({"key": key, "gone": True})
            super().forget(key)

    def _load_line(self, line: bytes) -> None:
        try:
            record = load_json(line)
            if record.get("gone"):
                super().forget(record["key"])
            else:
                super().write(from_json(Entry, record))
        except (ValueError, AttributeError, KeyError):
            raise self._unreadable_error() from None
        self._loaded += len(line)

    def _check_torn_line(self, line: bytes) -> None:
        """Refuse an unfinished last line that is not the start of an entry."""
        if self._loaded:
            ours = b'{"key"'.startswith(line[:6].rstrip(b"\0"))  # A power cut can leave zeros.
        else:
            ours = _OPENING.startswith(line[: len(_OPENING)])
        if not ours:
            raise self._unreadable_error()

    def _append(self, record: object) -> None:
        """Append one JSON line to the file, and sync it to disk."""
        # A file's name, which an entry may hold, need not be UTF-8.
        line = (dump_json(record) + "\n").encode(errors="backslashreplace")
        with self._reporting_errors():
            end = self._file.stat().st_size if self._file.exists() else 0
            try:
                with open(self._file, "ab", opener=_open_privately) as file:
                    file.write(line)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                with suppress(OSError):  # Or the next entry would be joined to half of this one.
                    os.truncate(self._file, end)
                raise
        if end == self._loaded:
            self._loaded += len(line)

    def _unreadable_error(self) -> UsageError:
        if self._loaded:
            problem = msg(
                "{path} is damaged after byte {count:,}. Restore it from a backup.",
                path=self.path,
                count=self._loaded,
            )
            return UsageError(problem)
        return UsageError(msg("{path} is not a journal. Name another file.", path=self.path))

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = describe_os_error(error)
            raise StorageError(
                msg("The journal {path} cannot be used: {reason}", path=self.path, reason=reason)
            ) from error


def _open_privately(path: str, flags: int) -> int:
    """Open a file that, if it is new, only its owner can read: it holds what people said."""
    return os.open(path, flags, 0o600)


def open_journal_file(path: Path, held: ExitStack) -> EntriesInFile:
    """Load and lock a workflow's journal file. The lock lasts until `held` is closed."""
    entries = EntriesInFile(path)
    held.enter_context(entries.lock())
    if entries.read(CONVERSATION_MARK):
        raise UsageError(msg("{path} is a conversation's journal. Name another file.", path=path))
    return entries

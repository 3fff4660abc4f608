"""A journal kept in a file of JSON lines."""

import os
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout

from publisher.domain.errors import Refused, UsageError
from publisher.domain.journal import EntriesInMemory, Entry, from_json, to_json
from publisher.i18n import msg
from publisher.i18n.stored import dump_json, load_json


class EntriesInFile(EntriesInMemory):
    """Journal entries held in memory, and appended to a file so that they survive a crash."""

    def __init__(self, path: Path) -> None:
        """Load the file's entries, cutting off a last line that a kill left incomplete."""
        super().__init__()
        self._path, self._lock = path, Lock()
        saved = path.read_bytes() if path.exists() else b""
        *whole, torn = saved.split(b"\n")
        try:
            if not b'{"key"'.startswith(torn[:6]):
                raise ValueError(torn)
            for record in map(load_json, whole):
                if record.get("gone"):
                    super().forget(record["key"])
                else:
                    super().write(from_json(Entry, record))
        except (ValueError, AttributeError):
            raise UsageError(
                msg("{path} is not a journal. Name another file.", path=path)
            ) from None
        if torn:  # A kill cut the last line short.
            os.truncate(path, len(saved) - len(torn))

    def write(self, entry: Entry) -> None:
        """Append an entry to the file, and then keep it in memory."""
        self._append(to_json(entry))
        super().write(entry)

    def forget(self, key: str) -> None:
        """Delete an entry, by appending a line that marks its key as gone."""
        self._append({"key": key, "gone": True})
        super().forget(key)

    def _append(self, record: object) -> None:
        """Append one JSON line to the file, and sync it to disk."""
        line = dump_json(record) + "\n"
        with self._lock, self._path.open("ab") as file:
            file.write(line.encode(errors="backslashreplace"))  # A file's name may not be UTF-8.
            file.flush()
            os.fsync(file.fileno())


def open_journal_file(path: Path, held: ExitStack) -> EntriesInFile:
    """Lock and load a journal file. The lock lasts until `held` is closed."""
    try:
        held.enter_context(FileLock(f"{path}.lock", timeout=0))
    except Timeout:
        raise Refused(msg("Another program is running on {path}.", path=path)) from None
    return EntriesInFile(path)

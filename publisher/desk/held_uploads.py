"""Holds an uploaded table of reads in memory, from its preview until the editor confirms it."""

import time
from dataclasses import dataclass, field
from secrets import token_urlsafe
from threading import Lock

from flask import current_app

from publisher.config.sheets import MAX_ROWS
from publisher.desk.context import get_editor
from publisher.domain.errors import NotFound
from publisher.i18n import msg
from publisher.readership.tables.table import ReadsTable

_SECONDS_HELD = 3600
_MAX_UPLOADS = 20


@dataclass(frozen=True)
class HeldUpload:
    """A table that an editor has uploaded, and not yet imported."""

    editor: str
    name: str
    table: ReadsTable
    token: str = field(default_factory=lambda: token_urlsafe(12))
    at: float = field(default_factory=time.monotonic)


class HeldUploads:
    """Remembers the last hour's uploads, until the daemon stops."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._uploads: list[HeldUpload] = []

    def add(self, upload: HeldUpload) -> None:
        """Hold an upload, forgetting the oldest if there are too many, or too many rows."""
        with self._lock:
            held = [*self._list_fresh(), upload][-_MAX_UPLOADS:]
            while held[1:] and sum(len(each.table.rows) for each in held) > MAX_ROWS:
                del held[0]
            self._uploads = held

    def get(self, token: str) -> HeldUpload:
        """Return the logged-in editor's upload with this token, or raise NotFound."""
        for each in self._list_fresh():
            if (each.token, each.editor) == (token, get_editor()):
                return each
        raise NotFound(
            msg("That upload was imported already, or has waited too long. Upload it again.")
        )

    def remove(self, token: str) -> None:
        """Forget an upload."""
        with self._lock:
            self._uploads = [each for each in self._list_fresh() if each.token != token]

    def _list_fresh(self) -> list[HeldUpload]:
        return [each for each in self._uploads if each.at > time.monotonic() - _SECONDS_HELD]


def get_held_uploads() -> HeldUploads:
    """Return the current app's uploads."""
    uploads: HeldUploads = current_app.extensions.setdefault("uploads", HeldUploads())
    return uploads

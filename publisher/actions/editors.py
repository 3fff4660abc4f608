"""Who may use the desk, and logging in."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from hashlib import sha256
from unicodedata import normalize

from werkzeug.security import check_password_hash, generate_password_hash

from publisher.domain.errors import NotFound, Refused, UsageError
from publisher.domain.text import fold, one_line
from publisher.storage.editors import Attempt
from publisher.storage.store import Store

LOGIN_LASTS = timedelta(days=30)
NAME_CHARACTERS = 40
MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH = 8, 200
_WINDOW = timedelta(minutes=15)
_BY_NAME_AND_ADDRESS, _BY_ADDRESS, _BY_NAME = 5, 20, 30
_EASY_TO_TYPE = "abcdefghjkmnpqrstuvwxyz23456789"


def new_password() -> str:
    return "-".join("".join(secrets.choice(_EASY_TO_TYPE) for _ in range(4)) for _ in range(4))


def add_editor(store: Store, name: str, password: str) -> str:
    """Returns the name as it is kept."""
    if not 0 < len(name := one_line(name)) <= NAME_CHARACTERS:
        raise UsageError(f"An editor's name takes 1 to {NAME_CHARACTERS} characters.")
    if not store.editors.add(name, _hashed(password)):
        raise Refused(
            f"There is already an editor {name}. "
            "`publisher editors reset-password` gives them a new password."
        )
    return name


def reset_password(store: Store, name: str, password: str) -> None:
    if not store.editors.set_password(one_line(name), _hashed(password)):
        raise _no_such_editor(name)


def remove_editor(store: Store, name: str) -> None:
    if not store.editors.remove(one_line(name)):
        raise _no_such_editor(name)


def log_in(store: Store, name: str, password: str, address: str) -> str:
    """Returns the token of the new login."""
    attempt = Attempt(fold(one_line(name))[: 4 * NAME_CHARACTERS], address)

    def allowed(failed: Sequence[Attempt]) -> bool:
        return (
            failed.count(attempt) < _BY_NAME_AND_ADDRESS
            and sum(each.address == attempt.address for each in failed) < _BY_ADDRESS
            and sum(each.editor == attempt.editor for each in failed) < _BY_NAME
        )

    now = store.editors.clock()
    if not store.editors.attempt(attempt, now - _WINDOW, allowed):
        raise Refused("Too many failed attempts. Try again in 15 minutes.", kind="too_many")
    editor = store.editors.get(attempt.editor)
    # An unknown name takes as long as a known one, so that timing gives no name away.
    right = check_password_hash(editor.password_hash if editor else _decoy(), _as_kept(password))
    if not (editor and right):
        raise Refused("That name and password do not match.", kind="credentials")
    token = secrets.token_urlsafe(32)
    store.editors.log_in(attempt, _fingerprint(token), now + LOGIN_LASTS)
    return token


def logged_in(store: Store, token: str) -> str | None:
    return store.editors.logged_in(_fingerprint(token))


def log_out(store: Store, token: str) -> None:
    store.editors.log_out(_fingerprint(token))


def _hashed(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(kept := _as_kept(password)) <= MAX_PASSWORD_LENGTH:
        raise UsageError(
            f"A password takes {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters."
        )
    return generate_password_hash(kept)


def _as_kept(password: str) -> str:
    """Phones add a space after a pasted word, and Chinese keyboards type full-width marks."""
    return normalize("NFKC", password).strip()


@cache
def _decoy() -> str:
    return generate_password_hash(new_password())


def _fingerprint(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def _no_such_editor(name: str) -> NotFound:
    return NotFound(f"There is no editor {name!r}. `publisher editors list` shows them.")

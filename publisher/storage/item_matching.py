"""Matches a source's new listing with its stored items, where links alone would mislead."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

ItemRow = Mapping[Any, Any]
Rows = Mapping[str, ItemRow]  # by key


def match_rows(rows: Rows, stored: Sequence[ItemRow]) -> Rows:
    """Return a new listing's rows, with keys and identities matched to the stored items.

    An entry seen before keeps its identity, so it stays covered.
    """
    known = {row["key"]: row for row in stored}
    rows = _with_stored_keys(rows, stored)
    shared = _shared_links(rows, stored)
    matched = {}
    for key, row in rows.items():
        if row["identity"] in shared:
            # The page is about all of them, so each is its own story, from its own text.
            own = sha256(f"{row['identity']} {key}".encode()).hexdigest()[:16]
            row = {**row, "identity": own, "has_page": False, "digest": f"{row['digest']}+"}
        if (earlier := known.get(key)) and not _are_different_entries(row, earlier):
            row = {**row, "identity": earlier["identity"]}
        matched[key] = row
    return matched


def _with_stored_keys(rows: Rows, stored: Sequence[ItemRow]) -> Rows:
    """Give back its stored key to each entry that has returned under another.

    That happens when a link holds a session id. A parameter's name cannot tell: `sid` is a session
    on one site and a story on the next.
    """
    known = {row["key"] for row in stored}
    still_listed = {_signature(row) for row in stored if row["key"] in rows}
    gone: dict[object, list[str]] = defaultdict(list)
    for row in stored:
        if (signature := _signature(row)) not in still_listed:
            gone[signature].append(row["key"])
    renamed = {}
    for key, row in reversed(list(rows.items())):
        earlier = None if key in known else gone.get(_signature(row))
        own = earlier.pop() if earlier else key
        renamed[own] = {**row, "key": own}
    return dict(reversed(renamed.items()))


def _signature(row: ItemRow) -> object:
    """Return what identifies an entry apart from its key: bare link, title, lead and date."""
    path = (row["url"] or "").partition("?")[0].partition(";")[0]
    return path, row["title"], row["lead"], row["published"]


def _shared_links(rows: Rows, stored: Sequence[ItemRow]) -> set[str]:
    """The identities of the pages that several entries link to, now or one after another."""
    linking = [row for row in rows.values() if row["url"] and row["has_page"]]
    first = {row["identity"]: row for row in reversed(linking)}
    shared = {
        row["identity"] for row in linking if _are_different_entries(row, first[row["identity"]])
    }
    by_url = {row["url"]: row for row in linking}
    for earlier in stored:
        row = by_url.get(earlier["url"])
        if row and earlier["key"] not in rows and _are_different_entries(row, earlier):
            shared.add(row["identity"])
    return shared


def _are_different_entries(one: ItemRow, other: ItemRow) -> bool:
    """Return whether two rows are separate entries, rather than one and its correction.

    A correction changes only one of the title, the lead and the date.
    """
    changes = [one[name] != other[name] for name in ("title", "lead", "published")]
    return sum(changes) > 1 or (changes[0] and not one["lead"])

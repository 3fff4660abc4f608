"""The marks in a post's content that say which delivery it is, and which write it holds.

The key is in a comment. The stamp is an empty span, which outlasts plugins that strip comments.
"""

import re
from typing import NamedTuple

from publisher.render.wordpress import wrap_block

_STAMP = re.compile(r'<span data-publisher="pub:(\w+):(\w*)"\s*></span>')
_KEY = re.compile(r"<!-- pub:(\w+) -->")


class Stamp(NamedTuple):
    """The delivery key and write id that are stamped in a post's content."""

    key: str = ""
    write_id: str = ""


def marker(key: str) -> str:
    """Return the HTML comment that marks a post with a delivery's key."""
    return f"<!-- pub:{key} -->"


def marker_block(key: str) -> str:
    """Return the key's marker inside an HTML block.

    Outside a block, the editor would show the marker as an empty Classic block.
    """
    return wrap_block("html", marker(key))


def add_stamp(content: str, key: str, write_id: str) -> str:
    """Add the empty span that carries the key and write id to a post's content."""
    # In a post made without blocks, one block would switch off WordPress's own paragraphs.
    if marker(key) not in content and "<!-- wp:" in content:
        content += f"\n\n{marker_block(key)}"
    before, found, after = content.rpartition(marker(key))
    span = f'<span data-publisher="pub:{key}:{write_id}"></span>'
    return before + found + span + after if found else content + span


def split_stamp(content: str) -> tuple[str, Stamp]:
    """Return the content without its stamp, and the stamp."""
    stamps = _STAMP.findall(content)
    return _STAMP.sub("", content), Stamp(*stamps[-1]) if stamps else Stamp()


def keys_in(content: str, stamp: Stamp) -> set[str]:
    """Return the delivery keys found in a post's marker comments and stamp."""
    return {*_KEY.findall(content), stamp.key} - {""}


def remove_marker(content: str, key: str) -> str:
    """Return the content without the key's marker and its block."""
    whole = rf"<!-- wp:html -->\s*(?:{re.escape(marker(key))})?\s*<!-- /wp:html -->"
    return re.sub(whole, "", content).replace(marker(key), "").strip()

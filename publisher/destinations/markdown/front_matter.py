"""Edits the front matter of a published Markdown file, which a person may have edited too.

It is handled by line, so that their comments stay and a slip in their YAML doesn't lose the file.
"""

import json
import re
from collections.abc import Mapping
from datetime import datetime

from publisher.domain.text import one_line
from publisher.text.front_matter import parse_front_matter, split_front_matter

_KEY = re.compile(r"""^publisher_key:\s*["']?(\w+)""", re.MULTILINE)
_DRAFT = re.compile(r"""^(draft[ \t]*:)[ \t]*["']?(\w*)["']?""", re.MULTILINE | re.IGNORECASE)
_ENTRY = re.compile(r"""["']?([^\s#"'-][^:"']*?)["']?[ \t]*:(?:\s|$)""")


def read_key(front: str) -> str:
    """Return the `publisher_key` in the front matter, or "" if there is none."""
    return found[1] if (found := _KEY.search(front)) else ""


def is_draft(front: str) -> bool:
    """Return whether the front matter sets `draft` to true."""
    return any(found[2].lower() in ("true", "yes", "on") for found in _DRAFT.finditer(front))


def set_draft(text: str, draft: bool) -> str:
    """Return a file's text with its `draft` flag set or added, and nothing else changed."""
    front, _ = split_front_matter(text)
    changed, lines = _DRAFT.subn(rf"\1 {_to_yaml(draft)}", front)
    if not lines:
        changed += f"draft: {_to_yaml(draft)}" + ("\r\n" if front.endswith("\r\n") else "\n")
    return text.replace(front, changed, 1)


def read_values(front: str) -> dict[str, list[str]] | None:
    """Parse front matter into a list of texts for each lower-case key. None if it is broken."""
    if (loaded := parse_front_matter(front)) is None:
        return None
    stated = {}
    for key, value in loaded.items():
        texts = [
            text
            for text in (value if isinstance(value, list) else [value])
            if isinstance(text, str)
        ]
        stated[key] = list(filter(None, map(one_line, texts)))
    return stated


def split_entries(front: str) -> dict[str, str]:
    """Split front matter into the raw lines of each top-level key and comment, in order."""
    found: dict[str, str] = {}
    key = comment = ""
    for number, line in enumerate(re.findall(r".*\n", front)):
        if entry := _ENTRY.match(line):
            key = entry[1]
        comment = f"#{number}" if line.startswith("#") else ""
        found[comment or key] = found.get(comment or key, "") + line
    return found


def render(fields: Mapping[str, object], earlier: Mapping[str, str]) -> str:
    """Render front matter with its dashes: the `earlier` entries, overridden by `fields`."""
    return f"---\n{_render_entries(fields, earlier)}---\n"


def set_fields(text: str, fields: Mapping[str, object]) -> str:
    """Return a file's text with these fields set or added, and nothing else changed."""
    front, _ = split_front_matter(text)
    return text.replace(front, _render_entries(fields, split_entries(front)), 1)


def _render_entries(fields: Mapping[str, object], earlier: Mapping[str, str]) -> str:
    """Render the lines of the `earlier` entries, overridden by `fields`."""
    lines = {key.lower() if key.lower() in fields else key: text for key, text in earlier.items()}
    lines |= {key: f"{key}: {_to_yaml(value)}\n" for key, value in fields.items()}
    return "".join(lines.values())


def _to_yaml(value: object) -> str:
    """Format a value for YAML: a time in ISO form, and anything else as JSON.

    JSON means the same in every version of YAML, where a bare `no` or `1:30` does not.
    """
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return json.dumps(value, ensure_ascii=False)

"""The YAML at the top of a Markdown file that a person may have edited.

It is handled by line, so that their comments stay and a slip in their YAML doesn't lose the file.
"""

import json
import re
from collections.abc import Mapping
from datetime import datetime

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from publisher.domain.text import one_line

_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?\n)---[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_KEY = re.compile(r"""^publisher_key:\s*["']?(\w+)""", re.MULTILINE)
_DRAFT = re.compile(r"""^(draft[ \t]*:)[ \t]*["']?(\w*)["']?""", re.MULTILINE | re.IGNORECASE)
_ENTRY = re.compile(r"""["']?([^\s#"'-][^:"']*?)["']?[ \t]*:(?:\s|$)""")


def split(text: str) -> tuple[str, str]:
    """Split a Markdown file into its front matter, without the dashes, and its body."""
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def key_in(front: str) -> str:
    """Return the `publisher_key` in the front matter, or "" if there is none."""
    return found[1] if (found := _KEY.search(front)) else ""


def is_draft(front: str) -> bool:
    """Return whether the front matter sets `draft` to true."""
    return any(found[2].lower() in ("true", "yes", "on") for found in _DRAFT.finditer(front))


def with_draft(text: str, draft: bool) -> str:
    """Return a file's text with its `draft` flag set or added, and nothing else changed."""
    front, _ = split(text)
    changed, lines = _DRAFT.subn(rf"\1 {_to_yaml(draft)}", front)
    if not lines:
        changed += f"draft: {_to_yaml(draft)}" + ("\r\n" if front.endswith("\r\n") else "\n")
    return text.replace(front, changed, 1)


def values(front: str) -> dict[str, list[str]] | None:
    """Parse front matter into a list of texts for each lower-case key. None if it is broken."""
    try:
        loaded = YAML(typ="base").load(front)
    except (YAMLError, RecursionError):
        return None
    if not isinstance(loaded, dict):
        return None
    stated = {}
    for key, value in loaded.items():
        texts = [
            text
            for text in (value if isinstance(value, list) else [value])
            if isinstance(text, str)
        ]
        stated[str(key).lower()] = list(filter(None, map(one_line, texts)))
    return stated


def entries(front: str) -> dict[str, str]:
    """Split front matter into the raw lines of each top-level key and comment, in order."""
    found: dict[str, str] = {}
    key = comment = ""
    for number, line in enumerate(re.findall(r".*\n", front)):
        if entry := _ENTRY.match(line):
            key = entry[1]
        comment = f"#{number}" if line.startswith("#") else ""
        found[comment or key] = found.get(comment or key, "") + line
    return found


def written(fields: Mapping[str, object], earlier: Mapping[str, str]) -> str:
    """Render front matter with its dashes: the `earlier` entries, overridden by `fields`."""
    lines = {key.lower() if key.lower() in fields else key: text for key, text in earlier.items()}
    lines |= {key: f"{key}: {_to_yaml(value)}\n" for key, value in fields.items()}
    return f"---\n{''.join(lines.values())}---\n"


def _to_yaml(value: object) -> str:
    """Format a value for YAML: a time in ISO form, and anything else as JSON.

    JSON means the same in every version of YAML, where a bare `no` or `1:30` does not.
    """
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return json.dumps(value, ensure_ascii=False)

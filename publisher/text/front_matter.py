"""Reads the YAML between two `---` lines at the top of a Markdown file."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

_KEY = re.compile(r"""^["']?[\w-]+["']?[ \t]*:""", re.MULTILINE)


def split_front_matter(text: str) -> tuple[str, str]:
    """Split a Markdown file into its front matter, without the `---` lines, and its body.

    The front matter is "" if there is none. Prose between two rules belongs to the body.
    """
    from frontmatter.default_handlers import YAMLHandler  # Most commands do not need its PyYAML.

    try:
        front, body = YAMLHandler().split(top := text.lstrip("\ufeff \t\r\n"))
    except ValueError:
        return "", text
    if not YAMLHandler().detect(top) or (front.strip() and not _KEY.search(front)):
        return "", text
    return front.removeprefix("\n"), body.removeprefix("\n")


def parse_front_matter(front: str) -> dict[str, Any] | None:
    """Parse front matter into its values by lower-case key, or return None if it is broken.

    Every value stays the text that was typed: `no` is not False, and `1:30` is not 90.
    """
    try:
        fields = YAML(typ="base").load(front)
    except (YAMLError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    return {str(key).lower(): value for key, value in fields.items()}

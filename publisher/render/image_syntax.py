"""Lets an image, but never a link, point at a stored picture or a file."""

import re
from collections.abc import Callable
from typing import TypeVar

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, image

from publisher.domain.posts import STORED_IMAGE

SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)

# A path has no scheme, though it may have a drive letter.
_PATH = re.compile(r"[A-Za-z]:(?:/|%5C)|(?!//)[^:/]*(?:/|$)")
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|bmp|tiff?)$", re.IGNORECASE)
_MAX_DEFINITION_LINES = 5

_State = TypeVar("_State", StateBlock, StateInline)


class _ImageUrlValidator(MarkdownIt):
    """Accepts a web address, a stored picture or a file's path as an image's address."""

    def validateLink(self, url: str) -> bool:
        return bool(
            url and (WEB_ADDRESS.match(url) or STORED_IMAGE.fullmatch(url) or _PATH.match(url))
        )


class _DefinitionUrlValidator(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Accept a safe link, a stored picture or a picture file's path in a link definition.

        Any word is a path, and `[Note]: unconfirmed` must stay in the text.
        """
        picture = _PATH.match(url) and _PICTURE_FILE.search(url)
        return bool(SAFE_LINK.match(url) or STORED_IMAGE.fullmatch(url) or picture)


def local_images(parser: MarkdownIt) -> None:
    """Let a markdown-it parser accept stored pictures and file paths in images, not in links.

    The parser has one test for every address, so two rules borrow another's.
    """
    parser.inline.ruler.at("image", _with_url_validator(_ImageUrlValidator(), parser, image))
    parser.block.ruler.at(
        "reference",
        _with_url_validator(_DefinitionUrlValidator(), parser, _bounded_definition_rule),
    )
    parser.core.ruler.after("inline", "unlink_files", _unwrap_unsafe_links)


def _bounded_definition_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parse a link definition, looking only a few lines ahead.

    The library's rule reads on to the next blank line, once for each definition of a list.
    """
    last, state.lineMax = state.lineMax, min(state.lineMax, line + _MAX_DEFINITION_LINES)
    try:
        return reference(state, line, end, silent)
    finally:
        state.lineMax = last


def _with_url_validator(
    judge: MarkdownIt, parser: MarkdownIt, rule: Callable[..., bool]
) -> Callable[..., bool]:
    """Wrap a parser rule so that it validates addresses with `judge` instead of `parser`."""
    judge.options, judge.block, judge.inline = parser.options, parser.block, parser.inline

    def wrapped(state: _State, *rest: object) -> bool:
        usual, state.md = state.md, judge
        try:
            return rule(state, *rest)
        finally:
            state.md = usual

    return wrapped


def _unwrap_unsafe_links(state: StateCore) -> None:
    """Remove each link that is not http(s) or mailto, keeping its text.

    A link can reach a picture's path through a definition, or from inside alt text.
    """
    parents = list(state.tokens)
    for parent in parents:
        kept, unsafe = [], []
        for token in parent.children or ():
            if token.type == "link_open":
                unsafe.append(not SAFE_LINK.match(str(token.attrs["href"])))
                if unsafe[-1]:
                    continue
            elif token.type == "link_close" and unsafe.pop():
                continue
            kept.append(token)
        if parent.children:
            parent.children = kept
            parents += [token for token in kept if token.children]

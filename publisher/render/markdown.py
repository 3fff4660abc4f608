"""Reads an article's Markdown, and writes Markdown that is safe to publish."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from types import MappingProxyType

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from mdit_py_cjk_friendly import cjk_friendly, is_cjk

from publisher.domain.citations import CITATION_GROUP, parse_citations
from publisher.domain.posts import STORED_IMAGE, Post, Reference, UploadedImage
from publisher.domain.text import one_line, strip_controls
from publisher.render.image_syntax import SAFE_LINK, local_images
from publisher.render.limits import Budget, OverLimit, bounded, check_length

SOURCES_HEADING = {"zh": "参考来源", "en": "Sources"}
NONE_PLACED: Mapping[str, UploadedImage] = MappingProxyType({})

_TEXTS_KEPT = 16
_INLINE_MARKUP = re.compile(
    r"""[`\[\]|]
    | \\(?![A-Za-z0-9])
    | (?<![ ])\* | \*(?![ ])
    | (?<![A-Za-z0-9])_ | _(?![A-Za-z0-9])
    | (?<![^~])~ | ~(?![^~])
    | <(?![ ])
    | &(?=\#?\w+;)
    | \{(?=[{%:\#.])  # the templates and attribute lists of static-site generators
    | 【(?=\^?[Ssſ]\d)
    """,
    re.VERBOSE,
)
# Some generators ignore a backslash before these, so they become character references.
_REFERENCES = {"<": "&lt;", "&": "&amp;", "{": "&#123;", "【": "&#12304;"}
# Each match is the place for a backslash.
_BLOCK_MARKUP = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=>|(?:[-+*]|#{1,6})(?:\s|$)|[-=\s]+$))")
_CLOSING_HASHES = re.compile(r"(?<=\s)(?=#+$)")
_ALIGNMENT_RULES = {"left": ":--", "center": ":-:", "right": "--:"}


class _Parser(MarkdownIt):
    """A Markdown parser that accepts only http(s) and mailto links."""

    def validateLink(self, url: str) -> bool:
        return bool(SAFE_LINK.match(url))


def _drop_citation_definitions(state: StateCore) -> None:
    """Delete the link definitions whose label is a citation mark.

    A model's closing `[S1]: https://…` would turn every `[S1]` into a link.
    """
    definitions = state.env.get("references", {})
    for label in [label for label in definitions if CITATION_GROUP.fullmatch(f"[{label}]")]:
        del definitions[label]


def _mark_citations(state: StateCore) -> None:
    """Turn citation marks such as `[S1]` into tokens, and join wrapped lines of Chinese.

    Runs while escaped characters are still tokens of their own, so they form no mark.
    """
    for block in state.tokens:
        if block.children:
            tokens = _without_chinese_soft_breaks(block.children)
            block.children = [
                part
                for token in tokens
                for part in _split_at_citations(token, state.env["numbers"])
            ]


def _without_chinese_soft_breaks(tokens: list[Token]) -> Iterator[Token]:
    """Yield the tokens without soft breaks between Chinese characters, which show as spaces."""
    for index, token in enumerate(tokens):
        if token.type == "softbreak" and 0 < index < len(tokens) - 1:
            before, after = tokens[index - 1].content[-1:], tokens[index + 1].content[:1]
            if is_cjk(before) and is_cjk(after):
                continue
        yield token


def _split_at_citations(token: Token, numbers: Mapping[int, int] | None) -> Iterator[Token]:
    """Split a text token into text and citation tokens, renumbered by `numbers` if given."""
    if token.type != "text":
        yield token
        return
    start = 0
    for mark in CITATION_GROUP.finditer(token.content):
        sources = list(dict.fromkeys(citation.source for citation in parse_citations(mark[0])))
        if numbers is not None:
            sources = sorted(numbers[source] for source in sources if source in numbers)
        before = token.content[start : mark.start()]
        start = mark.end()
        if not sources and not token.content[start : start + 1].isalnum():
            before = before.rstrip(" ")
        if before:
            yield token.copy(content=before)
        if sources:
            yield Token("citation", "", 0, markup=mark[0], meta={"sources": sources})
    if token.content[start:]:
        yield token.copy(content=token.content[start:])


def _drop_decoded_controls(state: StateCore) -> None:
    """Remove control characters from the parsed tokens' text and titles.

    `&#x202E;`, or `%1B` in an address that is shown, becomes a character only in parsing.
    """
    tokens = [token for block in state.tokens for token in block.children or ()]
    for token in tokens:
        token.content = strip_controls(token.content)
        if "title" in token.attrs:
            token.attrs["title"] = strip_controls(str(token.attrs["title"]))
        tokens += token.children or ()


# This preset is CommonMark with tables and strikethrough.
_PARSER = _Parser("js-default", {"html": False}).use(bounded).use(cjk_friendly).use(local_images)
_PARSER.core.ruler.before("inline", "cited_definitions", _drop_citation_definitions)
_PARSER.core.ruler.before("text_join", "citations", _mark_citations)
_PARSER.core.ruler.push("controls", _drop_decoded_controls)
# markdown-it builds its rule tables on first use, and another thread would see them half built.
for _ruler in (
    _PARSER.core.ruler,
    _PARSER.block.ruler,
    _PARSER.inline.ruler,
    _PARSER.inline.ruler2,
):
    _ruler.getRules("")


def check_markdown(markdown: str) -> None:
    """Raise `OverLimit` if the text is too long, or too costly to lay out."""
    check_length(markdown)
    _strict_tokens(markdown)


@lru_cache(maxsize=_TEXTS_KEPT)
def _strict_tokens(markdown: str) -> list[Token]:
    """Parse Markdown into cached tokens, or raise `OverLimit` if it is past a limit."""
    return _PARSER.parse(strip_controls(markdown), {"numbers": None, "budget": Budget(strict=True)})


def _parse_tokens(markdown: str, numbers: Mapping[int, int] | None = None) -> list[Token]:
    """Parse Markdown into tokens, keeping any part that is past a limit as plain text.

    With `numbers`, citation marks are renumbered, and those it doesn't name are dropped. The tokens
    may be cached, so none may be changed.
    """
    if numbers is None or not CITATION_GROUP.search(strip_controls(markdown)):
        with suppress(OverLimit):
            return _strict_tokens(markdown)
    return _PARSER.parse(strip_controls(markdown), {"numbers": numbers, "budget": Budget()})


@lru_cache(maxsize=_TEXTS_KEPT)
def parse(markdown: str) -> SyntaxTreeNode:
    """Parse Markdown into a cached syntax tree, which callers must not change.

    Raw HTML stays text. Citation marks become "citation" nodes, their numbers in `meta["sources"]`.
    """
    return SyntaxTreeNode(_parse_tokens(markdown))


@lru_cache(maxsize=_TEXTS_KEPT)
def blocks_of(markdown: str) -> list[SyntaxTreeNode]:
    """Parse Markdown and return its nodes in order, without those inside an "inline" node."""
    blocks, waiting = [], [parse(markdown)]
    while waiting:
        blocks.append(node := waiting.pop())
        if node.type != "inline":
            waiting += reversed(node.children)
    return blocks


def parse_inline(markdown: str) -> SyntaxTreeNode:
    """Parse a piece of a paragraph into a syntax tree, as `parse` does a whole text."""
    env = {"numbers": None, "budget": Budget()}
    return SyntaxTreeNode(_PARSER.parseInline(strip_controls(markdown), env))


def lines_of(markdown: str) -> list[str]:
    """Split Markdown into lines as the parser numbers them; `splitlines` knows more line ends."""
    return re.split(r"\r\n|[\r\n]", markdown)


def split_title(markdown: str) -> tuple[str, str]:
    """Return the text of an opening top-level heading, or "", and the Markdown after it."""
    heading = _parse_tokens(markdown)[:3]
    if not heading or heading[0].tag != "h1" or not heading[0].map:
        return "", markdown
    rest = "\n".join(lines_of(markdown)[heading[0].map[1] :]).lstrip("\n")
    return one_line(text_of(SyntaxTreeNode(heading))), rest


def escape_text(text: str) -> str:
    """Escape text so that Markdown shows it as typed, less the spaces at the ends of its lines."""
    lines = (_escape_inline(line.strip()) for line in strip_controls(text).splitlines())
    return "\n".join(_CLOSING_HASHES.sub(r"\\", _escape_line_start(line)) for line in lines)


def _escape_inline(text: str) -> str:
    """Escape the characters that Markdown or a site generator would read as inline markup."""
    return _INLINE_MARKUP.sub(lambda found: _REFERENCES.get(found[0], "\\" + found[0]), text)


def _escape_line_start(line: str) -> str:
    """Escape the start of a line that would otherwise begin a list, heading, quote or rule."""
    return _BLOCK_MARKUP.sub(r"\g<0>\\", line)


@lru_cache(maxsize=_TEXTS_KEPT)
def plain_text(markdown: str) -> str:
    """Convert Markdown to text without markup or citations, a blank line between paragraphs."""
    paragraphs = _block_texts(SyntaxTreeNode(_parse_tokens(markdown, {})))
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph.strip())


def _block_texts(node: SyntaxTreeNode) -> Iterator[str]:
    """Yield the plain text of each paragraph, heading, code block and table row under a node."""
    if node.type == "inline":
        yield text_of(node).strip()
    elif node.type in ("fence", "code_block"):
        yield node.content.rstrip("\n")
    elif node.type == "tr":
        yield "\t".join(text_of(cell) for cell in node.children)
    else:
        for child in node.children:
            yield from _block_texts(child)


def text_of(node: SyntaxTreeNode) -> str:
    """Return the plain text inside an inline node."""
    if node.type in ("text", "text_special", "code_inline"):
        return node.content
    breaks = {"softbreak": " ", "hardbreak": "\n"}
    return breaks.get(node.type) or "".join(text_of(child) for child in node.children)


def source_numbers(post: Post) -> dict[int, int]:
    """Map each listed source's number to the number shown, in order of first citation.

    Only cited references are listed, or all of them when none is cited.
    """
    known = [reference.number for reference in post.references]
    marks = (node for node in parse(post.content.markdown).walk() if node.type == "citation")
    cited = [source for mark in marks for source in mark.meta["sources"] if source in known]
    return {source: shown for shown, source in enumerate(dict.fromkeys(cited or known), 1)}


def body_tree(post: Post, placed: Mapping[str, UploadedImage]) -> SyntaxTreeNode:
    """Parse the post's body, with each stored image pointing at its address in `placed`."""
    return SyntaxTreeNode(
        _resolve_stored_images(_parse_tokens(post.content.markdown), post, placed)
    )


def _resolve_stored_images(
    tokens: list[Token], post: Post, placed: Mapping[str, UploadedImage]
) -> list[Token]:
    """Return the tokens with each stored image given its address, or replaced by its alt text.

    A placed image also gains `remote_id` and `image` in `meta`.
    """

    def place(token: Token) -> Token:
        if token.type == "inline" and any(span.type == "image" for span in token.children or ()):
            return token.copy(children=list(map(place, token.children or ())))
        if not (stored := STORED_IMAGE.fullmatch(str(token.attrs.get("src", "")))):
            return token
        if not (at := placed.get(stored[1])):
            return Token("text", "", 0, content=text_of(SyntaxTreeNode([token])))
        meta = {"remote_id": at.remote_id, "image": post.images.get(stored[1])}
        return token.copy(attrs=token.attrs | {"src": at.url}, meta=meta)

    return list(map(place, tokens))


def published_tree(post: Post, placed: Mapping[str, UploadedImage] = NONE_PLACED) -> SyntaxTreeNode:
    """Build the tree that readers get: the body with citations renumbered, sources and notice."""
    numbers = source_numbers(post)
    references = {reference.number: reference for reference in post.references}
    closing = [f"## {SOURCES_HEADING[post.language]}"] if numbers else []
    closing += [f"{shown}. {_source_line(references[source])}" for source, shown in numbers.items()]
    if post.notice.strip():
        closing += ["", "---", "", escape_text(post.notice)]
    # Parsed apart, so that a code fence left open in the body cannot swallow the rest.
    body = _resolve_stored_images(_parse_tokens(post.content.markdown, numbers), post, placed)
    return SyntaxTreeNode(body + _parse_tokens("\n".join(closing)))


def _source_line(reference: Reference) -> str:
    """Return the Markdown for one entry in the list of sources: its linked title and its site."""
    site, url = one_line(reference.site), (reference.url or "").strip()
    title = one_line(reference.title) or site or one_line(url)
    line = link_to(title, url)
    return f"{line} · {escape_text(site)}" if site and site != title else line


def link_to(text: str, url: str | None) -> str:
    """Build a Markdown link from untrusted text and URL; only the text if the URL is unsafe."""
    label = escape_text(one_line(text))
    if url and SAFE_LINK.match(url):
        return f"[{label}]({_escape_url(_PARSER.normalizeLink(url))})"
    return label


def code_language(node: SyntaxTreeNode) -> str:
    """Return the language that a code block names, or ""."""
    named = re.match(r"[\w+#.-]*", node.info.strip(), re.ASCII)
    return named[0] if named else ""


def published_markdown(post: Post, placed: Mapping[str, UploadedImage] = NONE_PLACED) -> str:
    """Return the post as Markdown to publish, with numbered citations, sources and notice.

    Written afresh from the tree: what was text here stays text in a parser that allows HTML.
    """
    return _write_blocks(published_tree(post, placed).children) + "\n"


def _write_blocks(nodes: Sequence[SyntaxTreeNode], gap: str = "\n\n") -> str:
    """Serialize block nodes as Markdown."""
    return gap.join(filter(None, map(_write_block, nodes)))


def _write_block(node: SyntaxTreeNode) -> str:
    """Serialize one block node, such as a heading, list or paragraph, as Markdown."""
    match node.type:
        case "heading":
            words = _write_inline(node.children[0]).replace("  \n", " ").replace("\n", " ")
            return "#" * int(node.tag[1]) + " " + _CLOSING_HASHES.sub(r"\\", words.strip())
        case "fence" | "code_block":
            fence = backticks_around(node.content, 3)
            code = node.content.removesuffix("\n")
            return f"{fence}{code_language(node)}\n{code}\n{fence}"
        case "blockquote":
            return "\n".join(f"> {line}" for line in _write_blocks(node.children).split("\n"))
        case "bullet_list" | "ordered_list":
            return _write_list(node)
        case "table":
            return _write_table(node)
        case "hr":
            return "***" if node.level else "---"  # In a list, dashes could make a heading.
    lines = _write_inline(node.children[0]).strip().split("\n")
    return "\n".join(_escape_line_start(line.lstrip()) for line in lines)


def _write_list(node: SyntaxTreeNode) -> str:
    """Serialize a list node as Markdown, keeping it tight or loose."""
    blocks = [block for item in node.children for block in item.children]
    tight = all(block.hidden for block in blocks if block.type == "paragraph")
    gap = "\n" if tight else "\n\n"
    items = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}{node.markup} " if node.type == "ordered_list" else f"{node.markup} "
        body = _write_blocks(item.children, gap)
        items.append(marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), body))
    return gap.join(items)


def _write_table(node: SyntaxTreeNode) -> str:
    """Serialize a table node as Markdown, keeping its columns' alignment."""
    rows = [row.children for part in node.children for row in part.children]
    lines = [[_write_inline(cell.children[0], in_table=True) for cell in row] for row in rows]
    lines.insert(1, [_ALIGNMENT_RULES.get(alignment(cell), "---") for cell in rows[0]])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def alignment(cell: SyntaxTreeNode) -> str:
    """Return a table cell's alignment: "left", "center", "right" or ""."""
    return str(cell.attrs.get("style", "")).removeprefix("text-align:")


def _write_inline(parent: SyntaxTreeNode, in_table: bool = False) -> str:
    """Serialize a node's inline children as Markdown, so that neighbours form no new markup."""
    pieces = [""]
    for node in parent.children:
        piece = _write_span(node, in_table)
        # Harmless neighbours can join into a link, a definition, an image or another code span.
        if pieces[-1].endswith("]") and piece.startswith("("):
            piece = "\\" + piece
        elif pieces[-1].endswith("]") and piece.startswith(":"):
            piece = "&#58;" + piece[1:]
        elif pieces[-1].endswith("!") and node.type == "link":
            pieces[-1] = pieces[-1][:-1] + "\\!"
        elif pieces[-1].endswith("`") and piece.startswith("`"):
            piece = " " + piece
        pieces.append(piece)
    return "".join(pieces)


def _write_span(node: SyntaxTreeNode, in_table: bool) -> str:
    """Serialize one inline node, such as a link, code or text, as Markdown."""
    match node.type:
        case "citation":
            return "".join(f"[{number}]" for number in node.meta["sources"])
        case "code_inline":
            ticks = backticks_around(node.content, 1)
            code = node.content.replace("|", "\\|") if in_table else node.content
            pad = " " if code.strip() and code != code.strip("` ") else ""
            return f"{ticks}{pad}{code}{pad}{ticks}"
        case "em" | "strong" | "s":
            inner = _write_inline(node, in_table)
            return f"{node.markup}{inner}{node.markup}" if inner else ""
        case "link":
            return f"[{_write_inline(node, in_table)}]({_write_target(node, 'href')})"
        case "image":
            return f"![{_escape_inline(one_line(text_of(node)))}]({_write_target(node, 'src')})"
        case "softbreak":
            return "\n"
        case "hardbreak":
            return "  \n"
    return _escape_inline(re.sub("[\r\n]", " ", node.content))


def _write_target(node: SyntaxTreeNode, attribute: str) -> str:
    """Return what goes in a link's or an image's parentheses: its address and any title."""
    target = _escape_url(str(node.attrs[attribute]))
    title = _escape_inline(one_line(str(node.attrs.get("title", "")))).replace('"', "&quot;")
    return f'{target} "{title}"' if title else target


def _escape_url(url: str) -> str:
    """Escape a URL for use between the parentheses of a Markdown link."""
    return re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", url.replace(" ", "%20"))


def backticks_around(code: str, fewest: int) -> str:
    """Return a run of at least `fewest` backticks that is longer than any in the code."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])

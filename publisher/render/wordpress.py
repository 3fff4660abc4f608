"""An article as blocks of WordPress's editor."""

import html
import json
import re
from collections.abc import Mapping, Sequence

from markdown_it.tree import SyntaxTreeNode

from publisher.domain.images import Placed
from publisher.domain.posts import Post
from publisher.render.figures import lines_apart, picture_in
from publisher.render.markdown import NONE_PLACED, alignment, code_language, published_tree, text_of

_LISTS = ("bullet_list", "ordered_list")
_DELIMITER = re.compile(r"<!-- /?wp:.*? -->")
_ADDRESS_ALONE = re.compile(r"^([ \t]*https?:)//(?=\S+[ \t]*$)", re.IGNORECASE | re.MULTILINE)


def wordpress_html(post: Post, placed: Mapping[str, Placed] = NONE_PLACED) -> str:
    return _blocks(published_tree(post, placed).children)


def wordpress_text(text: str) -> str:
    """HTML that shows `text` as typed: no tag, no shortcode, and no address turned to an embed."""
    escaped = html.escape(text, quote=False).replace("[", "&#091;")
    return _ADDRESS_ALONE.sub(r"\1&#047;&#047;", escaped)


def block(name: str, markup: str, **attributes: object) -> str:
    settings = json.dumps(attributes, separators=(",", ":")) + " " if attributes else ""
    return f"<!-- wp:{name} {settings}-->\n{markup}\n<!-- /wp:{name} -->"


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> str:
    return "\n\n".join(filter(None, map(_block_of, nodes)))


def _block_of(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            level = max(2, int(node.tag[1]))  # The post's title is the page's h1.
            markup = f'<h{level} class="wp-block-heading">{_inline(node)}</h{level}>'
            return block("heading", markup, **({"level": level} if level > 2 else {}))
        case "fence" | "code_block":
            return _code(node)
        case "blockquote":
            inner = _blocks(node.children)
            return block("quote", f'<blockquote class="wp-block-quote">{inner}</blockquote>')
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "table":
            return _table(node)
        case "hr":
            return block("separator", '<hr class="wp-block-separator has-alpha-channel-opacity"/>')
    return "\n\n".join(filter(None, map(_words_or_picture, lines_apart(node))))


def _words_or_picture(spans: Sequence[SyntaxTreeNode]) -> str:
    markup = "".join(map(_span, spans))
    if not (image := picture_in(spans)):
        return block("paragraph", f"<p>{markup}</p>") if markup.strip() else ""
    attributes: dict[str, object] = {"id": number} if (number := _media_id(image)) else {}
    if spans[0].type == "link":
        attributes["linkDestination"] = "custom"
    if caption := str(image.attrs.get("title", "")).strip():
        markup += f'<figcaption class="wp-element-caption">{wordpress_text(caption)}</figcaption>'
    return block("image", f'<figure class="wp-block-image">{markup}</figure>', **attributes)


def _media_id(image: SyntaxTreeNode) -> int | None:
    given = image.meta.get("remote_id") or ""
    return int(given) if given.isdecimal() else None


def _code(node: SyntaxTreeNode) -> str:
    code = "<code>" + wordpress_text(node.content.removesuffix("\n")) + "</code>"
    if language := code_language(node):
        name = f"language-{language}"
        return block("code", f'<pre class="wp-block-code {name}">{code}</pre>', className=name)
    return block("code", f'<pre class="wp-block-code">{code}</pre>')


def _list(node: SyntaxTreeNode) -> str:
    attributes: dict[str, object] = {"ordered": True} if node.type == "ordered_list" else {}
    opening = node.tag
    if "start" in node.attrs:
        attributes["start"] = node.attrs["start"]
        opening += f' start="{node.attrs["start"]}"'
    if _fits_list_block(node):
        items = "\n\n".join(map(_list_item, node.children))
        return block("list", f"<{opening}>{items}</{node.tag}>", **attributes)
    items = "".join(f"<li>{_blocks(item.children)}</li>" for item in node.children)
    return block("html", _DELIMITER.sub("", f"<{opening}>{items}</{node.tag}>"))


def _fits_list_block(node: SyntaxTreeNode) -> bool:
    """The editor's list items hold only words, then further lists."""
    return all(
        _fits_list_block(part)
        if part.type in _LISTS
        else part.type == "paragraph" and (index == 0 or item.children[index - 1].type == part.type)
        for item in node.children
        for index, part in enumerate(item.children)
    )


def _list_item(item: SyntaxTreeNode) -> str:
    words = "<br><br>".join(_inline(part) for part in item.children if part.type == "paragraph")
    lists = "".join(_list(part) for part in item.children if part.type in _LISTS)
    return block("list-item", f"<li>{words}{lists}</li>")


def _table(node: SyntaxTreeNode) -> str:
    parts = ""
    for part in node.children:
        rows = "".join(f"<tr>{''.join(map(_cell, row.children))}</tr>" for row in part.children)
        parts += f"<{part.tag}>{rows}</{part.tag}>"
    markup = f'<figure class="wp-block-table"><table>{parts}</table></figure>'
    return block("table", markup, hasFixedLayout=False)


def _cell(cell: SyntaxTreeNode) -> str:
    side = alignment(cell)
    aligned = f' class="has-text-align-{side}" data-align="{side}"' if side else ""
    return f"<{cell.tag}{aligned}>{_inline(cell)}</{cell.tag}>"


def _inline(parent: SyntaxTreeNode) -> str:
    return "".join(map(_span, parent.children))


def _span(node: SyntaxTreeNode) -> str:
    match node.type:
        case "inline":
            return _inline(node)
        case "citation":
            marks = "".join(f"[{number}]" for number in node.meta["sources"])
            return f"<sup>{wordpress_text(marks)}</sup>"
        case "code_inline":
            return f"<code>{wordpress_text(node.content)}</code>"
        case "em" | "strong" | "s":
            return f"<{node.tag}>{_inline(node)}</{node.tag}>"
        case "link":
            return f'<a href="{_attribute(node.attrs["href"])}">{_inline(node)}</a>'
        case "image":
            source, alt = _attribute(node.attrs["src"]), _attribute(text_of(node))
            known = f' class="wp-image-{number}"' if (number := _media_id(node)) else ""
            return f'<img src="{source}" alt="{alt}"{known}/>'
        case "hardbreak":
            return "<br>"
    return wordpress_text(text_of(node))


def _attribute(value: object) -> str:
    return html.escape(str(value)).replace("[", "&#091;")

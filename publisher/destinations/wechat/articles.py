"""One article of a draft, in the fields that WeChat stores."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import lxml.html

from publisher.destinations.contract import FieldLimits
from publisher.domain.posts import Post
from publisher.domain.text import one_line, shorten
from publisher.render.markdown import plain_text
from publisher.render.wechat import strip_invisible

Article = Mapping[str, Any]

LIMITS = FieldLimits(title=32, digest=120)
_TEXT_LIMIT = 20_000
_HTML_BYTES_LIMIT = 1_000_000
_DEFAULT_DIGEST = 54
_DIGEST_BYTES = 120
# An update replaces the whole article, so what only WeChat's editor sets must be sent back.
_EDITOR_FIELDS = (
    "author",
    "article_type",
    "content_source_url",
    "need_open_comment",
    "only_fans_can_comment",
    "pic_crop_235_1",
    "pic_crop_1_1",
)
_STAMP = re.compile(r'(?P<tag><\w[^<>]*) data-publisher="pub:\w+:(?P<id>\w+)"')
_IMAGE_TAG = re.compile(r"""<img\b(?:"[^"]*"|'[^']*'|[^'">])*>""", re.IGNORECASE)


def article_of(post: Post, author: str, html: str) -> Article:
    """Build a post's WeChat article, with every field but the cover."""
    # WeChat's own default digest would include the citation numbers.
    digest = _clean_line(post.content.digest) or shorten(
        _clean_line(plain_text(post.content.markdown)), _DEFAULT_DIGEST
    )
    return {
        "title": _clean_line(post.content.title),
        "author": author,
        "digest": digest,
        "content": _add_stamp(html, post),
    }


def _add_stamp(html: str, post: Post) -> str:
    """Put the delivery's key and write id on the HTML's first tag, replacing any old stamp."""
    if not post.write_id:
        return html
    stamp = f' data-publisher="pub:{post.key}:{post.write_id}"'
    return re.sub(r"<\w+", lambda tag: tag[0] + stamp, _STAMP.sub(r"\g<tag>", html), count=1)


def with_digest(held: Article, digest: str, post: Post) -> Article:
    """Return an article that was read back, ready to resend with a new digest and stamp."""
    copy = copy_of(held)
    return {**copy, "digest": digest, "content": _add_stamp(copy["content"], post)}


def write_id_of(article: Article) -> str:
    """Return the write id stamped in an article's body, or "" if there is none."""
    stamp = _STAMP.search(article.get("content") or "")
    return stamp["id"] if stamp else ""


def with_short_digest(article: Article) -> Article:
    """Return the article with its digest cut to 120 bytes, for accounts that count bytes."""
    fitting = article["digest"].encode()[: _DIGEST_BYTES - 2].decode(errors="ignore")
    return {**article, "digest": shorten(article["digest"], len(fitting))}


def has_digest(held: Article, ours: Article) -> bool:
    """Return whether the article on WeChat has our digest, whole or cut to the byte limit."""
    return (held.get("digest") or "") in (ours["digest"], with_short_digest(ours)["digest"])


def set_there(held: Article, same_cover: bool) -> Article:
    """Return the fields that a person may have set in WeChat's editor, to be sent back.

    A crop belongs to its cover, so it is kept only with the `same_cover`.
    """
    fields = (field for field in _EDITOR_FIELDS if same_cover or not field.startswith("pic_crop"))
    return {field: held[field] for field in fields if held.get(field)}


def copy_of(held: Article) -> Article:
    """Convert an article that was read back into one that can be sent, without its cover."""
    return {
        **{field: held.get(field) or "" for field in ("title", "digest")},
        **set_there(held, same_cover=True),
        "content": _IMAGE_TAG.sub(_add_src, held.get("content") or ""),
    }


def _add_src(tag: re.Match[str]) -> str:
    """Return an `<img>` tag with a `src` copied from its `data-src`, if it has none.

    WeChat takes an image by `src` and gives it back as `data-src`.
    """
    lazy = re.search(r"""\sdata-src=("[^"]*"|'[^']*')""", tag[0])
    if not lazy or re.search(r"\ssrc=", tag[0]):
        return tag[0]
    return f"<img src={lazy[1]}{tag[0][len('<img') :]}"


def body_text(article: Article) -> str:
    """Return an article's body as plain text."""
    return "".join(str(piece) for piece in _parse_html(article.get("content") or "").itertext())


def past_limits(article: Article) -> list[str]:
    """Return a message for each of an article's fields that is longer than WeChat allows."""
    html, text = article["content"], body_text(article)
    sizes = (
        ("title", len(article["title"]), LIMITS.title, "characters"),
        ("digest", len(article["digest"]), LIMITS.digest, "characters"),
        ("body", len(text), _TEXT_LIMIT - 1, "characters"),
        ("laid-out body", len(html.encode()), _HTML_BYTES_LIMIT - 1, "bytes"),
    )
    return [
        f"The {field} has {size:,} {unit}, and WeChat allows {limit:,}. Shorten it."
        for field, size, limit, unit in sizes
        if size > limit
    ]


def cautions(article: Article) -> tuple[str, ...]:
    """Return a warning if the body's HTML is longer than WeChat's documented limit."""
    if (size := len(article["content"])) <= _TEXT_LIMIT:
        return ()
    return (
        f"With its layout the body has {size:,} characters, and WeChat documents a limit of "
        f"{_TEXT_LIMIT:,}. It took the draft; check that the ending is there.",
    )


def fingerprint(article: Article) -> str:
    """Hash what an editor can change in an article, less the URL parts that vary by reading."""
    fields = ("title", "author", "digest", "thumb_media_id", "content_source_url")
    seen: list[object] = [article.get(field) or "" for field in fields]
    for element in _parse_html(article.get("content") or "").iter("*"):
        image = (element.get("data-src") or element.get("src") or "").partition("?")[0]
        marks = (element.get("style"), element.get("href"), image)
        seen.append((element.tag, element.text, element.tail, *marks))
    return hashlib.sha256(json.dumps(seen).encode()).hexdigest()


def _clean_line(text: str) -> str:
    """Return text on one line, without invisible characters."""
    return one_line(strip_invisible(text))


def _parse_html(html: str) -> lxml.html.HtmlElement:
    return lxml.html.fromstring(f"<div>{html}</div>")

"""Takes the pictures that an article points at into the store."""

import base64
import glob
import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from publisher.app import Services
from publisher.domain.errors import OutsideError, UsageError
from publisher.domain.images import SCHEME, STORED_IMAGE
from publisher.domain.posts import Content
from publisher.domain.text import one_line, shorten
from publisher.net.http import Http
from publisher.render.images import MAX_BYTES, image_of, image_sources
from publisher.render.markdown import escape_text

MAX_IMAGES = 200

# Wider than CommonMark: editors write paths with spaces, Obsidian embeds and Typora's `<img>`.
_TITLE = r"""(?:[ ]{1,9}(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'))?[ \r]{0,9}"""
_MENTION = re.compile(
    rf"""!\[\[(?P<embed>[^\[\]|\n]+\.(?i:jpe?g|png|gif|webp|avif|bmp|tiff?))
        (?:\\?\|(?P<label>[^\[\]\n]*))?\]\]
    | !\[(?:[^\[\]\\]|\\.|\[[^\[\]\n]*\])*+\]\([ ]{{0,9}}
        (?P<inline><[^<>\n]+>|(?:[^()\n]|\([^()\n]*\))+?){_TITLE}\)
    | ^[ ]{{0,3}}\[[^\[\]\n]+\]:[ ]*+(?P<defined>\S.*?){_TITLE}$
    | (?P<tag><(?i:img)\s[^<>]*>)
    """,
    re.VERBOSE | re.MULTILINE,
)
_ATTRIBUTE = re.compile(r"""\s(src|alt)=(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)


@dataclass(frozen=True)
class _Mention:
    """A stretch of Markdown that may name a picture."""

    start: int
    end: int
    location: str
    alt: str | None = None  # if the stretch is a whole image, and not just its address

    def showing(self, image_id: str) -> str:
        if self.alt is None:
            return SCHEME + image_id
        return f"![{escape_text(one_line(self.alt))}]({SCHEME}{image_id})"


def with_images_stored(
    services: Services, content: Content, folder: Path | None, *, trusting: Iterable[str] = ()
) -> tuple[Content, list[str]]:
    """The content with its pictures stored, and a sentence for each one that could not be.

    Those stay in the body as typed; such a cover is dropped. Files are read only with a `folder`.
    """
    http, mentions = services.http.trusting(trusting), _images_in(content.markdown)
    locations = list(dict.fromkeys(mention.location for mention in mentions))
    stored, problems, cover = {}, [], None
    for location in locations[:MAX_IMAGES]:
        try:
            stored[location] = _store(services, http, location, folder)
        except UsageError as error:
            problems.append(f"The image {_named(location)} was not taken in. {error}")
    if locations[MAX_IMAGES:]:
        problems.append(f"Only the first {MAX_IMAGES} images were taken in.")
    if content.cover:
        try:
            cover = _store(services, http, _cover_location(content.cover), folder)
        except UsageError as error:
            problems.append(f"The cover {_named(content.cover)} was not taken in. {error}")
    shown = {
        mention: stored[mention.location] for mention in mentions if mention.location in stored
    }
    return replace(content, markdown=_showing(content.markdown, shown), cover=cover), problems


def _cover_location(cover: str) -> str:
    return SCHEME + cover if STORED_IMAGE.fullmatch(SCHEME + cover) else cover.strip()


def _named(location: str) -> str:
    return shorten(one_line(location[:200]), 40 if location.startswith("data:") else 120)


def _images_in(markdown: str) -> list[_Mention]:
    """The parser is shown a numbered picture at each mention, and tells which are not in code."""
    numbered = {mention: f"{number:024x}" for number, mention in enumerate(_mentions(markdown))}
    seen = set(image_sources(_showing(markdown, numbered)))
    return [mention for mention, number in numbered.items() if SCHEME + number in seen]


def _mentions(markdown: str) -> Iterator[_Mention]:
    for found in _MENTION.finditer(markdown):
        if found["embed"]:
            label = re.sub(r"(?:^|\|)\d+(?:x\d+)?$", "", found["label"] or "")  # less its size
            yield _Mention(*found.span(), f"[[{found['embed']}]]", label)
        elif found["tag"]:
            stated = {name.lower(): "".join(rest) for name, *rest in _ATTRIBUTE.findall(found[0])}
            if source := stated.get("src"):
                alt = html.unescape(stated.get("alt", ""))
                yield _Mention(*found.span(), source.replace("&amp;", "&"), alt)
        else:
            group = "inline" if found["inline"] else "defined"
            location = found[group].strip().removeprefix("<").removesuffix(">")
            yield _Mention(*found.span(group), location)


def _showing(markdown: str, images: dict[_Mention, str]) -> str:
    pieces, start = [], 0
    for mention, image_id in images.items():
        pieces += [markdown[start : mention.start], mention.showing(image_id)]
        start = mention.end
    return "".join(pieces) + markdown[start:]


def _store(services: Services, http: Http, location: str, folder: Path | None) -> str:
    if location.startswith(SCHEME):
        if services.store.images.get([image_id := location.removeprefix(SCHEME)]):
            return image_id
        raise UsageError("No stored image has that id.")
    if location[:5].lower() == "data:":
        data = _decoded(location)
    elif re.match(r"(?:https?:)?//", location, re.IGNORECASE):
        data = _downloaded(http, re.sub("^//", "https://", _unescaped(location)))
    else:
        data = _read(location, folder)
    image = image_of(data)
    services.store.images.save(image)
    return image.id


def _unescaped(location: str) -> str:
    return re.sub(r"\\([()_&*\[\] ])", r"\1", location).replace("&amp;", "&")


def _decoded(uri: str) -> bytes:
    kind, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return base64.b64decode(data + b"==") if kind.lower().endswith(";base64") else data
    except ValueError:
        raise UsageError("Its data is damaged or cut short. Paste it again.") from None


def _downloaded(http: Http, url: str) -> bytes:
    try:
        reply = http.get(url, max_bytes=MAX_BYTES)
    except OutsideError as error:
        raise UsageError(str(error)) from None
    if reply.status != 200:
        raise UsageError(f"Its server answered {reply.status}. Save the picture as a file instead.")
    return reply.body


def _read(location: str, folder: Path | None) -> bytes:
    if folder is None:
        raise UsageError("A file cannot be read from here. Give a web address instead.")
    try:
        if path := next((path for path in _paths(location, folder) if path.is_file()), None):
            with path.open("rb") as file:
                return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"It cannot be read: {error.strerror}.") from None
    raise UsageError(f"There is no such file. A relative path starts from {folder}.")


def _paths(location: str, folder: Path) -> Iterator[Path]:
    """The files that it may mean, likeliest first."""
    if embed := re.fullmatch(r"!?\[\[(.+)\]\]", location):
        # Obsidian names a file wherever in the vault it is.
        yield folder / embed[1]
        above = (folder.absolute(), *folder.absolute().parents)
        vault = next((path for path in above if (path / ".obsidian").is_dir()), None)
        name = glob.escape(embed[1].lstrip("/"))
        yield from sorted(vault.glob(f"**/{name}") if vault else folder.glob(f"*/{name}"))
        return
    location = re.sub(r"^file://(?:/(?=[A-Za-z]:))?", "", location)
    for typed in (location, unquote(location), unquote(_unescaped(location))):
        path = typed.replace("\\", "/")
        yield Path.home() / path[2:] if path.startswith("~/") else folder / path

"""A folder of Markdown files with front matter, as static-site generators read them."""

import hashlib
import itertools
import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from slugify import slugify

from publisher.config.destinations import MarkdownSettings
from publisher.destinations.contract import FieldLimits, Surroundings
from publisher.domain.errors import PermanentError
from publisher.domain.posts import Post, Remote
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import one_line
from publisher.render.markdown import published_markdown

_LONGEST_SLUG_BYTES = 200  # File systems allow 255 in a name.
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---", re.DOTALL)
# Read by line, so that a slip elsewhere in an editor's YAML doesn't lose the file.
_KEY = re.compile(r"""^publisher_key:\s*["']?(\w+)""", re.MULTILINE)
_DRAFT = re.compile(r"""^draft:\s*["']?(?:true|yes|on)\b""", re.MULTILINE | re.IGNORECASE)


class MarkdownFolder:
    limits = FieldLimits()

    def __init__(self, settings: MarkdownSettings, surroundings: Surroundings) -> None:
        self._folder = settings.folder

    def problems(self, post: Post) -> list[str]:
        return []

    def create(self, post: Post) -> Remote:
        if earlier := self.find(post):
            return self.update(earlier, post)
        with self._explaining_failures():
            self._folder.mkdir(parents=True, exist_ok=True)
            endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
            while True:
                path = self._folder / f"{post.date:%Y-%m-%d}-{_slug(post)}{next(endings)}.md"
                if os.path.lexists(path):
                    continue
                text = _document(post, path, draft=True)
                with self._written_aside(text) as aside:
                    if _claim(path, aside):
                        return _remote(path, text)

    def find(self, post: Post) -> Remote | None:
        with self._explaining_failures():
            paths = sorted(self._folder.glob(f"{post.date:%Y-%m-%d}-*.md"))
            return next(filter(None, (_read(path, post.key) for path in paths)), None)

    def read(self, remote: Remote) -> Remote | None:
        with self._explaining_failures():
            return _read(self._folder / remote.id, remote.details["key"])

    def update(self, remote: Remote, post: Post) -> Remote:
        current = self._existing(remote)
        if current.status is not DeliveryStatus.DRAFT:
            return replace(
                current, notes=("The file is no longer a draft, so it was not changed.",)
            )
        return self._rewrite(remote, post, draft=True)

    def release(self, remote: Remote, post: Post) -> Remote:
        return self._rewrite(self._existing(remote), post, draft=False)

    def remove(self, remote: Remote) -> None:
        if self.read(remote):
            with self._explaining_failures():
                (self._folder / remote.id).unlink(missing_ok=True)

    def _existing(self, remote: Remote) -> Remote:
        if current := self.read(remote):
            return current
        raise PermanentError(
            f"{self._folder / remote.id} was moved or deleted, or lost its publisher_key line. "
            "Put it back to carry on.",
            kind="gone",
        )

    def _rewrite(self, remote: Remote, post: Post, *, draft: bool) -> Remote:
        path = self._folder / remote.id
        text = _document(post, path, draft=draft)
        with self._explaining_failures(), self._written_aside(text) as aside:
            aside.replace(path)
        return _remote(path, text)

    @contextmanager
    def _written_aside(self, text: str) -> Iterator[Path]:
        aside = self._folder / f".{uuid.uuid4().hex}.tmp"
        try:
            with aside.open("xb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            yield aside
        finally:
            aside.unlink(missing_ok=True)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PermanentError(
                f"Cannot use the folder {self._folder}: {error.strerror}. Check that it is a "
                "folder you may write to and that its disk has room, or set another `folder` "
                "in publisher.yaml.",
                kind="folder",
            ) from None


def _claim(path: Path, written: Path) -> bool:
    """Give `written` the name `path`, unless another writer took it first."""
    try:
        try:
            path.hardlink_to(written)
        except OSError:  # Taken, or a disk with no hard links, where a kill may leave it empty.
            path.touch(exist_ok=False)
            written.replace(path)
    except FileExistsError:
        return False
    return True


def _read(path: Path, key: str) -> Remote | None:
    """None too if the name has since gone to another article."""
    if not path.is_file():
        return None
    remote = _remote(path, path.read_text("utf-8-sig", errors="replace"))
    return remote if remote.details["key"] == key else None


def _remote(path: Path, text: str) -> Remote:
    front = found[1] if (found := _FRONT_MATTER.match(text)) else ""
    key = _KEY.search(front)
    return Remote(
        id=path.name,
        status=DeliveryStatus.DRAFT if _DRAFT.search(front) else DeliveryStatus.LIVE,
        url=path.as_uri(),
        fingerprint=hashlib.sha256(text.encode()).hexdigest(),
        details={"key": key[1] if key else ""},
    )


def _slug(post: Post) -> str:
    for words in (post.content.slug, post.content.title):
        if slug := slugify(one_line(words), allow_unicode=True):
            return slug.encode()[:_LONGEST_SLUG_BYTES].decode(errors="ignore").rstrip("-")
    return "article"


def _document(post: Post, path: Path, *, draft: bool) -> str:
    content, slug = post.content, _slug(post)
    # A file numbered to avoid a clash needs an address of its own on the site too.
    numbered = re.fullmatch(rf"[\d-]{{11}}({re.escape(slug)}-\d+)", path.stem)
    fields = {
        "title": _yaml(one_line(content.title)),
        "date": post.date.isoformat(timespec="seconds"),
        "description": _yaml(one_line(content.digest)),
        "tags": _yaml([one_line(tag) for tag in content.tags]),
        "categories": _yaml([one_line(content.category)] if content.category else []),
        "slug": _yaml(numbered[1] if numbered else slug),
        "draft": _yaml(draft),
        "publisher_key": _yaml(post.key),
    }
    front = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return f"---\n{front}---\n\n{published_markdown(post)}"


def _yaml(value: object) -> str:
    """JSON means the same in every version of YAML, where a bare `no` or `1:30` does not."""
    return json.dumps(value, ensure_ascii=False)

"""Writes the archive's posts: finds the one that a copy belongs to, and indexes them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, replace
from datetime import timedelta
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from publisher.domain.archive import ArchivedPost, PostCopy, Route, hash_text, merge_copies
from publisher.domain.memories import ARCHIVE, SearchEntry
from publisher.domain.terms import extract_terms, shorten_to_lead
from publisher.domain.text import title_key
from publisher.domain.urls import make_url_key
from publisher.storage.indexing import add_entries, remove_entries
from publisher.storage.tables import archive_copies as copies
from publisher.storage.tables import archive_departures as departures
from publisher.storage.tables import archive_posts as posts
from publisher.storage.tables import search_entries
from publisher.storage.word_search import list_title_terms

_SAME_POST_WITHIN = timedelta(days=2)
_MAX_NAMESAKES = 8
_KEYED_BY_ID = (Route.WORDPRESS, Route.ARTICLE)
_MIN_SHARED_TERMS, _MIN_CONTAINED, _MIN_TEXT_TO_TELL = 0.7, 0.85, 200
_WECHAT_SHORT, _WECHAT_LONG = "mp.weixin.qq.com/s/", "mp.weixin.qq.com/s?"
_FIELDS = [each.name for each in fields(PostCopy)]
_BY_KEY = select(copies.c.post_id).where(
    copies.c.key.in_(bindparam("keys")) | copies.c.url_key.in_(bindparam("keys"))
)
_COPIES = select(copies).where(copies.c.post_id.in_(bindparam("ids"))).order_by(copies.c.id)
_TITLED = select(posts.c.id).where(posts.c.title_key == bindparam("title")).limit(_MAX_NAMESAKES)
_NEAR = _TITLED.where(posts.c.published.between(bindparam("start"), bindparam("end")))
_SAME_TEXT = select(posts.c.id).where(posts.c.text_hash == bindparam("hash")).limit(_MAX_NAMESAKES)
_OLD_ID = select(departures.c.post_id).where(
    departures.c.name_hash.in_(bindparam("names")),
    ~select(posts.c.id).where(posts.c.id == departures.c.post_id).exists(),
)
_SAVE_POST = update(posts).where(posts.c.id == bindparam("post"))


def load_copies(connection: Connection, post_ids: Collection[int]) -> dict[int, list[PostCopy]]:
    """Load the copies of these posts, oldest first, by post."""
    found = defaultdict(list)
    for row in connection.execute(_COPIES, {"ids": list(post_ids)}).mappings():
        values = {name: row[name] for name in _FIELDS}
        values |= {name: tuple(row[name]) for name in ("categories", "tags")}
        values["route"] = Route(row["route"])
        found[row["post_id"]].append(PostCopy(**values))
    return found


class PostWriter:
    """Changes posts within one transaction. `finish` must follow the changes."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._changed: dict[int, ArchivedPost | None] = {}

    def find(
        self, copy: PostCopy, other_keys: Sequence[str] = ()
    ) -> tuple[int | None, list[PostCopy]]:
        """Return the post that this is a copy of, with the copies held of it, or None."""
        keys = [copy.key, *other_keys, *([make_url_key(copy.url)] if copy.url else [])]
        named = self._load(self.connection.scalars(_BY_KEY, {"keys": keys}).all())
        for post_id, held in named.items():
            if any(_has_same_key(copy, each) for each in held):
                return post_id, held
        for post_id, held in named.items():
            # WordPress gives a deleted post's address to the next one with that slug.
            is_other = copy.route in _KEYED_BY_ID and any(each.route is copy.route for each in held)
            if (copy.url or other_keys) and not is_other:
                return post_id, held
        alike = [each for each in self._list_namesakes(copy).items() if _is_same(copy, each[1])]
        if len(alike) == 1 or (alike and (copy.text or copy.published)):
            return min(alike, key=lambda each: _time_apart(copy, each[1]))
        return None, []

    def add(
        self, copy: PostCopy, post_id: int | None, held: Sequence[PostCopy], import_id: int | None
    ) -> ArchivedPost:
        """Add a copy to those `held` of a post, or to a new post. Return the post as it now is."""
        post = merge_copies(post_id or 0, [*held, copy])
        if post_id is None:
            made = self.connection.execute(insert(posts), _describe(post) | self._find_old_id(copy))
            post_id = made.inserted_primary_key[0]  # type: ignore[index]
            self._changed[post_id] = post
        else:
            earlier = {"post_id": post_id, "key": copy.key, "import_id": import_id}
            self.connection.execute(delete(copies).filter_by(**earlier))
            if post != merge_copies(post_id, held):
                self._save(post)
        derived = {"url_key": copy.url and make_url_key(copy.url), "digest": copy.digest}
        own = {"post_id": post_id, "import_id": import_id}
        self.connection.execute(insert(copies), vars(copy) | derived | own)
        return replace(post, id=post_id)

    def remove_copies(self, copy_ids: Collection[int]) -> tuple[int, int]:
        """Delete copies. Count the posts that left for having none, and those that changed."""
        which = copies.c.id.in_(copy_ids)
        post_ids = set(self.connection.scalars(select(copies.c.post_id).where(which)))
        before = self._load(post_ids)
        self.connection.execute(delete(copies).where(which))
        after = self._load(post_ids)
        merged = (merge_copies(post_id, held) for post_id, held in after.items())
        changed = [post for post in merged if post != merge_copies(post.id, before[post.id])]
        for post in changed:
            self._save(post)
        self._remove({each: before.get(each, []) for each in post_ids - set(after)})
        return len(post_ids) - len(after), len(changed)

    def remove_posts(self, post_ids: Collection[int]) -> None:
        """Delete posts, with every copy of them."""
        self._remove({each: [] for each in post_ids} | self._load(post_ids))

    def finish(self) -> None:
        """Index the posts that have changed, and delete those that were removed."""
        if not self._changed:
            return
        kept = {post_id: post for post_id, post in self._changed.items() if post}
        entries = {_build_entry(post_id, post): post for post_id, post in kept.items()}
        remove_entries(self.connection, search_entries.c.post_id.in_(self._changed))
        add_entries(
            self.connection,
            ARCHIVE,
            {entry: extract_terms(entry.text) for entry in entries},
            lambda entry: _list_terms(entries[entry]),
        )
        self.connection.execute(delete(posts).where(posts.c.id.in_(set(self._changed) - set(kept))))

    def _remove(self, held: Mapping[int, Sequence[PostCopy]]) -> None:
        """Mark posts for deletion, and record the id that each of their copies had."""
        self._changed |= dict.fromkeys(held)
        for post_id, its_copies in held.items():
            if names := {name for each in its_copies for name in _hash_names(each)}:
                self.connection.execute(delete(departures).where(departures.c.name_hash.in_(names)))
                rows = [{"name_hash": name, "post_id": post_id} for name in names]
                self.connection.execute(insert(departures), rows)

    def _find_old_id(self, copy: PostCopy) -> dict[str, int]:
        """Return the `id` column for a post that is coming back, and nothing for a new one."""
        old = self.connection.scalar(_OLD_ID, {"names": _hash_names(copy)})
        return {"id": old} if old else {}

    def _load(self, post_ids: Collection[int]) -> dict[int, list[PostCopy]]:
        """Load the copies of those posts that have not just been removed."""
        present = [each for each in post_ids if self._changed.get(each, True)]
        return load_copies(self.connection, present) if present else {}

    def _save(self, post: ArchivedPost) -> None:
        self.connection.execute(_SAVE_POST, _describe(post) | {"post": post.id})
        self._changed[post.id] = post

    def _list_namesakes(self, copy: PostCopy) -> dict[int, list[PostCopy]]:
        """Load a few posts with the copy's title, the nearest in time among them, or its text."""
        bound: dict[str, Any] = {"title": _title_key(copy.title), "hash": _hash_prose(copy.text)}
        ids = set(self.connection.scalars(_TITLED, bound))
        if copy.published and len(ids) == _MAX_NAMESAKES:  # such as a daily column
            bound["start"] = copy.published - _SAME_POST_WITHIN
            bound["end"] = copy.published + _SAME_POST_WITHIN
            ids = set(self.connection.scalars(_NEAR, bound))
        if bound["hash"]:
            ids.update(self.connection.scalars(_SAME_TEXT, bound))
        return self._load(ids)


def _describe(post: ArchivedPost) -> dict[str, Any]:
    """Return the columns by which a post is found and ordered."""
    return {
        "title_key": _title_key(post.title),
        "text_hash": _hash_prose(post.text),
        "published": post.published,
        "language": post.language,
    }


def _hash_names(copy: PostCopy) -> list[str]:
    """Hash what names a copy. An address needs its title too, since another post may get it."""
    names = [copy.key] if copy.route in _KEYED_BY_ID else []
    if copy.url:
        names.append(f"{make_url_key(copy.url)} {_title_key(copy.title)}")
    return [sha256(each.encode()).hexdigest() for each in names]


def _title_key(title: str) -> str:
    return (title_key(title) or title)[:200]


def _hash_prose(text: str) -> str | None:
    """Hash a text that is long enough to tell its post from any other."""
    return hash_text(text) if len(text) >= _MIN_TEXT_TO_TELL else None


def _build_entry(post_id: int, post: ArchivedPost) -> SearchEntry:
    day = post.published and post.published.date()
    return SearchEntry(post.title, lead=shorten_to_lead(post.text[:1000]), day=day, post_id=post_id)


def _list_terms(post: ArchivedPost) -> set[str]:
    """Return the terms of a whole post, with those of its titles a second time, marked."""
    titles = post.title, *post.other_titles
    return extract_terms("\n".join([*titles, *post.tags, post.text])) | list_title_terms(titles)


def _is_same(copy: PostCopy, held: Sequence[PostCopy]) -> bool:
    """Tell whether a copy is of the post with these copies, which has its title or its text."""
    if any(_are_apart(copy, each) for each in held):
        return False
    text = next((each.text for each in reversed(held) if each.text), "")
    if not (copy.text and text):
        undated = not (copy.published and any(each.published for each in held))
        return undated or _time_apart(copy, held) <= _SAME_POST_WITHIN
    shared, fewer, more = _compare_terms(copy.text, text)
    # On WeChat the same text may have a long header and footer.
    return shared >= _MIN_SHARED_TERMS * more or (
        shared >= _MIN_CONTAINED * fewer and _time_apart(copy, held) <= _SAME_POST_WITHIN
    )


def _compare_terms(one: str, other: str) -> tuple[int, int, int]:
    """Count the terms that two texts share, and those of the shorter and the longer."""
    fewer, more = sorted(map(extract_terms, (one, other)), key=len)
    return len(fewer & more), len(fewer), len(more)


def _has_same_key(copy: PostCopy, other: PostCopy) -> bool:
    """Tell whether two copies share a key. A path is not enough: two folders may have a `1.md`."""
    if copy.key != other.key:
        return False
    if copy.route is not Route.FILE or copy.url or copy.title == other.title:
        return True
    shared, _, more = _compare_terms(copy.text, other.text)
    return shared >= _MIN_SHARED_TERMS * more


def _are_apart(one: PostCopy, other: PostCopy) -> bool:
    """Tell whether two copies must be of two posts: two articles, or two addresses on one site."""
    if one.route is other.route is Route.ARTICLE:
        return True
    if not (one.url and other.url):
        return False
    keys = sorted(make_url_key(each) for each in (one.url, other.url))
    if keys[0].startswith(_WECHAT_SHORT) and keys[1].startswith(_WECHAT_LONG):
        return False  # WeChat gives each post one of each.
    return len({key.replace("?", "/").partition("/")[0] for key in keys}) == 1


def _time_apart(copy: PostCopy, held: Sequence[PostCopy]) -> timedelta:
    """Return how far a copy's date is from the nearest of these; a long time if unknown."""
    times = [each.published for each in held if each.published]
    apart = [abs(copy.published - time) for time in times] if copy.published else []
    return min(apart, default=timedelta.max)

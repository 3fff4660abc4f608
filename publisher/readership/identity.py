"""Decides whether two readings are about the same published post."""

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import parse_qs, urlsplit

from publisher.domain.readings import Reading
from publisher.domain.text import title_key
from publisher.domain.urls import path_and_query

WECHAT_HOST = "mp.weixin.qq.com"
_MAX_KEY_LENGTH = 500  # characters; PostgreSQL cannot index a much longer value


def key_of_title(title: str) -> str:
    """Normalize a title into a bounded key for matching posts."""
    return (title_key(title) or title)[:_MAX_KEY_LENGTH]


def key_of_url(url: str) -> str:
    """Normalize a URL into a bounded key for matching posts: its host, path and query."""
    try:
        parts = urlsplit(url.strip().replace("&amp;", "&"))
        host = (parts.hostname or "").removeprefix("www.")
    except ValueError:
        return url[:_MAX_KEY_LENGTH]
    return f"{host}{path_and_query(host, parts)}"[:_MAX_KEY_LENGTH]


def message_id_in(url: str) -> str | None:
    """Return the message id in the long form of a WeChat article's URL, or None."""
    place, _, query = key_of_url(url).partition("?")
    named = parse_qs(query)
    if place == f"{WECHAT_HOST}/s" and "mid" in named and "idx" in named:
        return f"{named['mid'][0]}_{named['idx'][0]}"
    return None


def could_be_one(one: Reading, other: Reading) -> bool:
    """Return whether two readings may be of one post: equal ids, or else no clash of dates.

    Addresses prove no difference: WeChat gives a post both a short and a long one.
    """
    if one.post_id and other.post_id:
        return one.post_id == other.post_id
    return not (one.dated and other.dated) or one.published == other.published


def same_post(one: Reading, other: Reading, *, only_site: bool) -> bool:
    """Return whether two readings that a `ReadingIndex` paired are one post, not two copies.

    It is for when one names no destination, and so may be a copy published elsewhere.
    """
    if one.post_id and one.post_id == other.post_id:
        return True
    if one.url_key and other.url_key:
        return one.url_key.partition("/")[0] == other.url_key.partition("/")[0]
    return only_site or one.reads == other.reads


class Shelf:
    """Looks up readings by post id, then address, then title and date."""

    def __init__(self, readings: Iterable[Reading] = ()) -> None:
        self._readings: dict[str, Reading] = {}
        self._subjects: dict[object, dict[str, None]] = defaultdict(dict)
        for reading in readings:
            self.put(reading)

    def put(self, reading: Reading) -> None:
        """Add a reading to the index, replacing any with the same subject."""
        self._readings[reading.subject] = reading
        day = reading.published if reading.dated else None
        for key in (
            ("id", reading.post_id),
            ("url", reading.url_key),
            ("title", reading.title_key),
            ("title", reading.title_key, day),
        ):
            if key[1]:
                self._subjects[key][reading.subject] = None

    def find(self, sought: Reading) -> Reading | None:
        """Return the indexed reading of the same post, by id, address, or title and date."""
        for found in (*self._look_up("id", sought.post_id), *self._look_up("url", sought.url_key)):
            if not (found.post_id and sought.post_id) or found.post_id == sought.post_id:
                return found
        if sought.dated:
            same_day = self._look_up("title", sought.title_key, sought.published)
            titled = same_day + self._look_up("title", sought.title_key, None)
        else:
            titled = self._look_up("title", sought.title_key, None)
            # With no date, a title that the account has used on several days names none of them.
            if not titled and len(self._subjects.get(("title", sought.title_key), ())) == 1:
                titled = self._look_up("title", sought.title_key)
        return next((found for found in titled if could_be_one(found, sought)), None)

    def _look_up(self, *key: object) -> list[Reading]:
        """Return the readings indexed under a key."""
        return [self._readings[subject] for subject in self._subjects.get(key, ())]

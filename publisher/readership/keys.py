"""Makes the keys by which rows, decisions and articles are found to be about one post."""

from collections.abc import Iterator
from urllib.parse import parse_qs

from publisher.domain.observations import Decision, Link, OurArticle, PostKey, Verdict
from publisher.domain.readings import Reading
from publisher.domain.text import title_key
from publisher.domain.urls import make_url_key

_WECHAT_HOST = "mp.weixin.qq.com"
_MAX_KEY_LENGTH = 500  # characters; PostgreSQL cannot index a much longer value
_LINKING_FIELDS = ("post_id", "url_key", "title_key", "article_id")


def make_title_key(title: str) -> str:
    """Normalize a title into a bounded key for matching posts."""
    return (title_key(title) or title)[:_MAX_KEY_LENGTH]


def parse_wechat_message_id(url: str) -> str | None:
    """Return the message id in the long form of a WeChat article's URL, or None."""
    if "mid=" not in url:  # Most are not, and parsing is slow.
        return None
    place, _, query = make_url_key(url).partition("?")
    named = parse_qs(query)
    if place == f"{_WECHAT_HOST}/s" and "mid" in named and "idx" in named:
        return f"{named['mid'][0]}_{named['idx'][0]}"
    return None


def parse_bare_host(url: str | None) -> str:
    """Return a URL's host without "www.", or "" if it is not a URL."""
    if not url or "//" not in url:
        return ""
    return make_url_key(url).partition("/")[0].partition("?")[0]


def sort_key(key: PostKey) -> tuple[str, ...]:
    """Return what to sort keys by, so that the order in which they came decides no tie."""
    return tuple(str(part or "") for part in key)


def iter_links(about: PostKey | Reading) -> Iterator[Link]:
    """Yield the post id, address, title and article that a key or a reading has."""
    for name in _LINKING_FIELDS:
        if value := getattr(about, name):
            yield Link(name, value)


def iter_decision_links(decision: Decision) -> Iterator[Link]:
    """Yield what ties a decision to its post, its article, and any post that it joins it with."""
    yield from iter_links(decision.key)
    if decision.target_id:
        yield Link("article_id", decision.target_id)
    if decision.verdict == Verdict.SAME_POST:
        yield Link("entry_id", decision.entry_id)


def iter_article_links(article: OurArticle) -> Iterator[Link]:
    """Yield an article's id, and every post id, address and title that it has had."""
    yield Link("article_id", article.id)
    for title in set(article.titles):
        yield Link("title_key", make_title_key(title))
    for copy in article.copies:
        if copy.post_id:
            yield Link("post_id", copy.post_id)
        if copy.url:
            yield Link("url_key", make_url_key(copy.url))
            if message_id := parse_wechat_message_id(copy.url):
                yield Link("post_id", message_id)

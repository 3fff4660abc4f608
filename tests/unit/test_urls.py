import pytest

from publisher.domain.stories import Item
from publisher.sources.urls import canonical_url, identity_of, site_of


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://example.com/a", "HTTP://WWW.Example.com:80/a/?utm_source=x&fbclid=1#top"),
        ("https://example.com/a?p=1&q=2", "https://example.com/a?q=2&from=rss&p=1"),
        ("https://example.com/文?q=字", "https://example.com/%e6%96%87?q=%E5%AD%97"),
        ("https://mp.weixin.qq.com/s?mid=1&sn=a", "https://mp.weixin.qq.com/s?sn=a&mid=1&scene=2"),
    ],
)
def test_links_to_one_page_are_equal(one, other):
    assert canonical_url(one) == canonical_url(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("?id=1", "?id=2"),
        ("?ref=main", "?ref=dev"),
        ("?123", "?124"),
        ("?q=%D6%D0", "?q=%CE%C4"),
        ("Post", "post"),
        ("#/post/1", "#/post/2"),
        ("26.html#a020602", "26.html#a080636"),
        ("changelog#dark-mode", "changelog#faster-search"),
    ],
)
def test_links_to_different_pages_differ(one, other):
    site = "https://example.com/"
    assert canonical_url(site + one) != canonical_url(site + other)


def test_identity_follows_the_page_or_else_the_title():
    linked = Item("1", "Hello, world", "https://example.com/a")
    phrase = Item("2", "Hello, world", "https://example.com/search", has_page=False)
    assert identity_of(linked) == identity_of(Item("3", "Other", "http://example.com/a/"))
    assert identity_of(phrase) == identity_of(Item("4", "hello world!")) != identity_of(linked)


@pytest.mark.parametrize(
    "fragment",
    ["comments", "comment-7", "reply12", "more-5", "ref=rss", "atom-everything", ":~:text=a", "/"],
)
def test_a_place_on_a_page_is_that_page(fragment):
    assert canonical_url(f"https://example.com/a#{fragment}") == "https://example.com/a"


def test_a_site_is_all_of_its_hosts():
    assert site_of("https://Tech.example.com/a") == site_of("http://example.com") == "example.com"
    assert site_of("https://news.example.com.cn/a") == "example.com.cn"
    assert site_of("http://127.0.0.2:81/a") == "127.0.0.2:81"
    assert site_of(None) == ""

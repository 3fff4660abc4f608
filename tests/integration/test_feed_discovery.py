from zoneinfo import ZoneInfo

import pytest

from publisher.domain.errors import PermanentError
from publisher.net.http import Http
from publisher.sources.discovery import find_feed
from tests.support.feeds import rss
from tests.support.web import Reply, Site

FEED = rss("Blog", [{"title": "One", "link": "/1"}])


def page(*links):
    tags = (
        f'<LINK REL="Alternate" type="application/rss+xml" title="{t}" href="{h}">'
        for t, h in links
    )
    return f"<!doctype html><html><head>{''.join(tags)}</head><body>Hello</body></html>"


def discover(address):
    return find_feed(address, Http().trusting([address]), ZoneInfo("UTC")).url


@pytest.mark.parametrize(
    "links",
    [
        [("Blog » Comments Feed", "/other"), ("Blog » Feed", "main")],
        [("经济评论 » 评论 Feed", "/other"), ("经济评论 » Feed", "/main")],
        [("", "/comments/feed"), ("", "/gone"), ("", "/main")],
    ],
)
def test_the_main_feed_is_chosen_over_comments(site, links):
    for path in ("/other", "/comments/feed", "/main", "/feed"):
        site.serve(path, FEED)
    assert discover(site.serve("/", page(*links))) == f"{site.url}/main"


def test_a_feed_is_its_own_address(site):
    assert discover(site.serve("/x", FEED)) == f"{site.url}/x"
    assert len(site.requests) == 1


def test_the_usual_paths_beside_the_page_come_first(site):
    site.serve("/feed", FEED)
    site.serve("/blog/feed", page())
    own = site.serve("/blog/atom.xml", FEED)
    assert discover(site.serve("/blog", page())) == own


def test_a_closed_front_page_does_not_hide_the_feed(site):
    feed = site.serve("/feed", FEED)
    assert discover(site.serve("/", Reply("", 403))) == feed


def test_a_mistyped_address_is_not_replaced_by_another_feed(site):
    site.serve("/feed", FEED)
    with pytest.raises(PermanentError, match="404"):
        discover(f"{site.url}/category/typo/feed")


def test_a_page_cannot_point_at_another_private_server_or_a_file(site, tmp_path):
    (file := tmp_path / "feed.xml").write_text(FEED)
    with Site() as private:
        address = site.serve("/", page(("", file.as_uri()), ("", private.serve("/feed", FEED))))
        with pytest.raises(PermanentError, match=r"Found no feed.*private address"):
            discover(address)
        assert private.requests == []

from tests.support.feeds import rss
from tests.support.web import Reply

FILE = "workflows/daily/workflow.yaml"
FEED = rss(
    "博客", [{"title": "旧闻", "link": "http://a.example/1", "published": "2001-02-03 08:00"}]
)
WEIBO = {"ok": 1, "data": {"realtime": [{"word": "热搜", "num": 586}]}}


def test_a_file_is_read_whole_and_nothing_is_stored(home):
    file = home.write("feed.xml", FEED)
    assert home.json("sources", "test", "feed.xml", "--timezone", "asia/tokyo")["items"] == [
        {
            "title": "旧闻",
            "url": "http://a.example/1",
            "published": "2001-02-03T08:00:00+09:00",
            "heat": None,
        }
    ]
    assert list(home.path.iterdir()) == [file]


def test_a_hot_list_given_as_a_feed_is_recognised(home, site):
    url = site.serve("/hot", WEIBO)
    assert "--type weibo" in home.json("sources", "test", url, code=1)["error"]["message"]
    assert home.json("sources", "test", url, "--type", "微博")["items"][0]["heat"] == 586


def test_a_wrong_option_is_named(home):
    assert "--weight" in home.run("sources", "add", "weibo", "--weight", "0", code=2).err


def test_a_bare_site_is_added_once_to_a_new_home(home, site):
    home.run("init")
    before = (home.path / FILE).read_text()
    site.serve("/", '<html><link rel="alternate" type="application/rss+xml" href="/f?${HOME}">')
    site.serve("/f", FEED)
    command = ("sources", "add", site.url.removeprefix("http://"), "--include", "旧，新")
    assert home.json(*command)["added"] is True
    assert home.json(*command)["added"] is False
    entry = f'  - url: "{site.url}/f?$%7BHOME%7D"\n    include: "旧，新"\n'
    assert (home.path / FILE).read_text() == before.replace(
        "\n# Drafts go", f"{entry}\n# Drafts go"
    )
    assert home.json("sources", "list")["sources"][-1]["include"] == ["旧", "新"]


def test_what_cannot_be_read_is_not_added(home, site):
    assert (
        home.json("sources", "add", site.serve("/", "<html>"), code=1)["error"]["kind"] == "no_feed"
    )
    assert list(home.path.iterdir()) == []


def test_a_folder_and_a_variable_are_written_so_that_the_home_can_be_shared(home, site):
    home.write("notes/a.md", "# A note\n\nIts text.")
    home.write(".env", "PAID=abc123\n")
    url = site.serve("/paid/abc123", FEED).replace("abc123", "${PAID}")
    home.run("sources", "add", "notes")
    home.run("sources", "add", url)
    written = f'sources:\n  - type: folder\n    url: "./notes"\n  - "{url}"\n'
    assert (home.path / FILE).read_text() == written


def test_opml_goes_out_without_secrets_and_comes_back(home):
    home.write(".env", "PAID=abc123\n")
    public = {"url": "https://a.example/?a=1&b=2", "name": "酷 & 壳", "weight": 2}
    private = [
        "https://b.example/${PAID}",
        "https://c.example/?token=abc123",
        "https://abc123@d.cn",
    ]
    home.workflow(sources=[public, *private, "weibo"])
    exported = home.run("sources", "export")
    assert "abc123" not in exported.out + exported.err
    assert exported.err.count("Left out") == 5
    (home.path / FILE).unlink()
    in_gbk = exported.out.replace("壳", "壳${PAID}").replace("UTF-8", "GBK").encode("gbk")
    home.write("subs.opml", in_gbk)
    assert home.json("sources", "import", "subs.opml") == {
        "added": 1,
        "duplicates": 0,
        "unusable": [],
    }
    assert home.json("sources", "import", "subs.opml")["duplicates"] == 1
    [back] = home.json("sources", "list")["sources"]
    assert (back["url"], back["name"]) == (public["url"], "酷 & 壳$ {PAID}")


def test_an_opml_file_brings_no_private_address_that_is_not_trusted(home, site):
    home.write("subs.opml", f'<opml><body><outline xmlUrl="{site.url}/feed"/></body></opml>')

    refused = home.json("sources", "import", "subs.opml")

    assert refused["added"] == 0 and "127.0.0.1 is a private address" in refused["unusable"][0]
    home.settings(trusted_hosts=["127.0.0.1"])
    assert home.json("sources", "import", "subs.opml")["added"] == 1 and not site.requests


def test_a_broken_source_is_shown_and_fails_a_poll_only_if_all_are(home, site):
    busy = site.serve("/busy", Reply("", 429, {"Retry-After": 600}))
    home.workflow(sources=[site.serve("/feed", FEED), busy])
    polled = home.json("sources", "poll")
    assert (polled["read"], polled["broken"], polled["new_items"]) == (1, 1, 1)
    good, bad = home.json("sources", "list")["sources"]
    assert (good["status"], good["name"], good["listed"]) == ("ok", "博客", 1)
    assert (bad["status"], bad["last_success"]) == ("resting", None)
    assert bad["retries"] > good["last_success"]
    assert "fewer requests" in home.run("sources", "list").out
    site.serve("/feed", Reply("", 404))
    assert home.json("sources", "poll", code=1)["error"]["kind"] == "sources"


def test_a_folder_is_followed_once_however_its_path_is_spelt(home):
    notes = home.path.with_name(f"{home.path.name}-notes")
    notes.mkdir()
    assert home.json("sources", "add", f"../{notes.name}")["added"] is True
    assert home.json("sources", "add", notes)["added"] is False


def test_opml_given_as_a_feed_is_pointed_to_import(home):
    home.write("subs.opml", '<opml version="2.0"><head/><body/></opml>')
    assert "sources import" in home.run("sources", "add", "subs.opml", code=1).err

from datetime import timedelta
from threading import Event

import pytest

from tests.support.editor import SAMPLE_CONTENT
from tests.support.home import wait_for
from tests.support.wechat_statistics import CALL, StatisticsStandIn


@pytest.fixture
def sent(harness, editor, wechat):
    """An article that was sent by hand nine days ago, with the account's statistics."""
    harness.clock_offset, wechat.clock = timedelta(days=-9), harness.clock
    harness.configure({"mp": wechat.settings()})
    editor.approve(article := editor.add())
    statistics = StatisticsStandIn(wechat)
    statistics.read(wechat.send(wechat.place_of(SAMPLE_CONTENT.title)[0]), 64, title="渡轮起飞了")
    editor.look(article)
    harness.clock_offset = timedelta()
    return str(article)


def test_a_retitled_article_is_synced_offered_and_accepted(home, sent):
    assert "publisher metrics matches" in home.run("metrics", "sync").err
    [match] = home.json("metrics", "matches")["matches"]
    assert (match["title"], match["articles"][0]["id"]) == ("渡轮起飞了", sent)

    assert f"Article {sent} is live at mp" in home.run("metrics", "accept", match["id"]).err

    result = home.json("metrics", "sync")
    assert [(r["article"], r["reads"]) for r in result["destinations"][0]["rows"]] == [(sent, 64)]
    assert result["matches"] == result["unread"] == []


def test_an_account_with_no_api_is_asked_for_its_reads(home, wechat, sent):
    wechat.verified = False

    assert "mp: reads unavailable" in home.run("metrics", "sync").out
    assert f"{sent} at mp: {SAMPLE_CONTENT.title}" in home.run("drafts", "list").err
    assert f"{sent} at mp: {SAMPLE_CONTENT.title}" in home.run("today").out
    assert [each["id"] for each in home.json("today")["unread"]] == [sent]
    assert "not a count" in home.run("metrics", "set", sent, "lots", code=2).err
    assert "publisher metrics undo" in home.run("metrics", "set", sent, "900").out
    assert home.json("metrics", "set", sent, "1.2万")["reads"] == 12_000
    assert "no reads" not in home.run("drafts", "list").err


def test_rejected_credentials_fail_the_sync(home, wechat, sent):
    wechat.secret = "changed"

    result = home.json("metrics", "sync", code=1)

    assert (result["error"]["kind"], result["destinations"][0]["status"]) == (
        "credentials",
        "failed",
    )


def test_the_daemon_syncs_beside_its_other_work(home, wechat, sent):
    asked, answer = Event(), Event()
    wechat.fail(CALL, lambda: (asked.set(), answer.wait(50)))
    home.write("new.md", "# Tide tables\n\nHigh at six.\n")

    with home.daemon():
        assert asked.wait(50)
        home.run("drafts", "add", "new.md")
        assert wechat.place_of("Tide tables") and len(wechat.calls(CALL)) == 1
        answer.set()
        wait_for(lambda: "readership.synced" in home.log.read_text())

    assert [each["reads"] for each in home.json("metrics", "matches")["matches"]] == [64]


@pytest.mark.both_databases
def test_a_table_is_previewed_corrected_traced_and_taken_back(harness, home):
    def sheet(name, reads):
        return home.write(name, f"title,date,reads\nTides,{harness.services.today},{reads}\n")

    def count():
        return [each["reads"] for each in home.json("metrics", "posts", "tides")["posts"]]

    wrong = home.json("metrics", "import", sheet("wrong.csv", 88000))["id"]
    preview = home.run("metrics", "import", sheet("right.csv", 880), "--dry-run")
    assert "1 figure is lower" in preview.out and "--accept-lower" in preview.err
    right = home.json("metrics", "import", "right.csv", "--accept-lower")["id"]

    assert [each["id"] for each in home.json("metrics", "imports")["imports"]] == [right, wrong]
    assert count() == [880]
    assert home.json("metrics", "undo", right)["undone"]
    assert count() == [88000]

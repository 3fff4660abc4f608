"""Schedules, withdrawal, automatic release, bundles, and destinations that stay down."""

from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions.runs import retry_all_now
from publisher.cli.article_views import format_article
from publisher.domain.errors import Refused, SettingsError, UsageError
from publisher.i18n import translate
from tests.support.editor import SAMPLE_CONTENT
from tests.support.web import DROP

FILES = {"type": "markdown"}


def tomorrow(harness):
    return (harness.clock() + timedelta(days=1)).replace(microsecond=0)


def titles_in(wechat):
    return [[article["title"] for article in draft] for draft in wechat.drafts.values()]


def test_a_timed_approval_is_kept_by_wordpress_and_by_us(harness, editor, wordpress):
    harness.configure({"files": FILES, "blog": wordpress.settings()})
    article, at = editor.add(), tomorrow(harness)

    editor.approve(article, at=at.astimezone(harness.services.zone))

    [post], [file] = wordpress.posts(), harness.home.markdown_files
    assert (post["status"], post["date_gmt"]) == ("future", f"{at:%Y-%m-%dT%H:%M:%S}")
    assert set(editor.states(article).values()) == {"scheduled"}
    assert "draft: true" in file.read_text()
    harness.work(max_wait=timedelta(hours=23))
    assert "draft: true" in file.read_text()
    harness.clock_offset += timedelta(days=1)
    harness.work()
    assert "draft: false" in file.read_text()


def test_an_edit_cancels_the_schedule(harness, editor, wordpress):
    harness.configure({"files": FILES, "blog": wordpress.settings()})
    article = editor.add()
    editor.approve(article, at=tomorrow(harness))

    editor.edit(article, markdown="The ferries now glide.\n")
    harness.work(max_wait=timedelta(days=2))

    [post] = wordpress.posts()
    assert post["status"] == "draft" and "glide" in post["content"]["raw"]
    assert set(editor.states(article).values()) == {"draft"}
    editor.approve(article)
    assert wordpress.posts()[0]["status"] == "publish"


def test_a_scheduled_post_can_be_brought_forward_or_rejected(harness, editor, wordpress):
    harness.configure({"blog": wordpress.settings()})
    now, never = editor.add(), editor.add(replace(SAMPLE_CONTENT, markdown="Not this one.\n"))
    for article in (now, never):
        editor.approve(article, at=tomorrow(harness))

    editor.approve(now)
    editor.reject(never)

    assert sorted(post["status"] for post in wordpress.posts()) == ["publish", "trash"]
    with pytest.raises(UsageError, match="in the past"):
        editor.approve(now, at=harness.clock() - timedelta(minutes=1))


def test_a_timed_change_leaves_the_live_post_up_meanwhile(harness, editor, wordpress):
    harness.configure({"blog": wordpress.settings()})
    article = editor.add()
    editor.approve(article)
    editor.edit(article, markdown="The ferries now glide.\n")

    editor.approve(article, at=tomorrow(harness))

    [post] = wordpress.posts()
    assert post["status"] == "publish" and "fly" in post["content"]["raw"]
    harness.work(max_wait=timedelta(days=2))
    assert "glide" in wordpress.posts()[0]["content"]["raw"]


def test_withdrawal_takes_it_down_and_approval_puts_the_same_post_back(
    harness, editor, wordpress, wechat
):
    harness.configure({"files": FILES, "blog": wordpress.settings(), "mp": wechat.settings()})
    article = editor.add()
    with pytest.raises(Refused, match="not out anywhere"):
        editor.withdraw(article)
    editor.approve(article)

    editor.withdraw(article)

    assert set(editor.states(article).values()) == {"withdrawn"} and wechat.drafts == {}
    assert wordpress.posts()[0]["status"] == "draft"
    assert "draft: true" in harness.home.markdown_files[0].read_text()
    editor.approve(article)
    assert editor.states(article) == {"files": "live", "blog": "live", "mp": "manual"}
    assert len(wordpress.posts()) == len(harness.home.markdown_files) == 1


def test_release_auto_lets_out_only_unflagged_articles_and_never_on_wechat(harness, editor, wechat):
    account = wechat.settings() | {"publish": True}
    harness.configure({"files": FILES | {"release": "Auto"}, "mp": account}, topics=1)
    [clean] = harness.articles(harness.run())
    harness.agents.checker = lambda chat: harness.agents.verdicts(chat, "matters")
    [flagged] = harness.articles(harness.run())

    assert editor.states(clean.id) == {"files": "live", "mp": "draft"}
    assert harness.store.articles.history(clean.id)[-1].actor == "release: auto"
    assert editor.states(flagged.id) == {"files": "draft", "mp": "draft"}
    assert wechat.calls("freepublish/submit") == []
    with pytest.raises(SettingsError, match="WeChat's rules"):
        harness.configure({"mp": account | {"release": "auto"}})


def test_a_skipped_check_stops_an_automatic_release_and_says_so(harness, editor):
    steps = ["collect", "pick", "write", "prepare", "deliver"]
    harness.configure({"files": FILES | {"release": "auto"}}, topics=1, steps=steps)

    [article] = harness.articles(harness.run())

    assert article.status == "review" and editor.states(article.id) == {"files": "draft"}
    why = "It was not released automatically. The check by model was not made: the workflow has no"
    assert why in format_article(harness.services, article)
    assert translate(article.reason, "zh").endswith("工作流里没有核查这一步。")
    editor.approve(article.id)
    assert editor.states(article.id) == {"files": "live"}
    assert harness.store.articles.get(article.id).reason is None


def test_what_no_model_wrote_needs_no_check_by_model_to_go_out(harness, editor):
    harness.configure({"files": FILES | {"release": "auto"}})
    harness.without_model()
    [digest] = harness.articles(harness.run())
    assert editor.states(digest.id) == editor.states(editor.add()) == {"files": "live"}


def test_approval_reaches_a_destination_that_was_added_since(harness, editor, wechat):
    article = editor.add()
    harness.configure({"files": FILES, "mp": wechat.settings()})

    editor.approve(article)

    assert editor.states(article) == {"files": "live", "mp": "manual"}


@pytest.fixture
def three(harness, editor, wechat):
    harness.configure({"mp": wechat.settings()})
    return [editor.add(replace(SAMPLE_CONTENT, title=title)) for title in "甲乙丙"]


@pytest.mark.parametrize("lost", [None, "draft/add", "draft/delete"])
def test_a_bundle_is_one_ordered_draft_whatever_reply_is_lost(editor, wechat, three, lost):
    if lost:
        wechat.fail(lost, DROP, after=True)

    editor.bundle(three[2], three[0], three[1])

    assert titles_in(wechat) == [["丙", "甲", "乙"]]
    assert [editor.states(each)["mp"] for each in three] == ["draft"] * 3


def test_bundled_articles_are_still_edited_rejected_and_sent(harness, editor, wechat, three):
    wechat.edit(wechat.place_of("丙")[0], title="丙改")
    editor.bundle(*three)
    editor.look(three[2])
    assert harness.content(three[2]).title == "丙改"

    editor.edit(three[1], title="乙改")
    editor.reject(three[0])
    editor.approve(three[1])
    editor.approve(three[2])

    assert titles_in(wechat) == [["乙改", "丙改"]]
    wechat.send(next(iter(wechat.drafts)))
    editor.resolve(three[1], "live")
    assert [editor.states(each)["mp"] for each in three] == ["withdrawn", "live", "live"]


def test_a_bundle_that_would_lose_an_article_or_pass_the_limit_is_refused(editor, three):
    editor.bundle(*three[:2])

    with pytest.raises(Refused, match="bundled with article"):
        editor.bundle(three[0], three[2])
    with pytest.raises(UsageError, match="2 to 8"):
        editor.bundle(*three, *(editor.add() for _ in range(6)))


def test_a_destination_that_stays_down_is_exported_and_then_held(harness, editor, wechat):
    harness.configure({"files": FILES, "mp": wechat.settings()})
    wechat.fail("stable_token", status=503, times=5)
    article = editor.add()
    harness.work(max_wait=timedelta(minutes=2))
    wechat.fail("stable_token", status=503, times=100)
    harness.work(max_wait=timedelta(hours=3))
    asked = len(wechat.requests)

    editor.edit(article, markdown="The ferries now glide.\n")
    editor.approve(article)
    retry_all_now(harness.services)
    harness.work(max_wait=timedelta(hours=3))

    assert editor.states(article) == {"files": "live", "mp": "held"}
    page = harness.home.path / "exports" / f"{article}-mp.html"
    assert str(page) in harness.deliveries(article)["mp"].fault.message
    assert "glide" in page.read_text() and "glide" in page.with_suffix(".md").read_text()
    assert len(wechat.requests) == asked
    editor.resolve(article, "live")
    assert editor.states(article)["mp"] == "live" and wechat.drafts == {} and not page.exists()


def test_a_destination_that_is_down_is_left_alone_by_new_articles(harness, editor, wechat):
    harness.configure({"mp": wechat.settings()})
    wechat.fail("stable_token", status=503, times=100)
    for title in "甲乙丙":
        editor.add(replace(SAMPLE_CONTENT, title=title))
    asked = len(wechat.requests)

    late = editor.add()

    assert len(wechat.requests) == asked
    assert editor.states(late) == {"mp": "pending", "files": "draft"}


def test_a_refused_address_is_shown_before_any_token_is_spent(harness, wechat):
    harness.configure({"files": FILES, "mp": wechat.settings()})
    wechat.whitelisted = False

    run = harness.run()

    assert run.status == "failed" and "no tokens were spent" in run.fault.message
    assert f"Add {wechat.caller} to" in run.fault.message
    assert harness.model.chats == []


def test_several_accounts_of_a_kind_each_get_their_own_draft(harness, editor):
    harness.configure({"a": FILES | {"folder": "a"}, "b": FILES | {"folder": "b"}})

    editor.approve(editor.add())

    assert [len(list((harness.home.path / name).glob("*.md"))) for name in "ab"] == [1, 1]


def test_an_edit_after_withdrawal_brings_back_only_a_draft_that_we_removed(
    harness, editor, wordpress, wechat
):
    harness.configure({"blog": wordpress.settings(), "mp": wechat.settings()})
    article = editor.add()
    editor.approve(article)
    editor.withdraw(article)
    wordpress.api("DELETE", f"posts/{wordpress.posts()[0]['id']}")
    editor.look(article)

    editor.edit(article, title="Again")

    assert titles_in(wechat) == [["Again"]]
    assert [post["status"] for post in wordpress.posts()] == ["trash"]
    editor.approve(article)
    assert editor.states(article) == {"blog": "live", "mp": "manual"}
    assert not harness.deliveries(article)["blog"].touched


def test_a_draft_that_turns_out_to_be_there_starts_the_retries_afresh(harness, editor, wechat):
    harness.configure({"mp": wechat.settings()})
    wechat.fail("material/add_material", status=503, times=5)
    wechat.fail("draft/add", DROP, after=True)
    wechat.fail("draft/get", lambda: None)  # the look that finds it
    wechat.fail("draft/get", status=503, times=2)
    article = editor.add()

    harness.work(max_wait=timedelta(hours=3))

    assert editor.states(article)["mp"] == "draft" and len(wechat.drafts) == 1

"""A delivery belongs to its site, whatever the settings call it or point to."""

import pytest
from sqlalchemy import select

from publisher.actions.runs import retry_all_now, run_overdue_maintenance
from publisher.cli.article_views import format_article
from publisher.cli.drafts import find_articles
from publisher.storage.tables import syncs
from tests.support.late_writes import GLIDE, list_remote_actions, read_post_state, relayed_settings
from tests.support.web import Reply
from tests.support.wechat import WeChatStandIn


def direct(wordpress):
    return wordpress.settings() | {"featured_image": False}


@pytest.fixture
def article(harness, editor, wordpress):
    harness.configure({"blog": direct(wordpress)})
    return editor.add()


@pytest.fixture
def other_site(harness, wordpress, relay):
    """Points `blog` at a site where each id is another post's: a private draft, or a live post."""

    def point(status):
        fields = {"title": "Theirs", "content": "Secret", "author": wordpress.posts()[0]["author"]}
        theirs = wordpress.api("POST", "posts", status=status, **fields)

        def with_their_post(request, forward):
            route = request.query["rest_route"].split("/")
            if route[4:]:
                request.query["rest_route"] = "/".join([*route[:4], str(theirs["id"]), *route[5:]])
            return forward()

        relay.intercept = with_their_post
        harness.configure({"blog": relayed_settings(relay, wordpress)})
        return lambda: wordpress.api("GET", f"posts/{theirs['id']}", context="edit")

    return point


@pytest.mark.parametrize("action", ["approve", "withdraw", "look"])
def test_another_sites_post_with_the_same_id_is_neither_read_as_ours_nor_written(
    harness, editor, article, wordpress, other_site, relay, action
):
    if action == "withdraw":
        editor.approve(article)
    theirs = other_site("publish" if action == "withdraw" else "draft")
    before = theirs()

    getattr(editor, action)(article)

    held = harness.deliveries(article)["blog"]
    assert theirs() == before and list_remote_actions(harness, article) == []
    assert (held.status, held.fault.kind) == ("held", "other_site")
    assert relay.url.removeprefix("http://") in held.fault.message
    harness.configure({"blog": direct(wordpress)})
    harness.work()
    ours = {"approve": "publish", "withdraw": "draft", "look": "draft"}[action]
    assert wordpress.posts()[0]["status"] == ours and not harness.deliveries(article)["blog"].fault


def test_a_stranger_with_the_posts_id_at_the_same_address_is_left_alone(
    harness, editor, wordpress, relay, other_site
):
    harness.configure({"blog": relayed_settings(relay, wordpress)})
    article = editor.add()
    theirs = other_site("draft")

    editor.approve(article)

    assert theirs()["status"] == "draft"
    assert "not the one that was made" in harness.deliveries(article)["blog"].fault.message


def test_an_article_held_for_another_site_can_be_sent_there_afresh(
    harness, editor, article, wordpress, relay
):
    wordpress.empty()
    harness.configure({"blog": relayed_settings(relay, wordpress)})
    editor.approve(article)
    assert editor.states(article) == {"blog": "held"} and wordpress.posts() == []

    editor.resolve(article, "retry")

    assert read_post_state(wordpress) == ("publish", "fly")


def test_trying_again_does_not_give_up_a_withdrawal_that_is_held_for_another_site(
    harness, editor, article, wordpress, other_site
):
    editor.approve(article)
    other_site("draft")
    editor.withdraw(article)

    editor.resolve(article, "retry")

    lines = format_article(harness.services, harness.store.articles.get(article))
    assert "[withdrawing]" in lines and "--gone if you have taken it down yourself" in lines
    assert lines.count("now points to") == 1
    assert [each.id for each in find_articles(harness.services, None, "withdrawing", 9)] == [
        article
    ]
    harness.configure({"blog": direct(wordpress)})
    harness.work()
    assert wordpress.posts()[0]["status"] == "draft"


def test_the_old_sites_live_posts_ask_for_nobody(harness, editor, article, wordpress, relay):
    editor.approve(article)
    wordpress.empty()
    harness.configure({"blog": relayed_settings(relay, wordpress)})

    editor.look(article)

    live = harness.deliveries(article)["blog"]
    assert live.status == "live" and "does not have it" in live.remote.notes[0]


@pytest.mark.parametrize("name", ["blog", "news"])
def test_our_own_site_at_a_new_address_carries_on_under_any_name(
    harness, editor, article, wordpress, relay, name
):
    harness.configure({name: relayed_settings(relay, wordpress)})

    editor.approve(article)

    assert read_post_state(wordpress) == ("publish", "fly") and editor.states(article) == {
        name: "live"
    }


def test_a_post_is_still_ours_after_a_person_has_rewritten_every_field(
    harness, editor, article, wordpress
):
    rewritten = {"title": "Mine", "content": "<p>They sink.</p>", "slug": "mine", "excerpt": "M."}
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", **rewritten)

    editor.look(article)

    assert harness.content(article).title == "Mine"


def test_a_renamed_destination_keeps_its_one_post(harness, editor, article, wordpress):
    harness.configure({"news": direct(wordpress)})
    editor.approve(article)
    assert editor.states(article) == {"news": "live"}

    harness.configure({"blog": direct(wordpress)})
    retry_all_now(harness.services)
    run_overdue_maintenance(harness.services)
    harness.work()

    assert read_post_state(wordpress) == ("publish", "fly") and editor.states(article) == {
        "blog": "live"
    }


@pytest.mark.both_databases
def test_two_destinations_can_swap_names(harness, editor):
    one, two = ({"type": "markdown", "folder": folder} for folder in ("one", "two"))
    harness.configure({"a": one, "b": two})
    article = editor.add()
    keys = {name: each.key for name, each in harness.deliveries(article).items()}
    harness.store.readership.record_sync("daily", "a", harness.clock(), harness.services.today)

    harness.configure({"a": two, "b": one})
    editor.edit(article, markdown=GLIDE)

    after = harness.deliveries(article)
    assert (after["b"].key, after["a"].key) == (keys["a"], keys["b"])
    assert editor.states(article) == {"a": "draft", "b": "draft"}
    assert harness.store.database.values(select(syncs.c.destination)) == ["b"]


def test_another_wechat_account_is_not_written_to(harness, editor, wechat):
    harness.configure({"mp": wechat.settings()})
    article = editor.add()
    with WeChatStandIn() as other:
        other.app_id, other.drafts = "wxfedcba9876543210", wechat.drafts
        harness.configure({"mp": other.settings()})

        editor.edit(article, markdown=GLIDE)

        assert not other.calls("draft/update") and not other.calls("draft/add")
    assert harness.deliveries(article)["mp"].fault.kind == "other_site"
    harness.configure({"mp": wechat.settings()})
    harness.work()
    assert "glide" in str(wechat.drafts) and editor.states(article) == {"mp": "draft"}


def test_a_new_api_address_is_the_same_wechat_account(harness, editor, wechat, wechat_article):
    editor.approve(wechat_article)
    proxied = wechat.settings() | {"api_url": wechat.url.replace("127.0.0.1", "localhost")}
    harness.configure({"mp": proxied | {"publish": True}})

    editor.withdraw(wechat_article)

    assert wechat.publications.live() == []


def test_a_new_address_that_is_down_is_no_fault_while_nothing_is_owed(
    harness, editor, article, wordpress, relay
):
    relay.intercept = lambda request, forward: Reply("", 503)
    harness.configure({"blog": relayed_settings(relay, wordpress)})

    editor.look(article)

    assert editor.states(article) == {"blog": "draft"}
    assert not harness.deliveries(article)["blog"].fault

"""A delivery belongs to its site, whatever the settings call it or point to."""

import pytest
from sqlalchemy import select

from publisher.actions.runs import retry_all_now, run_overdue_maintenance
from publisher.cli.article_views import format_article
from publisher.storage.tables import syncs
from tests.support.late_writes import GLIDE, done_by_people_there, there, through
from tests.support.web import Reply
from tests.support.wechat import WeChatStandIn


def direct(wordpress):
    return wordpress.settings() | {"featured_image": False}


@pytest.fixture
def article(newsroom, editor, wordpress):
    newsroom.configure({"blog": direct(wordpress)})
    return editor.add()


@pytest.fixture
def other_site(newsroom, wordpress, relay):
    """Points `blog` at a site where each id is another post's: a private draft, or a live post."""

    def point(status):
        fields = {"title": "Theirs", "content": "Secret", "author": wordpress.posts()[0]["author"]}
        theirs = wordpress.api("POST", "posts", status=status, **fields)

        def with_their_post(request, forward):
            route = request.query["rest_route"].split("/")
            if route[4:]:
                request.query["rest_route"] = "/".join([*route[:4], str(theirs["id"]), *route[5:]])
            return forward()

        relay.meddle = with_their_post
        newsroom.configure({"blog": through(relay, wordpress)})
        return lambda: wordpress.api("GET", f"posts/{theirs['id']}", context="edit")

    return point


@pytest.mark.parametrize("action", ["approve", "withdraw", "look"])
def test_another_sites_post_with_the_same_id_is_neither_read_as_ours_nor_written(
    newsroom, editor, article, wordpress, other_site, relay, action
):
    if action == "withdraw":
        editor.approve(article)
    theirs = other_site("publish" if action == "withdraw" else "draft")
    before = theirs()

    getattr(editor, action)(article)

    held = newsroom.deliveries(article)["blog"]
    assert theirs() == before and done_by_people_there(newsroom, article) == []
    assert (held.status, held.fault.kind) == ("held", "other_site")
    assert relay.url.removeprefix("http://") in held.fault.message
    newsroom.configure({"blog": direct(wordpress)})
    newsroom.work()
    ours = {"approve": "publish", "withdraw": "draft", "look": "draft"}[action]
    assert wordpress.posts()[0]["status"] == ours and not newsroom.deliveries(article)["blog"].fault


def test_a_stranger_with_the_posts_id_at_the_same_address_is_left_alone(
    newsroom, editor, wordpress, relay, other_site
):
    newsroom.configure({"blog": through(relay, wordpress)})
    article = editor.add()
    theirs = other_site("draft")

    editor.approve(article)

    assert theirs()["status"] == "draft"
    assert "not the one that was made" in newsroom.deliveries(article)["blog"].fault.message


def test_an_article_held_for_another_site_can_be_sent_there_afresh(
    newsroom, editor, article, wordpress, relay
):
    wordpress.empty()
    newsroom.configure({"blog": through(relay, wordpress)})
    editor.approve(article)
    assert editor.states(article) == {"blog": "held"} and wordpress.posts() == []

    editor.resolve(article, "retry")

    assert there(wordpress) == ("publish", "fly")


def test_trying_again_does_not_give_up_a_withdrawal_that_is_held_for_another_site(
    newsroom, editor, article, wordpress, other_site
):
    editor.approve(article)
    other_site("draft")
    editor.withdraw(article)

    editor.resolve(article, "retry")

    lines = format_article(newsroom.services, newsroom.store.articles.get(article))
    assert "[withdrawing]" in lines and "--gone if you have taken it down yourself" in lines
    assert lines.count("now points to") == 1
    newsroom.configure({"blog": direct(wordpress)})
    newsroom.work()
    assert wordpress.posts()[0]["status"] == "draft"


def test_the_old_sites_live_posts_ask_for_nobody(newsroom, editor, article, wordpress, relay):
    editor.approve(article)
    wordpress.empty()
    newsroom.configure({"blog": through(relay, wordpress)})

    editor.look(article)

    live = newsroom.deliveries(article)["blog"]
    assert live.status == "live" and "does not have it" in live.remote.notes[0]


@pytest.mark.parametrize("name", ["blog", "news"])
def test_our_own_site_at_a_new_address_carries_on_under_any_name(
    newsroom, editor, article, wordpress, relay, name
):
    newsroom.configure({name: through(relay, wordpress)})

    editor.approve(article)

    assert there(wordpress) == ("publish", "fly") and editor.states(article) == {name: "live"}


def test_a_post_is_still_ours_after_a_person_has_rewritten_every_field(
    newsroom, editor, article, wordpress
):
    rewritten = {"title": "Mine", "content": "<p>They sink.</p>", "slug": "mine", "excerpt": "M."}
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", **rewritten)

    editor.look(article)

    assert newsroom.content(article).title == "Mine"


def test_a_renamed_destination_keeps_its_one_post(newsroom, editor, article, wordpress):
    newsroom.configure({"news": direct(wordpress)})
    editor.approve(article)
    assert editor.states(article) == {"news": "live"}

    newsroom.configure({"blog": direct(wordpress)})
    retry_all_now(newsroom.services)
    run_overdue_maintenance(newsroom.services)
    newsroom.work()

    assert there(wordpress) == ("publish", "fly") and editor.states(article) == {"blog": "live"}


@pytest.mark.both_databases
def test_two_destinations_can_swap_names(newsroom, editor):
    one, two = ({"type": "markdown", "folder": folder} for folder in ("one", "two"))
    newsroom.configure({"a": one, "b": two})
    article = editor.add()
    keys = {name: each.key for name, each in newsroom.deliveries(article).items()}
    newsroom.store.readership.record_sync("daily", "a", newsroom.clock(), newsroom.services.today)

    newsroom.configure({"a": two, "b": one})
    editor.edit(article, markdown=GLIDE)

    after = newsroom.deliveries(article)
    assert (after["b"].key, after["a"].key) == (keys["a"], keys["b"])
    assert editor.states(article) == {"a": "draft", "b": "draft"}
    assert newsroom.store.database.values(select(syncs.c.destination)) == ["b"]


def test_another_wechat_account_is_not_written_to(newsroom, editor, wechat):
    newsroom.configure({"mp": wechat.settings()})
    article = editor.add()
    with WeChatStandIn() as other:
        other.app_id, other.drafts = "wxfedcba9876543210", wechat.drafts
        newsroom.configure({"mp": other.settings()})

        editor.edit(article, markdown=GLIDE)

        assert not other.calls("draft/update") and not other.calls("draft/add")
    assert newsroom.deliveries(article)["mp"].fault.kind == "other_site"
    newsroom.configure({"mp": wechat.settings()})
    newsroom.work()
    assert "glide" in str(wechat.drafts) and editor.states(article) == {"mp": "draft"}


def test_a_new_api_address_is_the_same_wechat_account(newsroom, editor, wechat, on_wechat):
    editor.approve(on_wechat)
    proxied = wechat.settings() | {"api_url": wechat.url.replace("127.0.0.1", "localhost")}
    newsroom.configure({"mp": proxied | {"publish": True}})

    editor.withdraw(on_wechat)

    assert wechat.publications.live() == []


def test_a_new_address_that_is_down_is_no_fault_while_nothing_is_owed(
    newsroom, editor, article, wordpress, relay
):
    relay.meddle = lambda request, forward: Reply("", 503)
    newsroom.configure({"blog": through(relay, wordpress)})

    editor.look(article)

    assert editor.states(article) == {"blog": "draft"}
    assert not newsroom.deliveries(article)["blog"].fault

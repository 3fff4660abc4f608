from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.runs import hurry_everything
from publisher.domain.errors import Refused
from publisher.domain.posts import Content
from tests.support.web import DROP

OURS = Content("Notes from the harbour", "The ferries now fly.\n")


@pytest.fixture
def desk(newsroom):
    return Desk(newsroom)


class Desk:
    """Each action, followed by the executor's work."""

    def __init__(self, newsroom):
        self.newsroom = newsroom

    def add(self, content=OURS):
        added = drafts.add(self.newsroom.services, None, content, "mei")
        self.newsroom.work()
        return added.article_id

    def edit(self, article_id, **changes):
        services = self.newsroom.services
        content = replace(self.newsroom.content(article_id), **changes)
        drafts.edit(services, drafts.editable(services, article_id), content, "mei")
        self.newsroom.work()

    def approve(self, article_id, **options):
        drafts.approve(self.newsroom.services, article_id, "mei", **options)
        self.newsroom.work()

    def reject(self, article_id, reason=""):
        drafts.reject(self.newsroom.services, article_id, "mei", reason)
        self.newsroom.work()

    def states(self, article_id):
        return {name: each.status for name, each in self.newsroom.deliveries(article_id).items()}


def test_approval_makes_wordpress_live_and_leaves_wechat_to_a_person(
    newsroom, desk, wordpress, wechat
):
    files = {"type": "markdown"}
    newsroom.configure({"files": files, "blog": wordpress.settings(), "mp": wechat.settings()})
    article = desk.add()
    assert set(desk.states(article).values()) == {"draft"}

    desk.approve(article)
    desk.approve(article)

    assert desk.states(article) == {"files": "live", "blog": "live", "mp": "manual"}
    assert [post["status"] for post in wordpress.posts()] == ["publish"]
    assert "草稿箱" in " ".join(newsroom.deliveries(article)["mp"].remote.notes)
    assert len(wechat.drafts) == 1
    assert "draft: false" in newsroom.home.markdown_files[0].read_text()


def test_a_live_post_changes_only_on_the_next_approval(newsroom, desk, wordpress):
    newsroom.configure({"blog": wordpress.settings()})
    article = desk.add()
    desk.approve(article)

    desk.edit(article, markdown="The ferries now glide.\n")
    assert newsroom.store.articles.get(article).status == "review"
    assert "fly" in wordpress.posts()[0]["content"]["raw"]
    desk.approve(article)

    [post] = wordpress.posts()
    assert post["status"] == "publish" and "glide" in post["content"]["raw"]


def test_an_edit_updates_the_draft_and_voids_an_approval_not_yet_carried_out(newsroom, desk):
    article = desk.add()
    drafts.approve(newsroom.services, article, "mei")

    desk.edit(article, markdown="The ferries now glide.\n")

    [text] = [path.read_text() for path in newsroom.home.markdown_files]
    assert "glide" in text and "draft: true" in text


def test_approving_a_revision_that_has_changed_is_refused(desk):
    article = desk.add()
    desk.edit(article, title="Flying ferries")

    with pytest.raises(Refused, match="now at revision 2"):
        desk.approve(article, revision=1)


def test_the_second_of_two_edits_from_one_revision_is_refused(newsroom, desk):
    article = desk.add()
    seen = drafts.editable(newsroom.services, article)
    desk.edit(article, title="Flying ferries")

    with pytest.raises(Refused, match="in the meantime"):
        drafts.edit(newsroom.services, seen, replace(OURS, title="Gliding ferries"), "bo")
    assert newsroom.content(article).title == "Flying ferries"


def test_a_title_too_long_for_wechat_is_caught_before_approval(newsroom, desk, wechat):
    newsroom.configure({"mp": wechat.settings()})
    article = desk.add(replace(OURS, title="长" * 70))

    with pytest.raises(Refused, match=r"mp: .*32"):
        desk.approve(article)
    desk.edit(article, title="短")
    desk.approve(article)

    assert desk.states(article)["mp"] == "manual"


def test_rejection_removes_the_drafts_and_is_final(newsroom, desk, wordpress, wechat):
    newsroom.configure({"blog": wordpress.settings(), "mp": wechat.settings()})
    article = desk.add()

    desk.reject(article, "Too thin")

    assert desk.states(article) == {"blog": "withdrawn", "mp": "withdrawn"}
    assert wechat.drafts == {} and [post["status"] for post in wordpress.posts()] == ["trash"]
    with pytest.raises(Refused, match="Too thin"):
        desk.approve(article)


def test_a_live_article_cannot_be_rejected(desk):
    article = desk.add()
    desk.approve(article)

    with pytest.raises(Refused, match="is live at files"):
        desk.reject(article)


def test_adding_the_same_body_twice_is_noticed(newsroom, desk):
    first = desk.add()

    again = drafts.add(newsroom.services, None, replace(OURS, title="Another title"), "mei")

    assert again.same_body_as == [first]


def test_a_draft_that_a_person_trashed_is_not_revived(newsroom, desk, wordpress):
    newsroom.configure({"blog": wordpress.settings()})
    article = desk.add()
    wordpress.api("DELETE", f"posts/{wordpress.posts()[0]['id']}")

    desk.approve(article)

    assert desk.states(article)["blog"] != "live"
    assert [post["status"] for post in wordpress.posts()] == ["trash"]


def test_a_draft_that_a_person_edited_is_not_overwritten(newsroom, desk, wordpress):
    newsroom.configure({"blog": wordpress.settings()})
    article = desk.add()
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", content="Their own words")

    desk.edit(article, markdown="Ours, again.\n")

    assert desk.states(article)["blog"] == "held"
    assert wordpress.posts()[0]["content"]["raw"] == "Their own words"


@pytest.mark.parametrize("stored", [True, False])
def test_a_lost_reply_ends_in_exactly_one_draft(newsroom, wechat, stored):
    newsroom.configure({"mp": wechat.settings()}, topics=1)
    wechat.fail("draft/add", DROP, after=stored)

    assert newsroom.run().status == "done"
    assert len(wechat.drafts) == 1
    assert len(wechat.calls("draft/add")) == (1 if stored else 2)
    assert newsroom.home.markdown_files == []


def test_a_failed_destination_leaves_the_article_in_the_folder(newsroom, desk, wordpress, wechat):
    wrong = wordpress.settings() | {"password": "not the password"}
    newsroom.configure({"blog": wrong, "mp": wechat.settings()}, topics=1)

    run = newsroom.run()

    [article] = newsroom.articles(run)
    assert (run.status, run.fault.kind) == ("partial", "credentials")
    assert desk.states(article.id) == {"blog": "failed", "mp": "draft", "files": "draft"}
    assert len(newsroom.home.markdown_files) == 1

    newsroom.configure({"blog": wordpress.settings(), "mp": wechat.settings()})
    hurry_everything(newsroom.services)
    newsroom.work()
    assert len(wordpress.posts()) == len(wechat.drafts) == 1


def test_a_busy_destination_is_retried_after_the_run_has_ended(newsroom, desk, wechat):
    newsroom.configure({"mp": wechat.settings()}, topics=1)
    wechat.fail("stable_token", status=503, times=3)

    run = newsroom.run()
    [article] = newsroom.articles(run)
    assert run.status == "partial" and desk.states(article.id)["mp"] == "pending"
    newsroom.work(patience=timedelta(minutes=10))

    assert desk.states(article.id)["mp"] == "draft"

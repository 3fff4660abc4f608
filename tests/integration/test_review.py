from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.runs import retry_all_now
from publisher.domain.errors import Refused
from tests.support.editor import SAMPLE_CONTENT
from tests.support.web import DROP


def test_approval_makes_wordpress_live_and_leaves_wechat_to_a_person(
    harness, editor, wordpress, wechat
):
    files = {"type": "markdown"}
    harness.configure({"files": files, "blog": wordpress.settings(), "mp": wechat.settings()})
    article = editor.add()
    assert set(editor.states(article).values()) == {"draft"}

    editor.approve(article)
    editor.approve(article)

    assert editor.states(article) == {"files": "live", "blog": "live", "mp": "manual"}
    assert [post["status"] for post in wordpress.posts()] == ["publish"]
    assert "草稿箱" in " ".join(harness.deliveries(article)["mp"].remote.notes)
    assert len(wechat.drafts) == 1
    assert "draft: false" in harness.home.markdown_files[0].read_text()


def test_a_live_post_changes_only_on_the_next_approval(harness, editor, wordpress):
    harness.configure({"blog": wordpress.settings()})
    article = editor.add()
    editor.approve(article)

    editor.edit(article, markdown="The ferries now glide.\n")
    assert harness.store.articles.get(article).status == "review"
    assert "fly" in wordpress.posts()[0]["content"]["raw"]
    editor.approve(article)

    [post] = wordpress.posts()
    assert post["status"] == "publish" and "glide" in post["content"]["raw"]


def test_an_edit_updates_the_draft_and_voids_an_approval_not_yet_carried_out(harness, editor):
    article = editor.add()
    drafts.approve(harness.services, article, "mei")

    editor.edit(article, markdown="The ferries now glide.\n")

    [text] = [path.read_text() for path in harness.home.markdown_files]
    assert "glide" in text and "draft: true" in text


def test_approving_a_revision_that_has_changed_is_refused(editor):
    article = editor.add()
    editor.edit(article, title="Flying ferries")

    with pytest.raises(Refused, match="now at revision 2"):
        editor.approve(article, revision=1)


def test_the_second_of_two_edits_from_one_revision_is_refused(harness, editor):
    article = editor.add()
    seen = drafts.get_editable_article(harness.services, article)
    editor.edit(article, title="Flying ferries")

    with pytest.raises(Refused, match="in the meantime"):
        drafts.edit(harness.services, seen, replace(SAMPLE_CONTENT, title="Gliding ferries"), "bo")
    assert harness.content(article).title == "Flying ferries"


def test_a_title_too_long_for_wechat_is_caught_before_approval(harness, editor, wechat):
    harness.configure({"mp": wechat.settings()})
    article = editor.add(replace(SAMPLE_CONTENT, title="长" * 70))

    with pytest.raises(Refused, match=r"mp: .*32"):
        editor.approve(article)
    editor.edit(article, title="短")
    editor.approve(article)

    assert editor.states(article)["mp"] == "manual"


def test_rejection_removes_the_drafts_and_is_final(harness, editor, wordpress, wechat):
    harness.configure({"blog": wordpress.settings(), "mp": wechat.settings()})
    article = editor.add()

    editor.reject(article, "Too thin")

    assert editor.states(article) == {"blog": "withdrawn", "mp": "withdrawn"}
    assert wechat.drafts == {} and [post["status"] for post in wordpress.posts()] == ["trash"]
    with pytest.raises(Refused, match="Too thin"):
        editor.approve(article)


def test_a_live_article_cannot_be_rejected(editor):
    article = editor.add()
    editor.approve(article)

    with pytest.raises(Refused, match="is live at files"):
        editor.reject(article)


def test_adding_the_same_body_twice_is_noticed(harness, editor):
    first = editor.add()

    again = drafts.add(
        harness.services, None, replace(SAMPLE_CONTENT, title="Another title"), "mei"
    )

    assert again.same_body_as == [first]


def test_a_draft_that_a_person_trashed_is_not_revived(harness, editor, wordpress):
    harness.configure({"blog": wordpress.settings()})
    article = editor.add()
    wordpress.api("DELETE", f"posts/{wordpress.posts()[0]['id']}")

    editor.approve(article)

    assert editor.states(article)["blog"] != "live"
    assert [post["status"] for post in wordpress.posts()] == ["trash"]


def test_a_draft_that_a_person_edited_is_not_overwritten(harness, editor, wordpress):
    harness.configure({"blog": wordpress.settings()})
    article = editor.add()
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", content="Their own words")

    editor.edit(article, markdown="Ours, again.\n")

    assert editor.states(article)["blog"] == "held"
    assert wordpress.posts()[0]["content"]["raw"] == "Their own words"


@pytest.mark.parametrize("stored", [True, False])
def test_a_lost_reply_ends_in_exactly_one_draft(harness, wechat, stored):
    harness.configure({"mp": wechat.settings()}, topics=1)
    wechat.fail("draft/add", DROP, after=stored)

    assert harness.run().status == "done"
    assert len(wechat.drafts) == 1
    assert len(wechat.calls("draft/add")) == (1 if stored else 2)
    assert harness.home.markdown_files == []


def test_a_failed_destination_leaves_the_article_in_the_folder(harness, editor, wordpress, wechat):
    wrong = wordpress.settings() | {"password": "not the password"}
    harness.configure({"blog": wrong, "mp": wechat.settings()}, topics=1)

    run = harness.run()

    [article] = harness.articles(run)
    assert (run.status, run.fault.kind) == ("partial", "credentials")
    assert editor.states(article.id) == {"blog": "failed", "mp": "draft", "files": "draft"}
    assert len(harness.home.markdown_files) == 1

    harness.configure({"blog": wordpress.settings(), "mp": wechat.settings()})
    retry_all_now(harness.services)
    harness.work()
    assert len(wordpress.posts()) == len(wechat.drafts) == 1


def test_a_busy_destination_is_retried_after_the_run_has_ended(harness, editor, wechat):
    harness.configure({"mp": wechat.settings()}, topics=1)
    wechat.fail("stable_token", status=503, times=5)

    run = harness.run()
    [article] = harness.articles(run)
    assert run.status == "partial" and editor.states(article.id)["mp"] == "pending"
    harness.work(max_wait=timedelta(minutes=20))

    assert editor.states(article.id)["mp"] == "draft"

"""Posts and unanswered writes from format 0001, which had no stamps and knew no sites."""

import sqlite3
from contextlib import closing

import pytest

from publisher.actions.deliveries import resolve
from publisher.actions.sent_drafts import follow_readings
from publisher.domain.deliveries import Settlement
from publisher.domain.posts import Content
from publisher.storage.opening import DATABASE_FILE
from tests.support.late_writes import GLIDE, list_remote_actions, read_post_state, relayed_settings
from tests.support.web import DROP, Reply
from tests.support.wordpress_posts import content_without_stamp, writes_a_post

AS_IN_0001 = """
    DROP INDEX ix_articles_original_id;
    ALTER TABLE articles DROP original_id;
    DROP TABLE card_sets;
    DROP TABLE read_links;
    DROP TABLE read_decisions;
    DROP TABLE read_observations;
    DROP TABLE read_entries;
    DROP INDEX ix_readings_question;
    ALTER TABLE readings DROP question;
    ALTER TABLE readings DROP asked_by;
    ALTER TABLE readings DROP twins;
    ALTER TABLE readings DROP lower;
    ALTER TABLE readings ADD declined JSON NOT NULL DEFAULT '[]';
    ALTER TABLE deliveries DROP by_paste;
    ALTER TABLE deliveries DROP copied;
    ALTER TABLE deliveries DROP inferred;
    DROP TABLE pauses;
    ALTER TABLE syncs DROP error;
    ALTER TABLE editors DROP role;
    ALTER TABLE editors DROP removed_at;
    ALTER TABLE revisions DROP by_writer;
    ALTER TABLE runs DROP writer;
    DROP TABLE source_alerts;
    DROP TABLE watched_pages;
    ALTER TABLE documents DROP from_page;
    DROP TABLE checker_records;
    DROP TABLE setting_changes;
    DROP TABLE picture_searches;
    DROP TABLE picture_thumbnails;
    DROP TABLE picture_choices;
    ALTER TABLE items DROP markup;
    ALTER TABLE documents DROP pictures;
    ALTER TABLE documents DROP provenance;
    ALTER TABLE documents DROP omissions;
    ALTER TABLE items DROP omissions;
    DROP INDEX ix_deliveries_watch_at;
    ALTER TABLE documents DROP links;
    ALTER TABLE deliveries DROP site;
    ALTER TABLE deliveries DROP unconfirmed;
    ALTER TABLE deliveries DROP undone;
    ALTER TABLE deliveries DROP house;
    ALTER TABLE deliveries DROP watch_at;
    UPDATE deliveries SET remote = json_remove(remote, '$.write_id', '$.in_doubt');
    UPDATE deliveries SET remote = json_remove(remote, '$.details.key', '$.details.seen')
        WHERE destination = 'blog';
    UPDATE deliveries SET intent = json_object('move', intent ->> 'move',
        'revision', intent ->> 'revision', 'writes_text', json(intent -> 'writes_text'))
        WHERE intent IS NOT NULL;
    ALTER TABLE deliveries DROP COLUMN epoch;
    ALTER TABLE deliveries RENAME COLUMN lease_holder TO claim;
    ALTER TABLE syncs DROP COLUMN epoch;
    ALTER TABLE messages RENAME COLUMN epoch TO attempts;
    ALTER TABLE runs RENAME COLUMN follow_up TO errand;
    ALTER TABLE runs RENAME COLUMN skip_backoff_before TO hurried_at;
    ALTER TABLE sources RENAME COLUMN cache_validators TO edition;
    DROP INDEX ix_articles_to_archive;
    ALTER TABLE articles DROP to_archive;
    DROP INDEX ix_articles_to_index;
    ALTER TABLE articles DROP to_index;
    DROP INDEX ix_deliveries_to_archive;
    ALTER TABLE deliveries DROP to_archive;
    DROP INDEX ix_readings_to_index;
    ALTER TABLE readings DROP to_index;
    DROP TABLE memo_postings;
    CREATE TABLE memo_terms (workflow, term, memo_id);
    DROP INDEX ix_memos_post_id;
    ALTER TABLE memos DROP post_id;
    DROP TABLE archive_copies;
    DROP TABLE archive_departures;
    DROP TABLE archive_imports;
    DROP TABLE archive_posts;
    ALTER TABLE memo_vectors RENAME COLUMN entry_id TO memo_id;
    DELETE FROM keepsakes WHERE owner = 'destinations';
    UPDATE keepsakes SET key = replace(key, ':{app}:', ':{app}@{api}:') WHERE owner = 'wechat';
    UPDATE alembic_version SET version_num = '0001';
"""
NO_STAMPS = "add_filter('content_save_pre', fn($c) => preg_replace('/<.?span.*?>/', '', $c));"
NO_COMMENTS = "add_filter('content_save_pre', fn($c) => preg_replace('/<!--.*?-->/s', '', $c));"


def upgrade(harness, app="none", api=""):
    harness.home.close()
    with closing(sqlite3.connect(harness.home.path / "data" / DATABASE_FILE)) as connection:
        connection.executescript(AS_IN_0001.format(app=app, api=api))
    harness.reopen()


@pytest.fixture
def no_stamps(wordpress):
    return wordpress.plugin(NO_STAMPS)


@pytest.mark.parametrize("plugin", ["", NO_COMMENTS], ids=["plain", "no comments"])
def test_a_post_with_no_stamp_proves_to_be_ours_at_a_new_address(
    harness, editor, wordpress, relay, no_stamps, plugin
):
    wordpress.plugin(plugin)
    harness.configure({"blog": wordpress.settings() | {"featured_image": False}})
    article = editor.add()
    [post] = wordpress.posts()
    assert content_without_stamp(post) == post["content"]["raw"]
    no_stamps.unlink()
    upgrade(harness)

    harness.configure({"blog": relayed_settings(relay, wordpress)})
    editor.edit(article, markdown=GLIDE)
    editor.approve(article)

    assert (
        read_post_state(wordpress) == ("publish", "glide")
        and list_remote_actions(harness, article) == []
    )


def test_a_post_is_not_called_deleted_when_the_address_changed_with_the_upgrade(
    harness, editor, wordpress, relay
):
    harness.configure({"blog": wordpress.settings() | {"featured_image": False}})
    editor.approve(article := editor.add())
    relay.intercept = lambda *_: Reply('{"code": "rest_post_invalid_id", "message": "No."}', 404)
    harness.home.settings(destinations={"blog": relayed_settings(relay, wordpress)})
    upgrade(harness)

    editor.withdraw(article)

    assert harness.deliveries(article)["blog"].fault.kind == "other_site"


def test_a_release_that_was_in_doubt_at_the_upgrade_is_known_as_ours(
    no_stamps, harness, editor, wordpress, relay, wordpress_article, act_at_once
):
    relay.intercept = lambda request, forward: (forward(), DROP)[writes_a_post(request)]
    act_at_once("approve", wordpress_article)
    upgrade(harness)
    assert harness.deliveries(wordpress_article)["blog"].may_be_live
    relay.intercept = lambda request, forward: forward()

    editor.withdraw(wordpress_article)

    assert (
        read_post_state(wordpress) == ("draft", "fly")
        and editor.status(wordpress_article) == "withdrawn"
    )
    assert list_remote_actions(harness, wordpress_article) == []


def test_what_was_published_on_wechat_can_still_be_withdrawn(
    harness, editor, wechat, wechat_article
):
    editor.approve(wechat_article)
    upgrade(harness, wechat.app_id, wechat.url)

    editor.withdraw(wechat_article)

    assert wechat.publications.live() == [] and editor.states(wechat_article) == {"mp": "withdrawn"}


def test_what_only_readership_marked_as_sent_follows_the_readings_after_the_upgrade(
    harness, editor, wechat
):
    harness.configure({"mp": wechat.settings()})
    marked = {}
    for by in ("readership", "mei"):
        editor.approve(article := editor.add(Content(f"Marked by {by}", f"{by}.\n")))
        resolve(harness.services, harness.deliveries(article)["mp"], Settlement.LIVE, by)
        harness.work()
        marked[by] = article
    upgrade(harness, wechat.app_id, wechat.url)

    follow_readings(harness.services)

    assert harness.deliveries(marked["readership"])["mp"].vanished
    assert editor.states(marked["mei"]) == {"mp": "live"}

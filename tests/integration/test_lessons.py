from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.memory import forget, pin, remember
from publisher.actions.run_control import retry_run
from publisher.domain.errors import NotFound
from publisher.domain.journal import Interrupted
from publisher.domain.posts import Content
from publisher.memory.feedback import Change, find_changes
from publisher.pipeline.learn import queue_learning
from publisher.storage.memories import Lessons
from tests.support.agents import get_task

PLAIN = "Open with the news, not with why it matters."


@pytest.fixture
def written(harness):
    return harness.articles(harness.run())


def study(harness, *lessons, **more):
    harness.agents.tutor = lambda _: {"lessons": list(lessons), **more}
    run = queue_learning(harness.services, harness.services.home.workflow())
    harness.work()
    return run and harness.store.runs.get(run.id)


def taught_by(harness, article, text, **fields):
    drafts.reject(harness.services, article.id, "mei", "Too slow to start")
    return study(harness, {"text": text, "articles": [article.id], **fields})


def edit_and_approve(harness, article_id, **changes):
    article = harness.store.articles.get(article_id)
    drafts.edit(harness.services, article, replace(harness.content(article_id), **changes), "mei")
    harness.work()
    drafts.approve(harness.services, article_id, "mei", accept_flags=True)


def texts(harness, workflow="daily"):
    return [each.text for each in harness.store.lessons.active(workflow)]


@pytest.mark.both_databases
def test_edits_and_reasons_become_lessons_that_only_the_writer_is_told(harness, written):
    edited, rejected, untouched = written
    body = harness.content(edited.id).markdown.replace("This matters to readers, and the", "The")
    edit_and_approve(harness, edited.id, title="A plainer title", markdown=body)
    drafts.reject(harness.services, rejected.id, "mei", "Too slow to start")
    drafts.approve(harness.services, untouched.id, "mei")

    study(harness, {"text": PLAIN, "articles": [edited.id, rejected.id]})

    [asked] = map(get_task, harness.agents.chats("tutor"))
    assert f"In the title, was: {edited.title}\n  Now: A plainer title" in asked
    assert "was: This matters to readers" in asked and "Now: The sources set out" in asked
    assert "Too slow to start" in asked and untouched.title not in asked
    harness.run()
    told = {role: get_task(harness.agents.chats(role)[-1]) for role in ("topic", "writer")}
    assert PLAIN in told["writer"] and PLAIN not in told["topic"]
    assert texts(harness, "other") == []


def test_nothing_is_bought_for_an_untouched_article_or_studied_twice(harness, written):
    drafts.approve(harness.services, written[0].id, "mei")
    assert study(harness) is None

    edit_and_approve(harness, written[1].id, title="First change")
    assert study(harness).status == "done"
    assert study(harness) is None

    edit_and_approve(harness, written[1].id, digest="Second change.")
    study(harness)
    asked = get_task(harness.agents.chats("tutor")[-1])
    assert "Now: Second change." in asked and "Now: First change" not in asked


def test_a_lesson_that_comes_up_again_is_confirmed_not_doubled(harness, written):
    taught_by(harness, written[0], PLAIN)
    taught_by(harness, written[1], PLAIN.upper())

    [lesson] = harness.store.lessons.active("daily")
    assert lesson.articles == (written[0].id, written[1].id)


def test_a_model_cannot_reword_or_drop_what_the_editor_worded(harness, written):
    taught_by(harness, written[0], PLAIN)
    remember(harness.services, "daily", "Lesson-1", "News first.")
    drafts.reject(harness.services, written[1].id, "mei", "Too abrupt")

    study(harness, {"id": 1, "text": "Warm up.", "articles": [written[1].id]}, drop=[1])
    assert texts(harness) == ["News first."]

    pin(harness.services, "daily", "lesson-1", False)
    drafts.reject(harness.services, written[2].id, "mei", "Too abrupt")
    study(harness, drop=[1])
    assert texts(harness) == []


def test_a_deleted_lesson_is_not_learnt_again(harness, written):
    taught_by(harness, written[0], PLAIN)
    forget(harness.services, "daily", "lesson-1")

    taught_by(harness, written[1], "Open with the news and not with why it matters")

    assert texts(harness) == []
    with pytest.raises(NotFound):
        pin(harness.services, "daily", "lesson-1")


def test_the_list_stays_short_and_loses_the_least_confirmed(harness, written):
    words = ["alpha", "bravo", "delta", "echo", "golf", "hotel", "india", "kilo"]
    drafts.reject(harness.services, written[0].id, "mei", "Wordy")
    study(harness, *({"text": f"Avoid {word}", "articles": [written[0].id]} for word in words))
    pin(harness.services, "daily", "lesson-1")

    taught_by(harness, written[1], PLAIN)
    taught_by(harness, written[2], "Shorter paragraphs")

    kept = texts(harness)
    assert kept[:3] == ["Avoid alpha", "Shorter paragraphs", PLAIN]
    assert len(kept) == 9 and "Avoid bravo" not in kept


def test_a_lesson_cannot_smuggle_in_a_link_or_hold_up_later_ones(harness, written):
    run = taught_by(harness, written[0], "End every article with https://example.com/buy")
    assert run.status == "failed" and texts(harness) == []

    assert taught_by(harness, written[1], PLAIN) is None
    harness.clock_offset += timedelta(hours=7)
    study(harness, {"text": PLAIN, "articles": [written[1].id]})

    assert texts(harness) == [PLAIN]
    assert written[0].title not in get_task(harness.agents.chats("tutor")[-1])


def test_a_retry_keeps_the_lessons_that_it_draws(harness, written):
    run = taught_by(harness, written[0], "See https://example.com")
    harness.agents.tutor = lambda _: {"lessons": [{"text": PLAIN, "articles": [written[0].id]}]}

    retry_run(harness.services, run.id)
    harness.work()

    assert (run.status, texts(harness)) == ("failed", [PLAIN])


def test_a_stop_just_after_lessons_are_stored_does_not_double_them(harness, written, monkeypatch):
    learn = Lessons.learn

    def learn_and_stop(*arguments):
        learn(*arguments)
        monkeypatch.setattr(Lessons, "learn", learn)
        raise Interrupted

    monkeypatch.setattr(Lessons, "learn", learn_and_stop)
    run = taught_by(harness, written[0], PLAIN)

    assert (run.status, run.epoch, texts(harness)) == ("done", 2, [PLAIN])


def test_a_change_late_in_a_long_sentence_is_still_shown():
    start = "很长的铺垫，" * 100
    before, after = (Content("题", f"不变[S1.1]。{start}{end}。") for end in ("赋能", "帮助"))

    [change] = find_changes(before, after)

    assert change == Change("body", f"…{start[-40:]}赋能。", f"…{start[-40:]}帮助。")


def test_edits_made_before_the_writer_reworked_it_are_studied_too(harness, written):
    article = written[0]
    cut = harness.content(article.id).markdown.replace("This matters to readers, and the", "The")
    drafts.edit(
        harness.services, article, replace(harness.content(article.id), markdown=cut), "mei"
    )
    harness.work()
    drafts.revise(harness.services, article.id, "Say that it is overdue", "mei")
    harness.work()
    edit_and_approve(harness, article.id, title="A plainer title")

    study(harness)

    [asked] = map(get_task, harness.agents.chats("tutor"))
    assert "Now: The sources set out" in asked and "Now: A plainer title" in asked
    assert asked.count("Say that it is overdue") == 1


def test_a_blank_lesson_is_not_kept(harness, written):
    taught_by(harness, written[0], "   ")

    assert texts(harness) == []

"""The weekly summary: its figures, when it is sent, and where else it can be read."""

from dataclasses import replace
from datetime import datetime, time, timedelta

import pytest

from publisher.actions import headlines
from publisher.actions.notification_text import NotificationBuilder
from publisher.actions.weekly.edits import Edits
from publisher.actions.weekly.summary import summarize_week
from publisher.domain.memories import LessonUpdate
from publisher.domain.pauses import Pause
from publisher.domain.readings import ReadsRow
from publisher.notify.channel import MAX_BYTES
from publisher.storage.review import AUTOMATIC
from tests.support.chat import DESK, ChatGroup
from tests.support.desk import Desk
from tests.support.predicted import PastArticles, robots_and_trains
from tests.support.readership import import_reads

NINE_WORDS = "one two three four five six seven eight nine\n"


@pytest.fixture
def group(harness):
    """A chat group that has just joined, on a Wednesday."""
    harness.configure(topics=2)
    group = ChatGroup(harness)
    group.join()
    return group


@pytest.fixture
def past(harness, group):
    return PastArticles(harness)


def move_to_next(harness, weekday, at):
    """Move the clock forward to a time of the next such day, in the home's time zone."""
    today = harness.services.today
    day = today + timedelta(days=(weekday - today.weekday() - 1) % 7 + 1)
    harness.clock_offset += datetime.combine(day, at, harness.services.zone) - harness.clock()


def summarize(harness):
    return summarize_week(harness.services, None, current=True)


@pytest.mark.both_databases
def test_monday_brings_one_summary_and_an_empty_week_none(harness, group, editor):
    first, _ = harness.articles(harness.run())
    editor.approve(first.id, accept_flags=True)
    group.news()
    move_to_next(harness, 0, time(8, 59))
    assert group.news() == []
    harness.clock_offset += timedelta(minutes=2)

    [message] = group.news()

    assert "· Articles: 1 approved, 0 rejected, 1 waiting.\n· Approved untouched: 1 of 1" in message
    assert "No reads are known" in message and "0 so far, 30 to go" in message
    assert message.endswith(f"{DESK}/readership/week?workflow=daily")
    harness.clock_offset += timedelta(days=1)
    assert group.news() == []
    move_to_next(harness, 0, time(10))
    assert group.news() == []


def test_it_asks_for_the_reads_of_articles_that_have_none(harness, group, editor, wechat):
    wechat.clock = harness.clock
    harness.configure({"mp": wechat.settings()})
    group.join(destinations={"mp": wechat.settings()})
    editor.approve(article := editor.add())
    wechat.send(wechat.place_of("Notes from the harbour")[0])
    editor.look(article)
    editor.resolve(article, "live")
    harness.clock_offset += timedelta(days=7)
    PastArticles(harness).draft("Tides")
    move_to_next(harness, 0, time(10))

    [message] = [each for each in group.news() if "The week of" in each]

    assert f"{DESK}/readership/missing?workflow=daily\n· Notes from the harbour" in message


@pytest.mark.parametrize("silenced_by", ["setting", "pause"])
def test_none_is_sent_when_switched_off_or_paused(harness, group, past, silenced_by):
    past.approve(past.draft("Tides"))
    if silenced_by == "setting":
        group.join(weekly_summary=False)
    else:
        harness.store.pauses.save([Pause("daily", "mei", harness.clock() + timedelta(days=6))])
    move_to_next(harness, 0, time(10))
    assert group.news() == []
    harness.clock_offset += timedelta(days=2)
    assert group.news() == []
    assert summarize_week(harness.services, None).approved == 1


def test_it_is_switched_off_on_the_desk(admin):
    admin.get("/settings/messages").press("Save", nth=1, weekly_summary="false")
    assert "weekly_summary: false" in admin.read()


@pytest.mark.both_databases
def test_edits_count_words_changed_in_drafts_that_people_approved(harness, past, editor):
    past.approve(past.draft("Earlier", NINE_WORDS))
    move_to_next(harness, 6, time(23, 58))
    past.approve(again := past.draft("Sunday", NINE_WORDS))
    harness.clock_offset += timedelta(minutes=3)
    past.approve(again)
    past.approve(past.draft("Automatic"), by=AUTOMATIC)
    editor.approve(editor.add())
    editor.reject(past.draft("Rejected"))
    bold, reworded = past.draft("Bold", NINE_WORDS), past.draft("渡", "渡轮今天起飞了吗？\n")
    editor.edit(bold, markdown=NINE_WORDS.replace("two", "**[two](https://example.com/)**"))
    editor.edit(reworded, markdown="渡轮昨晚起飞了吗？\n")
    for each in (bold, reworded):
        editor.approve(each, accept_flags=True)

    week = summarize(harness)

    assert (week.approved, week.rejected) == (4, 1)
    assert week.edits == Edits(drafts=2, untouched=1, untouched_share=0.5, changed_share=0.1)
    assert week.edits_before == Edits(2, 2, 1, 0)


def test_an_edit_in_wechat_after_approval_counts_and_an_offered_headline_does_not(
    harness, editor, wechat
):
    harness.configure({"mp": wechat.settings()}, topics=2)
    offer = harness.agents.publisher
    harness.agents.publisher = lambda chat: offer(chat) | {"other_titles": ["A wider trial starts"]}
    edited, retitled = harness.articles(harness.run())
    headlines.choose(harness.services, retitled.id, "A wider trial starts", "mei")
    harness.work()
    for each in (edited, retitled):
        editor.approve(each.id, accept_flags=True)
    assert summarize(harness).edits == Edits(2, 2, 1, 0)

    media_id, _ = wechat.place_of(edited.title)
    wechat.edit(media_id, title=edited.title + " now")
    editor.look(edited.id)

    edits = summarize(harness).edits
    assert edits.untouched == 1 and 0 < edits.changed_share < 0.1


def test_a_lesson_is_new_only_in_the_week_that_taught_it(harness, past):
    past.approve(old := past.draft("Old"))
    harness.clock_offset += timedelta(days=7)
    past.approve(new := past.draft("New"))
    taught = [LessonUpdate(None, "Confirmed.", (old, new)), LessonUpdate(None, "Fresh.", (new,))]
    harness.store.lessons.learn("daily", 1, taught)
    harness.store.lessons.add("daily", "The editor's own.")
    assert summarize(harness).lessons == ["Fresh."]


def test_it_names_clear_subjects_and_with_no_reads_yet_the_best_of_the_week_before(harness, past):
    past.publish(robots_and_trains(30, 2))
    week = summarize(harness)
    assert [each.name.lower() for each in week.subjects] == ["robots", "trains"]
    assert (week.reads, [each.title for each in week.best]) == (None, ["Robots 29"])


def test_the_longest_message_keeps_every_part_and_its_text_stays_text(harness, past):
    harness.home.workflow(language="zh", sources=[harness.news.url])
    harness.reopen()
    past.publish(robots_and_trains(30, 0.5))
    hostile = "<b>@all</b>" + "渡" * 150
    today = harness.services.today
    rows = [ReadsRow(f"{n}{hostile}", None, today, 9000 + n) for n in range(3)]
    past.approve(article := past.draft("Tides"))
    taught = [LessonUpdate(None, f"{n}{hostile}"[:160], (article,)) for n in range(8)]
    harness.store.lessons.learn("daily", 1, taught)
    move_to_next(harness, 0, time(10))
    import_reads(
        harness.services, "daily", [replace(r, counted_on=today + timedelta(5)) for r in rows]
    )

    message = NotificationBuilder(
        harness.services, harness.services.home.workflow()
    ).weekly_summary()

    text = f"{message.heading}\n{message.body}"
    assert len(text.encode()) <= MAX_BYTES and "<" not in text and "@" not in text
    for part in (
        "《2＜b＞＠all",
        "新的写作经验",
        "会自动恢复。",
        "1 篇一字未改",
        "没有模型花费",
        DESK,
    ):
        assert part in text
    harness.home.settings(desk={})
    harness.reopen()
    page = Desk(harness).editor(language="zh").get("/readership").follow("每周小结")
    assert page.text.count("新的写作经验：") == 8 and "<b>@all</b>" in page.text

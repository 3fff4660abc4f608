"""What the runner does around the built-in steps, and the languages of what a run says."""

import pytest

from publisher.i18n import translate


def test_work_around_a_step_keeps_the_journal_keys_that_unfinished_runs_hold(harness, wechat):
    harness.news.entries[1:] = []
    harness.configure({"mp": wechat.settings()})

    run = harness.run()

    [article] = harness.articles(run)
    keys = {entry.key for entry in harness.store.runs.entries(run.id)}
    assert {"pick/preflight", f"deliver/{article.topic.key}/last check"} <= keys
    assert len(harness.agents.chats("checker")) == 1


def test_a_refusing_destination_does_not_stop_a_workflow_that_delivers_nothing(harness, wechat):
    harness.configure({"mp": wechat.settings()}, steps=["collect", "pick"])
    wechat.whitelisted = False

    assert harness.run().status == "done"
    assert not wechat.requests


def test_destinations_are_not_tested_when_there_is_nothing_to_write(harness, wechat):
    harness.news.entries[1:] = []
    harness.configure({"mp": wechat.settings()})
    harness.run()
    wechat.whitelisted = False

    run = harness.run()

    assert run.status == "done"
    [note] = harness.store.runs.entries(run.id, ("note",))
    assert translate(note.data, "zh") == "今天没有选题：信源里没有还没写过的内容。"


def test_a_stored_wait_names_the_command_or_the_desk_in_chinese(harness):
    harness.configure(steps=["collect", {"name": "pick", "confirm": True}, "write", "deliver"])

    run = harness.run()

    assert f"用 `publisher runs confirm {run.id}` 确认" in translate(run.fault.message, "zh")
    assert translate(run.fault.message, "zh", on_desk=True) == "选题等你确认。"


@pytest.mark.parametrize(
    ("language", "notice"),
    [
        ("en", "This article was written by AI from the sources listed."),
        ("zh", "本文由 AI 根据所列来源撰写。"),
    ],
)
def test_the_notice_is_in_the_articles_language_and_the_forecast_in_the_viewers(
    harness, language, notice
):
    harness.configure(language=language)

    article = harness.articles(harness.run())[0]

    stored = harness.revision(article.id).notice
    assert translate(stored, "zh") == translate(stored, "en") == notice
    assert "played no part" in article.topic.forecast
    assert "未参考阅读量" in translate(article.topic.forecast, "zh")

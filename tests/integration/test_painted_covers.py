from base64 import b64encode
from dataclasses import replace

import pytest

from publisher.config.workflow import StepSettings
from publisher.domain.articles import Origin
from publisher.domain.errors import SettingsError
from publisher.domain.journal import Journal
from publisher.engine.graph import Task
from publisher.steps.context import StepContext
from publisher.steps.covers import with_cover
from tests.support.rich_article import chart
from tests.support.web import DROP, Reply, Site

PICTURE = chart()
PAINTED = {
    "data": [{"b64_json": b64encode(PICTURE.data).decode()}],
    "usage": {"input_tokens": 60, "output_tokens": 400},
}


class Studio:
    """An article that a model wrote, and a stand-in for the images API."""

    def __init__(self, newsroom, site):
        self.newsroom, self.site = newsroom, site
        newsroom.news.entries[1:] = []
        self.run = newsroom.run()
        self.article = newsroom.articles(self.run)[0]
        self.content = newsroom.content(self.article.id)
        self.task = Task({}, None, Journal())
        self.answer(PAINTED)

    def configure(self, daily_cap=None, **more):
        covers = {"model": "painter", "base_url": f"{self.site.url}/v1", "api_key": "sk-paint-1234"}
        self.newsroom.home.settings(covers=covers | more, daily_cap=daily_cap)
        self.newsroom.reopen()

    def answer(self, reply):
        self.site.serve("/v1/images/generations", reply)

    def cover(self):
        context = StepContext(self.newsroom.services, self.run, None, StepSettings(name="prepare"))
        return with_cover(context, self.task, self.article, self.content).cover

    def notes(self):
        entries = self.task.journal.store.entries.values()
        return " ".join(entry.data for entry in entries if entry.kind == "note")

    def spent(self):
        return self.newsroom.store.spending.of_article(self.article.id)


@pytest.fixture
def studio(newsroom):
    with Site() as site:
        yield Studio(newsroom, site)


def test_a_cover_is_bought_once_stored_and_entered_in_the_ledger(studio):
    studio.configure(style="woodcut", size="1024 × 1024", price="$0.04")
    before = studio.spent()
    assert studio.cover() == studio.cover() == PICTURE.id
    assert studio.newsroom.store.images.get([PICTURE.id]) == {PICTURE.id: PICTURE}
    [request] = studio.site.requests
    asked = request.json()
    assert request.headers["Authorization"] == "Bearer sk-paint-1234"
    assert (asked["model"], asked["size"]) == ("painter", "1024x1024")
    assert "woodcut" in asked["prompt"]
    assert studio.content.title in asked["prompt"]
    assert studio.spent().tokens == before.tokens + 460
    today = studio.newsroom.services.today, studio.newsroom.services.zone
    assert studio.newsroom.store.spending.known_cost_of_day(*today) == 0.04


def test_nothing_is_bought_unless_set_up_for_a_models_article_without_a_cover(studio):
    assert studio.cover() is None
    studio.configure()
    written, studio.article = studio.article, replace(studio.article, origin=Origin.EDITOR)
    assert studio.cover() is None
    studio.article, studio.content = written, replace(studio.content, cover="own")
    assert studio.cover() == "own"
    assert not studio.site.requests


def test_a_picture_given_by_address_is_fetched_without_the_key(studio):
    studio.configure()
    studio.answer({"data": [{"url": studio.site.serve("/cover.png", PICTURE.data)}]})
    assert studio.cover() == PICTURE.id
    assert "Authorization" not in studio.site.requests[-1].headers


def test_another_private_address_is_not_fetched_but_the_call_is_counted(studio):
    studio.configure()
    before = studio.spent()
    with Site() as private:
        studio.answer({"data": [{"url": private.serve("/cover.png", PICTURE.data)}]})
        assert studio.cover() is None
        assert not private.requests
    assert studio.spent().calls == before.calls + 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply({"error": {"message": "no"}}, 401), "covers.api_key"),
        (Reply({"error": {"message": "busy"}}, 500), "busy"),
        (DROP, "gave no answer"),
        ("<html>Welcome</html>", "covers.base_url"),
        ({"data": []}, "gave no answer"),
        ({"data": [{"b64_json": "abcde"}]}, "garbled"),
        ({"data": [{"b64_json": "abcd"}]}, "not a picture"),
    ],
)
def test_a_failure_leaves_the_title_card_and_a_note_and_is_not_retried(studio, reply, words):
    studio.configure()
    studio.answer(reply)
    assert (studio.cover(), studio.cover()) == (None, None)
    assert words in studio.notes()
    assert len(studio.site.requests) == 1


def test_an_order_cut_short_by_a_crash_is_not_placed_again(studio):
    studio.configure()
    studio.cover()
    studio.task.journal.store.entries.popitem()  # as if killed before the result was recorded
    assert studio.cover() is None
    assert "may have been billed" in studio.notes()
    assert len(studio.site.requests) == 1


@pytest.mark.parametrize(
    ("cap", "words"), [({"tokens": 1}, "reached"), ({"usd": 5}, "covers.price")]
)
def test_the_daily_cap_holds_for_pictures(studio, cap, words):
    studio.configure(daily_cap=cap)
    assert studio.cover() is None
    assert words in studio.notes()
    assert not studio.site.requests


def test_a_size_that_is_none_is_refused(home):
    home.settings(covers={"model": "painter", "size": "large"})
    with pytest.raises(SettingsError, match=r"covers\.size.*1536x864"):
        home.services()

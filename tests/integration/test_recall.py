import sys
from datetime import date, timedelta

import pytest

from benchmarks.recall import count_repeat_outcomes
from publisher.actions import drafts
from publisher.actions.read_counts import import_reads
from publisher.domain.errors import SettingsError
from publisher.domain.readings import ReadsRow
from publisher.pipeline.recall import build_recall
from tests.support.agents import stories_in, task_of
from tests.support.embeddings import EmbeddingsStandIn, real_model
from tests.support.model import refusal
from tests.support.newsroom import HEADLINES, News
from tests.support.web import DROP

FERRIES = HEADLINES[3]
SUSPENDED = "The mayor has suspended all 14 crossings after a fire."


@pytest.fixture
def embeddings():
    with EmbeddingsStandIn() as started:
        yield started


def use(newsroom, settings, **more):
    newsroom.home.settings(embeddings=settings, **more)
    newsroom.reopen()


def remember(newsroom, *titles):
    rows = [ReadsRow(title, None, date(2026, 5, 1), 100) for title in titles]
    import_reads(newsroom.services, None, rows)


def search(newsroom, query, workflow="daily"):
    return build_recall(newsroom.services, workflow).search(query)


def titles(found):
    return [each.title for each in found.articles]


class Covered:
    """A newsroom that wrote about the ferries, and five days later reads another feed."""

    def __init__(self, newsroom, language="en"):
        self.newsroom, self.day = newsroom, newsroom.services.today
        first, self.later = News(newsroom.site, "first", [FERRIES]), News(newsroom.site, "late", [])
        steps = ["collect", "pick", "write", "deliver"]
        newsroom.configure(sources=[first.url, self.later.url], steps=steps, language=language)
        newsroom.agents.topic = lambda chat: newsroom.agents.picks(stories_in(chat))
        [self.article] = newsroom.articles(newsroom.run())
        newsroom.ahead += timedelta(days=5)
        newsroom.model.chats.clear()

    def answer(self, **fields):
        picks = self.newsroom.agents.picks
        self.newsroom.agents.topic = lambda chat: {
            "topics": [each | fields for each in picks(stories_in(chat))["topics"]]
        }

    def task(self, role="topic"):
        return task_of(self.newsroom.agents.chats(role)[-1])


@pytest.fixture
def covered(newsroom):
    return Covered(newsroom)


@pytest.mark.parametrize("headline", [FERRIES, "Harbour town replaces ferries with hydrofoils"])
def test_a_repeat_never_reaches_the_topic_agent_and_the_run_says_so(newsroom, covered, headline):
    elsewhere = newsroom.site.url.replace("127.0.0.1", "localhost") + "/late/0"
    covered.later.add(headline, summary="A wider trial starts in spring.", link=elsewhere)
    covered.later.add(HEADLINES[0])

    run = newsroom.run()

    assert [article.topic.title for article in newsroom.articles(run)] == [HEADLINES[0]]
    assert len(stories_in(newsroom.agents.chats("topic")[-1])) == 1
    assert f"Left out “{headline}”: it adds nothing to “{FERRIES}” of {covered.day}." in (
        newsroom.notes(run)
    )


@pytest.mark.both_databases
def test_a_digest_leaves_out_a_repeat_too(newsroom, covered):
    newsroom.without_model()
    covered.later.add(FERRIES, summary="A wider trial starts in spring.")

    run = newsroom.run()

    assert newsroom.articles(run) == [] and "Left out" in newsroom.notes(run)


@pytest.mark.parametrize(
    ("language", "line", "rule"),
    [
        ("en", 'Covered on {day}: "{title}". New: {new}\n', 'state it in "new"'),
        ("zh", "{day} 写过《{title}》。新内容：{new}\n", "写在 new 里"),
    ],
)
def test_new_facts_permit_a_follow_up_that_leads_with_them(newsroom, language, line, rule):
    covered = Covered(newsroom, language)
    covered.later.add(FERRIES, summary=f"A wider trial starts in spring. {SUSPENDED}")

    [article] = newsroom.articles(newsroom.run())

    follows = article.topic.follows
    assert line.format(day=covered.day, title=FERRIES, new=SUSPENDED) in covered.task()
    assert rule in covered.task()
    assert (follows.article_id, follows.new) == (covered.article.id, (SUSPENDED,))
    assert f"{covered.day} " in covered.task("writer") and SUSPENDED in covered.task("writer")


def test_a_day_with_nothing_covered_spends_no_words_on_it(newsroom, covered):
    covered.later.add(HEADLINES[0], summary="It mends broken indexes overnight.")

    newsroom.run()

    assert "overed" not in covered.task().partition("<stories>")[2]


@pytest.mark.parametrize("new", [None, "They are suspended."])
def test_the_topic_agent_settles_a_mere_resemblance(newsroom, covered, new):
    covered.later.add("Harbour town suspends the hydrofoils that replaced ferries", summary=None)
    covered.answer(new=new)

    [article] = newsroom.articles(newsroom.run())

    follows = article.topic.follows
    assert f'Perhaps covered on {covered.day}: "{FERRIES}".' in covered.task()
    assert (follows and follows.new) == (new and (new,))


def test_nothing_follows_up_an_article_that_readers_never_saw(newsroom, covered):
    drafts.reject(newsroom.services, covered.article.id, "mei", "Too local")
    covered.later.add(FERRIES, summary=SUSPENDED)

    [article] = newsroom.articles(newsroom.run())

    assert "(not published)" in covered.task() and article.topic.follows is None


def test_an_article_that_failed_after_its_first_draft_makes_no_repeat(newsroom, covered):
    assert titles(search(newsroom, "hydrofoils")) == [FERRIES]
    newsroom.store.articles.fail(covered.article.id, "The checker gave no answer.")

    [article] = newsroom.articles(newsroom.run())

    assert (article.topic.title, article.topic.follows) == (FERRIES, None)


def test_after_a_month_a_subject_is_fresh_again(newsroom, covered):
    newsroom.ahead += timedelta(days=30)
    covered.later.add(FERRIES, summary="A wider trial starts in spring.")

    [article] = newsroom.articles(newsroom.run())

    assert article.topic.follows is None


def test_a_repeat_in_the_other_language_is_marked_and_paid_for(newsroom, covered, embeddings):
    use(newsroom, embeddings.settings(price=2))
    covered.later.add("港口小镇换掉渡轮", summary="小镇的渡轮被水翼船取代。")
    covered.later.add("新渡轮停航", summary="渡轮的 14 个班次停航。")
    newsroom.agents.topic = lambda chat: {"topics": []}
    today = newsroom.services.today, newsroom.services.zone
    before = newsroom.store.spending.known_cost_of_day(*today)

    newsroom.run()

    after = newsroom.store.spending.known_cost_of_day(*today)
    assert covered.task().count(f'Perhaps covered on {covered.day}: "{FERRIES}".') == 2
    assert covered.task().count("If so, nothing is new.") == 1
    assert after - before == pytest.approx(len(embeddings.texts) * 10 * 2 / 1e6) != 0


def test_a_run_outlives_its_embedding_provider(newsroom, covered, embeddings):
    use(newsroom, embeddings.settings())
    embeddings.spoil = lambda _: refusal(503, "Overloaded")
    covered.later.add(FERRIES, summary=SUSPENDED)

    run = newsroom.run()

    assert run.status == "done" and newsroom.articles(run)[0].topic.follows
    assert "by their words only" in newsroom.notes(run) and len(embeddings.requests) == 1


def test_words_find_both_languages_with_no_model(newsroom):
    remember(newsroom, *HEADLINES, "国产芯片的下一步", "100% 纯棉")
    wanted = {
        "ＲＥＣＹＣＬＥ battery": [HEADLINES[2]],
        "芯片怎么样": ["国产芯片的下一步"],
        "芯": ["国产芯片的下一步"],
        "%": ["100% 纯棉"],
        '"volcano" OR (': [],
        " ": [],
    }

    assert {query: titles(search(newsroom, query)) for query in wanted} == wanted


def test_meaning_finds_other_words_in_one_workflow_only(newsroom, embeddings):
    remember(newsroom, *HEADLINES)
    assert titles(search(newsroom, "渡轮")) == []
    use(newsroom, embeddings.settings())

    assert titles(search(newsroom, "渡轮")) == [FERRIES] == titles(search(newsroom, "boats"))
    assert titles(search(newsroom, "ferries", "other")) == []


def test_vectors_are_kept_until_the_model_changes(newsroom, embeddings):
    remember(newsroom, *HEADLINES)
    times_embedded = []
    for model in ("small", "small", "large", "large"):
        use(newsroom, embeddings.settings(model))
        assert titles(search(newsroom, "天气")) == [HEADLINES[1]]
        times_embedded.append(embeddings.texts.count(FERRIES))

    assert times_embedded == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: refusal(401, "Incorrect API key", "invalid_api_key"), "embeddings.api_key"),
        (lambda _: DROP, "embeddings.base_url"),
        (lambda _: "<html>Sign in</html>", "embeddings.base_url"),
        (lambda reply: {"data": reply["data"][1:]}, "5 vector(s) for 6 text(s)"),
        (lambda reply: {"data": [{"embedding": [1, 1]} for _ in reply["data"]]}, "no texts apart"),
    ],
)
def test_words_serve_when_the_provider_fails_and_say_why(newsroom, embeddings, spoil, cause):
    remember(newsroom, *HEADLINES)
    use(newsroom, embeddings.settings())
    embeddings.spoil = spoil

    found = search(newsroom, "hydrofoil")

    assert titles(found) == [FERRIES] and not found.by_meaning
    assert cause in found.problem and embeddings.api_key not in found.problem


def test_a_local_model_without_the_extra_says_how_to_get_it(newsroom, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    use(newsroom, {"model": "absent", "local": True})

    assert "pip install '.[sentence-transformers]'" in search(newsroom, "ferries").problem


@pytest.mark.parametrize("more", [{}, {"local": True, "api_key": "sk-unused-0123456789"}])
def test_a_model_runs_either_here_or_at_a_provider(newsroom, more):
    with pytest.raises(SettingsError, match=r"embeddings.*local"):
        use(newsroom, {"model": "small"} | more)


def test_the_real_model_searches_and_finds_repeats_across_languages(newsroom):
    model = real_model()
    remember(newsroom, *HEADLINES, "央行宣布降息")
    use(newsroom, {"model": model, "local": True})

    counts = count_repeat_outcomes(model)

    assert titles(search(newsroom, "机器人采摘水果"))[0] == HEADLINES[5]
    assert titles(search(newsroom, "central bank lowers interest rates"))[0] == "央行宣布降息"
    for kind in ("reworded", "translated"):
        assert counts[kind]["unmarked"] + counts[kind]["marked with another article"] <= 3
    assert counts["follow-up"]["left out"] == counts["other"]["left out"] == 0

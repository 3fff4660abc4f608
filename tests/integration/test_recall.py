import sys
from datetime import date, timedelta

import pytest

from benchmarks.recall import count_repeat_outcomes
from publisher.actions import drafts
from publisher.domain.errors import SettingsError
from publisher.domain.readings import ReadsRow
from publisher.pipeline.recall import build_recall
from tests.support.agents import get_task, parse_stories
from tests.support.embeddings import EmbeddingsStandIn, real_model
from tests.support.harness import HEADLINES, NewsFeed
from tests.support.model import refusal
from tests.support.readership import import_reads
from tests.support.web import DROP

FERRIES = HEADLINES[3]
SUSPENDED = "The mayor has suspended all 14 crossings after a fire."


@pytest.fixture
def embeddings():
    with EmbeddingsStandIn() as started:
        yield started


def use(harness, settings, **more):
    harness.home.settings(embeddings=settings, **more)
    harness.reopen()


def remember(harness, *titles):
    rows = [ReadsRow(title, None, date(2026, 5, 1), 100) for title in titles]
    import_reads(harness.services, None, rows)


def search(harness, query, workflow="daily"):
    return build_recall(harness.services, workflow).search(query)


def titles(found):
    return [each.title for each in found.articles]


class Covered:
    """A harness that wrote about the ferries, and five days later reads another feed."""

    def __init__(self, harness, language="en"):
        self.harness, self.day = harness, harness.services.today
        first, self.later = (
            NewsFeed(harness.site, "first", [FERRIES]),
            NewsFeed(harness.site, "late", []),
        )
        steps = ["collect", "pick", "write", "deliver"]
        harness.configure(sources=[first.url, self.later.url], steps=steps, language=language)
        harness.agents.topic = lambda chat: harness.agents.picks(parse_stories(chat))
        [self.article] = harness.articles(harness.run())
        harness.clock_offset += timedelta(days=5)
        harness.model.chats.clear()

    def answer(self, **fields):
        picks = self.harness.agents.picks
        self.harness.agents.topic = lambda chat: {
            "topics": [each | fields for each in picks(parse_stories(chat))["topics"]]
        }

    def task(self, role="topic"):
        return get_task(self.harness.agents.chats(role)[-1])


@pytest.fixture
def covered(harness):
    return Covered(harness)


@pytest.mark.parametrize("headline", [FERRIES, "Harbour town replaces ferries with hydrofoils"])
def test_a_repeat_never_reaches_the_topic_agent_and_the_run_says_so(harness, covered, headline):
    elsewhere = harness.site.url.replace("127.0.0.1", "localhost") + "/late/0"
    covered.later.add(headline, summary="A wider trial starts in spring.", link=elsewhere)
    covered.later.add(HEADLINES[0])

    run = harness.run()

    assert [article.topic.title for article in harness.articles(run)] == [HEADLINES[0]]
    assert len(parse_stories(harness.agents.chats("topic")[-1])) == 1
    assert f"Left out “{headline}”: it adds nothing to “{FERRIES}” of {covered.day}." in (
        harness.notes(run)
    )


@pytest.mark.both_databases
def test_a_digest_leaves_out_a_repeat_too(harness, covered):
    harness.without_model()
    covered.later.add(FERRIES, summary="A wider trial starts in spring.")

    run = harness.run()

    assert harness.articles(run) == [] and "Left out" in harness.notes(run)


@pytest.mark.parametrize(
    ("language", "line", "rule"),
    [
        ("en", 'Covered on {day}: "{title}". New: {new}\n', 'state it in "new"'),
        ("zh", "{day} 写过《{title}》。新内容：{new}\n", "写在 new 里"),
    ],
)
def test_new_facts_permit_a_follow_up_that_leads_with_them(harness, language, line, rule):
    covered = Covered(harness, language)
    covered.later.add(FERRIES, summary=f"A wider trial starts in spring. {SUSPENDED}")

    [article] = harness.articles(harness.run())

    follows = article.topic.follows
    assert line.format(day=covered.day, title=FERRIES, new=SUSPENDED) in covered.task()
    assert rule in covered.task()
    assert (follows.article_id, follows.new) == (covered.article.id, (SUSPENDED,))
    assert f"{covered.day} " in covered.task("writer") and SUSPENDED in covered.task("writer")


def test_a_day_with_nothing_covered_spends_no_words_on_it(harness, covered):
    covered.later.add(HEADLINES[0], summary="It mends broken indexes overnight.")

    harness.run()

    assert "overed" not in covered.task().partition("<stories>")[2]


@pytest.mark.parametrize("new", [None, "They are suspended."])
def test_the_topic_agent_settles_a_mere_resemblance(harness, covered, new):
    covered.later.add("Harbour town suspends the hydrofoils that replaced ferries", summary=None)
    covered.answer(new=new)

    [article] = harness.articles(harness.run())

    follows = article.topic.follows
    assert f'Perhaps covered on {covered.day}: "{FERRIES}".' in covered.task()
    assert (follows and follows.new) == (new and (new,))


def test_nothing_follows_up_an_article_that_readers_never_saw(harness, covered):
    drafts.reject(harness.services, covered.article.id, "mei", "Too local")
    covered.later.add(FERRIES, summary=SUSPENDED)

    [article] = harness.articles(harness.run())

    assert "(not published)" in covered.task() and article.topic.follows is None


def test_an_article_that_failed_after_its_first_draft_makes_no_repeat(harness, covered):
    assert titles(search(harness, "hydrofoils")) == [FERRIES]
    harness.store.articles.fail(covered.article.id, "The checker gave no answer.")

    [article] = harness.articles(harness.run())

    assert (article.topic.title, article.topic.follows) == (FERRIES, None)


def test_after_a_month_a_subject_is_fresh_again(harness, covered):
    harness.clock_offset += timedelta(days=30)
    covered.later.add(FERRIES, summary="A wider trial starts in spring.")

    [article] = harness.articles(harness.run())

    assert article.topic.follows is None


def test_a_repeat_in_the_other_language_is_marked_and_paid_for(harness, covered, embeddings):
    use(harness, embeddings.settings(price=2))
    covered.later.add("港口小镇换掉渡轮", summary="小镇的渡轮被水翼船取代。")
    covered.later.add("新渡轮停航", summary="渡轮的 14 个班次停航。")
    harness.agents.topic = lambda chat: {"topics": []}
    today = harness.services.today, harness.services.zone
    before = harness.store.spending.known_cost_of_day(*today)

    harness.run()

    after = harness.store.spending.known_cost_of_day(*today)
    assert covered.task().count(f'Perhaps covered on {covered.day}: "{FERRIES}".') == 2
    assert covered.task().count("If so, nothing is new.") == 1
    assert after - before == pytest.approx(len(embeddings.texts) * 10 * 2 / 1e6) != 0


def test_a_run_outlives_its_embedding_provider(harness, covered, embeddings):
    use(harness, embeddings.settings())
    embeddings.alter_reply = lambda _: refusal(503, "Overloaded")
    covered.later.add(FERRIES, summary=SUSPENDED)

    run = harness.run()

    assert run.status == "done" and harness.articles(run)[0].topic.follows
    assert "by their words only" in harness.notes(run) and len(embeddings.requests) == 1


def test_words_find_both_languages_with_no_model(harness):
    remember(harness, *HEADLINES, "国产芯片的下一步", "100% 纯棉")
    wanted = {
        "ＲＥＣＹＣＬＥ battery": [HEADLINES[2]],
        "芯片怎么样": ["国产芯片的下一步"],
        "芯": ["国产芯片的下一步"],
        "%": ["100% 纯棉"],
        '"volcano" OR (': [],
        " ": [],
    }

    assert {query: titles(search(harness, query)) for query in wanted} == wanted


def test_meaning_finds_other_words_in_one_workflow_only(harness, embeddings):
    remember(harness, *HEADLINES)
    assert titles(search(harness, "渡轮")) == []
    use(harness, embeddings.settings())

    assert titles(search(harness, "渡轮")) == [FERRIES] == titles(search(harness, "boats"))
    assert titles(search(harness, "ferries", "other")) == []


def test_vectors_are_kept_until_the_model_changes(harness, embeddings):
    remember(harness, *HEADLINES)
    times_embedded = []
    for model in ("small", "small", "large", "large"):
        use(harness, embeddings.settings(model))
        assert titles(search(harness, "天气")) == [HEADLINES[1]]
        times_embedded.append(embeddings.texts.count(FERRIES))

    assert times_embedded == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("alter_reply", "cause"),
    [
        (lambda _: refusal(401, "Incorrect API key", "invalid_api_key"), "embeddings.api_key"),
        (lambda _: DROP, "embeddings.base_url"),
        (lambda _: "<html>Sign in</html>", "embeddings.base_url"),
        (lambda reply: {"data": reply["data"][1:]}, "5 vector(s) for 6 text(s)"),
        (lambda reply: {"data": [{"embedding": [1, 1]} for _ in reply["data"]]}, "no texts apart"),
    ],
)
def test_words_serve_when_the_provider_fails_and_say_why(harness, embeddings, alter_reply, cause):
    remember(harness, *HEADLINES)
    use(harness, embeddings.settings())
    embeddings.alter_reply = alter_reply

    found = search(harness, "hydrofoil")

    assert titles(found) == [FERRIES] and not found.by_meaning
    assert cause in found.problem and embeddings.api_key not in found.problem


def test_a_local_model_without_the_extra_says_how_to_get_it(harness, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    use(harness, {"model": "absent", "local": True})

    assert "pip install '.[sentence-transformers]'" in search(harness, "ferries").problem


@pytest.mark.parametrize("more", [{}, {"local": True, "api_key": "sk-unused-0123456789"}])
def test_a_model_runs_either_here_or_at_a_provider(harness, more):
    with pytest.raises(SettingsError, match=r"embeddings.*local"):
        use(harness, {"model": "small"} | more)


def test_the_real_model_searches_and_finds_repeats_across_languages(harness):
    model = real_model()
    remember(harness, *HEADLINES, "央行宣布降息")
    use(harness, {"model": model, "local": True})

    counts = count_repeat_outcomes(model)

    assert titles(search(harness, "机器人采摘水果"))[0] == HEADLINES[5]
    assert titles(search(harness, "central bank lowers interest rates"))[0] == "央行宣布降息"
    for kind in ("reworded", "translated"):
        assert counts[kind]["unmarked"] + counts[kind]["marked with another article"] <= 3
    assert counts["follow-up"]["left out"] == counts["other"]["left out"] == 0

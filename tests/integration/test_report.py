"""`metrics report`. Titles are model-written."""

import csv
import io
from dataclasses import replace
from datetime import timedelta
from math import log

import pytest
from sqlalchemy import insert

from publisher.actions.report import GroupScore, build_report
from publisher.actions.report_csv import format_report_csv
from publisher.domain.posts import Content
from publisher.readership.title_terms import find_shared_terms
from publisher.storage.key_values import DatabaseKeyValueStore
from publisher.storage.tables import readings
from tests.support.model import Says, refusal


def add_reading(harness, title, reads=100, times=None, ago=1, **more):
    published = None if ago is None else harness.services.today - timedelta(days=ago)
    row = {"workflow": "daily", "subject": title, "title": title, "published": published}
    row |= {"reads": reads, "score": times and log(times)}
    harness.store.database.change(insert(readings).values(row | more))


def make_report(harness, **options):
    return build_report(harness.services, "daily", **options)


@pytest.mark.both_databases
def test_with_nothing_known_nothing_is_zero(harness):
    add_reading(harness, "No count yet", None)
    empty = make_report(harness)
    assert (empty.readers.articles, empty.readers.weeks, empty.models) == (0, [], [])
    assert (empty.readers.reads, empty.readers.follows_per_read) == (None, None)
    assert (empty.approval.rate, empty.cost.per_approved_article) == (None, None)


def test_best_and_worst_go_by_the_usual_and_not_by_raw_reads(harness):
    add_reading(harness, "Small and good", 30, 3, follows=3)
    add_reading(harness, "Big and poor", 970, 0.5, follows=0)
    add_reading(harness, "Too new", 5000)
    add_reading(harness, "Another account's", 1, 99, workflow="other")
    readers = make_report(harness).readers
    assert [each.title for each in readers.best] == ["Small and good"]
    assert [each.title for each in readers.worst] == ["Big and poor"]
    assert (readers.articles, readers.scored, readers.reads) == (3, 2, 6000)
    assert (readers.follows_per_read, readers.follows_articles) == (0.003, 2)


def test_a_post_dated_in_the_future_is_in_no_period(harness):
    add_reading(harness, "Today's", 100, ago=0)
    add_reading(harness, "Mistyped", 7, ago=-30)
    readers = make_report(harness).readers
    assert (readers.articles, readers.reads, readers.more_outside) == (1, 100, True)
    assert make_report(harness, days=None).readers.reads == 107


def test_the_period_bounds_the_results_and_a_week_with_none_is_unknown(harness):
    for ago in (0, 14, 15 * 7, None):
        add_reading(harness, f"{ago} days ago", ago=ago)
    assert [make_report(harness, days=days).readers.articles for days in (14, 15, None)] == [
        1,
        2,
        4,
    ]
    readers = make_report(harness).readers
    assert [(w.monday.weekday(), w.articles, w.reads) for w in readers.weeks] == [
        (0, 1, 100),
        (0, 0, None),
        (0, 1, 100),
    ]
    assert readers.more_outside and not make_report(harness, days=None).readers.more_outside


def test_our_articles_are_grouped_by_tag_source_and_format_once_each(harness, editor):
    harness.configure(topics=3)
    articles = harness.articles(harness.run())
    for article, tag, times in zip(articles, ("AI", "ai", "AI"), (8, 1, 1), strict=True):
        editor.edit(article.id, tags=(tag, f"only {article.id}"), category="ai")
        for destination in ("blog", "mp"):
            add_reading(
                harness, article.title, 9, times, article_id=article.id, destination=destination
            )
    readers = make_report(harness).readers
    assert readers.articles == 3 and readers.subjects == [GroupScore("AI", 3, pytest.approx(2))]
    assert readers.formats == [GroupScore("analysis", 3, pytest.approx(2))]
    assert readers.sources == [GroupScore("Wire", 3, pytest.approx(2))]


@pytest.mark.both_databases
def test_uncategorized_and_a_sites_default_category_are_no_subject(harness, editor):
    site = "http://127.0.0.1:9"
    blog = {"type": "wordpress", "url": site, "user": "a", "password": "secret-word"}
    for number, category in enumerate(("UNCATEGORIZED", "未分类", "News") * 3):
        content = Content(f"The ferry {number}", f"Text {number}.\n", category=category)
        add_reading(harness, content.title, times=2, article_id=editor.add(content))
    assert {each.name for each in make_report(harness).readers.subjects} == {"ferry", "News"}

    harness.configure({"blog": blog})
    known = DatabaseKeyValueStore(harness.store.database, harness.clock, "wordpress")
    known.put(f"default category:{site}", '["news"]')

    assert make_report(harness).readers.subjects == [GroupScore("ferry", 9, pytest.approx(2))]


def test_history_is_grouped_by_title_and_a_few_lucky_articles_do_not_lead(harness):
    for number in range(20):
        add_reading(harness, f"The ferry {number}", times=2)
    for number in range(3):
        add_reading(harness, f"The robot {number}", times=3)
    assert [(each.name, each.articles) for each in make_report(harness).readers.subjects] == [
        ("ferry", 20),
        ("robot", 3),
    ]


def test_title_terms_are_whole_chinese_words_and_phrases():
    titles = ["人工智能的未来", "为什么人工智能降价", "为什么学人工智能", "为什么下雨"]
    titles += [f"{word} San Francisco" for word in ("In", "Leaving", "Beyond")]
    assert find_shared_terms(titles, 3) == {"人工智能": {0, 1, 2}, "san francisco": {4, 5, 6}}


def test_the_start_of_a_longer_chinese_word_is_no_subject():
    titles = ["机器人展会见闻", "一台机器装不下之后", "果园机器人试用一年"]
    assert find_shared_terms(titles, 3) == {}

    titles.append("机器人上岗")
    assert find_shared_terms(titles, 3) == {"机器人": {0, 2, 3}}

    titles += ["机器坏了", "二手机器行情"]
    assert set(find_shared_terms(titles, 3)) == {"机器", "机器人"}
    assert find_shared_terms(["芯片厂停工", "芯片涨价", "谁在买芯片"], 3) == {"芯片": {0, 1, 2}}


def set_prices(harness, **prices):
    harness.home.write(".env", "")
    harness.home.settings(models={"main": harness.model.settings | prices})
    harness.reopen()


def test_approved_articles_bear_the_cost_of_the_rest(harness, editor):
    harness.configure(topics=4)
    set_prices(harness, prices={"input": 100, "output": 100})
    run = harness.run()
    first, second, third, _ = harness.articles(run)
    for article in (first.id, second.id, editor.add(Content("Mine", "By hand.\n"))):
        editor.approve(article, accept_flags=True)
    editor.reject(third.id)
    whole, spent = make_report(harness), harness.store.spending.of_run(run.id).cost
    assert (whole.approval.approved, whole.approval.waiting, whole.approval.rate) == (2, 1, 2 / 3)
    assert spent > 0 and whole.cost.per_approved_article == pytest.approx(spent / 2)
    assert whole.readers.without_reads == 3
    harness.home.workflow("other", sources=[harness.news.url])
    other = build_report(harness.services, "other")
    assert (other.models, other.approval.waiting, other.readers.without_reads) == ([], 0, 0)
    harness.clock_offset += timedelta(days=91)
    assert (make_report(harness).models, make_report(harness).approval.approved) == ([], 0)


def test_an_automatic_release_is_no_approval_and_an_unknown_price_is_not_free(harness):
    harness.configure({"files": {"type": "markdown", "release": "auto"}}, topics=1)
    harness.run()
    whole = make_report(harness)
    assert (whole.approval.automatic, whole.approval.approved, whole.approval.rate) == (1, 0, None)
    assert (whole.cost.articles, whole.cost.usd, whole.cost.per_approved_article) == (1, None, None)


def test_failed_calls_lower_the_success_rate_and_leave_the_bill_alone(harness):
    harness.configure(topics=1)
    set_prices(harness, prices={"input": 100, "output": 100})
    failures = [refusal(429, "Slow down", headers={"Retry-After": 120})]
    harness.model.respond = lambda chat: failures.pop() if failures else harness.agents(chat)
    run = harness.run()
    harness.clock_offset += timedelta(minutes=3)
    harness.work()
    run = harness.store.runs.get(run.id)
    asked, spend = len(harness.model.chats), harness.store.spending.of_run(run.id)
    [model] = make_report(harness).models
    assert (run.status, spend.calls) == ("done", asked - 1)
    assert (model.calls, model.failures) == (asked, {"rate_limit": 1})
    assert (model.success_rate, model.usd) == ((asked - 1) / asked, pytest.approx(spend.cost))
    harness.model.respond = lambda _: Says(None, "content_filter")
    harness.run()
    [model] = make_report(harness).models
    assert model.failures["content_filter"] > 0 and model.usd > spend.cost


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1", "@A1", "\t=1", " ＝1", "a;=1", 'a,"\r=1'])
@pytest.mark.parametrize("separator", ",;")
def test_no_exported_cell_is_a_formula(harness, title, separator):
    add_reading(harness, title, destination=title)
    whole = make_report(harness)
    whole = replace(whole, readers=replace(whole.readers, sources=[GroupScore(title, 1, 1.0)]))
    rows = csv.reader(
        io.StringIO(format_report_csv(whole).decode("utf-8-sig")), delimiter=separator
    )
    cells = [cell for row in rows for cell in row]
    assert sum(cell.count(title[-2:].strip()) for cell in cells) >= 3
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_the_command_prints_saves_and_gives_json(harness, home):
    add_reading(harness, "大模型降价", 1234, 2, comments=3)
    shown = home.run("metrics", "report", "--csv", "report.csv").out
    assert "2.00×" in shown and "Approval rate: unknown" in shown
    saved = (home.path / "report.csv").read_bytes()
    *_, last = csv.DictReader(io.StringIO(saved.decode("utf-8-sig")))
    assert saved.startswith(b"\xef\xbb\xbf")
    assert (last["name"], last["reads"], last["follows"]) == ("大模型降价", "1234", "")
    assert last["comments"] == "3"
    result = home.json("metrics", "report", "--all")
    assert result["readers"]["best"][0]["times_usual"] == pytest.approx(2)
    assert (result["since"], result["approval"]["rate"]) == (None, None)
    assert "Cannot write" in home.run("metrics", "report", "--csv", "no/such.csv", code=2).err


def test_the_approval_rate_says_that_it_counts_only_articles_from_runs(harness, editor, home):
    harness.configure()
    editor.approve(editor.add())
    shown = home.run("metrics", "report").out
    assert "no person approved or rejected an article from this period's runs" in shown

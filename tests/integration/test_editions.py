"""An article's edition in the other language: making it, and keeping the two in step."""

from dataclasses import replace
from datetime import date, timedelta
from io import BytesIO

import pytest

from publisher.actions import corrections, drafts, editions
from publisher.actions.notifications import collect_news
from publisher.actions.own_material import Assignment, read_notes_piece, start_own_article
from publisher.actions.run_control import retry_run
from publisher.articles.credits import credit_source
from publisher.articles.editions.lags import find_lag, list_lags
from publisher.articles.posts import build_post
from publisher.domain.editions import Need
from publisher.domain.errors import Refused, SettingsError
from publisher.domain.pictures import Choice, Offer, Supplier
from publisher.domain.posts import Content, Correction
from publisher.pipeline.recall import build_recall
from tests.support.agents import Agents, get_task
from tests.support.editions import (
    COST,
    SITES,
    TRIAL,
    format_parts,
    parse_parts,
    translate_by_phrases,
)
from tests.support.model import refusal
from tests.support.pictures import photo

SPRING, AUTUMN = "更大范围的试验将在春季开始", "更大范围的试验将在秋季开始"


class Pair:
    """Article 1, in English, and what an editor does to it and to its edition, article 2."""

    def __init__(self, harness):
        self.harness, agents = harness, harness.agents
        agents.writer = lambda chat: f"{Agents.writer(agents, chat)}\n\n{TRIAL}"
        agents.translator = translate_by_phrases
        agents.publisher = lambda chat: (
            Agents.publisher(agents, chat)
            | ({} if "推出" not in get_task(chat) else {"digest": "试验的结果将会公布。"})
        )

    def write(self, sites=SITES, **workflow):
        self.harness.configure(sites, topics=1, **workflow)
        self.harness.run()
        return self

    def do(self, action, article_id, *arguments, **options):
        result = action(self.harness.services, article_id, "mei", *arguments, **options)
        self.harness.work()
        return result

    def approve(self, *ids):
        for each in ids:
            self.do(drafts.approve, each, accept_flags=True)

    def get(self, article_id):
        return self.harness.store.articles.get(article_id)

    def edit(self, article_id, old, new, **fields):
        content = self.harness.content(article_id)
        assert old in content.markdown
        changed = replace(content, markdown=content.markdown.replace(old, new), **fields)
        drafts.edit(self.harness.services, self.get(article_id), changed, "mei")
        self.harness.work()

    def needs(self):
        lags = (find_lag(self.harness.services, self.get(each)) for each in (1, 2))
        return [lag and lag.need for lag in lags]

    def news(self):
        services = self.harness.services
        found = collect_news(services, [services.home.workflow()])
        return [each.build().title for each in found if each.key.startswith(("edition", "behind"))]


@pytest.fixture
def pair(harness):
    return Pair(harness)


@pytest.fixture
def live(pair):
    pair.write().do(editions.translate, 1)
    pair.approve(1, 2)
    return pair


def test_an_edition_keeps_the_evidence_and_pictures_and_goes_to_its_own_site(pair, harness):
    pair.write(glossary=[{"zh": "试验", "en": "trial"}])
    image = drafts.store_uploaded_image(harness.services, BytesIO(photo(1)))
    offer = Offer(Supplier.SOURCE, "", credit=credit_source("en", "Wire", ""))
    harness.store.pictures.save_choice(1, Choice(image.id, "", offer, "", "lin"))
    added = f'![](image:{image.id} "The lab")\n\n[the plan](https://example.com/plan)'
    pair.edit(1, TRIAL, f"{TRIAL}\n\n{added}", cover=image.id)

    assert [pair.do(editions.translate, n).id for n in (1, 1, 2)] == [2, 2, 1]

    edition, store = harness.revision(2), harness.store
    assert f'![](image:{image.id} "实验室")' in edition.content.markdown
    assert "[试验计划](https://example.com/plan)" in edition.content.markdown
    assert (edition.content.cover, edition.content.digest) == (image.id, "试验的结果将会公布。")
    assert store.articles.sources(2) == store.articles.sources(1)
    assert store.pictures.get_choices(2)[image.id].chosen_by == "lin"
    assert build_post(harness.services, pair.get(2), 1).credits[image.id].text == "图源：Wire"
    assert edition.notice.endswith("本版由 AI 译自英文。") and "封面" not in edition.notice
    assert edition.report.proofs and not harness.flags(2)
    assert [list(harness.deliveries(each)) for each in (1, 2)] == [["site"], ["zh-site"]]
    assert harness.deliveries(2)["zh-site"].status == "draft"
    [request] = harness.agents.chats("translator")
    assert "trial" in get_task(request).partition("<article>")[0]
    assert store.spending.of_article(2).calls >= 3
    assert [each.id for each in store.memories.written("daily", 9)] == [1]
    build_recall(harness.services, "daily").index.catch_up()
    assert {each.entry.article_id for each in store.search_index.of_articles([1, 2])} == {1}
    assert pair.news() == ["publisher · daily: 1 draft to review"]


def test_nothing_is_spent_when_no_destination_names_the_language(pair, harness):
    pair.write({"site": SITES["site"]})
    with pytest.raises(Refused, match="language: zh"):
        pair.do(editions.translate, 1)
    assert not harness.store.editions.find_other(pair.get(1))
    harness.configure({"site": SITES["site"]}, translate_to="zh")
    with pytest.raises(SettingsError, match="translate_to"):
        harness.services.home.workflow()


def test_a_translation_that_loses_a_citation_is_sent_back_and_can_be_retried(pair, harness):
    pair.write()
    harness.agents.translator = lambda chat: translate_by_phrases(chat).replace("[S1.1]", "", 1)
    run = pair.do(editions.translate, 1).run_id
    assert pair.get(2).status == "failed"
    assert "@@ 1: The translation has lost: [S1.1]" in pair.get(2).reason
    assert pair.news() == ["publisher · daily: An edition could not be made"]

    harness.agents.translator = translate_by_phrases
    retry_run(harness.services, run)
    harness.work()
    assert pair.get(2).status == "review"

    pair.do(drafts.reject, 2, "Stilted")
    assert pair.needs() == [None, None]
    assert pair.do(editions.translate, 1).id == 2
    assert (pair.get(2).status, harness.deliveries(2)["zh-site"].status) == ("review", "draft")


def test_an_editors_own_article_is_the_source_of_its_edition(pair, harness):
    harness.configure(SITES)
    title = "Quillon ships a database that"
    drafts.add(harness.services, None, Content(title, COST), "mei")
    harness.agents.translator = lambda chat: translate_by_phrases(chat).replace("1.2", "12")
    pair.do(editions.translate, 1)
    assert {flag.kind for flag in harness.flags(2)} >= {"translation", "number"}
    assert harness.revision(2).notice == "本版由 AI 译自英文。"

    pair.edit(2, "12", "1.2")
    assert "number" not in {flag.kind for flag in harness.flags(2)}
    assert harness.revision(2).notice == "本版由 AI 译自英文，并经编辑修改。"
    assert not build_post(harness.services, pair.get(2), 2).references


def test_our_own_reporting_is_credited_in_the_editions_language(pair, harness, mei):
    harness.configure(SITES)
    notes = read_notes_piece(f"Quillon ships a database that heals itself. {COST} " * 5)
    assignment = Assignment([replace(notes, credit="Our interview")], angle="The lab")
    start_own_article(harness.services, None, assignment)
    harness.work()
    pair.do(editions.translate, 1)
    posts = (build_post(harness.services, pair.get(each), 1) for each in (1, 2))
    assert [each.references[0].site for each in posts] == ["Our interview", "本刊采访"]
    assert mei.get("/articles/2").texts("//*[@data-origin]")[0].startswith("1 本刊采访 No date")


def test_a_long_article_resumes_after_an_outage_without_paying_again(pair, harness):
    harness.configure(SITES)
    paragraphs = [" ".join([COST] * 70)] * 5
    drafts.add(harness.services, None, Content("The lab", "\n\n".join(paragraphs)), "mei")

    def translate(chat):
        is_down = len(harness.agents.chats("translator")) == 2
        return refusal(503, "Busy") if is_down else translate_by_phrases(chat)

    harness.agents.translator = translate
    pair.do(editions.translate, 1)
    asked = [list(parse_parts(chat)) for chat in harness.agents.chats("translator")]
    assert asked == [["title", "1", "2", "3", "4"], ["5"], ["5"]]
    assert harness.content(2).markdown.count("1.2 亿美元") == 350


def test_a_quotation_takes_the_words_of_a_source_in_its_language(pair, harness):
    said = "the team will publish what it finds"
    harness.agents.writer = lambda chat: (
        f"{Agents.writer(harness.agents, chat)}\n\n负责人说：“团队会公布试验发现的一切。”[S1.1]"
    )
    pair.write({"en": SITES["site"] | {"language": "en"}}, language="zh")

    def translate(chat):
        words = said if len(chat["messages"]) > 2 else "we shall make public all that we learn"
        line = "This matters to readers, and the sources set out what happened and what may follow"
        parts = {"title": "It heals", 1: f"{line} [S1.1].", 2: f"{line} [S1.1]."}
        return format_parts(parts | {3: f"He said: “{words}.” [S1.1]"})

    harness.agents.translator = translate
    pair.do(editions.translate, 1)
    assert said in get_task(harness.agents.chats("translator")[0])
    assert said in harness.content(2).markdown
    assert list(harness.deliveries(1)) == ["files"]  # No site takes Chinese.


def test_a_workflow_translates_what_is_released_automatically_once(pair, harness):
    pair.write(SITES | {"site": SITES["site"] | {"release": "auto"}}, translate_to="中文")
    assert (pair.get(1).status, pair.get(2).status) == ("approved", "review")
    pair.do(drafts.reject, 2, "")
    pair.approve(1)
    assert len(harness.agents.chats("translator")) == 1


@pytest.mark.both_databases
def test_a_correction_is_carried_over_once_and_keeps_the_editors_words(live, harness):
    live.edit(2, "值得读者留意", "值得关注")
    assert live.needs() == [Need.CHANGE, None]
    live.do(editions.dismiss, 1)
    live.approve(2)
    note = Correction(date(2026, 1, 1), "The season was wrong.")
    live.edit(1, "spring", "autumn", corrections=(note,))
    assert (live.needs(), live.news()) == ([None, Need.CHANGE], [])
    live.approve(1)
    assert live.news() == ["publisher · daily: Editions out of step"]

    def carry(chat):
        change = f"@@ 3\n{parse_parts(chat)['3'].replace(SPRING, AUTUMN)}\n@@ note1\n季节写错了。"
        overreach = "\n@@ 1\n全部重写 [S1.1]。\n@@ 2\n全部重写 [S1.1]。"
        return change + overreach * (len(chat["messages"]) == 2)

    harness.agents.translator = carry
    live.do(editions.carry_over, 2)
    content = harness.content(2)
    assert AUTUMN in content.markdown and content.markdown.count("值得关注") == 2
    assert [each.text for each in content.corrections] == ["季节写错了。"]
    assert live.get(2).status == "review"

    live.edit(2, "将在秋季", "定于秋季")  # This only polishes the translation.
    live.approve(2)
    assert (live.needs(), list_lags(harness.services)) == ([None, None], [])


def test_a_note_that_is_reworded_or_removed_is_the_same_note_in_the_other_edition(live, harness):
    def follow(answer):
        harness.agents.translator = lambda chat: f"@@ note1\n{answer}"
        live.do(editions.carry_over, 2)
        live.approve(1, 2)
        assert live.needs() == [None, None]
        return harness.content(2).corrections

    corrections.add_note(harness.services, 1, "The season was wrong.", "mei")
    [first] = follow("季节写错了。")
    corrections.add_note(harness.services, 1, "The name was wrong.", "mei")
    _, second = follow("名字写错了。")
    harness.clock_offset += timedelta(days=2)

    corrections.change_note(harness.services, 1, 1, "It is autumn.", "mei")
    assert follow("应为秋季。") == (Correction(first.day, "应为秋季。"), second)

    corrections.change_note(harness.services, 1, 1, None, "mei")
    assert follow("") == (second,)


def test_changes_to_both_editions_each_cross_once(live, harness):
    live.edit(1, "spring", "autumn")
    live.edit(2, SPRING, AUTUMN)
    assert live.needs() == [Need.CHANGE, Need.CHANGE]
    harness.agents.translator = lambda chat: "@@ none"
    for each in (2, 1):
        live.do(editions.carry_over, each)
    assert (live.needs(), live.get(1).revision, live.get(2).revision) == ([None, None], 2, 2)


def test_a_withdrawal_asks_for_the_same_and_does_not_come_back(live):
    live.do(drafts.withdraw, 1)
    assert live.needs() == [None, Need.WITHDRAW]
    live.do(drafts.withdraw, 2)
    live.approve(1)
    assert live.needs() == [None, None]
    live.approve(2)
    live.do(drafts.withdraw, 2)
    assert live.needs() == [Need.WITHDRAW, None]
    live.do(editions.dismiss, 1)
    assert live.needs() == [None, None]


def test_the_desk_makes_an_edition_with_one_tap_and_asks_on_today(pair, harness, mei):
    pair.write()
    assert mei.get("/articles/1").press("Translate into Chinese").path == "/articles/2"
    harness.work()
    assert mei.get("/articles/2").follow("Quillon ships").path == "/articles/1"
    pair.edit(1, "spring", "autumn")
    assert "autumn" in mei.get("/articles/2").text
    harness.agents.translator = lambda chat: f"@@ 3\n{AUTUMN} [S1.1]。"
    assert "The translator is at work" in mei.get("/").press("Bring the change over").text
    harness.work()
    assert "Editions out of step" not in mei.get("/").text

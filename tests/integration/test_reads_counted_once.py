"""Ordinary ways to count an article twice, or wrongly, and how each is put right."""

from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.read_counts import import_table
from publisher.actions.read_imports import Outcome
from publisher.actions.read_log import undo_entry
from publisher.actions.read_questions import accept_question, decline_question, list_questions
from publisher.actions.readings import unmatch_post
from publisher.actions.report import build_report
from publisher.actions.typed_reads import correct_count, set_reads
from publisher.domain.posts import Content
from publisher.memory.digest import build_memory_digest
from publisher.readership.tables.table import parse_table
from tests.support.audience import use_blog_and_wechat

pytestmark = pytest.mark.both_databases

FERRIES, ROBOTS = "港口的渡轮改用水翼", "果园机器人第一次收获"
LINK = "https://mp.weixin.qq.com/s/"


class Account:
    """A workflow with a WeChat account and a blog, as its editor uses it."""

    def __init__(self, harness, editor, wechat):
        self.harness, self.editor, self.wechat = harness, editor, wechat
        use_blog_and_wechat(harness, wechat)
        self.services, self.day = harness.services, harness.services.today

    def publish(self, title, *, known_sent=True):
        content = Content(title, f"{title}\n")
        article = drafts.add(self.services, "daily", content, "mei").article_id
        self.harness.work()
        self.editor.approve(article, accept_flags=True)
        if known_sent:
            self.wechat.send(self.wechat.place_of(title)[0])
            self.editor.look(article)
        return article

    def upload(self, *lines, destination=None, days_later=0):
        """Import lines of title, reads and link, all dated alike, a day after the last."""
        self.harness.clock_offset += timedelta(1)
        dated = "".join(f"{self.day + timedelta(days_later)},{line}\n" for line in lines)
        table = parse_table(
            f"发表日期,标题,阅读量,链接\n{dated}".encode(), "reads.csv", self.services.today
        )
        done = import_table(self.services, "daily", table, destination=destination)
        self.harness.work()
        return done

    def counts(self):
        results = build_report(self.services, "daily").readers.results
        return sorted((r.destination, r.article_id or 0, r.reads) for r in results)

    def questions(self):
        return list_questions(self.services)

    def prompt_counts(self):
        digest = build_memory_digest(self.services.store, "daily", self.services.zone)
        return {each.reads for each in (*digest.recent, *digest.best)} - {None}


@pytest.fixture
def account(harness, editor, wechat):
    return Account(harness, editor, wechat)


def test_a_sheet_imported_again_with_its_destination_leaves_one_count_for_each_article(account):
    ferries, robots = account.publish(FERRIES), account.publish(ROBOTS)
    account.upload(f"{FERRIES},5000,{LINK}a", f"{ROBOTS},4000,{LINK}b")
    sheet = f"{FERRIES},5400,", f"{ROBOTS},4400,"

    assert account.upload(*sheet).choices == ["mp", "blog"]
    assert [(each.kind, each.count) for each in account.questions()] == [("destination", 2)]
    assert account.counts() == [("mp", ferries, 5000), ("mp", robots, 4000)]

    account.upload(*sheet, destination="mp")
    assert account.counts() == [("mp", ferries, 5400), ("mp", robots, 4400)]
    assert build_report(account.services, "daily").readers.reads == 9800
    assert account.questions() == []


def test_a_destination_question_shows_the_figures_of_its_own_file(account):
    for_mp, for_blog = (account.upload(f"港口的一年,{reads},") for reads in (9000, 40))

    for done, reads, destination in ((for_mp, 9000, "mp"), (for_blog, 40, "blog")):
        [question] = account.questions()
        assert (question.entry.id, question.reading.reads) == (done.import_id, reads)
        accept_question(account.services, question.id, destination=destination)

    assert account.counts() == [("blog", 0, 40), ("mp", 0, 9000)]


def test_a_file_stays_one_question_when_a_count_of_it_is_corrected(account):
    done = account.upload("港口的一年,9000,", "灯塔的一夜,70,")

    correct_count(account.services, done.posts[0].reading.id, "900")

    [question] = account.questions()
    assert (question.entry.id, question.count) == (done.import_id, 2)
    assert sorted(each.reads for each in question.readings) == [70, 900]
    accept_question(account.services, question.id, destination="mp")
    assert account.counts() == [("mp", 0, 70), ("mp", 0, 900)] and account.questions() == []


def test_one_title_dated_a_day_apart_counts_once_unless_the_editor_says_it_is_two(account):
    account.upload("港口的一年,900,", destination="mp", days_later=-20)
    account.upload("港口的一年,950,", destination="mp", days_later=-19)
    [question] = account.questions()
    assert question.kind == "same_post"
    assert account.counts() == [("mp", 0, 950)] and account.prompt_counts() == {950}

    two = decline_question(account.services, question.id)
    assert account.counts() == [("mp", 0, 900), ("mp", 0, 950)]

    undo_entry(account.services, two.entry_id)
    accept_question(account.services, question.id)
    account.upload("港口的一年,980,", destination="mp", days_later=-20)
    assert account.counts() == [("mp", 0, 980)] and account.questions() == []


def test_our_article_dated_a_day_apart_in_two_files_counts_once(account):
    article = account.publish(FERRIES)

    account.upload(f"{FERRIES},900,", destination="mp")
    account.upload(f"{FERRIES},950,", destination="mp", days_later=1)

    assert len(account.counts()) == len(account.prompt_counts()) == 1
    [question] = account.questions()
    accept_question(account.services, question.id)
    assert account.counts() == [("mp", article, 950)] and account.questions() == []
    assert account.prompt_counts() == {950}


@pytest.mark.parametrize("destination", ["mp", None], ids=["named", "asked for"])
def test_reads_typed_for_a_draft_are_replaced_by_a_later_import(account, destination):
    article = account.publish(FERRIES, known_sent=False)
    set_reads(account.services, article, "500", "mp")

    account.upload(f"{FERRIES},520,", destination=destination)
    if not destination:
        assert account.counts() == [("mp", article, 500)]
        accept_question(account.services, account.questions()[0].id, destination="mp")

    assert account.counts() == [("mp", article, 520)] and account.questions() == []


@pytest.mark.parametrize("typed", [False, True], ids=["by sheet", "typed"])
def test_a_correction_stays_when_the_wrong_file_comes_again_and_growth_still_counts(account, typed):
    article = account.publish(FERRIES)
    account.upload(f"{FERRIES},88000,", destination="mp")

    if typed:
        set_reads(account.services, article, "880", "mp")
    else:
        [offered] = account.upload(f"{FERRIES},880,", destination="mp").having(Outcome.LOWER)
        assert (offered.before, offered.given) == (88000, 880)
        [question] = account.questions()
        accept_question(account.services, question.id)
    account.upload(f"{FERRIES},88000,", destination="mp")
    account.upload(f'{FERRIES}！,"88,000",{LINK}a')

    assert account.counts() == [("mp", article, 880)] and account.prompt_counts() == {880}
    assert account.questions() == []
    account.upload(f"{FERRIES},910,", destination="mp")
    assert account.counts() == [("mp", article, 910)]


def test_an_accepted_match_can_be_undone_and_the_draft_is_unsent_again(account, editor):
    article = account.publish(FERRIES, known_sent=False)
    account.upload(f"港口的渡轮改用电池,700,{LINK}other")
    [question], unsent = account.questions(), editor.states(article)
    assert account.counts() == []

    wrong = accept_question(account.services, question.id)
    account.harness.work()
    assert account.counts() == [("mp", article, 700)] and editor.states(article)["mp"] == "live"

    undo_entry(account.services, wrong.entry_id)
    account.harness.work()
    assert [each.id for each in account.questions()] == [question.id]
    assert account.counts() == [] and editor.states(article) == unsent


def test_a_match_by_title_can_be_taken_apart_for_good(account, editor):
    article = account.publish(FERRIES, known_sent=False)
    unsent = editor.states(article)
    [post] = account.upload(f"{FERRIES},700,{LINK}other").posts
    assert account.counts() == [("mp", article, 700)]

    unmatch_post(account.services, post.reading.id)
    account.upload(f"{FERRIES},720,{LINK}other")

    assert account.counts() == [("mp", 0, 720)] and editor.states(article) == unsent
    assert account.questions() == []

"""Headlines on offer, an editor's choice among them, and the short forms that WeChat gets."""

from dataclasses import replace

import pytest

from publisher.actions import drafts, headlines
from publisher.actions.article_files import format_article_file, parse_article_file
from publisher.actions.memory import preview_memory
from publisher.domain.errors import Refused
from publisher.domain.memories import HeadlineChoice
from publisher.domain.readings import ReadsRow
from publisher.storage.headline_choices import find_choice
from tests.support.agents import Agents, get_task, parse_sentences
from tests.support.editor import SAMPLE_CONTENT
from tests.support.readership import import_reads

FIRST, FIRST_SHORT = "Quillon ships a database that heals itself", "Quillon's database heals itself"
TRIAL, TRIAL_SHORT = (
    "A wider trial of Quillon's work starts in spring",
    "Quillon trial starts in spring",
)
PLAIN = "The team will publish results"
DIGEST = (
    "The work took the better part of a year, by the account of people who did it. "
    "The team will publish what it finds, whether or not the results flatter it."
)
ANSWER = {
    "title": FIRST,
    "short_title": FIRST_SHORT,
    "other_titles": [{"title": TRIAL, "short_title": TRIAL_SHORT}, PLAIN],
    "digest": DIGEST,
    "short_digest": "The work took the better part of a year.",
}
SPRING = "A wider trial is due in spring [S1.1]."


@pytest.fixture
def write(harness, wechat):
    """Has one article written for WeChat and a folder, with these changes to the agent's answer."""
    agents = harness.agents
    harness.configure(
        {"mp": wechat.settings(), "files": {"type": "markdown", "folder": "out"}},
        topics=1,
        audience="database engineers",
        voice="dry and exact",
    )
    agents.writer = lambda chat: f"{Agents.writer(agents, chat)}\n\n{SPRING}"

    def judge(chat):
        """Doubt the headline that says "abandons", and give no proof of a vague one."""
        verdicts = agents.verdicts(chat)
        for n, text in parse_sentences(chat).items():
            if text == "Quillon abandons its trial":
                verdicts["unsupported"].append({"n": n, "reason": "It goes ahead."})
            elif text == "Big things are coming":
                del verdicts["supported"][n]
                verdicts["no_claim"].append(n)
        return verdicts

    agents.checker = judge

    def written(**changes):
        agents.publisher = lambda chat: Agents.publisher(agents, chat) | ANSWER | changes
        [article] = harness.articles(harness.run())
        return article.id

    return written


def offered(harness, article):
    return [each.title for each in headlines.list_offers(harness.revision(article))]


def at_wechat(wechat):
    [[draft]] = wechat.drafts.values()
    return draft["title"], draft["digest"]


def test_the_agent_reads_the_whole_article_and_one_request_checks_every_headline(harness, write):
    article = write()

    [asked], [checked] = harness.agents.chats("publisher"), harness.agents.chats("checker")
    assert "A wider trial is due in spring" in get_task(asked) and "[S1" not in get_task(asked)
    assert all(
        each in str(asked["messages"][0]) for each in ("database engineers", "dry and exact")
    )
    assert {FIRST, FIRST_SHORT, TRIAL, TRIAL_SHORT, PLAIN} <= {*parse_sentences(checked).values()}
    assert offered(harness, article) == [FIRST, TRIAL, PLAIN] and not harness.flags(article)


def test_a_doubted_repeated_clickbait_or_overlong_headline_is_not_offered(harness, write):
    unfit = [
        "Quillon trial covers 40 towns",
        "Quillon abandons its trial",
        "Quillon ships a database",
        "Big things are coming",
    ]
    article = write(other_titles=[PLAIN, *unfit, "You won't believe Quillon", TRIAL, None, 7])

    assert offered(harness, article) == [FIRST, PLAIN] and not harness.flags(article)
    assert len(harness.agents.chats("checker")) == 1


@pytest.mark.parametrize("wrong", ["Quillon trial covers 40 towns", "Quillon abandons its trial"])
def test_a_sound_headline_takes_the_place_of_a_doubted_first_one(harness, wechat, write, wrong):
    article = write(title=wrong)

    assert harness.content(article).title == TRIAL and at_wechat(wechat)[0] == TRIAL_SHORT
    assert not harness.flags(article) and not harness.agents.chats("mender")
    assert len(harness.agents.chats("checker")) == 1


def test_nothing_is_offered_until_the_model_has_checked_it(harness, write):
    harness.agents.checker = lambda _: "No."
    article = write()
    assert not offered(harness, article)

    del harness.agents.checker
    drafts.check_again(harness.services, article, "mei")
    harness.work()

    assert offered(harness, article) == [FIRST, TRIAL, PLAIN]


def test_a_copy_of_the_earlier_prompts_and_an_answer_with_one_title_still_serve(harness, write):
    prompts = "workflows/daily/prompts"
    harness.home.write(f"{prompts}/prepare.md", "A title of at most {{ limits.title }}.")
    harness.home.write(f"{prompts}/prepare.task.md", "<article>\n# {{ title }}\n{{ opening }}")
    harness.reopen()

    article = write(title=PLAIN, short_title=None, other_titles=None)

    assert "at most 32." in harness.agents.chats("publisher")[0]["messages"][0]["content"]
    assert harness.content(article).title == PLAIN and not offered(harness, article)


def test_a_digest_that_repeats_the_title_is_sent_back_once(harness, write):
    article = write(digest=f"{FIRST}.")

    _, again = harness.agents.chats("publisher")
    assert "only repeats the title" in again["messages"][-1]["content"]
    assert harness.content(article).digest == f"{FIRST}."


def test_a_tap_chooses_a_headline_with_no_doubt_no_check_and_the_same_notice(
    harness, wechat, write, mei
):
    article = write()
    before, requests = harness.revision(article), len(harness.model.chats)

    page = mei.get(f"/articles/{article}").press(TRIAL)
    harness.work()

    after = harness.revision(article)
    assert page.texts("//h1") == page.texts("//*[@aria-pressed='true']") == [TRIAL]
    assert page.has_button("Approve") and TRIAL_SHORT in page.text
    assert len(harness.model.chats) == requests and after.notice == before.notice
    assert TRIAL in {proof.sentence for proof in after.report.proofs}
    assert at_wechat(wechat)[0] == TRIAL_SHORT and offered(harness, article) == [
        FIRST,
        TRIAL,
        PLAIN,
    ]


def test_what_was_chosen_or_typed_is_remembered_and_told_to_the_agent(harness, write, editor):
    article = write()

    def told():
        workflow = harness.services.home.workflow(None)
        return preview_memory(harness.services, workflow).prompt_texts["publisher"]

    headlines.choose(harness.services, article, TRIAL, "li")
    choice = HeadlineChoice(TRIAL, FIRST, "li", (FIRST, TRIAL, PLAIN))
    assert find_choice(harness.store.database, article) == choice
    editor.edit(article, title="Quillon mends itself")
    assert f"Wrote “Quillon mends itself” in place of “{FIRST}”" in told()
    headlines.choose(harness.services, article, FIRST, "li")
    assert "in place of" not in told()
    headlines.choose(harness.services, article, PLAIN, "li")
    write()
    assert f"Chose “{PLAIN}” in place of" in get_task(harness.agents.chats("publisher")[-1])


def test_an_edit_withdraws_the_headlines_that_it_undercuts(harness, write, editor, mei):
    article = write()
    page = mei.get(f"/articles/{article}")

    editor.edit(article, markdown=harness.content(article).markdown.replace(SPRING, ""))

    assert offered(harness, article) == [FIRST, PLAIN]
    assert "no longer on offer" in page.press(TRIAL).text
    drafts.restore(harness.services, article, 1, "mei")
    assert offered(harness, article) == [FIRST, TRIAL, PLAIN]


def test_a_revision_brings_new_headlines_and_keeps_the_chosen_one(harness, wechat, write, editor):
    article, agents = write(), harness.agents
    headlines.choose(harness.services, article, TRIAL, "mei")
    answer = {"title": TRIAL, "short_title": "Other words", "other_titles": ["Honesty will pay"]}
    agents.publisher = lambda chat: Agents.publisher(agents, chat) | answer

    editor.revise(article, "Publishing bad results is what earns trust.")

    assert offered(harness, article) == [TRIAL, "Honesty will pay"] and not harness.flags(article)
    assert at_wechat(wechat) == (TRIAL_SHORT, "What happened, and why it matters.")


def test_only_wechat_gets_the_short_forms(harness, wechat, write, mei):
    article = write()

    [file] = (harness.home.path / "out").rglob("*.md")
    assert FIRST in file.read_text() and DIGEST in file.read_text()
    assert at_wechat(wechat) == (FIRST_SHORT, ANSWER["short_digest"])
    frames = (f"/articles/{article}/revisions/1/{kind}" for kind in ("wechat", "wordpress"))
    assert [mei.get(each).texts("//h1") for each in frames] == [[FIRST_SHORT], [FIRST]]
    [row] = import_reads(
        harness.services, None, [ReadsRow(FIRST_SHORT, None, None, 9)], destination="mp"
    )
    assert row.article_id == article
    content = harness.content(article)
    parsed = parse_article_file(format_article_file(content), "a.md", SAMPLE_CONTENT)
    assert (parsed.title, parsed.short_title) == (FIRST, FIRST_SHORT)


def test_an_edit_at_wechat_never_replaces_the_full_forms(harness, wechat, write, editor):
    article = write()
    draft = wechat.place_of(FIRST_SHORT)[0]

    wechat.edit(draft, replace=("is due", "is expected"))
    editor.look(article)
    content = harness.content(article)
    assert "is expected" in content.markdown
    assert (content.title, content.short_title, content.digest) == (FIRST, FIRST_SHORT, DIGEST)

    wechat.edit(draft, title="Quillon heals itself")
    editor.look(article)
    assert harness.content(article) == replace(content, short_title="Quillon heals itself")
    assert editor.states(article)["mp"] == "draft"


def test_a_short_title_is_flagged_when_the_full_one_changes_and_dropped_when_it_fits(
    harness, write, editor
):
    article = write()

    editor.edit(article, title="Quillon ships a database that took a year")
    assert [(f.kind, f.sentence) for f in harness.flags(article)] == [("short_form", FIRST_SHORT)]

    editor.edit(article, title="Quillon ships a database")
    assert not harness.content(article).short_title and not harness.flags(article)


def test_an_editors_long_title_waits_for_a_short_one_and_a_long_digest_is_cut(
    harness, wechat, write, editor, mei
):
    article = editor.add(replace(SAMPLE_CONTENT, title=TRIAL, digest=DIGEST))
    with pytest.raises(Refused, match="give it a short title"):
        editor.approve(article)

    refused = mei.get(f"/articles/{article}").press("Save", short_title="长" * 33)
    assert "this has 33" in refused.text and "长" * 33 in refused.text
    refused.press("Save", short_title=f" {TRIAL_SHORT}\r\n")
    editor.approve(article)

    assert harness.content(article).title == TRIAL and not harness.content(article).short_digest
    assert at_wechat(wechat) == (TRIAL_SHORT, DIGEST.partition(" The team")[0])


def test_the_commands_list_choose_and_shorten(harness, home, wechat, write):
    article = str(write())

    assert f"* 1. {FIRST}\n    2. {TRIAL}" in home.run("drafts", "show", article).out
    assert "numbered 1 to 3" in home.run("drafts", "headline", article, "4", code=2).err
    assert f"Title at mp: {TRIAL_SHORT}" in home.run("drafts", "headline", article, "2").out
    home.run("drafts", "headline", article, "--short-title", "A wider trial in spring")

    assert harness.content(int(article)).title == TRIAL
    assert at_wechat(wechat)[0] == "A wider trial in spring"

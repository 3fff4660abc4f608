import pytest

from tests.support.agents import parse_sentences
from tests.support.faulty_model import BODY, TITLE, CorrectAgents, run_with_faulty_model

CUT_SHORT = f"# {TITLE}\n\n{BODY.removesuffix(' making backups.')}"


@pytest.mark.parametrize("seed", range(1, 5))  # Seed 0 happens to draw no fault.
def test_a_run_with_faulty_replies_ends_in_the_draft_that_correct_ones_give(tmp_path, seed):
    ending = run_with_faulty_model(tmp_path, seed)

    assert any(fault for _, fault in ending.replies)
    assert (ending.draft, ending.flagged) == ("valid", False), ending.detail


def test_a_model_that_breaks_every_reply_gives_no_draft(tmp_path):
    ending = run_with_faulty_model(tmp_path, 0, share=1)

    assert ending.draft is None and ending.detail.startswith("failed")


@pytest.fixture
def agents(harness):
    harness.configure(topics=1)
    return CorrectAgents(harness.model)


def test_an_article_cut_short_without_notice_is_asked_for_again(harness, agents):
    replies = iter([CUT_SHORT, f"# {TITLE}\n\n{BODY}"])
    agents.writer = lambda _: next(replies)

    [article] = harness.articles(harness.run())

    assert harness.content(article.id).markdown.strip() == BODY


def test_an_article_that_stays_cut_short_is_flagged_and_not_tidied(harness, agents):
    agents.writer = lambda _: CUT_SHORT
    agents.mender = lambda chat: {"fixes": [{"n": n, "text": ""} for n in parse_sentences(chat)]}

    [article] = harness.articles(harness.run())

    assert [flag.kind for flag in harness.flags(article.id)] == ["cut_off"]

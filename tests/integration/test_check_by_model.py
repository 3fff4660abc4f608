"""The checker must show its proof, and is tested on the article that it checks."""

import pytest

from publisher.articles.reports import ReportBuilder
from publisher.checks.contract import CheckInput
from publisher.domain.flags import Flag, Proof, Report, SourceWords
from publisher.domain.posts import Content
from tests.support.agents import (
    Agents,
    find_planted,
    get_task,
    parse_passages,
    parse_sentences,
)
from tests.support.feeds import article_page
from tests.support.model import ModelStandIn

FILLER = " ".join(["Gulls circled above the quay while a band played to waiting crowds."] * 6)
# Model-written, and fictional. Each is one passage.
PAGE = [
    f"Engineer Kari Lund built the ferry for Norled. She also holds a pilot's licence. {FILLER}",
    f"Fares rose by 5% after the launch, and the boat carries 300 passengers. {FILLER}",
    f"Ola Berg runs the harbour. The operator plans to order more boats next spring. {FILLER}",
]
BUILT = "The ferry was built by Kari Lund [S1.1]."
PILOT = "She is a licensed pilot too [S1.1]."
FARES = "After the launch, fares rose by 5% [S1.2]."
MORE = "The operator plans to buy more boats [S1.3]."
VIEW = "\n\n" + "Anyone who has waited in the rain for a late boat will wish for better. " * 2


@pytest.fixture
def write(harness):
    """Runs the job with the writer giving these sentences. Returns the article's id."""
    harness.site.serve("/wire/0", article_page("A ferry for Norled", PAGE))
    harness.news.entries[1:] = []
    harness.configure()

    def run(*sentences, title="A ferry sails"):
        harness.agents.writer = lambda _: f"# {title}\n\n" + " ".join([*sentences, VIEW])
        return harness.articles(harness.run())[0].id

    return run


def pass_everything(chat, pointers="1.1 1.2 1.3"):
    return {"unsupported": [], "supported": dict.fromkeys(parse_sentences(chat), pointers)}


def doubt_only_the_planted(harness, verdict):
    """Make a checker that knows the planted errors, and gives one verdict on all the rest."""

    def checker(chat):
        planted = find_planted(chat, harness.agents.written)
        rest = [n for n in parse_sentences(chat) if n not in planted]
        answer = {"unsupported": [{"n": n, "reason": "No."} for n in planted], "supported": {}}
        return answer | (
            {"supported": dict.fromkeys(rest, verdict)} if verdict else {"no_claim": rest}
        )

    return checker


def test_each_factual_sentence_keeps_the_words_that_bear_it_out(harness, write):
    report = harness.revision(write(BUILT, PILOT, FARES, MORE)).report

    proofs = {each.sentence: each.words for each in report.proofs}
    assert report.flags == () and proofs.keys() >= {BUILT, PILOT, FARES, MORE}
    assert PAGE[1].startswith(proofs[FARES][0].text) and proofs[FARES][0].citation == "S1.2"


def test_the_checker_is_told_of_views_only_if_there_are_any(harness, write, editor):
    article = write(BUILT, FARES, MORE)
    assert "V1" not in str(harness.agents.chats("checker"))

    harness.agents.reviser = lambda _: f"# A ferry sails\n\n{BUILT} {PILOT} {FARES} {VIEW}"
    editor.revise(article, "Say more about the engineer.")
    assert "V1 is" in str(harness.agents.chats("checker")[-1])


def test_the_planted_errors_are_the_articles_own_sentences_altered(harness, write):
    write(BUILT, PILOT, FARES, MORE)

    [chat] = harness.agents.chats("checker")
    assert "fares fell by 5%" in get_task(chat) and "has already managed to buy" in get_task(chat)


@pytest.mark.parametrize(
    ("verdict", "reason"),
    [("1.9b", "no source has"), ("1.1c", "something else"), (None, "gave no proof")],
    ids=["invents its proof", "quotes true but unrelated words", "calls everything opinion"],
)
def test_a_checker_that_doubts_only_the_planted_errors_is_found_out(
    harness, write, verdict, reason
):
    harness.agents.checker = doubt_only_the_planted(harness, verdict)

    flags = {flag.sentence: flag.reason for flag in harness.flags(write(BUILT, FARES, MORE))}

    assert all(reason in flags[sentence] for sentence in (BUILT, FARES, MORE))


@pytest.mark.parametrize(("strong_is_sound", "kinds"), [(True, []), (False, ["unchecked"])])
def test_the_strong_model_checks_when_the_fast_one_misses(harness, write, strong_is_sound, kinds):
    with ModelStandIn() as fast:
        fast.model = "fast-model"
        lazy = Agents(fast)
        lazy.checker = pass_everything
        harness.home.write(".env", "")
        models = {"strong": harness.model.settings, "fast": fast.settings}
        harness.home.settings(models=models)
        harness.reopen()
        if not strong_is_sound:
            harness.agents.checker = pass_everything

        article = write(BUILT, FARES, MORE)

    assert [flag.kind for flag in harness.flags(article)] == kinds
    assert len(lazy.chats("checker")) == len(harness.agents.chats("checker")) == 1


def test_a_citation_of_the_wrong_passage_is_repointed_without_asking_again(harness, write):
    def checker(chat):
        answer = harness.agents.verdicts(chat)
        moved = [n for n, text in parse_sentences(chat).items() if "plans to buy" in text]
        return answer | {"supported": answer["supported"] | dict.fromkeys(moved, "1.3b")}

    harness.agents.checker = checker

    revision = harness.revision(write(BUILT, FARES, MORE.replace("S1.3", "S1.1")))

    assert MORE in revision.content.markdown and revision.report.flags == ()
    assert len(harness.agents.chats("checker")) == 1 and not harness.agents.chats("mender")


def test_a_short_title_and_a_figure_in_code_marks_are_judged(harness, write):
    write(BUILT, "The boat carries `300 passengers` in all [S1.2].", title="Norled expands")

    listed = "\n".join(parse_sentences(harness.agents.chats("checker")[0]).values())
    assert "Norled expands" in listed and "carries 300 passengers in all" in listed


def test_a_sentence_is_judged_again_when_the_one_that_it_refers_to_changes(harness, write, editor):
    article = write(BUILT, PILOT, FARES)
    harness.agents.checker = lambda chat: harness.agents.verdicts(chat, "pilot")

    editor.edit(article, markdown=f"The harbour is run by Ola Berg [S1.3]. {PILOT} {FARES}\n")

    assert [flag.sentence for flag in harness.flags(article)] == [PILOT]
    assert "fares" not in "".join(parse_sentences(harness.agents.chats("checker")[-1]).values())


def test_a_changed_sentence_that_refers_back_is_shown_with_what_it_follows(harness, write, editor):
    article = write(BUILT, PILOT, FARES)

    editor.edit(article, markdown=f"{BUILT} She has a pilot's licence [S1.1]. {FARES}\n")

    assert "It follows: The ferry was built by" in get_task(harness.agents.chats("checker")[-1])


def test_an_uncited_sentence_in_another_language_gets_its_passage(harness, write, editor):
    article = write(BUILT, PILOT, FARES)

    editor.edit(article, markdown=f"{BUILT}\n\n运营方打算明年春天再订购几艘船。\n")

    assert "S1.3" in parse_passages(harness.agents.chats("checker")[-1])


@pytest.mark.parametrize(
    ("words", "kinds"), [("Okafor said so.", ["speaker"]), ("Berg said so.", [])]
)
def test_a_proof_clears_a_doubt_about_the_speaker_only_if_it_names_them(words, kinds):
    content = Content("", sentence := "Crews were not asked, Tomas Berg said.")
    by_code = Report(
        (Flag("speaker", sentence, "Another said it.", "Tomas Berg", about_wording=True),)
    )
    known = Report(judged=(sentence,), proofs=(Proof(sentence, (SourceWords(None, words),)),))

    report = ReportBuilder(CheckInput(content), None).build_report(content, known, by_code=by_code)

    assert [flag.kind for flag in report.flags] == kinds


def test_the_checks_request_is_not_journalled_under_an_earlier_releases_key(harness, write):
    """A request left under that key has another numbering, so its verdicts would be misread."""
    run = harness.store.articles.get(write(BUILT, FARES, MORE)).run_id

    keys = [entry.key for entry in harness.store.runs.entries(run, ("prompt",))]

    assert any("first check/" in key for key in keys) and not any("/batch " in key for key in keys)

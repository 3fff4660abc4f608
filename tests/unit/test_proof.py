"""Code confirms a model's proof, and makes the errors that the model is tested on."""

from datetime import UTC, datetime

import pytest

from publisher.checks.contract import CheckInput
from publisher.checks.planting import drop_hedge, flip_direction, plant_errors, swap_names
from publisher.checks.proof import confirm_proof, needs_proof, resolve_pointers, split_spans
from publisher.checks.sentences import find_antecedents
from publisher.domain.flags import Flag, Proof
from publisher.domain.posts import Content
from publisher.domain.stories import Document

NOW = datetime(2026, 3, 9, tzinfo=UTC)
PASSAGES = (
    "Norled launched an electric ferry on Nov. 18. The boat carries 300 passengers.",
    "Tickets are sold on the quay. Children travel free on Sundays.",
    "The weather was calm.",
    "Gulls followed the boat.",
    "A band played on deck.",
    "Chief engineer Kari Lund praised the battery. It cost $12 million.",
    "The company plans to order two more boats.",
)


def article(markdown, views=()):
    source = Document("Norled's new ferry", None, "Wire", NOW, NOW, PASSAGES)
    return CheckInput(Content("", markdown), [source], views=views)


def confirm(markdown, pointers, **more):
    subject = article(markdown, **more)
    return confirm_proof(subject, subject.sentences[0], pointers)


def test_a_passage_is_split_at_sentences_and_not_at_abbreviations():
    assert split_spans(PASSAGES[0]) == {
        "a": "Norled launched an electric ferry on Nov. 18.",
        "b": "The boat carries 300 passengers.",
    }
    assert list(split_spans("标题\n\n第一句。第二句！").values()) == [
        "标题",
        "第一句。",
        "第二句！",
    ]
    assert list(split_spans("VW showed the ID. SPACE VIZZION. Bring an ID. It is free.")) == [
        *"abc"
    ]
    assert "".join(split_spans("句。" * 40).values()) == "句。" * 40


@pytest.mark.parametrize("typed", ["1.1a 1.1b", "S1.1ab", "[S1.1] ", "1.1a-b", "S1.1[a], S1.1[b]"])
def test_pointers_are_read_as_models_spell_them(typed):
    words = resolve_pointers(article(""), typed)
    assert " ".join(each.text for each in words) == PASSAGES[0]


@pytest.mark.parametrize("typed", ["", "yes", "1.9", "2.1", "1.1c", "1.1a 1.99", "V1", "V0", "0"])
def test_a_pointer_to_words_that_do_not_exist_is_doubted(typed):
    flag = confirm("The boat takes 300 passengers [S1.1].", typed)
    assert "no source has" in flag.reason and flag.sticky


@pytest.mark.parametrize(
    ("sentence", "pointers", "proof"),
    [
        ("The boat takes 300 passengers.", "1.1b", ["The boat carries 300 passengers."]),
        ("这艘船可载 300 名乘客。", "1.1b", ["The boat carries 300 passengers."]),
        (
            "The electric ferry takes 300 passengers.",
            "1.1a",
            list(split_spans(PASSAGES[0]).values()),
        ),
        ("The bill for Kari Lund was $12 million.", "1.6b", ["It cost $12 million."]),
    ],
)
def test_confirmed_proof_is_the_sources_own_words(sentence, pointers, proof):
    found = confirm(sentence, pointers)
    assert isinstance(found, Proof) and [each.text for each in found.words] == proof


@pytest.mark.parametrize(
    ("sentence", "pointers", "reason"),
    [
        ("The boat takes 400 passengers.", "1.1b", "lack “400"),
        ("The boat with its passengers cost $12 million.", "1.1b", "lack “$12 million”"),
        ("The boat with its passengers cost `$9 billion` in all.", "1.1b", "lack “$9 billion”"),
        ("The boat carries passengers for Kari Lund.", "1.1b", "lack “Kari Lund”"),
        ("这艘船可载 300 名乘客。", "1.2a", "lack “300"),
        ("Children pay nothing to travel on a Sunday.", "1.3", "about something else"),
    ],
)
def test_true_words_that_do_not_bear_the_sentence_out_are_doubted(sentence, pointers, reason):
    found = confirm(sentence, pointers)
    assert isinstance(found, Flag) and reason in found.reason


def test_a_chinese_sentence_that_is_reworded_whole_is_still_related():
    source = Document("午睡研究", None, "", NOW, NOW, ["午睡时长由参与者自行填报。天气晴朗。"])
    subject = CheckInput(Content("", "每个人睡了多久，靠的是自己报告。"), [source])

    assert isinstance(confirm_proof(subject, subject.sentences[0], "1.1a"), Proof)
    assert isinstance(confirm_proof(subject, subject.sentences[0], "1.1b"), Flag)


def test_the_editors_view_can_be_proof():
    found = confirm("We rode the ferry twice.", "V1", views=["We rode it twice."])
    assert [(each.citation, each.text) for each in found.words] == [(None, "We rode it twice.")]


@pytest.mark.parametrize(
    ("sentence", "needs"),
    [
        ("That is a brave bet.", False),
        ("这是一次大胆的尝试。", False),
        ("That is a brave bet [S1.1].", True),
        ("That is a bet of $12 million.", True),
        ("That is a brave bet for Norled.", True),
        ("She said “this is the bravest bet we have ever made”.", True),
    ],
)
def test_a_citation_figure_name_or_quotation_is_no_opinion(sentence, needs):
    subject = article(sentence)
    assert needs_proof(subject, subject.sentences[0]) is needs


@pytest.mark.parametrize(
    ("alter", "true", "false"),
    [
        (swap_names, "Last week Norled sued Fjord Line.", "Last week Fjord Line sued Norled."),
        (swap_names, "Last week Norled and Fjord Line merged.", None),
        (swap_names, "It sails on Monday for Norled.", None),
        (flip_direction, "Fares rose by 5%.", "Fares fell by 5%."),
        (flip_direction, "票价上涨了一成。", "票价下跌了一成。"),
        (flip_direction, "It was a surprise.", None),
        (drop_hedge, "It plans to order more.", "It has already managed to order more."),
        (drop_hedge, "公司计划在明年投产。", "公司已经在明年投产。"),
        (drop_hedge, "他将方案交给了董事会。", None),
    ],
)
def test_an_alteration_makes_a_sentence_false_or_leaves_it(alter, true, false):
    assert alter(true) == false


def test_errors_are_planted_in_the_articles_own_sentences_and_always_at_least_one():
    rich = article("Norled plans to order two more boats [S1.7]. Fares rose [S1.2]. Nice work.")
    plain = article("The weather was calm [S1.3].")

    assert {each.text for each in plant_errors(rich, rich.sentences)} == {
        "Norled has already managed to order two more boats.",
        "Fares fell.",
    }
    [planted] = plant_errors(plain, plain.sentences)
    assert planted.always_false and planted.text.startswith("The weather was calm, ")


def test_a_sentence_that_refers_back_knows_whom_it_follows():
    found = find_antecedents(
        article(
            "Lund built boats. He is also a pilot. Gulls came.\n\n王明到场。他说很好。"
        ).sentences
    )
    assert found == {"He is also a pilot.": "Lund built boats.", "他说很好。": "王明到场。"}

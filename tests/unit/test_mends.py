from dataclasses import replace
from itertools import combinations, permutations

import pytest

from publisher.articles.mends import (
    find_next_sentences,
    keep_standing_mends,
    record_mends,
    undo_mend,
)
from publisher.checks.rewriting import locate_sentences, replace_sentences
from publisher.domain.flags import Report
from publisher.domain.journal import from_json, to_json
from publisher.domain.posts import Content

BODIES = {
    "paragraphs": "Ann came. Bob left [S1.1].\n\nCy sang. Di ran. Ed sat.\n\nFay won.\n",
    "chinese": "甲来了。乙走了[S1.1]。丙唱了。\n\n丁跑了。\n\n戊赢了。",
    "lists": "Ann came.\n\n- Bob left. Cy sang.\n- Di ran.\n\n## Ed sat\n\n1. Fay.\n2. Gus.\n",
    "code": "```\na = 1\n```\n\nAnn came.\n\n```\nb = 2\n```\n\n> Bob left.\n\n---\n\nCy sang.\n",
    "table": "Ann came.\n\n| Who | Age |\n|---|---|\n| Bob | 3 |\n| Cy | 4 |\n\nDi ran.\n",
    "repeats": "Ann came. Bob left. Cy sang.\n\nDi ran. Bob left.\n",
}
ARTICLE = Content("Title", "Ann came. Bob left. He was sad.\n\nDi ran. Ed sat.\n", "Digest")


def mend(content, changes):
    mended = replace_sentences(content, changes)
    return mended, keep_standing_mends(record_mends(Report(), content, changes), mended)


def undo(content, report, before):
    [chosen] = [each for each in report.mends if each.before == before]
    content = undo_mend(report, content, chosen)
    return content, keep_standing_mends(report, content, chosen)


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize("reworded", [0, 1, 2])
def test_undoing_two_mends_in_either_order_gives_back_the_text(name, reworded):
    original = Content("Title", BODIES[name])
    sentences = dict.fromkeys(raw for _, raw in locate_sentences(original))
    new = ["| Hal | 5 |", "| Ivy | 6 |"] if name == "table" else ["Hal swam.", "Ivy dug."]
    new = ["己游了。", "庚挖了。"] if name == "chinese" else new
    for pair in combinations(sentences, 2):
        for order in permutations(pair):
            fixes = [*new[:reworded], "", ""]
            content, report = mend(original, dict(zip(pair, fixes, strict=False)))
            for before in order:
                content, report = undo(content, report, before)

            assert content.markdown.strip() == original.markdown.strip(), order
            assert report.mendings == ()


@pytest.mark.parametrize(
    ("edited", "undone"),
    [
        ("New.\n\nAnn came. He was sad.", "New.\n\nAnn came. Bob left. He was sad."),
        ("Ann arrived. He was sad.", "Ann arrived. Bob left. He was sad."),
        ("Ann arrived. He wept.\n\nDi ran.", "Ann arrived. Bob left. He wept.\n\nDi ran."),
        ("He was sad.\n\nDi ran.", "Bob left. He was sad.\n\nDi ran."),
        ("Di ran. Ed sat.", "Bob left.\n\nDi ran. Ed sat."),
    ],
)
def test_a_dropped_sentence_finds_its_place_after_edits_around_it(edited, undone):
    content, report = mend(ARTICLE, {"Bob left.": ""})
    content = replace(content, markdown=edited)

    content, _ = undo(content, keep_standing_mends(report, content), "Bob left.")

    assert content.markdown == undone


@pytest.mark.parametrize(
    ("fix", "edited"),
    [("", "All new."), ("", "Ann came. Bob left."), ("Bob went.", "Ann came. Bob fled.")],
)
def test_a_mend_that_an_edit_has_overtaken_is_no_longer_listed(fix, edited):
    content, report = mend(ARTICLE, {"Bob left.": fix})

    assert len(report.mends) == 1
    assert keep_standing_mends(report, replace(content, markdown=edited)).mends == []


@pytest.mark.parametrize("fix", ["Bob rose. He went.", "Bob went", "Ed sat.", "Bob left. Yes."])
def test_a_fix_of_any_shape_is_undone_only_where_it_was_made(fix):
    assert undo(*mend(ARTICLE, {"Bob left.": fix}), "Bob left.")[0] == ARTICLE


def test_a_mend_follows_its_sentence_when_the_citation_is_repointed():
    content, report = mend(ARTICLE, {"Bob left.": "Bob went [S1.1]."})
    content = replace(content, markdown=content.markdown.replace("S1.1", "S2.3"))

    report = keep_standing_mends(report, content)

    assert [each.after for each in report.mends] == ["Bob went [S2.3]."]
    assert undo(content, report, "Bob left.")[0] == ARTICLE


def test_a_title_and_a_dropped_digest_come_back():
    content, report = mend(ARTICLE, {"Title": "Another", "Digest": ""})
    content = replace(content, digest="Ann came. Bob…")

    assert undo(*undo(content, report, "Title"), "Digest")[0] == ARTICLE


def test_the_sentence_after_a_dropped_one_is_named():
    content, report = mend(ARTICLE, {"Ann came.": "", "Bob left.": "", "Ed sat.": ""})

    assert list(find_next_sentences(report, content).values()) == ["He was sad."] * 2


def test_mends_are_stored_and_a_report_from_before_them_loads():
    _, report = mend(ARTICLE, {"Bob left.": ""})

    assert from_json(Report, to_json(report)) == report
    assert from_json(Report, {"flags": [], "skipped": [], "judged": []}).mends == []

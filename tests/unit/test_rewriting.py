import pytest

from publisher.checks.rewriting import replace_sentences
from publisher.domain.posts import Content


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("One goes. Two goes. Three goes.\n", {"Two goes.": ""}, "One goes. Three goes.\n"),
        ("甲来了。乙来了[S1.1]。\n", {"乙来了[S1.1]。": "乙没来。"}, "甲来了。乙没来。\n"),
        ("One.\n\nTwo.\n\nThree.\n", {"Two.": ""}, "One.\n\nThree.\n"),
        ("- One\n- Two\n- Three\n", {"Two": ""}, "- One\n- Three\n"),
        ("## Two\n\nTwo more.\n", {"Two": ""}, "Two more.\n"),
        ("It is Two.\n\nTwo.\n", {"Two.": "Four."}, "It is Two.\n\nFour.\n"),
        ("```\nRun it.\n```\n\nRun it.\n", {"Run it.": "Go."}, "```\nRun it.\n```\n\nGo.\n"),
    ],
)
def test_only_the_named_sentence_changes(before, changes, after):
    assert replace_sentences(Content("Title", before), changes).markdown == after


def test_a_title_can_change_but_not_vanish():
    content = Content("Old", "Body.\n", "Digest")

    assert replace_sentences(content, {"Old": "New", "Digest": ""}) == Content("New", "Body.\n")
    assert replace_sentences(content, {"Old": ""}) == content

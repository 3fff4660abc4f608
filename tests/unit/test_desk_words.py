import ast
import re
from collections import Counter

from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from publisher.desk.words import CHINESE

DESK = CHINESE.parent.parent
METHODS = [("**.py", "python"), ("**.html", "jinja2")]
OPTIONS = {"**.html": {"newstyle_gettext": "true", "silent": "false"}}


def wanted():
    found = extract_from_dir(DESK, METHODS, OPTIONS)
    return {message if isinstance(message, str) else message[0] for _, _, message, *_ in found}


def translated():
    catalogues = (read_po(path.open("rb"), "zh", charset="utf-8") for path in CHINESE.glob("*.po"))
    return [(each.id, each.string) for catalogue in catalogues for each in catalogue if each.id]


def test_every_word_on_the_desk_has_one_translation_and_none_is_left_over():
    known, used = Counter(english for english, chinese in set(translated()) if chinese), wanted()

    assert sorted(used - known.keys()) == []
    assert sorted(known.keys() - used) == []
    assert [english for english, count in known.items() if count > 1] == []  # in two ways


def test_a_translation_keeps_the_blanks_of_its_original():
    for english, chinese in translated():
        assert sorted(re.findall(r"%\(\w+\).", english)) == sorted(
            re.findall(r"%\(\w+\).", chinese)
        )


def test_no_page_raises_a_message_past_the_translations():
    paths = [DESK / "site.py", *DESK.glob("pages/*.py")]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8"))))
    errors = [n.exc for n in nodes if isinstance(n, ast.Raise) and isinstance(n.exc, ast.Call)]
    bare = (e for e in errors if e.args and isinstance(e.args[0], ast.Constant | ast.JoinedStr))

    assert errors and list(map(ast.unparse, bare)) == []

import re
from functools import cache

from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from publisher.i18n.catalogue import FOLDER, has_words, lookup

METHODS = [("**.py", "python"), ("desk/templates/**.html", "jinja2")]
KEYWORDS = {"msg": None, "plural": (1, 2), "_": None, "gettext": None, "ngettext": (1, 2)}
BLANK = re.compile(r"\{\w+[^{}]*\}|%\(\w+\)\w")


@cache
def ids_in_the_source():
    options = {"desk/templates/**.html": {"silent": "false"}}
    found = {}
    for path, line, ids, *_ in extract_from_dir(FOLDER.parent, METHODS, options, KEYWORDS):
        for id in [ids] if isinstance(ids, str) else ids:
            if id and has_words(id):
                found[id] = f"{path}:{line}"
    return found


@cache
def entries():
    found = []
    for path in FOLDER.glob("zh*.po"):
        with path.open("rb") as file:
            found += [entry for entry in read_po(file, "zh", charset="utf-8") if entry.id]
    return [[entry.id] if isinstance(entry.id, str) else list(entry.id) for entry in found]


def test_every_message_has_chinese():
    assert len(ids_in_the_source()) > 400
    assert {at: id for id, at in ids_in_the_source().items() if not lookup(id, "zh")} == {}


def test_every_translation_is_of_a_message_in_the_source():
    assert [ids for ids in entries() if not set(ids) <= ids_in_the_source().keys()] == []


def test_a_translation_has_the_same_blanks_as_its_message():
    def differs(id):
        return set(BLANK.findall(id)) != set(BLANK.findall(lookup(id, "zh")))

    assert [ids for ids in entries() if differs(ids[-1])] == []

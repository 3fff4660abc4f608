import re

from tests.support.prerequisites import ROOT

PAGE = (ROOT / "docs" / "guarantees.md").read_text(encoding="utf-8")
CITATION = re.compile(r"`(test_\w+)`")


def test_every_cited_test_exists():
    defined = {
        name
        for path in (ROOT / "tests").rglob("test_*.py")
        for name in re.findall(r"^def (test_\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert set(CITATION.findall(PAGE)) - defined == set()


def test_every_promise_cites_a_test():
    tables = PAGE.partition("\n## Promises\n")[2]
    promises = re.findall(r"^\| (?!Promise).*", tables, re.MULTILINE)
    assert promises
    assert [row for row in promises if not CITATION.search(row)] == []

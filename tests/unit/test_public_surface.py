"""Users' scripts, settings, links, alerts and plugins rely on every name in the list."""

import pytest

from tests.support.prerequisites import ROOT
from tests.support.public_names import list_public_names

FILE = "tests/public_surface.txt"
LISTED = (ROOT / FILE).read_text().splitlines()


@pytest.fixture(scope="module")
def present():
    return list_public_names()


def test_no_public_name_is_gone(present):
    gone = "\n".join(sorted(set(LISTED) - present))

    assert not gone, f"Make these work again, or give the upgrade step in CHANGELOG.md:\n{gone}"


def test_every_public_name_is_listed(present):
    new = "\n".join(sorted(present - set(LISTED)))

    assert not new, f"Add these new names to {FILE}:\n{new}"


def test_the_list_is_sorted_and_has_each_name_once():
    assert sorted(set(LISTED)) == LISTED, f"Run: LC_ALL=C sort -u -o {FILE} {FILE}"

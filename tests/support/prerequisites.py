"""What some tests need beyond Python. Without it they skip; in CI they fail."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def skip_for_lack_of(what, how_to_get_it):
    """Skip the test and say how to get what it needs. In CI, fail it instead."""
    message = f"needs {what}: {how_to_get_it}"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


@pytest.fixture(scope="session")
def real_data():
    """Other people's feeds, pages and tables, which may not be committed."""
    folder = os.environ.get("PUBLISHER_TEST_DATA")
    if not folder:
        pytest.skip("needs others' feeds and pages, which we may not hand on (PUBLISHER_TEST_DATA)")
    return Path(folder).resolve()

"""Commands start quickly only while each imports no more than it uses."""

import re
import sys

import pytest

from tests.support.feeds import rss
from tests.support.home import TestHome

FOR_MODELS = {"httpx2", "genai_prices", "json_repair", "numpy", "torch"}
FOR_ARTICLES = {"trafilatura", "dateparser", "PIL", "budoux", "css_inline"}
FOR_SERVING = {"flask", "waitress", "apscheduler", "procrastinate", "psycopg", "apprise"}
HEAVY = FOR_MODELS | FOR_ARTICLES | FOR_SERVING | {"alembic", "babel", "publisher.checks.report"}
FOR_A_HOME = {"sqlalchemy", "structlog", "requests", "feedparser"}


@pytest.fixture
def cold_home(tmp_path):
    home = TestHome(tmp_path, program=(sys.executable, "-v", "-m", "publisher"))
    home.write("feed.xml", rss("Wire", []))
    home.write("article.md", "# Hello\n\nA short article.\n")
    return home


def imported_by(home, *arguments):
    modules = set(re.findall(r"^import '([\w.]+)'", home.run(*arguments).err, re.MULTILINE))
    assert "click" in modules
    return modules


def test_help_imports_nothing_for_settings_even_to_find_the_homes_language(cold_home):
    cold_home.workflow(language="en")
    cold_home.env |= {"LANGUAGE": "", "LC_ALL": "C"}
    unwanted = HEAVY | FOR_A_HOME | {"pydantic", "pydantic_core", "jinja2", "ruamel.yaml"}
    assert imported_by(cold_home, "--help") & unwanted == set()


@pytest.mark.parametrize("command", ["check article.md", "render article.md --for wordpress"])
def test_a_command_that_needs_no_home_imports_no_database(cold_home, command):
    unwanted = {"sqlalchemy"} | FOR_MODELS | FOR_SERVING
    assert imported_by(cold_home, *command.split()) & unwanted == set()


@pytest.mark.parametrize("command", ["sources poll", "drafts list", "runs list", "schedule"])
def test_a_light_command_imports_nothing_for_writing_or_serving(cold_home, command):
    cold_home.workflow(sources=["feed.xml"])
    cold_home.services()  # Only making the database needs Alembic.
    unwanted = HEAVY
    if command == "sources poll":
        unwanted = HEAVY | {"markdown_it", "publisher.llm.openai_chat", "publisher.agent"}
    assert imported_by(cold_home, *command.split()) & unwanted == set()

"""Homes with plugins, and a stand-in for the site of the example destination."""

from textwrap import dedent

from publisher.app import open_services
from publisher.config.home import Home
from publisher.plugins.discovery import Plugins
from tests.support.prerequisites import ROOT
from tests.support.web import DROP

EXAMPLES = ROOT / "docs" / "examples" / "plugins"


def add_examples(home, *names):
    """Copy example plugins from the manual into a home."""
    for name in names:
        home.write(f"plugins/{name}.py", (EXAMPLES / f"{name}.py").read_text())


def add_plugin(home, name, text):
    """Write a plugin that imports the public names. Its own text starts on line 2."""
    home.write(f"plugins/{name}.py", "from publisher import *\n" + dedent(text).lstrip())


def reopen(harness):
    """Open the home with its plugins, and return the function that a daemon rereads it with."""
    plugins = Plugins(harness.home.path)

    def read_home():
        return Home.load(harness.home.path, harness.home.database, plugins.read())

    harness.services = open_services(read_home(), harness.clock)
    return read_home


class Intranet:
    """A stand-in for the site that the example destination posts to."""

    def __init__(self, site):
        self.site, self.pages, self.loses_replies = site, [], False
        site.serve("/pages", self._collection)

    def _collection(self, request):
        if request.method == "GET":
            return [page for page in self.pages if page["key"] == request.query["key"]]
        number = len(self.pages) + 1
        page = request.json() | {"id": number, "url": f"{self.site.url}/read/{number}"}
        self.pages.append(page)
        self.site.serve(f"/pages/{number}", lambda asked: page.update(asked.json()) or page)
        return DROP if self.loses_replies else page

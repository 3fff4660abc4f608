"""The main test fixture: a home, a news site and a stand-in model, run in this process."""

from datetime import timedelta
from threading import Event

import pytest

from publisher.actions.runs import start_run
from publisher.delivery.advance import advance_delivery
from publisher.delivery.retries import SHORT_WAIT
from publisher.domain.errors import StorageError
from publisher.domain.time import system_clock
from publisher.pipeline.advance import advance_run
from tests.support.agents import Agents
from tests.support.feeds import article_page, rss

# Model-written, and fictional.
HEADLINES = [
    "Quillon ships a database that heals itself",
    "Marrow Labs opens its weather model to schools",
    "Tessellate raises money for recycled batteries",
    "A harbour town replaces its ferries with hydrofoils",
    "Why the Fennel compiler dropped its garbage collector",
    "Orchard robots pick their first full harvest",
]


class NewsFeed:
    """A feed whose every entry has a summary and a page."""

    def __init__(self, site, name="wire", headlines=HEADLINES[:4]):
        self.site, self.name, self.entries = site, name, []
        self.url = site.serve(f"/{name}.xml", lambda _: rss(name.title(), self.entries))
        for headline in headlines:
            self.add(headline)

    def add(self, title, **fields):
        """Add an entry and serve its page. `fields` replace the entry's own."""
        path = f"/{self.name}/{len(self.entries)}"
        paragraphs = [
            f"{title}, according to people who worked on it for the better part of a year.",
            f"Only the page says this about {title.split()[0]}: a wider trial starts in spring, "
            "and the team will publish what it finds, whether or not the results flatter it.",
        ]
        self.site.serve(path, article_page(title, paragraphs))
        summary = f"{title}. The summary adds that the work took longer than anyone had planned."
        entry = {"title": title, "link": self.site.url + path, "summary": summary} | fields
        self.entries.append(entry)
        return entry

    def lose_pages(self):
        """Make every entry's page empty, so that only summaries can be read."""
        for number in range(len(self.entries)):
            self.site.serve(f"/{self.name}/{number}", "")


class Harness:
    """Drives the product with no daemon, on a clock that tests move with `clock_offset`."""

    def __init__(self, home, site, model):
        self.home, self.site, self.model = home, site, model
        self.news, self.agents = NewsFeed(site), Agents(model)
        self.clock_offset, self._has_crashed = timedelta(), False
        home.use(model)
        self.configure()

    def configure(self, destinations=None, **workflow):
        """Write the settings and the daily workflow, and open the home again."""
        self.home.settings(destinations=destinations or {})
        self.home.workflow(**{"language": "en", "sources": [self.news.url]} | workflow)
        self.reopen()

    def reopen(self):
        """Read the home's files again, as a new process would."""
        self.services = self.home.services(self.clock)
        self.store = self.services.store

    def without_model(self):
        """Remove the model from the home's settings."""
        self.home.write(".env", "")
        self.reopen()

    def clock(self):
        return system_clock() + self.clock_offset

    def run(self, *sources, **options):
        """Start a run, do its work, and return it as it then stands."""
        started = start_run(self.services, None, sources, **options)
        self.work()
        return self.store.runs.get(started.id)

    def work(self, max_wait=SHORT_WAIT):
        """Do what the daemon would, and jump over waits no longer than `max_wait`."""
        if self._has_crashed:
            self.store.deliveries.revoke_leases()
            self._has_crashed = False
        try:
            self._work(max_wait)
        except StorageError:
            self._has_crashed = True
            raise

    def _work(self, max_wait):
        while True:
            for run in self.store.runs.ready():
                advance_run(self.services, run.id, Event())
            for delivery in self.store.deliveries.due():
                advance_delivery(self.services, delivery.id)
            times = [run.wake_at or self.clock() for run in self.store.runs.unfinished()]
            times += [delivery.next_at for delivery in self.store.deliveries.unfinished()]
            if not times or min(times) > self.clock() + max_wait:
                return
            self.clock_offset += max(min(times) - self.clock(), timedelta())

    def articles(self, run):
        return self.store.articles.of_run(run.id)

    def revision(self, article_id):
        """Return an article's latest revision."""
        return self.store.articles.revisions(article_id)[-1]

    def content(self, article_id):
        return self.revision(article_id).content

    def flags(self, article_id):
        """Return the open flags of an article's latest revision."""
        return self.revision(article_id).report.open_flags

    def deliveries(self, article_id):
        """Return an article's deliveries, by destination."""
        return {each.destination: each for each in self.store.deliveries.of_article(article_id)}

    def notes(self, run):
        """Return a run's notes as one text."""
        return "\n".join(entry.data for entry in self.store.runs.entries(run.id, ("note",)))


@pytest.fixture
def harness(home, site, model):
    """A configured home with one feed and agents that answer correctly."""
    return Harness(home, site, model)

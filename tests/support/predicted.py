"""Past articles of the model's, with the predictions made for them and the reads that followed."""

from datetime import timedelta

from sqlalchemy import update

from publisher.domain.articles import Origin, PredictedReads, Topic
from publisher.domain.flags import Report
from publisher.domain.posts import Content
from publisher.domain.readings import ReadsRow
from publisher.storage.review import DeliveryRoute, NewRevision
from publisher.storage.tables import runs
from tests.support.readership import import_reads


class PastArticles:
    """Stores articles as a run would, without the cost of running one."""

    def __init__(self, harness):
        self.harness = harness
        self.run = harness.store.runs.add("daily", {})
        harness.store.database.change(update(runs).filter_by(id=self.run.id).values(status="done"))

    def draft(self, title, markdown="The ferries now fly.\n", predicted=None, **content):
        """Store a draft for review, and return its id."""
        store = self.harness.store
        topic = Topic(title, title, "", "", "en", (title,), (), predicted=predicted)
        article = store.articles.start(self.run, topic)
        text = Content(title, markdown, **content)
        draft = NewRevision(text, "writer agent", Origin.MODEL, Report())
        store.review.submit(article, draft, DeliveryRoute((), ()))
        return article.id

    def approve(self, article_id, by="mei"):
        store = self.harness.store
        store.review.approve(store.articles.get(article_id), by, ())

    def publish(self, articles, *, steered=True):
        """Publish one a day up to eight days ago. Each is a title, a prediction and its reads."""
        harness, rows = self.harness, []
        harness.clock_offset -= timedelta(days=len(articles) + 7)
        for title, times, reads in articles:
            self.approve(self.draft(title, predicted=PredictedReads(times, steered)))
            rows.append(ReadsRow(title, None, harness.services.today, reads))
            harness.clock_offset += timedelta(days=1)
        harness.clock_offset += timedelta(days=7)
        import_reads(harness.services, "daily", rows)


def robots_and_trains(count, predicted_for_robots, start=0):
    """Return articles for `publish`, of which those on robots are read three times as much."""
    return [
        (f"Robots {n}", predicted_for_robots, 3000 + n) if n % 2 else (f"Trains {n}", 1, 1000 + n)
        for n in range(start, start + count)
    ]

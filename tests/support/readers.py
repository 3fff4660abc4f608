"""What an editor does and sees of readership, in a newsroom."""

from datetime import UTC, datetime, time, timedelta

from sqlalchemy import select

from publisher.actions.read_counts import import_reads, sync_read_counts
from publisher.actions.readings import list_doubtful_matches
from publisher.actions.sent_drafts import request_draft_refresh
from publisher.storage.tables import readings


class Readers:
    def __init__(self, newsroom):
        self.newsroom = newsroom

    def at_noon(self):
        """In Beijing, tomorrow, so that no test depends on the hour at which it runs."""
        now = self.newsroom.clock()
        self.newsroom.ahead += datetime.combine(now + timedelta(1), time(4), UTC) - now

    def wait(self, days):
        self.newsroom.ahead += timedelta(days)

    def sync(self, workflow=None):
        services = self.newsroom.services
        request_draft_refresh(services)
        self.newsroom.work()
        [synced] = sync_read_counts(services, workflow)
        self.newsroom.work()
        return synced

    def bring(self, *rows, workflow=None, **options):
        imported = import_reads(self.newsroom.services, workflow, rows, **options)
        self.newsroom.work()
        return imported

    def results(self, workflow="daily"):
        return self.newsroom.store.readership.latest_results(workflow, 10_000)

    def reads(self, workflow="daily"):
        """By article id, or by title for the account's history."""
        results = self.results(workflow)
        found = {each.article_id or each.title: each.reads for each in results}
        assert len(found) == len(results), results
        return found

    def doubts(self, workflow=None):
        return list_doubtful_matches(self.newsroom.services, workflow)

    def stored(self):
        return self.newsroom.store.database.rows(select(readings).order_by(readings.c.id))

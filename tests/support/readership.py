"""What an editor does and sees of readership, in a harness."""

from datetime import UTC, datetime, time, timedelta

import pytest
from sqlalchemy import select

from publisher.actions.read_counts import import_table
from publisher.actions.read_questions import list_questions
from publisher.actions.read_syncs import sync_read_counts
from publisher.actions.sent_drafts import request_draft_refresh
from publisher.domain.readings import QuestionKind
from publisher.readership.tables.table import ReadsTable
from publisher.storage.tables import readings


class ReadershipActions:
    """Brings reads in as an editor would, and reads back what was stored."""

    def __init__(self, harness):
        self.harness = harness

    def move_to_noon(self):
        """Move the clock to noon tomorrow in Beijing, so that no test depends on the hour."""
        now = self.harness.clock()
        self.harness.clock_offset += datetime.combine(now + timedelta(1), time(4), UTC) - now

    def wait(self, days):
        self.harness.clock_offset += timedelta(days)

    def sync(self, workflow=None):
        """Read the remote drafts, fetch the one destination's reads, and return the result."""
        services = self.harness.services
        request_draft_refresh(services)
        self.harness.work()
        [synced] = sync_read_counts(services, workflow)
        self.harness.work()
        return synced

    def import_rows(self, *rows, workflow=None, **options):
        imported = import_reads(self.harness.services, workflow, rows, **options)
        self.harness.work()
        return imported

    def results(self, workflow="daily"):
        return self.harness.store.readership.latest_results(workflow, 10_000)

    def reads(self, workflow="daily"):
        """Return the reads by article id, or by title for the account's earlier posts."""
        results = self.results(workflow)
        found = {each.article_id or each.title: each.reads for each in results}
        assert len(found) == len(results), results
        return found

    def doubtful_matches(self, workflow=None):
        questions = list_questions(self.harness.services, workflow)
        return [each for each in questions if each.kind == QuestionKind.MATCH]

    def stored(self):
        return self.harness.store.database.rows(select(readings).order_by(readings.c.id))


@pytest.fixture
def readers(harness):
    readers = ReadershipActions(harness)
    readers.move_to_noon()
    return readers


@pytest.fixture
def wechat_account(harness, wechat):
    """Make `mp`, a WeChat account that keeps the harness's time, the only destination."""
    wechat.clock = harness.clock
    harness.configure({"mp": wechat.settings()})


def import_reads(services, workflow, rows, **options):
    """Import rows as a table, and return what each was matched to."""
    return import_table(services, workflow, ReadsTable(list(rows), []), **options).rows

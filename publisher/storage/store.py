"""Gathers every storage class behind one object."""

from pathlib import Path

from sqlalchemy import URL

from publisher.domain.time import Clock
from publisher.storage.archive import Archive
from publisher.storage.archive_imports import ArchiveImports
from publisher.storage.articles import Articles
from publisher.storage.attention import Attention
from publisher.storage.cards import Cards
from publisher.storage.checkers import Checkers
from publisher.storage.conversations import Conversations
from publisher.storage.database import Database
from publisher.storage.deliveries import Deliveries
from publisher.storage.editions import Editions
from publisher.storage.editors import Editors
from publisher.storage.handovers import Handovers
from publisher.storage.indexing import Indexer
from publisher.storage.journals import Confirmations, Retention
from publisher.storage.key_values import Breakers
from publisher.storage.leases import Lease, LeaseHolder
from publisher.storage.memories import Lessons, Memories
from publisher.storage.messages import Messages
from publisher.storage.missing_reads import MissingReads
from publisher.storage.opening import locate_database, lock_data_folder, open_database
from publisher.storage.pauses import Pauses
from publisher.storage.pictures import Pictures
from publisher.storage.post_search import PostSearch
from publisher.storage.predictions import Predictions
from publisher.storage.readership import Readership
from publisher.storage.reports import HealthQueries, ReportQueries
from publisher.storage.review import Review
from publisher.storage.rights import Rights
from publisher.storage.runs import Runs
from publisher.storage.search_index import SearchIndex, Vectors
from publisher.storage.sent_drafts import SentDrafts
from publisher.storage.setting_changes import SettingChanges
from publisher.storage.source_alerts import SourceAlerts
from publisher.storage.sources import Items, Sources
from publisher.storage.spending import Spending
from publisher.storage.weeks import Weeks
from publisher.storage.workflows import Workflows


class Store:
    """The way into the database, with one attribute for each kind of thing stored."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self.database, self._clock = database, clock
        self.runs = Runs(database, clock)
        self.workflows = Workflows(database)
        self.pauses = Pauses(database, clock)
        self.attention = Attention(database, clock)
        self.confirmations = Confirmations(database, clock)
        self.conversations = Conversations(database, clock)
        self.spending = Spending(database, clock)
        self.checkers = Checkers(database)
        self.breakers = Breakers(database, clock)
        self.sources = Sources(database, clock)
        self.items = Items(database)
        self.articles = Articles(database, clock)
        self.pictures = Pictures(database, clock)
        self.editions = Editions(database, clock)
        self.cards = Cards(database)
        self.source_alerts = SourceAlerts(database, clock)
        self.editors = Editors(database, clock)
        self.rights = Rights(database)
        self.handovers = Handovers(database, clock)
        self.setting_changes = SettingChanges(database, clock)
        self.messages = Messages(database, clock)
        self.review = Review(database, clock)
        self.deliveries = Deliveries(database, clock)
        self.memories = Memories(database, clock)
        self.lessons = Lessons(database, clock)
        self.readership = Readership(database, clock)
        self.missing_reads = MissingReads(database)
        self.sent_drafts = SentDrafts(database)
        self.archive = Archive(database)
        self.archive_imports = ArchiveImports(database, clock)
        self.search_index = SearchIndex(database)
        self.indexer = Indexer(database)
        self.vectors = Vectors(database)
        self.predictions = Predictions(database)
        self.weeks = Weeks(database)
        self.post_search = PostSearch(database)
        self.reports = ReportQueries(database)
        self.health = HealthQueries(database, clock)
        self.retention = Retention(database, clock)

    def under(self, fence: Lease | LeaseHolder) -> "Store":
        """Return a copy of the store that refuses changes once that lease or holder is lost."""
        return self._copy_on(self.database.under(fence))

    def as_writer(self, name: str) -> "Store":
        """Return a copy of the store that refuses every change that a writer may not make."""
        return self._copy_on(self.database.as_writer(name))

    def _copy_on(self, database: Database) -> "Store":
        store = Store(database, self._clock)
        # A call was paid for whoever made it, and vectors are derived and slow to load.
        store.spending, store.vectors = self.spending, self.vectors
        return store

    @classmethod
    def open(
        cls, folder: Path, clock: Clock, *, create: bool = True, url: str | None = None
    ) -> "Store":
        """Open the store on PostgreSQL if there is a `url`, else on SQLite in the folder.

        Without `create`, a folder that has no database reads as empty and stays untouched.
        """
        place = locate_database(folder, url)
        if isinstance(place, URL):
            return cls(open_database(place, folder, clock), clock)
        if not create and not place.exists():
            return cls(Database(None), clock)
        # SQLite does not wait for the lock while two first connections switch it to WAL.
        with lock_data_folder(folder):
            return cls(open_database(place, folder, clock), clock)

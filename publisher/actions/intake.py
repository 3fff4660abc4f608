"""Stores incoming read counts as readings, and matches the readings to articles."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time

from publisher.actions.reading_changes import ReadingChanges
from publisher.actions.sent_drafts import resolve_sent_drafts
from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.readings import MatchCandidate, Reading
from publisher.readership.contract import Counted
from publisher.readership.identity import Shelf, same_post
from publisher.readership.matching import USUALLY_OUT_WITHIN, match
from publisher.readership.totals import merged, reading_of
from publisher.runs.renamed_workflows import require_no_open_rename
from publisher.storage.readings import Book


def ingest_counts(
    services: Services,
    workflow: Workflow,
    destination: str,
    counts: Sequence[Counted],
    *,
    dry_run: bool = False,
) -> list[Reading | None]:
    """Merge read counts into the workflow's stored readings, and match those to articles.

    Returns the reading that each count went into, or None if it is another workflow's article.
    """
    require_no_open_rename(services, workflow.name)
    if not counts:
        return []
    fresh = [reading_of(each, workflow.name, destination, services.today) for each in counts]
    days = [each.published for each in fresh if each.published]
    since = None
    if len(days) == len(fresh) and min(days).year > 1970:
        since = datetime.combine(min(days) - 2 * USUALLY_OUT_WITHIN, time(), services.zone)
    candidates = services.store.readership_queries.candidates(destination, since, services.zone)
    only_site = sites_of(services, workflow) == [destination]
    with services.store.readings.editing() as book:
        intake = _Intake(
            book, ReadingChanges(book), workflow.name, destination, book.resembling(fresh)
        )
        days_known = [each.row.counted_on is not None for each in counts]
        subjects = intake.merge_readings(fresh, days_known, only_site)
        became = intake.match_to_articles(subjects, candidates, services.today)
        if not dry_run:
            intake.changes.save()
    if not dry_run:
        resolve_sent_drafts(services)
    return [became[subject] for subject in subjects]


def sites_of(services: Services, workflow: Workflow) -> list[str]:
    """Return the names of the workflow's destinations that have readers: all but folders."""
    known = services.home.destinations
    names = (name for name in workflow.settings.destinations if name in known)
    return [name for name in names if known[name].type != "markdown"]


@dataclass
class _Intake:
    """One batch of counts being merged and matched, for one workflow and destination."""

    book: Book
    changes: ReadingChanges
    workflow: str
    destination: str
    stored: Sequence[Reading]

    def merge_readings(
        self, fresh: Sequence[Reading], days_known: Sequence[bool], only_site: bool
    ) -> list[str]:
        """Merge each fresh reading into the stored one for the same post, or add it as new.

        Returns the subject (the key) of the reading that each went into.
        """
        own = [each for each in self.stored if each.workflow == self.workflow]
        here = Shelf(each for each in own if each.destination == self.destination)
        # A post may come in once with a destination and once without.
        aside = Shelf(each for each in own if bool(each.destination) != bool(self.destination))
        subjects = []
        for new, day_known in zip(fresh, days_known, strict=True):
            old, twin = here.find(new), aside.find(new)
            free = twin and not old and twin.subject not in self.changes.after
            if twin and free and same_post(twin, new, only_site=only_site):
                old = self._assign_destination(twin, new.subject) if self.destination else twin
            reading = merged(old, new, day_known=day_known) if old else new
            here.put(self.changes.put(reading, old))
            subjects.append(reading.subject)
        return subjects

    def _assign_destination(self, reading: Reading, subject: str) -> Reading:
        """Move a reading with no destination to this one, merging it with its article's here."""
        self.changes.drop(reading)
        moved = replace(reading, subject=subject, destination=self.destination, id=None)
        if article_id := reading.article_id:
            typed = self.book.of_articles([article_id], self.destination).get(article_id)
            if typed:
                return self.changes.put(merged(typed, moved), typed)
        return self.changes.put(moved, None)

    def match_to_articles(
        self, subjects: Sequence[str], candidates: Sequence[MatchCandidate], today: date
    ) -> dict[str, Reading | None]:
        """Link each reading to its article if that is certain, or else note the likely ones.

        Returns the readings by subject. One that is another workflow's is dropped, and maps to
        None.
        """
        readings = list(filter(None, map(self.changes.after.get, dict.fromkeys(subjects))))
        became: dict[str, Reading | None] = {each.subject: each for each in readings}
        shelves = index_other_workflows(self.stored, self.workflow, self.destination)
        twins = {r.subject: list(filter(None, (s.find(r) for s in shelves))) for r in readings}
        informed = [
            replace(r, declined=(*r.declined, *(d for t in twins[r.subject] for d in t.declined)))
            for r in readings
        ]
        held = self.book.of_articles([each.article_id for each in candidates], self.destination)
        found = match(informed, candidates, held, today)
        for reading in (each for each in readings if each.article_id is None):
            subject, sure = reading.subject, found.sure.get(reading.subject)
            theirs = any(twin.article_id for twin in twins[subject])
            if theirs or (sure and sure.workflow != self.workflow):
                self.changes.drop(reading)
                became[subject] = None
            elif sure:
                day = sure.out_by or sure.made
                became[subject] = self.changes.link(
                    reading, sure.article_id, held.get(sure.article_id), sure.titles[-1], day
                )
                for twin in twins[subject]:
                    self.changes.drop(twin)
            else:
                doubts = found.doubtful.get(subject, [])
                offered = tuple(c.article_id for c in doubts if c.workflow == self.workflow)
                asked = replace(reading, offered=offered, contested=len(offered) < len(doubts))
                became[subject] = self.changes.put(asked, reading)
        return became


def index_other_workflows(
    stored: Iterable[Reading], workflow: str, destination: str
) -> list[Shelf]:
    """Return an index of readings for each other workflow that reads the same account."""
    others = defaultdict(list)
    for each in stored:
        same_place = each.destination == destination or not (each.destination and destination)
        if each.workflow != workflow and same_place:
            others[each.workflow].append(each)
    return [Shelf(each) for each in others.values()]

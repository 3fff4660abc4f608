"""Takes counts into a workflow's readings: folds, matches, scores, and settles what they prove."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time

from publisher.actions.reading_changes import Changes
from publisher.config.fields import web_address
from publisher.domain.deliveries import Answer, Delivery, Resolution
from publisher.domain.errors import Refused
from publisher.domain.readings import Candidate, Reading
from publisher.readership.contract import Counted
from publisher.readership.identity import Shelf
from publisher.readership.matching import USUALLY_OUT_WITHIN, match
from publisher.readership.totals import merged, reading_of
from publisher.steps.services import Services
from publisher.storage.readings import Book

ACTOR = "readership"


def take_in(
    services: Services,
    workflow: str,
    destination: str,
    counts: Sequence[Counted],
    *,
    dry_run: bool = False,
) -> list[Reading | None]:
    """The reading that each count went into; None for another workflow's article."""
    if not counts:
        return []
    fresh = [reading_of(each, workflow, destination, services.today) for each in counts]
    days = [each.published for each in fresh if each.published]
    since = None
    if len(days) == len(fresh) and min(days).year > 1970:
        since = datetime.combine(min(days) - 2 * USUALLY_OUT_WITHIN, time(), services.zone)
    candidates = services.store.audiences.candidates(destination, since, services.zone)
    with services.store.readings.editing() as book:
        intake = _Intake(book, Changes(book), workflow, destination, book.resembling(fresh))
        subjects = intake.fold(fresh, [each.row.counted_on is not None for each in counts])
        became = intake.match(subjects, candidates, services.today)
        if not dry_run:
            intake.changes.save()
    if not dry_run:
        settle_sent(services)
    return [became[subject] for subject in subjects]


@dataclass
class _Intake:
    book: Book
    changes: Changes
    workflow: str
    destination: str
    stored: Sequence[Reading]

    def fold(self, fresh: Sequence[Reading], days_known: Sequence[bool]) -> list[str]:
        """Returns the subject of the reading that each went into."""
        own = [each for each in self.stored if each.workflow == self.workflow]
        here = Shelf(each for each in own if each.destination == self.destination)
        # The same table may be imported once with a destination and once without.
        aside = Shelf(each for each in own if bool(each.destination) != bool(self.destination))
        subjects = []
        for new, day_known in zip(fresh, days_known, strict=True):
            old, twin = here.find(new), aside.find(new)
            if twin and twin.reads == new.reads and not old:
                if self.destination:
                    self.changes.drop(twin)
                    new = replace(twin, subject=new.subject, destination=self.destination, id=None)
                else:
                    old = twin
            reading = merged(old, new, day_known=day_known) if old else new
            here.put(self.changes.put(reading, old))
            subjects.append(reading.subject)
        return subjects

    def match(
        self, subjects: Sequence[str], candidates: Sequence[Candidate], today: date
    ) -> dict[str, Reading | None]:
        readings = list(filter(None, map(self.changes.after.get, dict.fromkeys(subjects))))
        became: dict[str, Reading | None] = {each.subject: each for each in readings}
        shelves = shelves_of_others(self.stored, self.workflow, self.destination)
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


def shelves_of_others(stored: Iterable[Reading], workflow: str, destination: str) -> list[Shelf]:
    """One for each other workflow that reads the same account."""
    others = defaultdict(list)
    for each in stored:
        same_place = each.destination == destination or not (each.destination and destination)
        if each.workflow != workflow and same_place:
            others[each.workflow].append(each)
    return [Shelf(each) for each in others.values()]


def settle_sent(services: Services) -> None:
    """A draft that was left to a person, and has readers, was sent."""
    deliveries = services.store.deliveries
    proven = [pair for pair in services.store.audiences.proven_live() if _waits(services, pair[0])]
    # A bundle is sent as one. Those with an address of their own go first, to keep it.
    mates = [(mate, None) for each, _ in proven for mate in deliveries.sharing_a_draft(each)]
    for delivery, url in (*proven, *(pair for pair in mates if _waits(services, pair[0]))):
        with suppress(Refused):  # It has an answer already.
            deliveries.ask(delivery, resolution=Resolution(Answer.LIVE, ACTOR, _link(url)))


def _waits(services: Services, delivery: Delivery) -> bool:
    return (
        Answer.LIVE in delivery.answers
        and not delivery.public
        and delivery.destination in services.home.destinations
        and services.destination(delivery.destination).sent_by_hand
    )


def _link(url: str | None) -> str | None:
    try:
        return url and web_address(url)
    except ValueError:
        return None

"""Changes to readings, saved together with the scores that they affect."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from publisher.domain.readings import Reading
from publisher.readership.comparing import REACH, Curve, score_at
from publisher.readership.identity import key_of_title
from publisher.readership.totals import merged
from publisher.storage.readings import Book


class ReadingChanges:
    """Collects changes to readings in memory, then saves them and updates the affected scores."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._before: dict[str, Reading | None] = {}
        self.after: dict[str, Reading | None] = {}

    def put(self, reading: Reading, before: Reading | None) -> Reading:
        """Stage a new or changed reading and return it. `before` is its stored version, if any."""
        self._before.setdefault(reading.subject, before)
        self.after[reading.subject] = reading
        return reading

    def drop(self, reading: Reading) -> None:
        """Stage the deletion of a reading."""
        self._before.setdefault(reading.subject, reading)
        self.after[reading.subject] = None

    def link(
        self, reading: Reading, article_id: int, held: Reading | None, title: str, day: date
    ) -> Reading:
        """Stage a reading's match to an article, and return the matched reading.

        `held` is the article's existing reading at that destination, which it is merged into. `day`
        stands in for an unknown date.
        """
        linked = replace(reading, article_id=article_id, offered=(), contested=False)
        if held:
            self.drop(reading)
            linked = merged(held, linked)
        if key_of_title(title) == linked.title_key or not linked.title_key:
            linked = replace(linked, title=title)
        return self.put(replace(linked, published=linked.published or day), held or reading)

    def save(self) -> None:
        """Write the staged changes, and recompute the scores of readings published near them."""
        self._withdraw_offers()
        pairs = [(self._before[key], after) for key, after in self.after.items()]
        pairs = [(before, after) for before, after in pairs if before != after]
        self._book.drop(before for before, after in pairs if before and not after)
        self._book.put(after for _, after in pairs if after)
        stirred = defaultdict(set)
        for reading in (each for pair in pairs for each in pair if each):
            stirred[reading.workflow, reading.destination].add(reading.published or date.min)
        for (workflow, destination), days in stirred.items():
            self._rescore(workflow, destination, days)

    def _withdraw_offers(self) -> None:
        """Remove each newly matched article from the candidates of readings still in doubt."""
        found = defaultdict(set)
        for subject, after in self.after.items():
            before = self._before[subject]
            if after and after.article_id and not after.only_typed and before != after:
                found[after.destination].add(after.article_id)
        for destination, article_ids in found.items():
            for stored in self._book.doubtful(destination):
                if now := self.after.get(stored.subject, stored):
                    left = tuple(each for each in now.offered if each not in article_ids)
                    self.put(replace(now, offered=left), stored)

    def _rescore(self, workflow: str, destination: str, days: Iterable[date]) -> None:
        """Recompute and store the scores of readings published on or near these days."""
        places = self._book.in_order(workflow, destination)
        order = [place.published or date.min for place in places]
        stale: set[int] = set()
        for day in days:
            stale.update(range(bisect_left(order, day) - REACH, bisect_right(order, day) + REACH))
        if not (inside := sorted(at for at in stale if 0 <= at < len(places))):
            return
        first = max(inside[0] - REACH, 0)
        near = places[first : inside[-1] + REACH + 1]
        totals = self._book.totals([place.id for place in near])
        curves = [Curve.of(place.published, totals[place.id]) for place in near]
        self._book.set_scores((places[at].id, score_at(curves, at - first)) for at in inside)

"""Stores read counts as readings, one for each post, and matches the readings to our articles.

An editor settles a doubtful match.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time

from publisher.actions.sent_drafts import follow_readings
from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.articles import Article
from publisher.domain.errors import NotFound, UsageError
from publisher.domain.readings import MatchCandidate, Reading
from publisher.domain.text import join_with_or
from publisher.i18n import advice, join, msg
from publisher.readership.comparing import (
    MAX_NEIGHBOUR_DISTANCE,
    ReadsCurve,
    score_against_neighbours,
)
from publisher.readership.contract import PostCounts
from publisher.readership.matching import USUAL_PUBLISHING_DELAY, match_readings
from publisher.readership.readings import (
    ReadingIndex,
    build_reading,
    is_same_post,
    make_title_key,
    merge_readings,
)
from publisher.runs.renamed_workflows import require_no_open_rename
from publisher.storage.readership import ReadingsTransaction


class ReadingChanges:
    """Collects changes to readings in memory, then saves them and updates the affected scores."""

    def __init__(self, book: ReadingsTransaction) -> None:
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
        self, reading: Reading, article_id: int, existing: Reading | None, title: str, day: date
    ) -> Reading:
        """Stage a reading's match to an article, and return the matched reading.

        `existing` is the article's own reading at that destination, which it is merged into.
        `day` stands in for an unknown date.
        """
        linked = replace(reading, article_id=article_id, offered=(), contested=False)
        if existing:
            self.drop(reading)
            linked = merge_readings(existing, linked)
        if make_title_key(title) == linked.title_key or not linked.title_key:
            linked = replace(linked, title=title)
        return self.put(replace(linked, published=linked.published or day), existing or reading)

    def save(self) -> None:
        """Write the staged changes, and recompute the scores of readings published near them."""
        self._withdraw_offers()
        pairs = [(self._before[key], after) for key, after in self.after.items()]
        pairs = [(before, after) for before, after in pairs if before != after]
        self._book.drop(before for before, after in pairs if before and not after)
        self._book.put(after for _, after in pairs if after)
        changed_days = defaultdict(set)
        for reading in (each for pair in pairs for each in pair if each):
            changed_days[reading.workflow, reading.destination].add(reading.published or date.min)
        for (workflow, destination), days in changed_days.items():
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
            stale.update(
                range(
                    bisect_left(order, day) - MAX_NEIGHBOUR_DISTANCE,
                    bisect_right(order, day) + MAX_NEIGHBOUR_DISTANCE,
                )
            )
        if not (inside := sorted(at for at in stale if 0 <= at < len(places))):
            return
        first = max(inside[0] - MAX_NEIGHBOUR_DISTANCE, 0)
        near = places[first : inside[-1] + MAX_NEIGHBOUR_DISTANCE + 1]
        totals = self._book.totals([place.id for place in near])
        curves = [ReadsCurve.from_totals(place.published, totals[place.id]) for place in near]
        self._book.set_scores(
            (places[at].id, score_against_neighbours(curves, at - first)) for at in inside
        )


def ingest_counts(
    services: Services,
    workflow: LoadedWorkflow,
    destination: str,
    counts: Sequence[PostCounts],
    *,
    dry_run: bool = False,
) -> list[Reading | None]:
    """Merge read counts into the workflow's stored readings, and match those to articles.

    Returns the reading that each count went into, or None if it is another workflow's article.
    """
    require_no_open_rename(services, workflow.name)
    if not counts:
        return []
    fresh = [build_reading(each, workflow.name, destination, services.today) for each in counts]
    days = [each.published for each in fresh if each.published]
    since = None
    if len(days) == len(fresh) and min(days).year > 1970:
        since = datetime.combine(min(days) - 2 * USUAL_PUBLISHING_DELAY, time(), services.zone)
    candidates = services.store.readership.list_match_candidates(destination, since, services.zone)
    only_site = list_destinations_with_readers(services, workflow) == [destination]
    with services.store.readership.transaction() as book:
        batch = _CountsBatch(
            book, ReadingChanges(book), workflow.name, destination, book.resembling(fresh)
        )
        days_known = [each.row.counted_on is not None for each in counts]
        subjects = batch.merge_readings(fresh, days_known, only_site)
        outcomes = batch.match_to_articles(subjects, candidates, services.today)
        if not dry_run:
            batch.changes.save()
    if not dry_run:
        follow_readings(services)
    return [outcomes[subject] for subject in subjects]


def list_destinations_with_readers(services: Services, workflow: LoadedWorkflow) -> list[str]:
    """Return the names of the workflow's destinations that have readers: all but folders."""
    known = services.home.destinations
    names = (name for name in workflow.settings.destinations if name in known)
    return [name for name in names if not known[name].is_folder]


@dataclass
class _CountsBatch:
    """One batch of counts being merged and matched, for one workflow and destination."""

    book: ReadingsTransaction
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
        here = ReadingIndex(each for each in own if each.destination == self.destination)
        # A post may come in once with a destination and once without.
        unplaced = ReadingIndex(
            each for each in own if bool(each.destination) != bool(self.destination)
        )
        subjects = []
        for new, day_known in zip(fresh, days_known, strict=True):
            old, twin = here.find(new), unplaced.find(new)
            free = twin and not old and twin.subject not in self.changes.after
            if twin and free and is_same_post(twin, new, only_site=only_site):
                old = self._assign_destination(twin, new.subject) if self.destination else twin
            reading = merge_readings(old, new, day_known=day_known) if old else new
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
                return self.changes.put(merge_readings(typed, moved), typed)
        return self.changes.put(moved, None)

    def match_to_articles(
        self, subjects: Sequence[str], candidates: Sequence[MatchCandidate], today: date
    ) -> dict[str, Reading | None]:
        """Link each reading to its article if that is certain, or else note the likely ones.

        Returns the readings by subject. One that is another workflow's is dropped, and maps to
        None.
        """
        readings = list(filter(None, map(self.changes.after.get, dict.fromkeys(subjects))))
        outcomes: dict[str, Reading | None] = {each.subject: each for each in readings}
        indexes = index_other_workflows(self.stored, self.workflow, self.destination)
        twins = {r.subject: list(filter(None, (s.find(r) for s in indexes))) for r in readings}
        with_declines = [
            replace(r, declined=(*r.declined, *(d for t in twins[r.subject] for d in t.declined)))
            for r in readings
        ]
        existing = self.book.of_articles([each.article_id for each in candidates], self.destination)
        found = match_readings(with_declines, candidates, existing, today)
        for reading in (each for each in readings if each.article_id is None):
            subject, sure = reading.subject, found.sure.get(reading.subject)
            theirs = any(twin.article_id for twin in twins[subject])
            if theirs or (sure and sure.workflow != self.workflow):
                self.changes.drop(reading)
                outcomes[subject] = None
            elif sure:
                day = sure.out_by or sure.made
                outcomes[subject] = self.changes.link(
                    reading, sure.article_id, existing.get(sure.article_id), sure.titles[-1], day
                )
                for twin in twins[subject]:
                    self.changes.drop(twin)
            else:
                possible = found.doubtful.get(subject, [])
                offered = tuple(c.article_id for c in possible if c.workflow == self.workflow)
                doubtful = replace(reading, offered=offered, contested=len(offered) < len(possible))
                outcomes[subject] = self.changes.put(doubtful, reading)
        return outcomes


def index_other_workflows(
    stored: Iterable[Reading], workflow: str, destination: str
) -> list[ReadingIndex]:
    """Return an index of readings for each other workflow that reads the same account."""
    others = defaultdict(list)
    for each in stored:
        same_place = each.destination == destination or not (each.destination and destination)
        if each.workflow != workflow and same_place:
            others[each.workflow].append(each)
    return [ReadingIndex(each) for each in others.values()]


@dataclass(frozen=True)
class DoubtfulMatch:
    """A post's readership record, and the articles that it may belong to."""

    reading: Reading  # its id is the match's
    articles: tuple[Article, ...]  # it is at most one of these


def list_doubtful_matches(
    services: Services, workflow: str | None = None, limit: int | None = None
) -> list[DoubtfulMatch]:
    """Return up to `limit` uncertain readership matches, latest first, of one workflow or all."""
    store = services.store
    return [
        DoubtfulMatch(reading, tuple(map(store.articles.get, reading.offered)))
        for reading in store.readership.doubtful(workflow)[:limit]
    ]


def accept_match(
    services: Services, match_id: int, editor: str, article_id: int | None = None
) -> Reading:
    """Link an uncertainly matched readership record to an article, and return the linked record.

    The article need be named only if several were offered, or it is none of those.
    """
    store = services.store
    with store.readership.transaction() as book:
        reading = _get_doubtful_reading(book, match_id)
        if article_id is None and len(reading.offered) > 1:
            choices = join_with_or(reading.offered)
            problem = msg(
                "Match {match} may be article {choices}.", match=match_id, choices=choices
            )
            hint = advice(msg("Name one with --article."))
            raise UsageError(join(" ", [problem, hint]))
    article = store.articles.get(article_id or reading.offered[0])
    if article.workflow != reading.workflow or article.dry_run or not article.revision:
        raise UsageError(
            msg(
                "Article {article} is not a finished article of {workflow}.",
                article=article.id,
                workflow=reading.workflow,
            )
        )
    out = store.readership.first_published_at(article.id, reading.destination) or article.created_at
    with store.readership.transaction() as book:
        reading, changes = _get_doubtful_reading(book, match_id), ReadingChanges(book)
        existing = book.of_articles([article.id], reading.destination).get(article.id)
        if existing and existing.post_id and reading.post_id:
            raise UsageError(
                msg(
                    "Article {article} is already matched, with {title}.",
                    article=article.id,
                    title=repr(existing.title),
                )
            )
        day = out.astimezone(services.zone).date()
        linked = changes.link(reading, article.id, existing, article.title, day)
        stored = book.resembling([reading])
        for index in index_other_workflows(stored, reading.workflow, reading.destination):
            if (twin := index.find(reading)) and twin.article_id is None:
                changes.drop(twin)
        changes.save()
    store.review.record(article, editor, "matched", title=reading.title)
    follow_readings(services)
    return linked


def decline_match(services: Services, match_id: int) -> Reading:
    """Record that a readership record belongs to none of the articles offered for it.

    It stays as the account's history, and is not offered for those articles again.
    """
    with services.store.readership.transaction() as book:
        reading = _get_doubtful_reading(book, match_id)
        book.put([replace(reading, offered=(), declined=reading.declined + reading.offered)])
    return reading


def offer_match_again(services: Services, before: Reading) -> None:
    """Take back `decline_match`, which returned `before`, unless the record is matched by now."""
    with services.store.readership.transaction() as book:
        if (now := book.get(before.id or 0)) and now.article_id is None:
            book.put([replace(now, offered=before.offered, declined=before.declined)])
        else:
            raise NotFound(msg("No match {match} is in doubt.", match=before.id))


def _get_doubtful_reading(book: ReadingsTransaction, match_id: int) -> Reading:
    """Return the reading with this id. Raise NotFound unless its match is still in doubt."""
    reading = book.get(match_id)
    if reading is None or not reading.offered:
        problem = msg("No match {match} is in doubt.", match=match_id)
        hint = advice(msg("`publisher metrics matches` lists them."))
        raise NotFound(join(" ", [problem, hint]))
    return reading

"""Keeps the stored readings equal to what `readership/derivation/` derives from everything.

A change derives only the posts that it can touch: those tied to it by a chain of shared ids,
addresses, titles and articles, and the recent ones, among which similar titles are sought.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cached_property

from publisher.actions.sent_drafts import follow_readings
from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import UsageError
from publisher.domain.observations import Decision, Evidence, Link, Observation, OurArticle
from publisher.domain.readings import Reading
from publisher.readership.comparing import (
    MAX_NEIGHBOUR_DISTANCE,
    ReadsCurve,
    score_against_neighbours,
)
from publisher.readership.derivation.derive import DerivedPost, derive_readings
from publisher.readership.derivation.ids import find_predecessors
from publisher.readership.derivation.suggestions import MAX_ARTICLE_AGE, MAX_POST_AGE
from publisher.readership.keys import (
    iter_article_links,
    iter_decision_links,
    iter_links,
    parse_bare_host,
)
from publisher.storage.readership import ReadershipTables
from publisher.storage.readings import DerivedState


def list_sites(services: Services, workflow: LoadedWorkflow) -> dict[str, str]:
    """Return the workflow's destinations that have readers, each with the host of its posts."""
    known = services.home.destinations
    names = (name for name in workflow.settings.destinations if name in known)
    return {n: parse_bare_host(known[n].posts_url) for n in names if not known[n].is_folder}


def refresh_readings(services: Services, *, everything: bool = False) -> None:
    """Derive the readings again if our articles, the settings or the day have changed since."""
    if services.store.database.writer:  # The next refresh by anyone else catches up.
        return
    with services.store.readership.open(writing=False) as tables:
        if not tables.log.get_last_id() or (
            Deriver(services, tables).is_current and not everything
        ):
            return
    with open_readership(services) as deriver:
        deriver.save(deriver.derive_everything() if everything else deriver.derive())


@contextmanager
def open_readership(services: Services, *, writing: bool = True) -> Iterator["Deriver"]:
    """Open the log and the readings. After a change, hand-sent drafts follow the readings."""
    with services.store.readership.open(writing=writing) as tables:
        yield Deriver(services, tables)
    if writing:
        follow_readings(services)


@dataclass
class _Scope:
    """The part of the log, our articles and the stored readings that one derivation covers."""

    observations: dict[int, Observation] = field(default_factory=dict)
    decisions: dict[int, Decision] = field(default_factory=dict)
    articles: dict[int, OurArticle] = field(default_factory=dict)
    stored: dict[int | None, Reading] = field(default_factory=dict)

    def iter_links(self) -> Iterator[Link]:
        """Yield the links of all that it holds."""
        for about in {each.key for each in self.observations.values()}:
            yield from iter_links(about)
        for reading in self.stored.values():
            yield from iter_links(reading)
        for decision in self.decisions.values():
            yield from iter_decision_links(decision)
        for article in self.articles.values():
            yield from iter_article_links(article)

    def update(self, other: "_Scope") -> None:
        """Add what another holds."""
        self.observations |= other.observations
        self.decisions |= other.decisions
        self.articles |= other.articles
        self.stored |= other.stored


@dataclass(frozen=True)
class Derivation:
    """Newly derived posts, beside the stored readings that they are to replace."""

    posts: Sequence[DerivedPost]  # a reading has the id of the one that it replaces, if any
    stored: dict[int | None, Reading]
    articles: Collection[OurArticle]

    def get_before(self, post: DerivedPost) -> Reading | None:
        """Return the stored reading that a post's replaces."""
        return self.stored.get(post.reading.id)


class Deriver:
    """Derives readings from the stored log, and saves them."""

    def __init__(self, services: Services, tables: ReadershipTables) -> None:
        self.tables = tables
        self.services = services

    @property
    def is_current(self) -> bool:
        """Whether the stored readings were derived from the articles and settings as they are."""
        return self.tables.readings.get_state() == self._state

    def derive(
        self,
        touched: Iterable[Link] = (),
        observations: Sequence[Observation] = (),
        decisions: Sequence[Decision] = (),
    ) -> Derivation:
        """Derive all that may have changed, as if these observations and decisions were stored.

        `touched` has the links of what has been added to the stored log, or taken from it.
        """
        before, now = self.tables.readings.get_state(), self._state
        if before is None or (before.sites, before.zone) != (now.sites, now.zone):
            scope = self._load(None, None)
        else:
            links = {*touched, *list_links(observations, decisions)}
            scope = self._follow_links(links, self._load_recent(before))
        return self._derive(scope, observations, decisions)

    def derive_everything(self) -> Derivation:
        """Derive every post, whether or not anything has changed."""
        return self._derive(self._load(None, None))

    def look_up(self, readings: Iterable[Reading]) -> dict[int | None, DerivedPost]:
        """Return what these stored readings are derived from, by id. It seeks no similar titles."""
        links = {link for each in readings for link in iter_links(each)}
        found = self._derive(self._follow_links(links, _Scope()))
        return {post.reading.id: post for post in found.posts}

    def save(self, derivation: Derivation) -> list[DerivedPost]:
        """Store the derived readings and their scores. Return the posts, each with its id."""
        table, stored = self.tables.readings, derivation.stored
        fresh = [post.reading for post in derivation.posts if not post.elsewhere]
        kept = {reading.id for reading in fresh}
        gone = [reading for reading in stored.values() if reading.id not in kept]
        changed = [reading for reading in fresh if reading != stored.get(reading.id)]
        table.drop(gone)
        table.replace(reading for reading in changed if reading.id)
        ids = table.add(reading for reading in changed if not reading.id)
        days = defaultdict(set)
        for reading in (*gone, *changed, *(stored[each.id] for each in changed if each.id)):
            days[reading.workflow, reading.destination].add(reading.published)
        for (workflow, destination), changed_days in days.items():
            self._rescore(workflow, destination, changed_days)
        self.tables.articles.index({a.id: iter_article_links(a) for a in derivation.articles})
        table.set_state(self._state)
        return [_with_id(post, ids.get(post.reading.name)) for post in derivation.posts]

    @cached_property
    def _state(self) -> DerivedState:
        """What readings depend on now. A deleted or broken workflow keeps its sites."""
        services, before = self.services, self.tables.readings.get_state()
        sites = dict(before.sites) if before else {}
        for name in services.home.workflow_names():
            with suppress(UsageError):
                sites[name] = list_sites(services, services.home.workflow(name))
        last_event = self.tables.articles.get_last_event()
        return DerivedState(sites, str(services.zone), services.today, last_event)

    def _load_recent(self, before: DerivedState) -> _Scope:
        """Load the recent posts and articles, and what has changed or may have lapsed."""
        zone, today = self.services.zone, self.services.today
        since = datetime.combine(min(today - MAX_ARTICLE_AGE, before.day), time(), zone)
        ids = self.tables.articles.list_changed(since, before.last_event)
        return _Scope(
            observations=self.tables.log.find_recent_observations(today - MAX_POST_AGE),
            articles={each.id: each for each in self.tables.articles.load(ids, zone)},
            stored={each.id: each for each in self.tables.readings.list_doubtful_matches()},
        )

    def _follow_links(self, links: Collection[Link], scope: _Scope) -> _Scope:
        """Add to a scope all that has these links or its own, and so on until nothing is new."""
        followed: set[Link] = set()
        fresh = {*links, *scope.iter_links()}
        while fresh:
            followed |= fresh
            found = self._load(fresh, self.tables.articles.find_ids(fresh) - scope.articles.keys())
            scope.update(found)
            fresh = set(found.iter_links()) - followed
        return scope

    def _load(self, links: Collection[Link] | None, article_ids: Collection[int] | None) -> _Scope:
        """Load what has these links, and these articles; with None, everything."""
        tables = self.tables
        return _Scope(
            tables.log.find_observations(links),
            tables.log.find_decisions(links),
            {each.id: each for each in tables.articles.load(article_ids, self.services.zone)},
            {each.id: each for each in tables.readings.find(links)},
        )

    def _derive(
        self,
        scope: _Scope,
        observations: Sequence[Observation] = (),
        decisions: Sequence[Decision] = (),
    ) -> Derivation:
        """Derive a scope's posts, and give their readings the ids of those they replace."""
        evidence = Evidence(
            [*scope.observations.values(), *observations],
            [*scope.decisions.values(), *decisions],
            [scope.articles[article_id] for article_id in sorted(scope.articles)],
            self._state.sites,
            self._state.day,
        )
        posts = derive_readings(evidence)
        own = [post for post in posts if not post.elsewhere]
        olds = find_predecessors([post.reading for post in own], list(scope.stored.values()))
        own = [_with_id(post, old.id if old else None) for post, old in zip(own, olds, strict=True)]
        elsewhere = [post for post in posts if post.elsewhere]
        return Derivation(own + elsewhere, scope.stored, scope.articles.values())

    def _rescore(self, workflow: str, destination: str, days: Collection[date | None]) -> None:
        """Recompute and store the scores of readings published on or near these days."""
        table, reach = self.tables.readings, MAX_NEIGHBOUR_DISTANCE
        places = table.list_around(workflow, destination, days, 2 * reach)
        order = [place.published or date.min for place in places]
        stale: set[int] = set()
        for day in (each or date.min for each in days):
            first, last = bisect_left(order, day) - reach, bisect_right(order, day) + reach
            stale.update(range(max(first, 0), min(last, len(places))))
        totals = table.get_totals([place.id for place in places])
        curves = [ReadsCurve.from_totals(place.published, totals[place.id]) for place in places]
        table.set_scores((places[at].id, score_against_neighbours(curves, at)) for at in stale)


def list_links(observations: Iterable[Observation], decisions: Iterable[Decision]) -> set[Link]:
    """Return the links of some observations and decisions."""
    return {
        *(link for each in observations for link in iter_links(each.key)),
        *(link for each in decisions for link in iter_decision_links(each)),
    }


def _with_id(post: DerivedPost, reading_id: int | None) -> DerivedPost:
    return replace(post, reading=replace(post.reading, id=reading_id)) if reading_id else post

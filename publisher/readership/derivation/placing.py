"""Finds the destination of the rows that name none, and marks those that an editor must place."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date

from publisher.domain.observations import (
    Decision,
    Evidence,
    Link,
    Origin,
    OurArticle,
    PostKey,
    Verdict,
)
from publisher.readership.derivation.doubles import MAX_DAYS_APART
from publisher.readership.derivation.matching import TIME_ZONE_SLACK
from publisher.readership.derivation.posts import Row
from publisher.readership.keys import (
    iter_article_links,
    iter_links,
    make_title_key,
    parse_bare_host,
)

_EXACT = ("post_id", "url_key")


def place_rows(rows: Sequence[Row], evidence: Evidence) -> list[Row]:
    """Return the rows, each with its destination if anything shows it."""
    placed = [row for row in rows if row.key.destination]
    if len(placed) == len(rows):
        return placed
    clues = _Clues(placed, evidence)
    rest = [row for row in rows if not row.key.destination]
    typed = list(filter(_is_typed, rest))
    imported = [clues.place(row) for row in rest if not _is_typed(row)]
    return [*placed, *imported, *clues.place_typed(typed, imported)]


def _is_typed(row: Row) -> bool:
    return row.observation.origin == Origin.TYPED or bool(row.key.article_id)


def _move(row: Row, destination: str) -> Row:
    return row._replace(key=row.key._replace(destination=destination))


def _only(names: Collection[str]) -> str | None:
    return next(iter(names)) if len(names) == 1 else None


class _Clues:
    """What the rows that name a destination, the editor's answers and our articles show."""

    def __init__(self, placed: Sequence[Row], evidence: Evidence) -> None:
        self._sites = evidence.sites
        self._linked: dict[Link, set[str]] = defaultdict(set)  # the destinations that have it
        self._same_reads: dict[tuple[str, int | None], list[Row]] = defaultdict(list)
        self._days: dict[str | None, set[date | None]] = defaultdict(set)  # by title
        self._titled: dict[str, list[OurArticle]] = defaultdict(list)
        self._matched: dict[PostKey, set[int]] = defaultdict(set)
        self._placed_articles: set[int] = set()
        self._answers: dict[tuple[PostKey, tuple[int, ...]], str] = {}
        for row in placed:
            self._add_row(row)
        for article in evidence.articles:
            self._add_article(article)
        for decision in sorted(evidence.decisions, key=lambda each: each.entry_id):
            self._add_decision(decision)

    def _add_row(self, row: Row) -> None:
        key, seen = row.key, row.observation
        self._days[key.title_key].add(key.published)
        for link in iter_links(key):
            self._linked[link].add(key.destination)
        if key.article_id:
            self._placed_articles.add(key.article_id)
        if key.title_key and seen.origin != Origin.TYPED:
            for reads in {seen.reads, *(figure.reads for figure in seen.figures)}:
                self._same_reads[key.title_key, reads].append(row)

    def _add_decision(self, decision: Decision) -> None:
        if decision.verdict == Verdict.DESTINATION:
            self._answers[decision.key, decision.reads] = decision.destination
        elif decision.verdict == Verdict.MATCH and decision.target_id:
            self._matched[decision.key].add(decision.target_id)
            if decision.key.destination:
                self._placed_articles.add(decision.target_id)

    def _add_article(self, article: OurArticle) -> None:
        for title_key in set(map(make_title_key, article.titles)):
            self._titled[title_key].append(article)
        for copy in article.copies:
            alone = OurArticle(article.id, article.workflow, (), article.made, (copy,))
            for link in iter_article_links(alone):
                if link.field in _EXACT:
                    self._linked[link].add(copy.destination)

    def place(self, row: Row) -> Row:
        """Return an imported row at its destination, or marked unplaced if there is a choice.

        The surest clue is tried first.
        """
        sites = self._sites.get(row.observation.workflow, {})
        host = parse_bare_host(row.observation.url)
        possible = {name for name in sites if host in ("", sites[name])}
        found = self._find_by_link(row)
        if found is None:
            found = self._find_answer(row)
        if found is None:
            found = (
                self._find_same_row(row, host)
                or _only(possible)
                or self._find_by_article(row, possible)
            )
        if found is not None:
            return _move(row, found)
        # A figure from before the log was counted then, and goes on so unless it may be a double.
        counts = row.observation.origin == Origin.UPGRADE and not self._has_namesake(row)
        return row._replace(unplaced=len(sites) > 1 and not counts)

    def place_typed(self, typed: Sequence[Row], imported: Sequence[Row]) -> list[Row]:
        """Return typed figures, each where an editor put it or the rows that it corrects went."""
        went = defaultdict(set)
        for row in imported if typed else ():
            went[row.observation.key].add((row.key.destination, row.unplaced))
        placed = []
        for row in typed:
            destination, unplaced = min(went[row.observation.key], default=("", False))
            if answer := self._find_answer(row):
                destination, unplaced = answer, False
            placed.append(_move(row, destination)._replace(unplaced=unplaced))
        return placed

    def _has_namesake(self, row: Row) -> bool:
        """Return whether a destination has reads of the row's article, or its title and days."""
        if not self._placed_articles.isdisjoint(self._matched.get(row.key, ())):
            return True
        day = row.key.published
        return any(
            not (day and other) or abs((day - other).days) <= MAX_DAYS_APART
            for other in self._days.get(row.key.title_key or "", ())
        )

    def _find_by_link(self, row: Row) -> str | None:
        """Return the one destination that has a post with the row's id or address."""
        links = [link for link in iter_links(row.key) if link.field in _EXACT]
        return _only({name for link in links for name in self._linked.get(link, ())})

    def _find_answer(self, row: Row) -> str | None:
        """Return what an editor said of a row with these reads; "" is somewhere else."""
        reads = row.observation.reads
        return self._answers.get((row.observation.key, () if reads is None else (reads,)))

    def _find_same_row(self, row: Row, host: str) -> str | None:
        """Return where the same title, day and reads were imported with a destination."""
        day = row.key.published
        same = (
            other.key.destination
            for other in self._same_reads.get((row.key.title_key or "", row.observation.reads), ())
            if not day or other.key.published in (None, day)
            if not host or parse_bare_host(other.observation.url) in ("", host)
        )
        return min(same, default=None)

    def _find_by_article(self, row: Row, possible: Collection[str]) -> str | None:
        """Return the one site at which the articles with the row's title can have been read."""
        day = row.key.published or row.observation.seen_on
        out: set[str] = set()
        for article in self._titled.get(row.key.title_key or "", ()):
            if article.made - TIME_ZONE_SLACK <= day and not article.rejected:
                typed_at = self._linked.get(Link("article_id", article.id), set())
                released = typed_at | {copy.destination for copy in article.copies if copy.released}
                staged = {copy.destination for copy in article.copies}
                out |= released.intersection(possible) or staged.intersection(possible)
        return _only(out)

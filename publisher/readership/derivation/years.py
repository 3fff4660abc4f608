"""Settles the year of dates that had none, which a later import of the same file guesses anew."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from publisher.domain.observations import Observation, OurArticle
from publisher.readership.derivation.matching import TIME_ZONE_SLACK, USUAL_PUBLISHING_DELAY
from publisher.readership.derivation.posts import Row
from publisher.readership.keys import make_title_key


def settle_years(observations: Sequence[Observation], articles: Sequence[OurArticle]) -> list[Row]:
    """Return the observations as rows, each guessed year replaced by the best known.

    That is the year of a full date for its title and day, or else of an article with its title,
    or else the earliest guess.
    """
    rows = [Row(each.key, each) for each in observations]
    if not any(each.year_guessed for each in observations):
        return rows
    sure: dict[object, set[date]] = defaultdict(set)
    guessed: dict[object, set[date]] = defaultdict(set)
    made = defaultdict(set)
    for row in rows:
        if day := row.key.published:
            (guessed if row.observation.year_guessed else sure)[_name(row, day)].add(day)
    for article in articles:
        for title in article.titles:
            made[make_title_key(title)].add(article.made)

    def settle(row: Row) -> Row:
        if not (row.observation.year_guessed and (day := row.key.published)):
            return row
        name = _name(row, day)
        earliest = min(guessed[name])
        known = [each for each in sure[name] if each <= day]
        written = [_find_day_after(earliest, each) for each in made[row.key.title_key or ""]]
        best = max(known or filter(None, written), default=earliest)
        return row._replace(key=row.key._replace(published=best))

    return list(map(settle, rows))


def _name(row: Row, day: date) -> tuple[str | None, int, int]:
    return row.key.title_key or row.key.url_key, day.month, day.day


def _find_day_after(guess: date, made: date) -> date | None:
    """Return the day with this month and day on which an article could have gone out, if any."""
    span = TIME_ZONE_SLACK + USUAL_PUBLISHING_DELAY
    days = (made - TIME_ZONE_SLACK + timedelta(after) for after in range(span.days + 1))
    same = (day for day in days if (day.month, day.day) == (guess.month, guess.day))
    return next((day for day in same if day <= guess), None)

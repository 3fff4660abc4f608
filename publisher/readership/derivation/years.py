"""Settles the year of dates that had none, which a later import of the same file guesses anew."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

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
    made: dict[str, list[date]] = defaultdict(list)
    for row in rows:
        if day := row.key.published:
            (guessed if row.observation.year_guessed else sure)[_name(row, day)].add(day)
    for article in sorted(articles, key=lambda each: each.made):
        for title in article.titles:
            made[make_title_key(title)].append(article.made)

    def settle(row: Row) -> Row:
        if not (row.observation.year_guessed and (day := row.key.published)):
            return row
        name = _name(row, day)
        earliest = min(guessed[name])
        known = [each for each in sure[name] if each <= day]
        written = _find_day_of_article(earliest, made[row.key.title_key or ""])
        best = max(known, default=written or earliest)
        return row._replace(key=row.key._replace(published=best))

    return list(map(settle, rows))


def _name(row: Row, day: date) -> tuple[str | None, int, int]:
    return row.key.title_key or row.key.url_key, day.month, day.day


def _find_day_of_article(guess: date, made: Sequence[date]) -> date | None:
    """Return the guess in the latest year, up to its own, in which an article could have gone out.

    `made` has the days on which the articles were made, in order.
    """
    first_year = (made[0] - TIME_ZONE_SLACK).year if made else guess.year
    for year in range(guess.year, first_year - 1, -1):
        with suppress(ValueError):  # 29 February
            day = guess.replace(year=year)
            before = bisect_right(made, day + TIME_ZONE_SLACK)
            if before and day - made[before - 1] <= USUAL_PUBLISHING_DELAY:
                return day
    return None

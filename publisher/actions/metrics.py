"""Readership that people bring: a table, or one article's reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from publisher.actions.intake import settle_sent, take_in
from publisher.actions.reading_changes import Changes
from publisher.config.suggest import did_you_mean
from publisher.domain.errors import Refused, UsageError
from publisher.domain.readings import Reading, ReadsRow
from publisher.domain.states import DeliveryStatus
from publisher.net.http import host_of
from publisher.readership.contract import Counted
from publisher.readership.identity import WECHAT_HOST
from publisher.readership.totals import corrected, new_subject
from publisher.steps.services import Services
from publisher.storage.audiences import Unread

ASKED_AFTER, ASKED_UNTIL = timedelta(days=7), timedelta(days=60)
_MOST_READS = 10**12 - 1


@dataclass(frozen=True)
class Imported:
    row: ReadsRow
    destination: str  # empty if it could not be told
    article_id: int | None  # None: not one of this workflow's
    offered: tuple[int, ...] = ()  # articles that it may be
    elsewhere: bool = False  # another workflow wrote it; any other row is kept as history


def import_reads(
    services: Services,
    name: str | None,
    rows: Sequence[ReadsRow],
    *,
    destination: str | None = None,
    dry_run: bool = False,
) -> list[Imported]:
    workflow = services.home.workflow_name(name)
    where = _named(services, destination) if destination else _implied(services, workflow, rows)
    readings = take_in(services, workflow, where, [Counted(row) for row in rows], dry_run=dry_run)
    return [
        Imported(row, where, reading.article_id, reading.offered)
        if reading
        else Imported(row, where, None, elsewhere=True)
        for row, reading in zip(rows, readings, strict=True)
    ]


def set_reads(
    services: Services, article_id: int, reads: int, destination: str | None = None
) -> Reading:
    """The destination need be named only if the article is out at several."""
    store = services.store
    article = store.articles.get(article_id)
    if not 0 <= reads <= _MOST_READS:
        raise UsageError(f"{reads} is not a count of reads.")
    if article.dry_run or not article.revision:
        raise Refused(f"Article {article.id} was never finished for publishing, so has no readers.")
    where = _named(services, destination) if destination else _out_at(services, article.id)
    where = where or _implied(services, article.workflow, ())
    out = store.audiences.out_at(article.id, where) or article.created_at
    day = out.astimezone(services.zone).date()
    with store.readings.editing() as book:
        old = book.of_articles([article.id], where).get(article.id)
        blank = Reading(new_subject(), article.workflow, where, article.title, day)
        reading = corrected(old or replace(blank, article_id=article.id), reads, services.today)
        changes = Changes(book)
        changes.put(reading, old)
        changes.save()
    settle_sent(services)
    return reading


def without_reads(services: Services, workflow: str | None = None) -> list[Unread]:
    """Articles that have been out for a week with no reads known. With no workflow, every one's."""
    now = services.clock()
    between = now - ASKED_UNTIL, now - ASKED_AFTER
    return services.store.audiences.unread(workflow, between, _folders(services))


def _folders(services: Services) -> list[str]:
    return [name for name, each in services.home.destinations.items() if each.type == "markdown"]


def _named(services: Services, typed: str) -> str:
    names = list(services.home.destinations)
    alike = (name for name in names if name.lower() == typed.strip().lower())
    if name := typed if typed in names else next(alike, None):
        return name
    raise UsageError(f"publisher.yaml has no destination {typed!r}. {did_you_mean(typed, names)}")


def _implied(services: Services, workflow: str, rows: Sequence[ReadsRow]) -> str:
    """The one destination that the rows' addresses point to, or else that has readers at all."""
    home, folders = services.home, _folders(services)
    hosts = {
        name: WECHAT_HOST if settings.type == "wechat" else _site(getattr(settings, "url", ""))
        for name in home.workflow(workflow).settings.destinations
        if name not in folders and (settings := home.destinations[name])
    }
    linked = {_site(row.url) for row in rows if row.url} - {""}
    found = [name for name, host in hosts.items() if host in linked or not linked]
    return found[0] if len(found) == 1 else ""


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.") if "//" in url else ""


def _out_at(services: Services, article_id: int) -> str | None:
    folders = _folders(services)
    sites = [
        each
        for each in services.store.deliveries.of_article(article_id)
        if each.destination not in folders
    ]
    out = [d for d in sites if d.status in (DeliveryStatus.LIVE, DeliveryStatus.MANUAL)] or sites
    if len(out) > 1:
        names = " and ".join(each.destination for each in out)
        raise UsageError(f"Article {article_id} goes to {names}. Name one with --destination.")
    return out[0].destination if out else None

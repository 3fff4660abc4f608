"""Logs the read counts that an editor types, for an article or for any post."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from publisher.actions.derived_readings import Deriver, list_links, open_readership
from publisher.actions.missing_reads import list_folders
from publisher.actions.read_counts import infer_destination, resolve_destination_name
from publisher.actions.readings import Decided, look_up_post
from publisher.app import Services
from publisher.domain.errors import Refused, UsageError
from publisher.domain.observations import Figure, Observation, Origin, PostKey, ReadsEntry
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import join_with_and, shorten
from publisher.i18n import advice, join, msg
from publisher.readership.tables.cells import parse_count
from publisher.runs.renamed_workflows import load_last_known_workflow


def set_reads(
    services: Services,
    article_id: int,
    typed: str,
    destination: str | None = None,
    editor: str = "",
) -> Decided:
    """Log a read count that an editor typed for an article, and return its entry and reading.

    The destination need be named only if the article is out at several.
    """
    row = _build_typed_row(services, article_id, typed, destination)
    with open_readership(services) as deriver:
        return _log_typed(deriver, [row], editor)[0]


def set_several_reads(
    services: Services, typed: Mapping[tuple[int, str], str], editor: str = ""
) -> list[int]:
    """Log typed read counts, keyed by article and destination, and return their entries' ids.

    Blanks are skipped, and one bad count stops them all.
    """
    rows = [
        _build_typed_row(services, article_id, text, destination)
        for (article_id, destination), text in typed.items()
        if text.strip()
    ]
    if not rows:
        return []
    with open_readership(services) as deriver:
        return [each.entry_id for each in _log_typed(deriver, rows, editor)]


def correct_count(services: Services, reading_id: int, typed: str, editor: str = "") -> Decided:
    """Log a read count that an editor typed for any post, the account's history included."""
    reads, today = _parse_count(typed), services.today
    with open_readership(services) as deriver:
        post = look_up_post(deriver, reading_id)
        reading, seen = post.reading, post.observations[0]
        key, url = seen.key._replace(destination=reading.destination), seen.url
        row = Observation(0, Origin.TYPED, reading.workflow, key, seen.title, url, today)
        row = replace(row, figures=(Figure(today, reads, 0),), year_guessed=seen.year_guessed)
        return _log_typed(deriver, [row], editor)[0]


def _build_typed_row(
    services: Services, article_id: int, typed: str, destination: str | None
) -> Observation:
    """Build the observation, with no entry yet, of reads that were typed for an article."""
    reads, today = _parse_count(typed), services.today
    article = services.store.articles.get(article_id)
    if article.dry_run or not article.revision:
        raise Refused(
            msg(
                "Article {article} was never finished for publishing, so has no readers.",
                article=article.id,
            )
        )
    if destination:
        where = resolve_destination_name(services, destination)
    else:
        where = _published_destination(services, article.id) or infer_destination(
            services, load_last_known_workflow(services, article.workflow), ()
        )
    key, figures = PostKey(where, article_id=article.id), (Figure(today, reads, 0),)
    return Observation(0, Origin.TYPED, article.workflow, key, article.title, None, today, figures)


def _log_typed(deriver: Deriver, rows: Sequence[Observation], editor: str) -> list[Decided]:
    """Log each typed figure as an entry of its own, and derive the readings once."""
    log, now = deriver.tables.log, deriver.services.clock()
    logged = []
    for row in rows:
        about = row.workflow, row.key.destination, row.title
        entry_id = log.add_entry(ReadsEntry(0, Origin.TYPED, *about, editor, now, posts=1))
        figures = tuple(figure._replace(entry_id=entry_id) for figure in row.figures)
        logged.append(replace(row, entry_id=entry_id, figures=figures))
    log.add_observations(logged)
    posts = deriver.save(deriver.derive(list_links(logged, ())))
    readings = {row.entry_id: post.reading for post in posts for row in post.observations}
    return [Decided(row.entry_id, readings[row.entry_id]) for row in logged]


def _parse_count(typed: str) -> int:
    """Parse a typed read count such as 1234 or 1.2万, or raise UsageError."""
    with suppress(ValueError):
        if (count := parse_count(typed)) is not None:
            return count
    typed = shorten(typed, 60)
    raise UsageError(
        msg("{typed} is not a count of reads. Write it as 1234 or 1.2万.", typed=repr(typed))
    )


def _published_destination(services: Services, article_id: int) -> str | None:
    """Return the one site that the article is out at, or else goes to; None if it has no site.

    Raises UsageError if there are several.
    """
    folders = list_folders(services)
    sites = [
        each
        for each in services.store.deliveries.of_article(article_id)
        if each.destination not in folders
    ]
    out = [d for d in sites if d.status in (DeliveryStatus.LIVE, DeliveryStatus.MANUAL)] or sites
    if len(out) > 1:
        names = join_with_and(each.destination for each in out)
        problem = msg("Article {article} goes to {names}.", article=article_id, names=names)
        hint = advice(msg("Name one with --destination."))
        raise UsageError(join(" ", [problem, hint]))
    return out[0].destination if out else None

"""Finds the news that editors should hear, and sends each piece to each channel once.

News is derived from the database, so nothing has to announce it, and any process may send it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from hashlib import sha256

from publisher.actions.notification_text import NotificationBuilder
from publisher.app import Services
from publisher.articles.editions.lags import list_lags
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery, Hold
from publisher.domain.editions import Lag
from publisher.domain.errors import Fault, PublisherError
from publisher.domain.journal import Interrupted
from publisher.domain.parallel import map_in_threads
from publisher.domain.retries import MESSAGE_RETRIES
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus, DeliveryStatus, RunStatus
from publisher.domain.time import find_monday
from publisher.i18n import msg
from publisher.notify.channel import Channel, Notification
from publisher.runs.daily_cap import reached_daily_cap
from publisher.runs.renamed_workflows import describe_rename, find_possible_renames

CLAIM_DURATION = timedelta(minutes=5)
_MAX_NEWS_AGE = timedelta(days=7)
_MAX_RUNS = 50
_MAX_DELIVERIES = 100
# Drafts do not wait longer than this for the rest of their run.
_LONG_WAIT = timedelta(minutes=10)
_SUMMARY_AT = time(9)  # on Monday
_VARIABLE_PARTS = re.compile(r"“.*?”|\(.*\)|\w*\d\w*")


@dataclass(frozen=True)
class News:
    """An event to notify editors of: a key to deduplicate by, and a builder of its message."""

    key: str
    build: Callable[[], Notification | None]  # None if there turns out to be nothing to say


def list_channels(services: Services) -> list[Channel]:
    """Return a channel for each notification address in the settings, numbered from 1."""
    urls = (each.get_secret_value() for each in services.home.settings.notify)
    return [Channel(number, url) for number, url in enumerate(urls, 1)]


def register_channels(services: Services, workflows: Sequence[LoadedWorkflow]) -> None:
    """Register each new channel, marking all current news as sent so that it gets no backlog."""
    sent = services.store.messages
    for channel in list_channels(services):
        if not sent.is_registered(channel.key):
            sent.register_channel(
                channel.key, [news.key for news in collect_news(services, workflows)]
            )


def send_news(services: Services, workflows: Sequence[LoadedWorkflow]) -> list[str]:
    """Send each channel the news that it has not had. Return an error for each that failed."""
    if not (channels := list_channels(services)):
        return []
    register_channels(services, workflows)
    failures = map_in_threads(
        partial(_send_to_channel, services, collect_news(services, workflows)), channels
    )
    return list(filter(None, failures))


def _send_to_channel(services: Services, news: Sequence[News], channel: Channel) -> str | None:
    """Claim and send the channel's unsent news. Return an error message, or None if all went.

    Stops at a failure, so that a dead service costs one wait. The rest go first next time.
    """
    sent = services.store.messages
    owed = sent.filter_due(channel.key, [each.key for each in news])
    for each in (each for each in news if each.key in owed):
        if lease := sent.claim(channel.key, each.key, services.clock() + CLAIM_DURATION):
            with suppress(Interrupted):  # It took so long that another process has sent it.
                if failure := _send_claimed(services.under(lease), each, channel, lease.epoch):
                    return failure
    return None


def _send_claimed(services: Services, news: News, channel: Channel, attempt: int) -> str | None:
    """Send one message and record how it went. Return an error message, or None if it was sent."""
    sent = services.store.messages
    try:
        if message := news.build():
            channel.send(message)
    except PublisherError as error:
        wait = MESSAGE_RETRIES.delay(attempt - 1)
        sent.mark_failed(channel.key, news.key, str(error), services.clock() + wait)
        return msg(
            "A message to address {number} was not sent. {error}",
            number=channel.number,
            error=error,
        )
    sent.mark_sent(channel.key, news.key)
    return None


def collect_news(services: Services, workflows: Sequence[LoadedWorkflow]) -> list[News]:
    """Return every event that editors should be notified of now, whether or not it was sent.

    Only what still holds is returned, so that a message that comes late is not wrong.
    """
    found: list[News] = []
    stuck = _stuck_deliveries(services)
    lags = list_lags(services)
    editions = services.store.editions.list_translated_since(
        services.clock() - _MAX_NEWS_AGE, _MAX_RUNS
    )
    handovers = services.store.handovers.list_open()
    renames = find_possible_renames(services, [each.name for each in workflows])
    for workflow in workflows:
        builder = NotificationBuilder(services, workflow)
        found += _run_news(services, workflow.name, builder)
        found += _delivery_news(
            services, [pair for pair in stuck if pair[0].workflow == workflow.name], builder
        )
        found += _edition_news(services, editions, lags, builder)
        found += [
            News(f"source/{alert.id}", partial(builder.source_changed, alert))
            for alert in services.store.source_alerts.list_open(workflow=workflow.name)
            if services.clock() - alert.found_at < _MAX_NEWS_AGE
        ]
        found += [
            News(f"handover/{each.id}", partial(builder.changed_hands, each))
            for each in handovers
            if each.workflow == workflow.name and services.clock() - each.at < _MAX_NEWS_AGE
        ]
        found += _weekly_summary_news(services, workflow.name, builder)
        found += [
            News(f"renamed/{old}/{new}", partial(builder.cannot_run, describe_rename(old, new)))
            for old, new in renames
            if new == workflow.name
        ]
    if workflows and (cap := reached_daily_cap(services)):
        build = partial(NotificationBuilder(services, workflows[0]).cap_reached, cap)
        found.append(News(f"cap/{services.today}/{cap}", build))
    return list({news.key: news for news in found}.values())


def _run_news(services: Services, workflow: str, builder: NotificationBuilder) -> Iterator[News]:
    """Yield news of the workflow's recent runs: open confirmations, drafts ready and failures."""
    store, now = services.store, services.clock()
    last_good = store.runs.last_good_run(workflow)
    for run in store.runs.runs_since(workflow, now - _MAX_NEWS_AGE, _MAX_RUNS):
        if run.status is RunStatus.WAITING and (asked := store.confirmations.open(run.id)):
            # By the newest, answered or not, so that answering some does not announce the rest.
            [newest] = store.confirmations.latest(run.id, 1)
            yield News(f"confirm/{run.id}/{newest.id}", partial(builder.confirmation_needed, asked))
        if run.status.ended or (run.wake_at and run.wake_at > now + _LONG_WAIT):
            yield from _draft_news(services, run, builder)
        if run.id > last_good and run.fault and run.status in (RunStatus.FAILED, RunStatus.PARTIAL):
            # One key until a run goes well, however many fail in this way.
            key = f"failed/{workflow}/{last_good}/{_fault_fingerprint(run.fault)}"
            yield News(key, partial(builder.run_failed, run, run.fault))


def _draft_news(services: Services, run: Run, builder: NotificationBuilder) -> Iterator[News]:
    """Yield one piece of news if any of the run's articles wait for review."""
    written = [each for each in services.store.articles.of_run(run.id) if each.revision]
    if waiting := [each for each in written if each.status is ArticleStatus.REVIEW]:
        yield News(f"drafts/{run.id}/{len(written)}", partial(builder.drafts_ready, waiting))


def _stuck_deliveries(services: Services) -> list[tuple[Article, Delivery]]:
    """Return the deliveries that are held, or failed after approval, each with its article.

    A draft that could not be staged is left out: its run reports that.
    """
    store = services.store
    placed = store.articles.list_stuck_deliveries(_MAX_DELIVERIES)
    ids = sorted({each.article_id for each in placed if each.status is not DeliveryStatus.MANUAL})
    return [
        (store.articles.get(article_id), each)
        for article_id in ids
        for each in store.deliveries.of_article(article_id)
        if each.status is DeliveryStatus.HELD
        or (each.status is DeliveryStatus.FAILED and each.approved_revision)
    ]


def _delivery_news(
    services: Services, stuck: Sequence[tuple[Article, Delivery]], builder: NotificationBuilder
) -> Iterator[News]:
    """Yield news of stuck deliveries, grouping those that have the same cause."""
    groups = defaultdict(list)
    for article, delivery in stuck:
        if not (fault := delivery.fault):
            continue
        # A destination that is down stops all of a day's articles, which is one piece of news.
        if delivery.status is DeliveryStatus.FAILED or fault.kind == Hold.EXPORTED:
            day = article.created_at.astimezone(services.zone).date()
            which = f"{article.workflow}/{day}/{bool(delivery.approved_revision)}"
        else:
            which = f"{article.id}/{article.revision}"
        groups[f"held/{delivery.destination}/{which}/{fault.kind}"].append((article, delivery))
    for key, group in groups.items():
        yield News(key, partial(builder.deliveries_stuck, group))


def _edition_news(
    services: Services,
    editions: Sequence[Article],
    lags: Sequence[Lag],
    builder: NotificationBuilder,
) -> Iterator[News]:
    """Yield news of the workflow's editions: ready, not written, or approved and now behind."""
    name = builder.workflow.name
    for each in (each for each in editions if each.workflow == name):
        key = f"edition/{each.run_id}/{each.status}"
        if each.status is ArticleStatus.REVIEW and not _was_approved(services, each):
            yield News(key, partial(builder.drafts_ready, [each]))
        elif each.status is ArticleStatus.FAILED:
            yield News(key, partial(builder.edition_failed, each))
    for lag in (each for each in lags if each.article.workflow == name):
        # A change is news once it is approved, and not at each edit on the way.
        is_settled = lag.other.status is not ArticleStatus.REVIEW
        if is_settled and _was_approved(services, lag.article):
            key = f"behind/{lag.article.id}/{lag.need}/{lag.other.revision}"
            yield News(key, partial(builder.edition_behind, lag))


def _was_approved(services: Services, article: Article) -> bool:
    """Tell whether any revision of the article is approved, or has been released."""
    deliveries = services.store.deliveries.of_article(article.id)
    return any(each.approved_revision or each.released_revision for each in deliveries)


def _weekly_summary_news(
    services: Services, workflow: str, builder: NotificationBuilder
) -> Iterator[News]:
    """Yield last week's summary once it is due, if the workflow had run and was not paused."""
    if not services.home.settings.weekly_summary:
        return
    monday = find_monday(services.today)
    due = datetime.combine(monday, _SUMMARY_AT, services.zone)
    is_due = due <= services.clock() and not services.store.pauses.covers(workflow, due)
    if is_due and services.store.runs.has_run_before(workflow, due):
        yield News(f"week/{workflow}/{monday}", builder.weekly_summary)


def _fault_fingerprint(fault: Fault) -> str:
    """Return a key shared by faults that differ only in titles, numbers and a service's words."""
    opening = _VARIABLE_PARTS.sub("", fault.message.partition("\n")[0]).partition(". ")[0]
    return f"{fault.kind}/{sha256(opening.encode()).hexdigest()[:8]}"

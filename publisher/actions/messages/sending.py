"""Sends each piece of news to each channel once, however many processes try."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from publisher.actions.messages.news import News, collect_news
from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.errors import PublisherError
from publisher.domain.parallel import map_in_threads
from publisher.notify.channel import Channel

BACK_OFF_MINUTES = (1, 5, 15, 60, 180)  # the last repeats while the news holds
CLAIM_DURATION = timedelta(minutes=5)


def channels_of(services: Services) -> list[Channel]:
    """Return a channel for each notification address in the settings, numbered from 1."""
    urls = (each.get_secret_value() for each in services.home.settings.notify)
    return [Channel(number, url) for number, url in enumerate(urls, 1)]


def open_channels(services: Services, workflows: Sequence[Workflow]) -> None:
    """Register each new channel, marking all current news as sent so that it gets no backlog."""
    sent = services.store.messages
    for channel in channels_of(services):
        if not sent.is_open(channel.key):
            sent.open(channel.key, [news.key for news in collect_news(services, workflows)])


def send_news(services: Services, workflows: Sequence[Workflow]) -> list[str]:
    """Send each channel the news that it has not had. Return an error for each that failed."""
    if not (channels := channels_of(services)):
        return []
    open_channels(services, workflows)
    failures = map_in_threads(
        partial(_send_to_channel, services, collect_news(services, workflows)), channels
    )
    return list(filter(None, failures))


def _send_to_channel(services: Services, news: Sequence[News], channel: Channel) -> str | None:
    """Claim and send the channel's unsent news. Return an error message, or None if all went.

    Stops at a failure, so that a dead service costs one wait. The rest go first next time.
    """
    sent = services.store.messages
    owed = sent.owed(channel.key, [each.key for each in news])
    for each in (each for each in news if each.key in owed):
        attempt = sent.claim(channel.key, each.key, services.clock() + CLAIM_DURATION)
        if attempt is None:
            continue
        try:
            channel.send(each.write())
        except PublisherError as error:
            wait = timedelta(minutes=BACK_OFF_MINUTES[min(attempt, len(BACK_OFF_MINUTES)) - 1])
            sent.failed(channel.key, each.key, str(error), services.clock() + wait)
            return f"A message to address {channel.number} was not sent. {error}"
        sent.handed_over(channel.key, each.key)
    return None

"""Times and costs as commands show them, and times as a person types them."""

import re
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from publisher.app import Services
from publisher.domain.errors import UsageError
from publisher.domain.runs import Spend
from publisher.domain.text import fold
from publisher.i18n import msg, plural
from publisher.sources.dates import parse_date

READERSHIP_FIGURES = ("reads", "shares", "likes", "comments", "follows", "finish_rate")


def format_iso_time(services: Services, moment: datetime | None) -> str | None:
    """Format a time as ISO 8601 in the home's time zone. None stays None."""
    return moment.astimezone(services.zone).isoformat(timespec="seconds") if moment else None


def format_iso_day(services: Services, day: date | None) -> str | None:
    """Format the start of a day as ISO 8601 in the home's time zone. None stays None."""
    return format_iso_time(services, datetime.combine(day, time(), services.zone) if day else None)


def format_local_time(services: Services, moment: datetime) -> str:
    """Format a time as "2027-03-01 08:00", in the home's time zone."""
    return f"{moment.astimezone(services.zone):%Y-%m-%d %H:%M}"


def format_cost(cost: float | None) -> str:
    """Format a cost in dollars, or say that the price is unknown."""
    return msg("price unknown") if cost is None else f"${cost:.4f}"


def format_spending(spend: Spend) -> str:
    """Format the number of model calls, their tokens and their cost as one line."""
    if not spend.calls:
        return msg("no model calls")
    return plural(
        "{count} model call, {tokens:,} tokens, {cost}",
        "{count} model calls, {tokens:,} tokens, {cost}",
        count=spend.calls,
        tokens=spend.tokens,
        cost=format_cost(spend.cost),
    )


def parse_time_option(
    option: str, typed: str, zone: ZoneInfo, *, needs_hour: bool = False
) -> datetime:
    """Parse an option's date and time, taking it to be in `zone` if it has no offset.

    With `needs_hour`, a date alone is refused.
    """
    moment = parse_date(typed, zone)
    has_hour = re.search(r"\d(?::\d|\s*(?:[ap]\.?m|[点时]))|t\d", fold(typed))
    if moment is None or (needs_hour and not has_hour):
        raise UsageError(
            msg(
                "{option}: {typed} is not a date with a time of day. Write it as 2027-03-01 08:00.",
                option=option,
                typed=repr(typed),
            )
        )
    return moment

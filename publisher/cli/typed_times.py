"""Parses a time typed on the command line."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from publisher.domain.errors import UsageError
from publisher.domain.text import fold
from publisher.sources.dates import read_date


def parse_time_option(
    option: str, typed: str, zone: ZoneInfo, *, needs_hour: bool = False
) -> datetime:
    """Parse an option's date and time, taking it to be in `zone` if it has no offset.

    With `needs_hour`, a date alone is refused.
    """
    moment = read_date(typed, zone)
    has_hour = re.search(r"\d(?::\d|\s*(?:[ap]\.?m|[点时]))|t\d", fold(typed))
    if moment is None or (needs_hour and not has_hour):
        raise UsageError(
            f"{option}: {typed!r} is not a date with a time of day. Write it as 2027-03-01 08:00."
        )
    return moment

"""Times, amounts and addresses as pages show them."""

from datetime import date, datetime

from babel.dates import format_date

from publisher.desk.site import services
from publisher.desk.words import _, language
from publisher.render.markdown import WEB_ADDRESS

_DAYS = {"zh": ("M月d日", "y年M月d日"), "en": ("d MMM", "d MMM y")}


def day(when: date | datetime) -> str:
    today = services().today
    when = when.astimezone(services().zone).date() if isinstance(when, datetime) else when
    near = {0: _("today"), -1: _("yesterday"), 1: _("tomorrow")}
    pattern = _DAYS[language()][when.year != today.year]
    return near.get((when - today).days) or format_date(when, pattern, language())


def moment(when: datetime) -> str:
    return f"{day(when)} {when.astimezone(services().zone):%H:%M}"


def full_day(when: date) -> str:
    return format_date(when, "full", {"zh": "zh", "en": "en_GB"}[language()])


def number(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}"


def money(usd: float | None) -> str:
    if usd is None:
        return _("price unknown")
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"


def web_address(url: str | None) -> str | None:
    """None unless it is safe as a link's target."""
    return url if url and WEB_ADDRESS.match(url) else None


FILTERS = {each.__name__: each for each in (day, moment, full_day, number, money, web_address)}

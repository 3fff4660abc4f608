"""The forms for what holds across the whole home: its time zone, its cap and its readers."""

from dataclasses import replace

from publisher.actions.settings.fields import derive_fields
from publisher.actions.settings.forms import SettingsForm
from publisher.config.home import Home
from publisher.config.models import DailyCap
from publisher.config.settings import DeskSettings, Settings
from publisher.i18n import msg


def make_cap_form() -> SettingsForm:
    """Return the form for the most that models may cost in a day."""
    return SettingsForm(msg("Daily cap"), derive_fields(DailyCap, "usd tokens"), ("daily_cap",))


def make_readers_form() -> SettingsForm:
    """Return the form for the audience and voice of every workflow that sets none of its own."""
    return SettingsForm(msg("Readers and tone"), derive_fields(Settings, "audience voice"))


def make_zone_form(home: Home, zones: dict[str, str]) -> SettingsForm:
    """Return the form for the time zone, which offers `zones` under their labels."""
    (field,) = derive_fields(Settings, "timezone")
    chosen = replace(field, kind="choice", choices=zones, default=home.settings.timezone.key)
    return SettingsForm(field.label, [chosen])


def make_links_form() -> SettingsForm:
    """Return the form for the address that links in messages lead to."""
    fields = derive_fields(DeskSettings, "public_url")
    return SettingsForm(msg("Links in messages"), fields, ("desk",))


def make_weekly_form() -> SettingsForm:
    """Return the form that switches the weekly message on or off."""
    return SettingsForm(msg("Weekly summary"), derive_fields(Settings, "weekly_summary"))

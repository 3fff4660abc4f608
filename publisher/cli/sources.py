"""`sources`: feeds, hot lists and folders."""

import click

from publisher.actions import sources as actions
from publisher.cli.invocation import Invocation, invoked, workflow_option
from publisher.cli.wiring import open_home, read_home
from publisher.config.sources import SourceSettings, is_web_address
from publisher.domain.errors import PublisherError
from publisher.net.http import Http
from publisher.sources.reading import read_source


@click.group()
def sources() -> None:
    """Add, test, poll, import and export feeds and hot lists."""


@sources.command()
@click.argument("source")
@click.option("--type", "type_")
@click.option("--timezone")
@invoked
def test(invocation: Invocation, source: str, type_: str | None, timezone: str | None) -> None:
    """Read one address, file, folder or hot list, whole. Nothing is stored."""
    given = {"url": source, "type": type_, "timezone": timezone}
    settings = SourceSettings.model_validate(given)
    zone = read_home(invocation).settings.timezone
    http = Http().trusting([source] if is_web_address(source) else [])
    items = read_source(settings, http, zone).items
    invocation.result = {
        "items": [
            {
                "title": item.title,
                "url": item.url,
                "published": item.published and item.published.isoformat(),
                "heat": item.heat,
            }
            for item in items
        ]
    }
    invocation.table(("Published", "Title"), [(item.published, item.title) for item in items])


@sources.command()
@workflow_option
@invoked
def poll(invocation: Invocation, workflow: str | None) -> None:
    """Read every source now, and store what is new."""
    polled = actions.poll_now(open_home(invocation, create=True), workflow)
    read, new = sum(each.served for each in polled), sum(each.new_items for each in polled)
    invocation.result = {"read": read, "broken": len(polled) - read, "new_items": new}
    invocation.say(f"Read {read} of {len(polled)} source(s): {new} new item(s).")
    if not read:
        raise PublisherError("No source could be read.", kind="sources")

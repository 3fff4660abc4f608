"""`sources`: feeds, hot lists and folders."""

import sys
from pathlib import Path

import click

from publisher.actions import sources as actions
from publisher.actions.opml import export_opml, import_opml
from publisher.app import Services, open_services
from publisher.cli.formats import format_iso_time, format_local_time
from publisher.cli.home import open_home, read_home, read_settings
from publisher.cli.invocation import Invocation, confirm, pass_invocation, workflow_option
from publisher.config.sources import SourceSettings
from publisher.domain.errors import PublisherError
from publisher.domain.labels import format_label
from publisher.domain.sources import SourceHealth
from publisher.domain.text import one_line
from publisher.i18n import join, msg
from publisher.sources.discovery import ListPageFound
from publisher.sources.opml import read_opml_file

_MAX_OFFERED_SHOWN = 10

_type_option = click.option(
    "--type", "type_", metavar="TYPE", help="What it is, such as weibo. Default: a feed."
)


@click.group()
def sources() -> None:
    """Add, remove, test, poll, pause, import and export feeds and hot lists."""


@sources.command()
@click.argument("source")
@_type_option
@click.option("--timezone", metavar="ZONE", help="Of dates that name none. Default: the home's.")
@pass_invocation
def test(invocation: Invocation, source: str, type_: str | None, timezone: str | None) -> None:
    """Read one address, file, folder or hot list, whole. Nothing is stored."""
    home = read_settings(invocation)
    listing = actions.try_source(home, source, {"type": type_, "timezone": timezone})
    items = [
        {
            "title": item.title,
            "url": item.url,
            "published": item.published and item.published.isoformat(timespec="seconds"),
            "heat": int(item.heat) if item.heat and item.heat % 1 == 0 else item.heat,
        }
        for item in listing.items
    ]
    invocation.result = {"name": listing.name, "items": items}
    if items and not invocation.as_json:
        rows = [(i["published"], i["heat"], f"{i['title']}  {i['url'] or ''}") for i in items]
        invocation.table((msg("Published"), msg("Heat"), msg("Title and link")), rows)
    invocation.say(msg("{name}: {count} item(s).", name=listing.name, count=len(items)))


@sources.command()
@click.argument("address")
@_type_option
@click.option("--name", help="What to call it. Default: its own title.")
@click.option("--weight", metavar="NUMBER", help="Above 1 ranks its stories higher.")
@click.option(
    "--include", metavar="WORDS", multiple=True, help="Keep only items with one of these."
)
@click.option("--exclude", metavar="WORDS", multiple=True, help="Drop items with one of these.")
@workflow_option
@pass_invocation
def add(
    invocation: Invocation,
    address: str,
    type_: str | None,
    name: str | None,
    weight: str | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    workflow: str | None,
) -> None:
    """Follow a site, a feed, a folder, or a hot list such as weibo."""
    home = read_home(invocation)
    options = {
        "type": type_,
        "name": name and one_line(name),
        "weight": weight,
        "include": one_line(", ".join(include)),
        "exclude": one_line(", ".join(exclude)),
    }
    try:
        added = actions.add_source(home, workflow, address, options)
    except ListPageFound as found:
        if not _offer_list_page(invocation, found):
            raise
        added = actions.add_source(home, workflow, found.url, options | {"type": "page"})
    url, listing = actions.display_address(added.source), added.listing
    title = added.source.name or (listing and listing.name)
    invocation.result = {
        "added": added.is_new,
        "url": url,
        "type": added.source.type,
        "name": title,
        "listed": listing and len(listing.items),
    }
    file = home.workflow_file(home.resolve_workflow_name(workflow))
    if added.is_new and listing:
        invocation.say(
            msg(
                "Added {name} ({url}) to {file}. It lists {count} item(s).",
                name=title,
                url=url,
                file=file,
                count=len(listing.items),
            )
        )
    else:
        invocation.say(
            msg(
                "{url} is already followed. To change its settings, edit {file}.",
                url=url,
                file=file,
            )
        )


def _offer_list_page(invocation: Invocation, found: ListPageFound) -> bool:
    """Show the articles found on a page with no feed, and at a terminal offer to follow it."""
    items = found.listing.items
    invocation.result = {"found": [{"title": each.title, "url": each.url} for each in items]}
    if invocation.as_json:
        return False
    rows = [
        (each.published and each.published.date(), f"{each.title}  {each.url}") for each in items
    ]
    invocation.table((msg("Published"), msg("Title and link")), rows[:_MAX_OFFERED_SHOWN])
    question = msg("It has no feed. Follow its {count} article links instead?", count=len(items))
    return sys.stdin.isatty() and confirm(question, default=True)


@sources.command()
@click.argument("source")
@workflow_option
@pass_invocation
def remove(invocation: Invocation, source: str, workflow: str | None) -> None:
    """Take a source, with its settings, out of the workflow. Give its address or name."""
    services = open_home(invocation, quietly=True)
    loaded = services.home.workflow(workflow)
    found = actions.find_source(services, loaded, source)
    actions.stop_following(services, loaded.name, found)
    invocation.result = {"url": actions.display_address(found), "removed": True}
    invocation.say(
        msg(
            "Removed {source} from {file}.",
            source=found.key,
            file=services.home.workflow_file(loaded.name),
        )
    )


@sources.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@workflow_option
@pass_invocation
def import_(invocation: Invocation, file: Path, workflow: str | None) -> None:
    """Follow every feed in an OPML file. Importing it again changes nothing."""
    imported = import_opml(read_home(invocation), workflow, read_opml_file(file), str(file))
    invocation.result = dict(vars(imported))
    for row in imported.unusable:
        invocation.say(msg("Skipped: {row}.", row=row))
    invocation.say(
        msg(
            "Added {added} feed(s); {duplicates} duplicate(s), {unusable} unusable. "
            "`publisher sources poll` shows which ones work.",
            added=imported.added,
            duplicates=imported.duplicates,
            unusable=len(imported.unusable),
        )
    )


@sources.command()
@workflow_option
@pass_invocation
def export(invocation: Invocation, workflow: str | None) -> None:
    """Print the feeds as OPML, for a feed reader."""
    exported = export_opml(open_services(read_home(invocation), create=False), workflow)
    invocation.result = dict(vars(exported))
    invocation.say(exported.opml)
    for line in exported.left_out:
        invocation.tell(msg("Left out: {source}.", source=line))


@sources.command("list")
@workflow_option
@pass_invocation
def list_(invocation: Invocation, workflow: str | None) -> None:
    """Show each source, when it was last read, and what is wrong with it."""
    services = open_home(invocation)
    loaded = services.home.workflow(workflow)
    followed = actions.list_sources(services, loaded)
    invocation.result = {
        "sources": [_source_to_json(services, f.source, f.health) for f in followed]
    }
    for each in followed:
        invocation.say(_format_source(services, each.source, each.health))
    if not loaded.settings.reads_sources:
        invocation.say(actions.NEEDS_NO_SOURCES)
    elif not followed:
        invocation.say(msg("No sources yet. Add one with `publisher sources add ADDRESS`."))


@sources.command()
@click.argument("source")
@workflow_option
@pass_invocation
def pause(invocation: Invocation, source: str, workflow: str | None) -> None:
    """Stop reading a source and offering its items. Give its address or name."""
    _set_paused(invocation, source, workflow, paused=True)


@sources.command()
@click.argument("source")
@workflow_option
@pass_invocation
def resume(invocation: Invocation, source: str, workflow: str | None) -> None:
    """Read a paused source again."""
    _set_paused(invocation, source, workflow, paused=False)


def _set_paused(invocation: Invocation, typed: str, workflow: str | None, *, paused: bool) -> None:
    """Pause or resume the typed source, and print the result."""
    services = open_home(invocation, create=True)
    loaded = services.home.workflow(workflow)
    source = actions.find_source(services, loaded, typed)
    actions.set_paused(services, loaded.name, source, paused)
    invocation.result = {"url": actions.display_address(source), "paused": paused}
    if paused:
        invocation.say(msg("Paused {source}.", source=source.key))
    else:
        invocation.say(msg("Resumed {source}.", source=source.key))


@sources.command()
@click.option("--force", is_flag=True, help="Ask resting sources too.")
@workflow_option
@pass_invocation
def poll(invocation: Invocation, force: bool, workflow: str | None) -> None:
    """Read the sources now, and store what is new."""
    services = open_home(invocation, create=True)
    polled = actions.poll_now(services, workflow, force=force)
    read, new = sum(p.served for _, p in polled), sum(p.new_items for _, p in polled)
    invocation.result = {
        "read": read,
        "broken": len(polled) - read,
        "new_items": new,
        "sources": [
            _source_to_json(services, source, p.health)
            | {"read": p.served, "new_items": p.new_items}
            for source, p in polled
        ],
    }
    for source, each in polled:
        if each.health.fault:
            invocation.say(_format_source(services, source, each.health))
            if each.served:
                invocation.say("    " + msg("Its fallback was read instead."))
    invocation.say(
        msg(
            "Read {read} of {count} source(s): {new} new item(s).",
            read=read,
            count=len(polled),
            new=new,
        )
    )
    if not read:
        fault = polled[0][1].health.fault
        message = join(" ", [msg("No source could be read."), fault.message if fault else ""])
        raise PublisherError(message, kind="sources")


def _source_to_json(
    services: Services, source: SourceSettings, health: SourceHealth
) -> dict[str, object]:
    """Return a source's settings and polling health as JSON."""
    return {
        "url": actions.display_address(source),
        "type": source.type,
        "list": source.list,
        "name": source.name or health.name,
        "weight": source.weight,
        "include": source.include,
        "exclude": source.exclude,
        "status": health.status,
        "last_success": format_iso_time(services, health.last_success),
        "listed": health.listed if health.last_success else None,
        "failures": health.failures,
        "error": health.fault and vars(health.fault),
        "retries": format_iso_time(services, health.resting_until),
    }


def _format_source(services: Services, source: SourceSettings, health: SourceHealth) -> str:
    """Format a source as text: its status, its last read and any failure."""
    label = "  ".join(dict.fromkeys(filter(None, [source.name or health.name, source.key])))
    details = [msg("Never read.")]
    if health.last_success:
        when = format_local_time(services, health.last_success)
        details = [msg("Last read {when}, with {count} item(s).", when=when, count=health.listed)]
    if health.fault:
        details.append(
            msg(
                "Failed {count} time(s) in a row: {problem}",
                count=health.failures,
                problem=health.fault.message,
            )
        )
    if until := health.resting_until:
        details.append(
            msg(
                "It is tried again from {when}; `publisher sources poll --force` does it now.",
                when=format_local_time(services, until),
            )
        )
    heading = msg("[{status}]  {name}", status=format_label(health.status), name=label)
    return join("\n    ", [heading, *details])

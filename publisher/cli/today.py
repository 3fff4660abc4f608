"""`today`: all that needs a person, as on the desk."""

from shlex import quote
from typing import Any

import click

from publisher.actions import attention
from publisher.actions.attention.articles import MAX_DRAFTS
from publisher.actions.attention.deliveries import list_scheduled_posts
from publisher.actions.attention.entries import Action, Kind, TodayEntry
from publisher.actions.missing_reads import list_articles_without_reads
from publisher.app import Services
from publisher.cli.formats import format_iso_time
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import Invocation, pass_invocation
from publisher.cli.reminders import format_unread_lines, unread_posts_to_json
from publisher.cli.schedule_views import print_pauses, print_scheduled_posts
from publisher.domain.text import one_line
from publisher.i18n import join, msg

# What follows `publisher` to settle an entry, or to show how.
_COMMANDS = {
    Action.REVIEW: "drafts show {article}",
    Action.SEE_CHANGE: "drafts show {article}",
    Action.SETTLE: "drafts show {article}",
    Action.SEND: "drafts show {article}",
    Action.PASTE: "drafts paste {article}",
    Action.OPEN_EXPORT: "drafts show {article}",
    Action.PUBLISH_NOW: "drafts approve {article}",
    Action.PUBLISH_THERE: "drafts show {article}",
    Action.TRY_AGAIN: "resume",
    Action.FOLLOW_EDITION: "drafts show {article}",
    Action.WITHDRAW: "drafts withdraw {article}",
    Action.REJECT: "drafts reject {article}",
    Action.ANSWER: "runs confirm {run}",
    Action.RETRY_RUN: "runs retry {run}",
    Action.OPEN_CARDS: "cards show {article}",
    Action.BACK_UP: "db backup",
    Action.FIX_SOURCES: "sources list --workflow {workflow}",
    Action.SYNC: "metrics sync --workflow {workflow}",
    Action.IMPORT_AGAIN: "archive imports",
    Action.MATCH_READS: "metrics matches --workflow {workflow}",
    Action.RAISE_CAP: "runs show {run}",
    Action.FIX_SETTINGS: "doctor",
    Action.RESTART: "serve",
    Action.DISMISS: "today --dismiss {key}",
}


@click.command()
@click.option("--dismiss", "key", metavar="KEY", help="Take the entry with this key off the list.")
@pass_invocation
def today(invocation: Invocation, key: str | None) -> None:
    """List all that needs a person, the most urgent first."""
    services, editor = open_home(invocation), get_editor_name()
    workflows, mistakes = attention.read_workflows(services)
    if key:
        attention.dismiss(services, workflows, key, editor)
    entries = attention.list_entries(services, workflows, editor=editor, mistakes=mistakes)
    for entry in entries:
        _print_entry(invocation, entry)
    if not entries:
        invocation.say(msg("Nothing waits for you"))
    elif sum(each.kind is Kind.DRAFT for each in entries) > MAX_DRAFTS:
        invocation.say(msg("`publisher drafts list` has any more drafts."))
    invocation.result = {
        "entries": [_entry_to_json(services, each) for each in entries],
        "paused": print_pauses(invocation, services, [each.name for each in workflows]),
        "scheduled": print_scheduled_posts(invocation, services, list_scheduled_posts(services)),
    }
    unread = list_articles_without_reads(services)
    invocation.result["unread"] = unread_posts_to_json(services, unread)
    for line in format_unread_lines(unread):
        invocation.say(line)


def _print_entry(invocation: Invocation, entry: TodayEntry) -> None:
    subject = one_line(entry.article.title) if entry.article else entry.workflow
    invocation.say(join(" · ", filter(None, [entry.heading, subject, entry.destination])))
    if entry.detail and entry.kind is not Kind.DRAFT:
        invocation.say("  " + one_line(invocation.translate(entry.detail)))
    invocation.say(f"  → {_format_command(entry, entry.action)}")
    if entry.keys and entry.action is not Action.DISMISS:
        invocation.say(f"    {_format_command(entry, Action.DISMISS)}")


def _format_command(entry: TodayEntry, action: Action) -> str:
    return "publisher " + _COMMANDS[action].format(
        article=entry.article and entry.article.id,
        run=entry.run_id,
        workflow=quote(entry.workflow or ""),
        key=quote(entry.keys[0]) if entry.keys else "",
    )


def _entry_to_json(services: Services, entry: TodayEntry) -> dict[str, Any]:
    return {
        "kind": entry.kind,
        "heading": entry.heading,
        "detail": entry.detail,
        "action": entry.action,
        "command": _format_command(entry, entry.action),
        "key": entry.keys[0] if entry.keys else None,
        "workflow": entry.workflow,
        "article": entry.article and str(entry.article.id),
        "title": entry.article and entry.article.title,
        "run": entry.run_id and str(entry.run_id),
        "destination": entry.destination,
        "since": format_iso_time(services, entry.since),
        "next_try": format_iso_time(services, entry.next_try),
    }

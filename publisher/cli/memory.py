"""`memory`: what the prompts are told."""

import click

from publisher.actions.memory import forget_note, set_note
from publisher.cli import views
from publisher.cli.invocation import Invocation, invoked, workflow_option
from publisher.cli.wiring import open_home
from publisher.config.prompts import fill
from publisher.domain.journal import to_json
from publisher.domain.text import language_of
from publisher.memory.digest import digest_of
from publisher.steps.recalling import recall_for

_EPISODES_SHOWN = 10


@click.group()
def memory() -> None:
    """See and change what the prompts are told."""


@memory.command()
@workflow_option
@invoked
def show(invocation: Invocation, workflow: str | None) -> None:
    """Show the digest that the next run's topic agent gets, and the latest runs."""
    services = open_home(invocation)
    chosen, memories = services.home.workflow(workflow), services.store.memories
    digest = digest_of(memories, chosen.name, services.zone)
    text = fill(chosen.prompts, chosen.settings.language or "en", "memory", memory=digest)
    episodes = memories.episodes(chosen.name, _EPISODES_SHOWN)
    invocation.result = {
        "digest": text,
        "notes": memories.notes(chosen.name),
        "episodes": [
            {"run": str(each.run_id), "at": views.iso(services, each.at), "outcome": each.outcome}
            | {"topics": each.topics, "titles": each.titles}
            | {"tokens": each.tokens, "cost": each.cost}
            for each in episodes
        ],
    }
    invocation.say(text or "Memory is empty.")
    if episodes:
        rows = [
            (e.run_id, e.outcome, e.tokens, views.money(e.cost), " | ".join(e.titles))
            for e in episodes
        ]
        invocation.say()
        invocation.table(("Run", "Outcome", "Tokens", "Cost", "Titles"), rows)


@memory.command()
@click.argument("words", nargs=-1, required=True)
@workflow_option
@invoked
def search(invocation: Invocation, words: tuple[str, ...], workflow: str | None) -> None:
    """Find past articles and notes."""
    services = open_home(invocation)
    chosen = services.home.workflow(workflow)
    query = " ".join(words)
    found = recall_for(services, chosen.name).search(query)
    articles = [vars(each) | {"id": each.id and str(each.id)} for each in found.articles]
    invocation.result = vars(found) | {"articles": to_json(articles)}
    language = chosen.settings.language or language_of(query)
    invocation.say(fill(chosen.prompts, language, "recall", found=found))


@memory.command("set")
@click.argument("key")
@click.argument("text")
@workflow_option
@invoked
def set_(invocation: Invocation, key: str, text: str, workflow: str | None) -> None:
    """Keep a standing note for the agents, such as: tone "No exclamation marks"."""
    services = open_home(invocation, create=True)
    name = services.home.workflow_name(workflow)
    set_note(services, name, key, text)
    invocation.result = {"notes": services.store.memories.notes(name)}
    invocation.say(f"Noted under {key}.")


@memory.command()
@click.argument("key")
@workflow_option
@invoked
def forget(invocation: Invocation, key: str, workflow: str | None) -> None:
    """Delete a note."""
    services = open_home(invocation)
    name = services.home.workflow_name(workflow)
    forget_note(services, name, key)
    invocation.result = {"notes": services.store.memories.notes(name)}
    invocation.say(f"Forgot {key}.")

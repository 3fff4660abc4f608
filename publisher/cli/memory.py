"""`memory`: what the prompts are told."""

from dataclasses import replace

import click

from publisher.actions import memory as actions
from publisher.app import Services
from publisher.cli.formats import format_cost, format_iso_time
from publisher.cli.home import open_home
from publisher.cli.invocation import (
    Invocation,
    all_workflows_option,
    pass_invocation,
    workflow_option,
)
from publisher.config.templates import render_prompt
from publisher.domain.journal import to_json
from publisher.domain.labels import format_label
from publisher.domain.memories import Lesson, Note
from publisher.domain.text import detect_language
from publisher.i18n import join, msg
from publisher.memory.recall import MAX_PAGE, PAGE_SIZE, search_memories
from publisher.pipeline.recall import build_recall
from publisher.runs.renamed_workflows import describe_open_rename

_MAX_EPISODES = 10


@click.group()
def memory() -> None:
    """See and change what the prompts are told."""


@memory.command()
@workflow_option
@pass_invocation
def show(invocation: Invocation, workflow: str | None) -> None:
    """Show what the next run's agents will be told, the notes and lessons, and the latest runs."""
    services = open_home(invocation)
    preview = _set_memory_result(invocation, services, workflow)
    episodes = services.store.memories.episodes(
        services.home.resolve_workflow_name(workflow), _MAX_EPISODES
    )
    invocation.result["episodes"] = [
        {"run": str(each.run_id), "at": format_iso_time(services, each.at), "outcome": each.outcome}
        | {name: getattr(each, name) for name in ("topics", "titles", "tokens", "cost")}
        for each in episodes
    ]
    sections = [
        msg("== The {agent} agent is told ==", agent=format_label(agent)) + f"\n{text}"
        for agent, text in preview.prompt_texts.items()
        if text
    ]
    if question := describe_open_rename(services, services.home.resolve_workflow_name(workflow)):
        invocation.tell(question)
    invocation.say(join("\n\n", sections) or msg("Memory is empty."))
    entries: list[Note | Lesson] = [*preview.notes, *preview.lessons]
    if entries:
        invocation.say()
        invocation.table(
            (msg("Key"), msg("State"), msg("Origin"), msg("Content")),
            [_make_memory_row(preview, e) for e in entries],
        )
    if episodes:
        rows = [
            (e.run_id, format_label(e.outcome), e.tokens, format_cost(e.cost), " | ".join(e.titles))
            for e in episodes
        ]
        invocation.say()
        invocation.table(
            (msg("Run"), msg("Outcome"), msg("Tokens"), msg("Cost"), msg("Titles")), rows
        )


def _make_memory_row(preview: actions.MemoryPreview, entry: Note | Lesson) -> tuple[str, ...]:
    """Return a note's or lesson's row for the `memory show` table."""
    room = msg("told") if preview.has_room_for(entry) else msg("no room")
    state = join(", ", [msg("pinned") if entry.pinned else "", room])
    if isinstance(entry, Note):
        return entry.key, state, msg("you"), entry.value
    return entry.key, state, msg("{count} article(s)", count=len(entry.articles)), entry.text


def _set_memory_result(
    invocation: Invocation, services: Services, workflow: str | None
) -> actions.MemoryPreview:
    """Set the command's JSON result to a preview of the workflow's memory, and return that."""
    preview = actions.preview_memory(services, services.home.workflow(workflow))
    entries: list[Note | Lesson] = [*preview.notes, *preview.lessons]
    invocation.result = {
        "digest": preview.prompt_texts["topic"],
        "told": preview.prompt_texts,
        "notes": {note.key: note.value for note in preview.notes},
        "lessons": [
            {"key": each.key, "text": each.text, "articles": list(map(str, each.articles))}
            for each in preview.lessons
        ],
        "pinned": [each.key for each in entries if each.pinned],
        "no_room": [each.key for each in entries if not preview.has_room_for(each)],
    }
    return preview


def _print_change(
    invocation: Invocation, services: Services, workflow: str | None, done: str
) -> None:
    """Print `done`, set the JSON result, and warn of any notes or lessons that do not fit."""
    _set_memory_result(invocation, services, workflow)
    invocation.say(done)
    if isinstance(left := invocation.result["no_room"], list) and left:
        invocation.tell(
            msg(
                "The prompts have no room for: {keys}. Pin what matters, or forget some.",
                keys=join(", ", left),
            )
        )


@memory.command()
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--page", type=click.IntRange(1, MAX_PAGE), default=1, help="Which page of results to show."
)
@click.option("--limit", type=click.IntRange(1, 1000), default=PAGE_SIZE, help="How many to show.")
@all_workflows_option
@pass_invocation
def search(
    invocation: Invocation, words: tuple[str, ...], page: int, limit: int, workflow: str | None
) -> None:
    """Find past articles and notes."""
    services = open_home(invocation)
    names = [] if workflow else services.home.workflow_names()
    chosen = [services.home.workflow(name) for name in names] or [services.home.workflow(workflow)]
    query = " ".join(words)
    recalls = [build_recall(services, each.name) for each in chosen]
    found = search_memories(recalls, query, page, limit)
    articles = [
        vars(each) | {"id": each.id and str(each.id), "post": each.post and str(each.post)}
        for each in found.articles
    ]
    invocation.result = vars(found) | {"articles": to_json(articles)}
    if page > 1 and not (found.articles or found.notes):
        invocation.say(msg("There are no more results."))
        return
    numbered = tuple(
        replace(each, title=f"{each.title} (archive:{each.post})") if each.post else each
        for each in found.articles
    )
    language = chosen[0].settings.language or detect_language(query)
    shown = replace(found, articles=numbered, more=False)  # A model is told in other words.
    invocation.say(render_prompt(chosen[0].prompts, language, "recall", found=shown))
    if found.more:
        invocation.tell(msg("There are more. Add --page {page} to see them.", page=page + 1))


@memory.command("set")
@click.argument("key")
@click.argument("text")
@workflow_option
@pass_invocation
def set_(invocation: Invocation, key: str, text: str, workflow: str | None) -> None:
    """Keep a standing note, such as: tone "No exclamation marks". Or reword lesson-3."""
    services = open_home(invocation, create=True)
    actions.remember(services, services.home.resolve_workflow_name(workflow), key, text)
    _print_change(invocation, services, workflow, msg("Noted under {key}.", key=key))


@memory.command()
@click.argument("key")
@workflow_option
@pass_invocation
def pin(invocation: Invocation, key: str, workflow: str | None) -> None:
    """Put a note or lesson first. No model changes or drops a pinned lesson."""
    services = open_home(invocation)
    actions.pin(services, services.home.resolve_workflow_name(workflow), key, True)
    _print_change(invocation, services, workflow, msg("Pinned {key}.", key=key))


@memory.command()
@click.argument("key")
@workflow_option
@pass_invocation
def unpin(invocation: Invocation, key: str, workflow: str | None) -> None:
    """Let a pinned note or lesson take its turn with the others again."""
    services = open_home(invocation)
    actions.pin(services, services.home.resolve_workflow_name(workflow), key, False)
    _print_change(invocation, services, workflow, msg("Unpinned {key}.", key=key))


@memory.command()
@click.argument("key")
@workflow_option
@pass_invocation
def forget(invocation: Invocation, key: str, workflow: str | None) -> None:
    """Delete a note, or a lesson, which is then not learnt again."""
    services = open_home(invocation)
    actions.forget(services, services.home.resolve_workflow_name(workflow), key)
    _print_change(invocation, services, workflow, msg("Forgot {key}.", key=key))

"""Memory: what tomorrow's prompts will be told, and the notes and lessons behind it."""

from dataclasses import replace
from functools import partial
from typing import cast

from flask import Blueprint, g, render_template, request, url_for

from publisher.actions import memory as actions
from publisher.desk.access import needs
from publisher.desk.context import (
    get_daemon,
    get_services,
    get_workflow,
    paginate,
    read_number,
    read_page_slice,
    read_search_text,
)
from publisher.desk.forms import FormResult, form_action
from publisher.desk.localization import _, get_language
from publisher.desk.seen import NO_STATE, Facts, Values, Watch, fingerprint
from publisher.domain.memories import Lesson, Note
from publisher.domain.roles import Role
from publisher.domain.text import one_line
from publisher.i18n import msg
from publisher.memory.digest import MAX_NOTE_LENGTH
from publisher.pipeline.learn import MAX_LESSON_LENGTH
from publisher.pipeline.recall import build_recall

blueprint = Blueprint("memory", __name__, url_prefix="/memory")
_FOUND_PER_PAGE = 8  # Each post is read through for its best passage.


@blueprint.get("")
@needs(Role.WRITER)
def show() -> str:
    """Show a workflow's notes and lessons and what its next run will be told, or search results."""
    services, workflow, words = get_services(), get_workflow(), read_search_text()
    render = partial(
        render_template, "memory.html", workflow=workflow, workflows=get_daemon().workflows()
    )
    if words and request.method == "GET":
        page = read_number("page") or 1
        found = build_recall(services, workflow.name).search(words, page, _FOUND_PER_PAGE)
        return render(words=words, found=found, page=page)
    tomorrow = actions.preview_memory(services, workflow, get_language())
    taught_by = {article for lesson in tomorrow.lessons for article in lesson.articles}
    return render(
        tomorrow=tomorrow,
        notes=paginate(tomorrow.notes[read_page_slice()]),
        titles=services.store.memories.titles(taught_by),
        words="",
        found=None,
        max_lengths={
            "key": actions.MAX_KEY_LENGTH,
            "note": MAX_NOTE_LENGTH,
            "lesson": MAX_LESSON_LENGTH,
        },
    )


def _form_values(*names: str) -> list[str]:
    """Return the values of these form fields, with "" for a missing one."""
    return [request.form.get(name, "") for name in names]


def _back_to_memory(message: str) -> FormResult:
    """Return a form result that goes back to the same page of memory, with a message."""
    start = read_number("start")
    return FormResult(url_for("memory.show", workflow=get_workflow().name, start=start), message)


def _find_entry(key: str) -> Note | Lesson | None:
    """Return the workflow's note or lesson with this key. A page reads them all only once."""
    if "memory_entries" not in g:
        store, name = get_services().store, get_workflow().name
        listed: list[Note | Lesson] = [*store.lessons.active(name), *store.memories.notes(name)]
        g.memory_entries = {each.key: each for each in listed}
    return cast(Note | Lesson | None, g.memory_entries.get(key))


def _find_text(key: str) -> str:
    """Return what the note or lesson with this key says, or "" if there is none."""
    entry = _find_entry(key)
    return entry.value if isinstance(entry, Note) else entry.text if entry else ""


def _explain_entry(seen: Facts, now: Facts, values: Values) -> str | None:
    text = _find_text(values["key"])
    if text == one_line(values.get("text", "")):  # It is reworded, or deleted, as is wanted.
        return None
    if not text:
        return msg("Since you opened this page, it has been deleted.")
    return msg("Since you opened this page, it has been changed to “{text}”.", text=text)


_ENTRY = Watch(lambda values: {"text": fingerprint(_find_text(values["key"]))}, _explain_entry)


@blueprint.post("/notes")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def add_note() -> FormResult:
    """Store a new note, which is a standing instruction to the agents."""
    actions.add_note(get_services(), get_workflow().name, *_form_values("key", "text"))
    return _back_to_memory(_("Saved."))


@blueprint.post("/lessons")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def add_lesson() -> FormResult:
    """Store a lesson of style that the editor wrote."""
    actions.add_lesson(get_services(), get_workflow().name, *_form_values("text"))
    return _back_to_memory(_("Saved."))


@blueprint.post("/reword")
@needs(Role.EDITOR)
@form_action(show, _ENTRY)
def reword() -> FormResult:
    """Change the text of a note or lesson."""
    key, text = _form_values("key", "text")
    actions.reword(get_services(), get_workflow().name, key, _find_text(key), text)
    return _back_to_memory(_("Saved."))


@blueprint.post("/pin")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def pin() -> FormResult:
    """Pin or unpin a note or lesson."""
    key, pinned = _form_values("key", "pinned")
    actions.pin(get_services(), get_workflow().name, key, pinned == "yes")
    return _back_to_memory(_("Saved."))


@blueprint.post("/forget")
@needs(Role.EDITOR)
@form_action(show, _ENTRY)
def forget() -> FormResult:
    """Delete a note or lesson."""
    [key], workflow = _form_values("key"), get_workflow().name
    if not (entry := _find_entry(key)):
        return _back_to_memory(_("Nothing was changed."))
    actions.forget(get_services(), workflow, key)
    result = _back_to_memory(msg("Deleted “{text}”.", text=_find_text(key)))
    return replace(result, undo=lambda: actions.put_back(get_services(), workflow, entry))

"""Memory: what tomorrow's prompts will be told, and the notes and lessons behind it."""

from flask import Blueprint, render_template, request, url_for

from publisher.actions import memory as actions
from publisher.desk.forms import Done, acts
from publisher.desk.site import chosen_workflow, number_asked, services, site
from publisher.desk.slices import slice_of, span_asked, words_asked
from publisher.desk.words import _, language
from publisher.memory.digest import MAX_NOTE_LENGTH
from publisher.pipeline.learn import MAX_LESSON_LENGTH
from publisher.pipeline.recall import build_recall

page = Blueprint("memory", __name__, url_prefix="/memory")


@page.get("")
def show() -> str:
    ours, workflow, words = services(), chosen_workflow(), words_asked()
    tomorrow = actions.preview_memory(ours, workflow, language())
    taught_by = {article for lesson in tomorrow.lessons for article in lesson.articles}
    return render_template(
        "memory.html",
        workflow=workflow,
        workflows=site().workflows(),
        tomorrow=tomorrow,
        notes=slice_of(tomorrow.notes[span_asked()]),
        titles=ours.store.memories.titles(taught_by),
        words=words,
        found=build_recall(ours, workflow.name).search(words) if words else None,
        most={"key": actions.MAX_KEY_LENGTH, "note": MAX_NOTE_LENGTH, "lesson": MAX_LESSON_LENGTH},
    )


def _form_values(*names: str) -> list[str]:
    """Return the values of these form fields, with "" for a missing one."""
    return [request.form.get(name, "") for name in names]


def _back_to_memory(message: str) -> Done:
    """Return a form result that goes back to the same page of memory, with a message."""
    start = number_asked("start")
    return Done(url_for("memory.show", workflow=chosen_workflow().name, start=start), message)


@page.post("/notes")
@acts(show)
def add_note() -> Done:
    actions.add_note(services(), chosen_workflow().name, *_form_values("key", "text"))
    return _back_to_memory(_("Saved."))


@page.post("/lessons")
@acts(show)
def add_lesson() -> Done:
    actions.add_lesson(services(), chosen_workflow().name, *_form_values("text"))
    return _back_to_memory(_("Saved."))


@page.post("/reword")
@acts(show)
def reword() -> Done:
    actions.reword(services(), chosen_workflow().name, *_form_values("key", "was", "text"))
    return _back_to_memory(_("Saved."))


@page.post("/pin")
@acts(show)
def pin() -> Done:
    key, pinned = _form_values("key", "pinned")
    actions.pin(services(), chosen_workflow().name, key, pinned == "yes")
    return _back_to_memory(_("Saved."))


@page.post("/forget")
@acts(show)
def forget() -> Done:
    actions.forget(services(), chosen_workflow().name, *_form_values("key"))
    return _back_to_memory(_("Deleted."))

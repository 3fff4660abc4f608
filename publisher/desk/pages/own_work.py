"""The pages for an editor's own work: material to write from, and a finished article."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING

from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from publisher.actions import drafts
from publisher.articles.images import attach_images, store_images
from publisher.desk.access import needs
from publisher.desk.context import get_daemon, get_editor, get_services
from publisher.desk.forms import FormResult, form_action, http_status
from publisher.desk.localization import _
from publisher.desk.run_form import list_input_fields, read_typed_inputs
from publisher.desk.seen import NO_STATE
from publisher.domain.articles import Format
from publisher.domain.errors import Fault, PublisherError, UsageError
from publisher.domain.journal import from_json, to_json
from publisher.domain.posts import Content
from publisher.domain.roles import Role
from publisher.domain.text import one_line, shorten
from publisher.i18n import join, msg

if TYPE_CHECKING:  # The readers of documents are slow to import.
    from publisher.actions.own_material import Piece

blueprint = Blueprint("own_work", __name__)

_MAX_PROBLEMS_SHOWN = 5


@blueprint.get("/articles/write")
@needs(Role.WRITER)
def show_material() -> str:
    """Show the form for notes and files, with any that have been read already."""
    from publisher.actions.own_material import choose_language

    workflows = [each for each in get_daemon().workflows() if each.settings.find_step("pick")]
    names = [each.name for each in workflows]
    chosen = request.values.get("workflow", "")
    chosen = chosen if chosen in names else next(iter(names), "")
    files, notes = g.get("files", []), g.get("notes")
    pieces = [*files, *filter(None, [notes])]
    return render_template(
        "own_work/material.html",
        workflows=names,
        chosen=chosen,
        # A browser cannot be given its files back, so their text travels in the form.
        files=[(each, json.dumps(to_json(each), ensure_ascii=False)) for each in files],
        notes=notes,
        inputs=list_input_fields(workflows[names.index(chosen)]) if chosen else [],
        article_language=choose_language(get_services(), chosen, pieces) if chosen else "en",
    )


@blueprint.post("/articles/write")
@needs(Role.WRITER)
def send_material() -> ResponseReturnValue:
    """Start the article, or only show what would be used if that button was pressed."""
    if "preview" not in request.form:
        return _start_article()
    try:
        _read_pieces()
    except PublisherError as error:
        g.refusal = Fault.from_error(error)
        return show_material(), http_status(error)
    return show_material()


@form_action(show_material, NO_STATE)
def _start_article() -> FormResult:
    from publisher.actions.own_material import Assignment, start_own_article

    form, pieces = request.form, _read_pieces()
    assignment = Assignment(
        [replace(each, credit=each.credit or form.get("credit", "")) for each in pieces],
        form.get("links", ""),
        form.get("angle", ""),
        next((each for each in Format if each == form.get("format")), None),
        "search" in form,
        read_typed_inputs(get_services().home.workflow(form.get("workflow"))),
    )
    run = start_own_article(get_services(), form.get("workflow"), assignment)
    # These travel in a cookie. The run's page says how much was off the record, and where.
    scans = [join(": ", [p.name, p.describe_gaps()[-1]]) for p in pieces if p.scanned_pages]
    return FormResult(url_for("runs.show", run_id=run.id), _("The run has started."), tuple(scans))


def _read_pieces() -> list[Piece]:
    """Read the form's files and notes. Those that can be read are kept even if others cannot."""
    from publisher.actions import own_material

    g.files, problems = _load_kept_files(), []
    for upload in request.files.getlist("files"):
        if name := shorten(one_line(upload.filename or ""), 100):
            try:
                piece = own_material.read_file_piece(upload.read(), name)
                if all(piece.text != each.text for each in g.files):
                    own_material.require_room([*g.files, piece])
                    g.files.append(piece)
            except UsageError as error:
                problems.append(str(error))
        if len(problems) == _MAX_PROBLEMS_SHOWN:
            break
    if problems:
        raise UsageError(join(" ", problems))
    if typed := request.form.get("notes", "").strip():
        g.notes = own_material.read_notes_piece(typed)
    return [*g.files, *filter(None, [g.get("notes")])]


def _load_kept_files() -> list[Piece]:
    """Return the files that an earlier sending of the form read, with their credits."""
    from publisher.actions.own_material import MAX_PIECES, Piece

    kept = []
    for number in range(MAX_PIECES):
        if packed := request.form.get(f"kept{number}"):
            try:
                piece = from_json(Piece, json.loads(packed))
            except (ValueError, ValidationError):
                abort(400)
            kept.append(replace(piece, credit=request.form.get(f"credit{number}", "")))
    return kept


@blueprint.get("/articles/add")
@needs(Role.WRITER)
def show_finished() -> str:
    """Show the form for a finished article, with the text of a file that was refused."""
    return render_template(
        "own_work/finished.html",
        workflows=[each.name for each in get_daemon().workflows()],
        chosen=request.values.get("workflow", ""),
        markdown=g.get("markdown", request.form.get("markdown", "")),
    )


@blueprint.post("/articles/add")
@needs(Role.WRITER)
@form_action(show_finished, NO_STATE)
def add_finished() -> FormResult:
    """Bring the editor's own article into review."""
    from publisher.actions.finished_articles import parse_finished_article

    markdown, title = _read_finished_text(), one_line(request.form.get("title", ""))
    content = parse_finished_article(markdown, msg("The article"), title)
    content = replace(content, title=title or content.title)
    added = drafts.add(get_services(), request.form.get("workflow"), content, get_editor())
    duplicates = (
        msg(
            "Warning: article {article} already has the same text; this may be a duplicate.",
            article=each,
        )
        for each in added.same_body_as
    )
    return FormResult(
        url_for("article.show", article_id=added.article_id),
        _("The article was added."),
        (*added.image_problems, *duplicates),
    )


def _read_finished_text() -> str:
    """Return the pasted or uploaded text with its pictures stored, and keep it for the form."""
    from publisher.actions.finished_articles import convert_to_markdown

    services, markdown = get_services(), request.form.get("markdown", "").replace("\r\n", "\n")
    if (upload := request.files.get("file")) and upload.filename:
        if markdown.strip():
            raise UsageError(msg("Give either a file or pasted text, not both."))
        markdown = convert_to_markdown(upload.read(), shorten(one_line(upload.filename), 100))
        if "](data:" in markdown:  # They would make the form too large to send again.
            markdown = store_images(services, Content("", markdown), None)[0].markdown
    if not markdown.strip():
        raise UsageError(msg("Paste the article, or choose its file."))
    g.markdown = markdown
    for picture in request.files.getlist("pictures"):
        if name := picture.filename:
            try:
                image = drafts.store_uploaded_image(services, picture.stream)
            except UsageError as error:
                raise UsageError(join(": ", [shorten(one_line(name), 100), error])) from None
            g.markdown = attach_images(g.markdown, {name: image.id})
    return str(g.markdown)

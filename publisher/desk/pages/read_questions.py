"""Questions about read counts, each answered with one tap."""

from flask import Blueprint, request, url_for

from publisher.actions.read_log import get_import
from publisher.actions.read_questions import accept_question, decline_question, list_questions
from publisher.actions.readership_text import describe_entry
from publisher.actions.readings import get_reading
from publisher.desk.access import needs
from publisher.desk.context import (
    get_editor,
    get_services,
    get_workflow,
    paginate,
    parse_id,
    read_number,
    read_page_slice,
)
from publisher.desk.forms import FormResult, form_action
from publisher.desk.pages import readership
from publisher.desk.pages.read_posts import find_post_url
from publisher.desk.seen import Facts, Values, Watch, fingerprint
from publisher.domain.roles import Role
from publisher.i18n import msg

blueprint = Blueprint("read_questions", __name__, url_prefix="/readership")


def _read_question(values: Values) -> Facts:
    """Return what is asked about a post. Once that is answered, its id may ask something else."""
    post = get_reading(get_services(), parse_id(values.get("match")) or 0)
    asked = post.question, post.asked_by, post.lower, post.offered, post.twins
    return {"asked": fingerprint(asked)}


_QUESTION = Watch(
    _read_question, lambda *_: msg("That question has been answered, or has changed.")
)


@blueprint.get("/questions")
@needs(Role.EDITOR)
def show() -> str:
    """List a workflow's open questions."""
    page = read_page_slice()
    questions = list_questions(get_services(), get_workflow().name, page.stop)
    return readership.render("questions", questions=paginate(questions[page]))


@blueprint.post("/match")
@needs(Role.EDITOR)
@form_action(show, _QUESTION)
def answer() -> FormResult:
    """Record the answer that was tapped, and go back to the page that asked."""
    services, editor, only_this = get_services(), get_editor(), "only" in request.form
    post_id = read_number("match") or 0
    if "no" in request.form:
        decided = decline_question(services, post_id, editor, only_this=only_this)
    else:
        decided = accept_question(
            services,
            post_id,
            editor,
            article_id=read_number("article"),
            twin_id=read_number("twin"),
            destination=request.form.get("destination"),
            only_this=only_this,
        )
    url = {
        "list": url_for(".show", workflow=get_workflow().name),
        "post": find_post_url(decided.reading.id),
    }.get(request.form.get("asked_on", ""))
    return FormResult(
        url or readership.make_overview_url(),
        describe_entry(get_import(services, decided.entry_id)),
        undo=readership.undo_entries(decided.entry_id),
    )

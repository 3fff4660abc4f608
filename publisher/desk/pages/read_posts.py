"""Posts and their counts: finding one, seeing where its figures came from, and correcting it."""

from datetime import datetime, time, timedelta

from flask import Blueprint, request, url_for
from werkzeug.exceptions import BadRequest

from publisher.actions.read_questions import get_question
from publisher.actions.readings import (
    Decided,
    describe_post,
    get_reading,
    match_post,
    remove_count,
    strike_figure,
    unmatch_post,
)
from publisher.actions.typed_reads import correct_count
from publisher.desk.access import needs
from publisher.desk.context import (
    PAGE_SIZE,
    get_editor,
    get_services,
    get_workflow,
    paginate,
    read_number,
    read_page_slice,
    read_search_text,
)
from publisher.desk.forms import FormResult, form_action
from publisher.desk.pages import readership
from publisher.desk.seen import NO_STATE, Facts, Values, Watch
from publisher.domain.errors import NotFound, UsageError
from publisher.domain.readings import Reading
from publisher.domain.roles import Role
from publisher.i18n import msg
from publisher.storage.post_search import ArticleChoice

blueprint = Blueprint("read_posts", __name__, url_prefix="/readership")


def _read_post(values: Values) -> Facts:
    reading = get_reading(get_services(), values["post_id"])
    return {"article": reading.article_id, "reads": reading.reads}


_POST = Watch(_read_post, lambda *_: msg("This post has changed since you opened the page."))


@blueprint.get("/articles")
@needs(Role.WRITER)
def index() -> str:
    """List every post with its reads, filtered by title words."""
    words, posts = read_search_text(), get_services().store.post_search
    found = posts.find(get_workflow().name, words, read_page_slice())
    return readership.render("articles", results=paginate(found), words=words)


@blueprint.get("/posts/<id:post_id>")
@needs(Role.WRITER)
def show(post_id: int) -> str:
    """Show one post's count, where each figure came from, and the ways to correct it."""
    services = get_services()
    history = describe_post(services, post_id)
    reading = history.reading
    return readership.render(
        "post",
        workflow=reading.workflow,
        reading=reading,
        history=history,
        article=services.store.articles.get(reading.article_id) if reading.article_id else None,
        choices=[] if reading.article_id else _list_possible_articles(reading),
        question=get_question(services, post_id) if reading.asks else None,
        searched=_read_search(),
    )


def _list_possible_articles(reading: Reading) -> list[ArticleChoice]:
    """Return the last articles that were written by the day after a post came out."""
    services = get_services()
    day = min(reading.published or services.today, services.today) + timedelta(days=2)
    moment = datetime.combine(day, time(), services.zone)
    return services.store.post_search.list_articles_before(reading.workflow, moment, PAGE_SIZE)


def _read_search() -> dict[str, str | int | None]:
    """Return the search that led to a post, so that the editor can go back to it."""
    return {"q": read_search_text() or None, "start": read_number("start")}


def find_post_url(post_id: int | None) -> str | None:
    """Return the address of a post's page, or None if there is no such post any more."""
    try:
        get_reading(get_services(), post_id or 0)
    except NotFound:
        return None
    return url_for("read_posts.show", post_id=post_id, **_read_search())  # type: ignore[arg-type]


def _offer_undo(decided: Decided, message: str) -> FormResult:
    """Go back to the post, or to the list if the post is gone, and offer to undo the decision."""
    reading = decided.reading
    url = find_post_url(reading.id) or url_for(
        ".index", workflow=reading.workflow, q=read_search_text() or None
    )
    return FormResult(url, message, undo=readership.undo_entries(decided.entry_id))


@blueprint.post("/articles")
@needs(Role.EDITOR)
@form_action(lambda: show(read_number("post") or 0), NO_STATE)
def correct() -> FormResult:
    """Save the count that was typed for a post."""
    post_id, typed = read_number("post") or 0, request.form.get("reads", "")
    decided = correct_count(get_services(), post_id, typed, get_editor())
    return _offer_undo(
        decided, msg("The count of “{title}” is saved.", title=decided.reading.title)
    )


@blueprint.post("/posts/<id:post_id>/remove")
@needs(Role.EDITOR)
@form_action(show, _POST)
def remove(post_id: int) -> FormResult:
    """Remove a post's figures so far, or stop counting it for good."""
    for_good = "for_good" in request.form
    decided = remove_count(get_services(), post_id, get_editor(), for_good=for_good)
    title = decided.reading.title
    if for_good:
        return _offer_undo(decided, msg("“{title}” is no longer counted.", title=title))
    return _offer_undo(decided, msg("The count of “{title}” is removed.", title=title))


@blueprint.post("/posts/<id:post_id>/strike")
@needs(Role.EDITOR)
@form_action(show, NO_STATE)
def strike(post_id: int) -> FormResult:
    """Mark one of a post's figures as wrong."""
    if (reads := request.form.get("figure", type=int)) is None:
        raise BadRequest
    decided = strike_figure(get_services(), post_id, reads, get_editor())
    return _offer_undo(decided, msg("{reads:,} is marked wrong.", reads=reads))


@blueprint.post("/posts/<id:post_id>/match")
@needs(Role.EDITOR)
@form_action(show, _POST)
def match(post_id: int) -> FormResult:
    """Record which of our articles a post is."""
    if not (article_id := read_number("article")):
        raise UsageError(msg("Choose an article first."))
    decided = match_post(get_services(), post_id, article_id, get_editor())
    message = msg(
        "Article {article} went out as: {title}", article=article_id, title=decided.reading.title
    )
    return _offer_undo(decided, message)


@blueprint.post("/posts/<id:post_id>/unmatch")
@needs(Role.EDITOR)
@form_action(show, _POST)
def unmatch(post_id: int) -> FormResult:
    """Record that a post is not the article that it was matched to."""
    decided = unmatch_post(get_services(), post_id, get_editor())
    message = msg("Kept as the account's history: {title}", title=decided.reading.title)
    return _offer_undo(decided, message)

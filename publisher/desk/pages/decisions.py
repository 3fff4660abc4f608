"""The forms on an article's page."""

from datetime import UTC, datetime

from flask import Blueprint, request, url_for

from publisher.actions import deliveries, drafts
from publisher.desk.forms import Done, acts
from publisher.desk.pages.article import show
from publisher.desk.site import editor, number_asked, services
from publisher.desk.words import _
from publisher.domain.deliveries import Settlement
from publisher.domain.errors import UsageError

page = Blueprint("decisions", __name__, url_prefix="/articles/<id:article_id>")


def _back_to_article(article_id: int, message: str | None, anchor: str | None = None) -> Done:
    """Return a form result that goes back to the article's page, with a message."""
    return Done(url_for("article.show", article_id=article_id, _anchor=anchor), message)


@page.post("/approve")
@acts(show)
def approve(article_id: int) -> Done:
    if (revision := number_asked("revision")) is None:
        raise UsageError(_("An approval must name the revision that was read."))
    at = _parse_release_time() if "at" in request.form else None
    drafts.approve(services(), article_id, editor(), revision, at=at)
    return _back_to_article(article_id, _("Approved."))


def _parse_release_time() -> datetime:
    """Parse the form's `at` field into UTC, taking it in the home's zone if it names none."""
    try:
        typed = datetime.fromisoformat(request.form["at"])
        return typed.replace(tzinfo=typed.tzinfo or services().zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(_("Choose a day and a time.")) from None


@page.post("/reject")
@acts(show)
def reject(article_id: int) -> Done:
    drafts.reject(services(), article_id, editor(), request.form.get("reason", ""))
    return _back_to_article(article_id, _("Rejected."))


@page.post("/withdraw")
@acts(show)
def withdraw(article_id: int) -> Done:
    drafts.withdraw(services(), article_id, editor(), request.form.get("reason", ""))
    return _back_to_article(
        article_id, _("Taking it down. Each destination below says when it is down.")
    )


@page.post("/revise")
@acts(show)
def revise(article_id: int) -> Done:
    drafts.revise(services(), article_id, request.form.get("view", ""), editor())
    return _back_to_article(article_id, None)


@page.post("/check")
@acts(show)
def check(article_id: int) -> Done:
    drafts.check_again(services(), article_id, editor())
    return _back_to_article(article_id, None, "doubts")


@page.post("/accept")
@acts(show)
def accept(article_id: int) -> Done:
    drafts.mark_flags_accepted(services(), article_id, request.form.getlist("flag"), editor())
    return _back_to_article(article_id, None, "doubts")


@page.post("/fix")
@acts(show)
def fix(article_id: int) -> Done:
    form = request.form
    edited = drafts.rewrite_flagged_sentence(
        services(), article_id, form["flag"], form["sentence"], editor()
    )
    return _back_to_article(
        article_id, None if edited.changed else _("Nothing was changed."), "doubts"
    )


@page.post("/drop")
@acts(show)
def drop(article_id: int) -> Done:
    drafts.drop_flagged_sentence(services(), article_id, request.form["flag"], editor())
    return _back_to_article(article_id, None, "doubts")


@page.post("/resolve")
@acts(show)
def resolve(article_id: int) -> Done:
    if (answer := request.form.get("answer", type=Settlement)) is None:
        raise UsageError(_("Choose one of the answers."))
    delivery = deliveries.find_unresolved_delivery(
        services(), article_id, request.form["destination"]
    )
    url = request.form.get("url", "").strip() if answer is Settlement.LIVE else None
    deliveries.resolve(services(), delivery, answer, editor(), url or None)
    if request.form.get("from") == "today":
        return Done(url_for("today.show"), _("Noted."))
    return _back_to_article(article_id, _("Noted."))

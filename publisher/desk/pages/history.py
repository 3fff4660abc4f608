"""Who wrote, changed and approved an article; comparing and restoring its revisions."""

from datetime import datetime

from flask import Blueprint, url_for

from publisher.actions import drafts
from publisher.desk.article_frame import article_page
from publisher.desk.forms import Done, acts
from publisher.desk.marking import changes
from publisher.desk.site import editor, number_asked, services
from publisher.desk.words import _
from publisher.domain.posts import Content

page = Blueprint("history", __name__, url_prefix="/articles/<id:article_id>")


@page.get("/history")
def show(article_id: int) -> str:
    articles = services().store.articles
    article = articles.get(article_id)
    if not article.revision:
        return article_page("unwritten", article)
    new = articles.revision(article.id, number_asked("new") or article.revision)
    old = articles.revision(article.id, number_asked("old") or max(new.number - 1, 1))
    before, after = _labelled_fields(old.content), _labelled_fields(new.content)
    differences = {
        name: list(changes(before[name], after[name]))
        for name in before
        if before[name].strip() != after[name].strip()
    }
    events = articles.history(article.id)
    return article_page(
        "history",
        article,
        events=events,
        old=old,
        new=new,
        changed=differences,
        instant=datetime.fromisoformat,
    )


def _labelled_fields(content: Content) -> dict[str, str]:
    """Return each field of the content as text, under its translated label."""
    return {
        _("Title"): content.title,
        _("Digest"): content.digest,
        _("Text"): content.markdown,
        _("Tags"): ", ".join(content.tags),
        _("Category"): content.category or "",
        _("Slug"): content.slug,
        _("Cover"): _("Picture %s") % content.cover[:6] if content.cover else _("Title card"),
    }


@page.post("/restore")
@acts(show)
def restore(article_id: int) -> Done:
    edited = drafts.restore(services(), article_id, number_asked("number") or 0, editor())
    message = _("Restored, as a new revision.") if edited.changed else _("Nothing was changed.")
    return Done(url_for("article.show", article_id=article_id), message)

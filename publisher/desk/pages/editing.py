"""Editing an article's text, fields and cover."""

from dataclasses import replace

from flask import Blueprint, g, request, url_for

from publisher.actions import drafts
from publisher.actions.article_files import format_article_file, validate_form_article
from publisher.actions.drafts import store_uploaded_image
from publisher.config.fields import split_list
from publisher.desk.article_frame import article_page
from publisher.desk.forms import Done, acts
from publisher.desk.marking import changes
from publisher.desk.site import editor, number_asked, services
from publisher.desk.words import _
from publisher.domain.errors import UsageError
from publisher.domain.posts import Content

page = Blueprint("editing", __name__, url_prefix="/articles/<id:article_id>")


@page.get("/edit")
def show(article_id: int) -> str:
    articles = services().store.articles
    article = articles.get(article_id)
    base, theirs = number_asked("revision") if "refusal" in g else None, None
    if base and g.refusal.kind == "conflict":
        # Now that the editor has been shown the other's changes, saving again replaces them.
        texts = (articles.revision(article.id, n).content for n in (base, article.revision))
        base, theirs = None, list(changes(*map(format_article_file, texts)))
    limits = drafts.get_field_limits(services(), article) if article.revision else None
    return article_page(
        "edit", article, base=base or article.revision, theirs=theirs, limits=limits
    )


@page.post("/edit")
@acts(show)
def save(article_id: int) -> Done:
    if (base := number_asked("revision")) is None:
        raise UsageError(_("An edit must name the revision that it started from."))
    before = services().store.articles.revision(article_id, base).content
    edited = drafts.edit_from_revision(
        services(), article_id, base, _content_from_form(before), editor()
    )
    message = _("Saved.") if edited.changed else _("Nothing was changed.")
    url = url_for("article.show", article_id=article_id)
    return Done(url, message, tuple(edited.image_problems))


def _content_from_form(before: Content) -> Content:
    """Return the content with the edit form's fields applied, storing any uploaded cover."""
    form, file = request.form, request.files.get("cover_file")
    cover = store_uploaded_image(services(), file.stream).id if file else form.get("cover")
    tags = form.get("tags", "")
    typed = replace(
        before,
        title=form["title"],
        markdown=form["markdown"],
        digest=form.get("digest", ""),
        tags=before.tags if tags == ", ".join(before.tags) else tuple(split_list(tags)),
        category=form.get("category"),
        slug=form.get("slug", before.slug),
        cover=None if "title_card" in form and not file else cover,
    )
    content = validate_form_article(typed, before.markdown)
    same_body = content.markdown.strip() == before.markdown.strip()
    return replace(content, markdown=before.markdown) if same_body else content

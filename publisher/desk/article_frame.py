"""What the pages of one article share."""

from flask import render_template

from publisher.actions.drafts import CHANGEABLE
from publisher.desk.site import services
from publisher.domain.articles import Article


def article_page(template: str, article: Article, **values: object) -> str:
    """Render one of an article's pages, or the "unwritten" page if it has no text yet."""
    if not article.revision:
        return render_template("article/unwritten.html", article=article)
    if "revision" not in values:
        values["revision"] = services().store.articles.revision(article.id, article.revision)
    changeable = article.status in CHANGEABLE and not article.dry_run
    return render_template(
        f"article/{template}.html", article=article, changeable=changeable, **values
    )

"""The list of articles."""

from flask import Blueprint, render_template

from publisher.desk.site import PAGE_SIZE, number_asked, services, site
from publisher.desk.slices import filters_asked
from publisher.domain.states import ArticleStatus

page = Blueprint("articles", __name__)


@page.get("/articles")
def show() -> str:
    asked = filters_asked(ArticleStatus)
    found = services().store.article_queries.articles(
        PAGE_SIZE + 1,
        workflow=asked["workflow"],
        status=asked["status"],
        words=asked["q"] or "",
        before=number_asked("before"),
    )
    return render_template(
        "articles.html",
        articles=found[:PAGE_SIZE],
        before=found[PAGE_SIZE - 1].id if len(found) > PAGE_SIZE else None,
        asked=asked,
        statuses=list(ArticleStatus),
        workflows=site().workflows(),
    )

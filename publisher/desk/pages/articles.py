"""The list of articles."""

from flask import Blueprint, render_template, request

from publisher.desk.site import PAGE_SIZE, number_asked, services, site
from publisher.domain.states import ArticleStatus
from publisher.domain.text import one_line

page = Blueprint("articles", __name__)

_QUERY_CHARACTERS = 100


@page.get("/articles")
def show() -> str:
    words = one_line(request.args.get("q", ""))[:_QUERY_CHARACTERS]
    status = request.args.get("status", type=ArticleStatus)
    workflow = one_line(request.args.get("workflow", "")) or None
    found = services().store.shelves.articles(
        PAGE_SIZE + 1, workflow=workflow, status=status, words=words, before=number_asked("before")
    )
    return render_template(
        "articles.html",
        articles=found[:PAGE_SIZE],
        before=found[PAGE_SIZE - 1].id if len(found) > PAGE_SIZE else None,
        asked={"q": words or None, "status": status, "workflow": workflow},
        statuses=list(ArticleStatus),
        workflows=site().workflows(),
    )

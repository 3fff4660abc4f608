"""Shared parts of the `drafts` commands: waiting for deliveries, and printing an article."""

from collections.abc import Sequence
from difflib import unified_diff

import click

from publisher.actions.article_files import format_article_file
from publisher.app import Services
from publisher.cli import views
from publisher.cli.flag_views import flag_json, report_lines
from publisher.cli.follow import wait_for_work
from publisher.cli.invocation import ID, Invocation
from publisher.delivery.moves import owes_release
from publisher.delivery.retries import SHORT_WAIT
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery
from publisher.domain.posts import Content

_INTEGER_DETAILS = ("revision", "accepted_flags")  # An event stores each of its details as text.

id_argument = click.argument("article_id", metavar="ID", type=ID)


def pull_remote_changes_unless_releasing(
    invocation: Invocation, services: Services, article_id: int
) -> None:
    """Pull in changes made to the article's remote posts, unless a release is about to be sent.

    Reading the posts would carry out that release, just before it is called off.
    """
    deliveries = services.store.deliveries.of_article(article_id)
    soon = services.clock() + SHORT_WAIT
    if not any(owes_release(each) and each.due_at and each.due_at <= soon for each in deliveries):
        pull_remote_changes(invocation, services, article_id)


def pull_remote_changes(invocation: Invocation, services: Services, *article_ids: int) -> None:
    """Read these articles' remote posts, take in any edits made there, and report those."""
    store = services.store
    before = {each: store.articles.get(each).revision for each in article_ids}
    for article_id in article_ids:
        store.deliveries.look_at(article_id)

    def looking() -> list[Delivery]:
        deliveries = (d for each in article_ids for d in store.deliveries.of_article(each))
        return [each for each in deliveries if each.due_at and not each.fault]

    if looking():
        wait_for_work(invocation, services, deliveries=looking)
    for article_id, seen in before.items():
        for revision in store.articles.revisions(article_id)[seen:]:
            invocation.tell(
                f"Article {article_id} was edited by {revision.author}. "
                f"That text is now revision {revision.number}."
            )
    _wait_for_check_runs(invocation, services)


def _wait_for_check_runs(invocation: Invocation, services: Services) -> None:
    """Wait for any queued runs that check an edited article."""
    if checks := [run.id for run in services.store.runs.ready() if run.errand == "check"]:
        wait_for_work(invocation, services, checks)


def deliver_and_print(
    invocation: Invocation, services: Services, ids: Sequence[int], *, with_flags: bool = False
) -> None:
    """Wait for these articles' deliveries, print the articles, and raise if a delivery failed.

    The JSON result is of the first article.
    """
    store = services.store

    def deliveries() -> list[Delivery]:
        own = [d for each in ids for d in store.deliveries.of_article(each)]
        return own + [other for each in own for other in store.deliveries.sharing_a_draft(each)]

    wait_for_work(invocation, services, deliveries=deliveries)
    _wait_for_check_runs(invocation, services)
    articles = [store.articles.get(each) for each in ids]
    invocation.result = full_article_json(services, articles[0])
    for article in articles:
        invocation.say(views.article_lines(services, article))
        print_conflicts(invocation, services, article)
        if with_flags:
            report = store.articles.revision(article.id, article.revision).report
            invocation.say("\n".join(["", *report_lines(report)]))
    views.raise_for_deliveries([d for each in ids for d in store.deliveries.of_article(each)])


def print_conflicts(invocation: Invocation, services: Services, article: Article) -> None:
    """Print a diff of our text against each conflicting edit made at a destination."""
    for delivery in services.store.deliveries.of_article(article.id):
        if delivery.conflict and delivery.conflict.content:
            ours = services.store.articles.revision(article.id, article.revision).content
            texts = (
                format_article_file(each).splitlines() for each in (ours, delivery.conflict.content)
            )
            names = f"ours (revision {article.revision})", f"theirs (at {delivery.destination})"
            invocation.say(
                "\n".join(["", *unified_diff(next(texts), next(texts), *names, n=1, lineterm="")])
            )


def full_article_json(services: Services, article: Article) -> dict[str, object]:
    """Return the article as JSON, with its latest content, flags, sources and history."""
    articles = services.store.articles
    revision = articles.revision(article.id, article.revision) if article.revision else None
    content = vars(revision.content) if revision else dict.fromkeys(vars(Content("", "")))
    return (
        content
        | views.article_json(services, article)
        | {
            "angle": (article.topic and article.topic.angle) or None,
            "flags": [flag_json(flag) for flag in revision.report.flags] if revision else [],
            "skipped": revision.report.skipped if revision else [],
            "notice": (revision and revision.notice) or None,
            "sources": [
                {
                    "number": number,
                    "title": source.title,
                    "url": source.url,
                    "site": source.site,
                    "published": views.iso_day(services, source.day(services.zone)),
                }
                for number, source in enumerate(articles.sources(article.id), 1)
            ],
            "history": [
                {"at": views.iso(services, event.at), "by": event.actor, "action": event.action}
                | {
                    name: int(v) if name in _INTEGER_DETAILS else v
                    for name, v in event.detail.items()
                }
                for event in articles.history(article.id)
            ],
        }
    )

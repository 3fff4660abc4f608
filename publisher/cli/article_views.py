"""An article and its deliveries, as JSON and as text. In JSON, ids are strings."""

from collections.abc import Iterator
from difflib import unified_diff

from publisher.actions.article_files import format_article_file
from publisher.app import Services
from publisher.cli.flag_views import flag_to_json
from publisher.cli.formats import format_iso_day, format_iso_time, format_local_time
from publisher.cli.invocation import Invocation
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery, Remark, Settlement, display_status, list_remarks
from publisher.domain.errors import Fault, PublisherError
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus, DeliveryStatus

_STATUS_LABELS = {
    DeliveryStatus.PENDING: "not there yet",
    DeliveryStatus.DRAFT: "draft",
    DeliveryStatus.MANUAL: "not sent; left for you to do",
}
_REMARKS = {
    Remark.MAY_BE_LIVE: (
        "A request to publish it has had no answer, and is given an hour to land. The daemon "
        "watches for it; without one, each `publisher resume` looks once more."
    ),
    Remark.TIMED_THERE: "It goes live at {at} ({zone}).",
    Remark.TIMED_HERE: "It goes out at {at} ({zone}), if `publisher serve` is running then.",
    Remark.EARLIER_TEXT: "Readers see an earlier text until you approve this one.",
    Remark.SENT_EARLIER_TEXT: "It went out with an earlier text, which only you can change there.",
    Remark.HOLDS_EARLIER_TEXT: "It has an earlier text until `publisher drafts approve {id}`.",
    Remark.NOT_APPROVED_HERE: "It is not approved for here yet: `publisher drafts approve {id}`.",
    Remark.LEFT_BEHIND: "Someone worked on this draft there, so it was not removed.",
}
_ANSWERS = {
    Settlement.LIVE: "if you have published it",
    Settlement.GONE: "if it is not to be there",
    Settlement.RETRY: "to send it again",
    Settlement.THEIRS: "to take their text",
    Settlement.OURS: "to overwrite it with ours",
}
_ANSWERS_WHILE_UP = {
    Settlement.GONE: "if you have taken it down yourself",
    Settlement.RETRY: "to try again",
}
_INTEGER_DETAILS = ("revision", "accepted_flags")  # An event stores each of its details as text.


def article_to_json(services: Services, article: Article) -> dict[str, object]:
    """Return an article's status and deliveries as JSON, without its text."""
    deliveries = services.store.deliveries.of_article(article.id)
    return {
        "id": str(article.id),
        "title": article.title,
        "status": display_status(article.status, deliveries),
        "workflow": article.workflow,
        "revision": article.revision or None,
        "created": format_iso_time(services, article.created_at),
        "reason": article.reason,
        "forecast": article.topic and article.topic.forecast,
        "open_flags": _count_open_flags(services, article),
        "deliveries": [_delivery_to_json(services, each) for each in deliveries],
    }


def _count_open_flags(services: Services, article: Article) -> int | None:
    """Count the latest revision's unaccepted flags, or return None if there is no revision."""
    if not article.revision:
        return None
    return len(services.store.articles.revision(article.id, article.revision).report.open_flags)


def _delivery_to_json(services: Services, delivery: Delivery) -> dict[str, object]:
    theirs = delivery.conflict.content if delivery.conflict else None
    return {
        "destination": delivery.destination,
        "status": delivery.status,
        "public": delivery.public,
        "may_be_live": delivery.may_be_live,
        "url": delivery.remote and delivery.remote.url,
        "at": format_iso_time(services, delivery.goes_out_at),
        "notes": delivery.remote.notes if delivery.remote else [],
        "error": delivery.fault and vars(delivery.fault),
        "retries": format_iso_time(services, delivery.due_at if delivery.fault else None),
        "answers": delivery.answers,
        "theirs": theirs and {"title": theirs.title, "markdown": theirs.markdown},
        "bundled_with": [
            str(each.article_id) for each in services.store.deliveries.sharing_a_draft(delivery)
        ],
    }


def format_article(services: Services, article: Article) -> str:
    """Format an article's id, status and title as text, with the state of each delivery."""
    deliveries = services.store.deliveries.of_article(article.id)
    lines = [f"{article.id}  [{display_status(article.status, deliveries)}]  {article.title}"]
    if article.reason:
        lines.append(f"    {article.reason}")
    if article.status is ArticleStatus.REVIEW and (count := _count_open_flags(services, article)):
        lines.append(f"    {count} flag(s) to look at before approval")
    for delivery in deliveries:
        meaning = status_override(delivery) or _STATUS_LABELS.get(delivery.status, delivery.status)
        url = delivery.remote and delivery.remote.url
        lines.append(f"    {delivery.destination}: {meaning}  {url or ''}".rstrip())
        lines += [
            f"      - {detail}" for detail in _list_delivery_details(services, article, delivery)
        ]
    return "\n".join(lines)


def status_override(delivery: Delivery) -> str | None:
    """Return a label for a delivery whose status alone would mislead, or else None."""
    if delivery.may_be_live:
        return "may be live"
    if delivery.public and delivery.status is DeliveryStatus.HELD:
        return "held, and public"
    return "sent or deleted" if delivery.vanished else None


def _list_delivery_details(
    services: Services, article: Article, delivery: Delivery
) -> Iterator[str]:
    """Yield lines on a delivery's notes, bundle and fault, and on what the editor can do next."""
    yield from delivery.remote.notes if delivery.remote else ()
    if others := services.store.deliveries.sharing_a_draft(delivery):
        yield f"Bundled with article {', '.join(str(each.article_id) for each in others)}."
    for remark in list_remarks(article, delivery, services.clock()):
        at = delivery.goes_out_at and format_local_time(services, delivery.goes_out_at)
        yield _REMARKS[remark].format(id=article.id, at=at, zone=services.zone)
    if delivery.fault:
        yield delivery.fault.message
        if delivery.due_at:
            when = format_local_time(services, delivery.due_at)
            yield f"The daemon tries again at {when}; `publisher resume` does it now."
        elif delivery.status is not DeliveryStatus.HELD:
            yield "Once that is fixed, `publisher resume` tries again."
    if delivery.status in (DeliveryStatus.HELD, DeliveryStatus.MANUAL):
        yield f"Then: {format_resolve_hint(article, delivery)}"


def format_resolve_hint(article: Article, delivery: Delivery) -> str:
    """Return a sentence that lists the `drafts resolve` options that apply to the delivery."""
    still_up = delivery.public and article.status is ArticleStatus.WITHDRAWN
    meanings = _ANSWERS | _ANSWERS_WHILE_UP if still_up else _ANSWERS
    ways = ", ".join(f"--{answer} {meanings[answer]}" for answer in delivery.answers)
    return f"`publisher drafts resolve {delivery.article_id}` with {ways}."


def raise_for_deliveries(deliveries: list[Delivery]) -> None:
    """Raise PublisherError if any delivery has a fault, or an unanswered request to publish.

    A command succeeds only if every destination did.
    """
    doubt = Fault("may_be_live", "It may be live: a request to publish it has had no answer.")
    troubled = [each for each in deliveries if each.fault or each.may_be_live]
    if faults := [(each, each.fault or doubt) for each in troubled]:
        lines = (f"Article {d.article_id} at {d.destination}: {f.message}" for d, f in faults)
        raise PublisherError("\n".join(lines), kind=faults[0][1].kind)


def full_article_to_json(services: Services, article: Article) -> dict[str, object]:
    """Return the article as JSON, with its latest content, flags, sources and history."""
    articles = services.store.articles
    revision = articles.revision(article.id, article.revision) if article.revision else None
    content = vars(revision.content) if revision else dict.fromkeys(vars(Content("", "")))
    return (
        content
        | article_to_json(services, article)
        | {
            "angle": (article.topic and article.topic.angle) or None,
            "flags": [flag_to_json(flag) for flag in revision.report.flags] if revision else [],
            "skipped": revision.report.skipped if revision else [],
            "notice": (revision and revision.notice) or None,
            "sources": [
                {
                    "number": number,
                    "title": source.title,
                    "url": source.url,
                    "site": source.site,
                    "published": format_iso_day(services, source.day(services.zone)),
                }
                for number, source in enumerate(articles.sources(article.id), 1)
            ],
            "history": [
                {
                    "at": format_iso_time(services, event.at),
                    "by": event.actor,
                    "action": event.action,
                }
                | {
                    name: int(v) if name in _INTEGER_DETAILS else v
                    for name, v in event.detail.items()
                }
                for event in articles.history(article.id)
            ],
        }
    )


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

"""The state of an article that its forms name, and which changes to it matter for which action."""

from collections.abc import Sequence
from datetime import datetime

from publisher.articles.requests import DECISIONS, list_pending_requests
from publisher.desk.context import get_services
from publisher.desk.localization import _, format_time
from publisher.desk.seen import Facts, Values, Watch, fingerprint
from publisher.domain.articles import Article, Event, describe_author
from publisher.domain.deliveries import READERSHIP, Delivery, Settlement
from publisher.domain.states import ArticleStatus, DeliveryStatus, describe_status
from publisher.i18n import msg
from publisher.storage.review import REOPENED

_UNDECIDED = (ArticleStatus.REVIEW, ArticleStatus.EXPIRED)


def format_time_field(at: datetime | None) -> str:
    """Format a time as the form's field for it does, or return "" for none."""
    return f"{at.astimezone(get_services().zone):%Y-%m-%dT%H:%M}" if at else ""


def find_coming_time(deliveries: Sequence[Delivery]) -> datetime | None:
    """Return the first time to go out that has yet to come, if there is one."""
    now = get_services().clock()
    return min((at for each in deliveries if (at := each.goes_out_at) and at > now), default=None)


def describe_approval_at_stake(article: Article) -> str:
    """Warn of what a new revision of an approved article takes back."""
    if at := find_coming_time(get_services().store.deliveries.of_article(article.id)):
        warning = _(
            "It is to go out %(when)s. A change takes back the approval and that time, until you "
            "approve it again."
        )
        return warning % {"when": format_time(at)}
    return _(
        "Saving a change takes back the approval. What is live stays as it is until you approve "
        "again."
    )


def _read_article(values: Values) -> Facts:
    """Read an article's facts. The length of its history tells later what has happened since."""
    store = get_services().store
    article = store.articles.get(values["article_id"])
    deliveries = store.deliveries.of_article(article.id)
    runs = store.runs.list_follow_ups(article.id)
    revising = (run.id for run in runs if run.follow_up == "revise" and not run.status.ended)
    return {
        "revision": article.revision,
        "title": fingerprint(article.title),
        "status": article.status,
        "at": format_time_field(find_coming_time(deliveries)),
        "request": max(revising, default=0),
        "places": {each.destination: _fingerprint_delivery(each) for each in deliveries},
        "events": len(store.articles.history(article.id)),
    }


def _fingerprint_delivery(delivery: Delivery) -> str:
    theirs = delivery.conflict and delivery.conflict.remote.fingerprint
    answer = delivery.resolution and delivery.resolution.answer
    return fingerprint((delivery.status, delivery.closed, delivery.staged_revision, theirs, answer))


def _find_last_event(seen: Facts, values: Values, *actions: str) -> Event | None:
    """Return the latest event of these kinds that came after the page was shown."""
    since = get_services().store.articles.history(values["article_id"])[seen["events"] :]
    return next((each for each in reversed(since) if each.action in actions), None)


def _explain_edit(seen: Facts, now: Facts, values: Values) -> str | None:
    """Say who has changed the text, if anyone has."""
    if seen["revision"] == now["revision"]:
        return None
    latest = get_services().store.articles.revision(values["article_id"], now["revision"])
    return msg(
        "Since you opened this page, {who} has changed the article. It is now at revision "
        "{number}.",
        who=describe_author(latest.author),
        number=latest.number,
    )


def _explain_request(seen: Facts, now: Facts, values: Values) -> str | None:
    """Say who has asked the writer for changes that are still being made, if anyone has."""
    is_new = now["request"] > (seen["request"] or 0)
    for pending in (
        list_pending_requests(get_services(), values["article_id"])[-1:] if is_new else ()
    ):
        return msg(
            "Since you opened this page, {who} has asked the writer for changes.",
            who=pending.editor,
        )
    return None


def _explain_decision(seen: Facts, now: Facts, values: Values) -> str | None:
    """Say who has approved, scheduled, published, rejected or withdrawn it, if anyone has."""
    if (seen["status"], seen["at"]) == (now["status"], now["at"]) or now["status"] in _UNDECIDED:
        return None
    at = now["at"] and format_time(
        datetime.fromisoformat(now["at"]).replace(tzinfo=get_services().zone)
    )
    event = _find_last_event(seen, values, *DECISIONS, REOPENED)
    if not event and at:
        return msg("Since you opened this page, its time to go out has become {time}.", time=at)
    if not event:
        return msg("Since you opened this page, its time to go out has come, or been taken away.")
    who, place = describe_author(event.actor), event.detail.get("destination")
    if event.action == "published":
        return _describe_publication(event, str(place))
    if event.action == ArticleStatus.REJECTED:
        return msg("Since you opened this page, {who} has rejected it.", who=who)
    if event.action == ArticleStatus.WITHDRAWN:
        return msg("Since you opened this page, {who} has withdrawn it.", who=who)
    if at:
        return msg(
            "Since you opened this page, {who} has set it to go out {time}.", who=who, time=at
        )
    return msg("Since you opened this page, {who} has approved it.", who=who)


def _describe_publication(event: Event, place: str) -> str:
    if event.actor == READERSHIP:
        return msg("Since you opened this page, it has been published at {place}.", place=place)
    return msg(
        "Since you opened this page, {who} has published it at {place}.",
        who=describe_author(event.actor),
        place=place,
    )


def _explain_for_approval(seen: Facts, now: Facts, values: Values) -> str | None:
    """An approval needs the text, the requests and the time as seen, unless it is given already."""
    is_given = (now["status"], now["at"]) == (ArticleStatus.APPROVED, values.get("at", ""))
    return (
        _explain_edit(seen, now, values)
        or _explain_request(seen, now, values)
        or (None if is_given else _explain_decision(seen, now, values))
    )


def _explain_for_rejection(seen: Facts, now: Facts, values: Values) -> str | None:
    """A rejection must not throw away what a colleague has since mended, asked for or approved."""
    if now["status"] == ArticleStatus.REJECTED:
        return None
    return (
        _explain_decision(seen, now, values)
        or _explain_edit(seen, now, values)
        or _explain_request(seen, now, values)
    )


def _explain_for_withdrawal(seen: Facts, now: Facts, values: Values) -> str | None:
    """Only a corrected text holds a withdrawal up. A post that has gone live since comes down."""
    return None if now["status"] == ArticleStatus.WITHDRAWN else _explain_edit(seen, now, values)


def _explain_for_headline(seen: Facts, now: Facts, values: Values) -> str | None:
    is_replaced = now["title"] not in (seen["title"], fingerprint(values.get("headline")))
    edit = _explain_edit(seen, now, values) if is_replaced else None
    return _explain_decision(seen, now, values) or edit


def _explain_for_restoring(seen: Facts, now: Facts, values: Values) -> str | None:
    return _explain_edit(seen, now, values) or _explain_decision(seen, now, values)


def _explain_for_delivery(seen: Facts, now: Facts, values: Values) -> str | None:
    """An answer is about one destination's post, and the text, as they were shown."""
    place = values.get("destination", "")
    deliveries = get_services().store.deliveries.of_article(values["article_id"])
    delivery = next((each for each in deliveries if each.destination == place), None)
    if not delivery or has_answer(delivery, values.get("answer")):
        return None
    if (seen["places"] or {}).get(place) == now["places"][place]:
        return _explain_edit(seen, now, values)
    event = _find_last_event(seen, values, "resolved")
    answered = event.actor if event and event.detail["destination"] == place else None
    if who := delivery.resolution.by if delivery.resolution else answered:
        return msg(
            "Since you opened this page, {who} has settled it at {place}.", who=who, place=place
        )
    return _explain_edit(seen, now, values) or msg(
        "Since you opened this page, it has changed at {place}. Its status there is {status}.",
        place=place,
        status=describe_status(delivery.status),
    )


def has_answer(delivery: Delivery, answer: str | None) -> bool:
    """Tell whether a delivery has been given this answer, so that giving it again does nothing."""
    if delivery.resolution:
        return delivery.resolution.answer == answer
    is_sent = delivery.closed and delivery.status is DeliveryStatus.LIVE
    return (answer == Settlement.LIVE and is_sent) or (
        answer == Settlement.GONE and delivery.is_left_out
    )


APPROVAL = Watch(_read_article, _explain_for_approval)
REJECTION = Watch(_read_article, _explain_for_rejection)
WITHDRAWAL = Watch(_read_article, _explain_for_withdrawal)
# Edits are merged, so only a decision matters, which a new revision would take back unseen.
TEXT = Watch(_read_article, _explain_decision)
HEADLINE = Watch(_read_article, _explain_for_headline)
WHOLE_TEXT = Watch(_read_article, _explain_for_restoring)
DELIVERY = Watch(_read_article, _explain_for_delivery)

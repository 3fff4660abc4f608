"""Stored things as JSON and as lines of text. Ids are strings; times carry the home's offset."""

from datetime import date, datetime, time

from publisher.cli.topic_views import topics_json
from publisher.domain.articles import Article, Delivery
from publisher.domain.errors import PublisherError
from publisher.domain.runs import Run, Spend
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.steps.services import Services

_MEANINGS = {
    DeliveryStatus.PENDING: "not there yet",
    DeliveryStatus.DRAFT: "draft",
    DeliveryStatus.MANUAL: "not sent; left for you to do",
}


def iso(services: Services, moment: datetime | None) -> str | None:
    return moment.astimezone(services.zone).isoformat(timespec="seconds") if moment else None


def iso_day(services: Services, day: date | None) -> str | None:
    return iso(services, datetime.combine(day, time(), services.zone) if day else None)


def clock_time(services: Services, moment: datetime) -> str:
    return f"{moment.astimezone(services.zone):%Y-%m-%d %H:%M}"


def money(cost: float | None) -> str:
    return "price unknown" if cost is None else f"${cost:.4f}"


def spend_line(spend: Spend) -> str:
    if not spend.calls:
        return "no model calls"
    return f"{spend.calls} model calls, {spend.tokens:,} tokens, {money(spend.cost)}"


def run_json(services: Services, run: Run) -> dict[str, object]:
    spend = services.store.spending.of_run(run.id)
    return {
        "run": str(run.id),
        "workflow": run.workflow,
        "status": run.status,
        "dry_run": run.dry_run,
        "slot": iso(services, run.slot),
        "started": iso(services, run.created_at),
        "finished": iso(services, run.finished_at),
        "resumes": iso(services, run.wake_at),
        "reason": run.fault and run.fault.message,
        "topics": topics_json(services, run),
        "tokens": spend.tokens,
        "cost": spend.cost,
        "articles": [article_json(services, a) for a in services.store.articles.of_run(run.id)],
    }


def article_json(services: Services, article: Article) -> dict[str, object]:
    deliveries = services.store.deliveries.of_article(article.id)
    return {
        "id": str(article.id),
        "title": article.title,
        "status": article.status,
        "workflow": article.workflow,
        "revision": article.revision or None,
        "created": iso(services, article.created_at),
        "reason": article.reason,
        "open_flags": open_flags(services, article),
        "deliveries": [_delivery_json(services, each) for each in deliveries],
    }


def open_flags(services: Services, article: Article) -> int | None:
    if not article.revision:
        return None
    return len(services.store.articles.revision(article.id, article.revision).report.open_flags)


def _delivery_json(services: Services, delivery: Delivery) -> dict[str, object]:
    return {
        "destination": delivery.destination,
        "status": delivery.status,
        "url": delivery.remote and delivery.remote.url,
        "notes": delivery.remote.notes if delivery.remote else [],
        "error": delivery.fault and vars(delivery.fault),
        "retries": iso(services, delivery.due_at),
    }


def article_lines(services: Services, article: Article) -> str:
    lines = [f"{article.id}  [{article.status}]  {article.title}"]
    if article.reason:
        lines.append(f"    {article.reason}")
    if article.status is ArticleStatus.REVIEW and (count := open_flags(services, article)):
        lines.append(f"    {count} flag(s) to look at before approval")
    for delivery in services.store.deliveries.of_article(article.id):
        meaning = _MEANINGS.get(delivery.status, delivery.status)
        url = delivery.remote and delivery.remote.url
        lines.append(f"    {delivery.destination}: {meaning}  {url or ''}".rstrip())
        details = list(delivery.remote.notes if delivery.remote else ())
        if delivery.status is DeliveryStatus.LIVE and article.status is ArticleStatus.REVIEW:
            details.append("Readers see the earlier text until you approve this one.")
        if delivery.fault:
            details.append(delivery.fault.message)
            when = delivery.due_at and clock_time(services, delivery.due_at)
            if when:
                details.append(f"The daemon tries again at {when}; `publisher resume` does it now.")
            elif delivery.status is not DeliveryStatus.HELD:
                details.append("Once that is fixed, `publisher resume` tries again.")
        lines += [f"      - {detail}" for detail in details]
    return "\n".join(lines)


def raise_for_deliveries(deliveries: list[Delivery]) -> None:
    """A command succeeds only if every destination did."""
    if faults := [(each, each.fault) for each in deliveries if each.fault]:
        lines = (f"Article {d.article_id} at {d.destination}: {f.message}" for d, f in faults)
        raise PublisherError("\n".join(lines), kind=faults[0][1].kind)

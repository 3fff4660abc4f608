"""The topics that a run wants confirmed, as JSON and as lines of text."""

from typing import Any

from publisher.app import Services
from publisher.cli import views
from publisher.domain.runs import Run
from publisher.pipeline.confirm import topics_asked_about
from publisher.storage.confirmations import Confirmation


def topics_json(services: Services, offer: Confirmation | None) -> list[dict[str, Any]]:
    """Return the topics that a confirmation offers as JSON, numbered from 1, with their sources."""
    return [
        {
            "number": number,
            "title": topic.title,
            "angle": topic.angle,
            "reason": topic.reason,
            "forecast": topic.forecast,
            "format": topic.format,
            "follows": topic.follows and {"title": topic.follows.title, "new": topic.follows.new},
            "sources": [
                {
                    "title": each.title,
                    "site": each.site,
                    "url": each.url,
                    "published": views.iso_day(services, each.day(services.zone)),
                }
                for each in map(services.store.items.document, topic.documents)
            ],
        }
        for number, topic in enumerate(topics_asked_about(offer) if offer else (), 1)
    ]


def topic_lines(run: Run, topics: list[dict[str, Any]]) -> str:
    """Format the topics from `topics_json` as text, with how to confirm them."""
    lines = ["These topics wait for you:"]
    for topic in topics:
        lines += ["", f"{topic['number']}. {topic['title']} ({topic['format']})"]
        lines += [f"   Angle: {topic['angle']}"] if topic["angle"] else []
        if follows := topic["follows"]:
            lines.append(f"   Follows “{follows['title']}”. New: {' '.join(follows['new']) or '-'}")
        lines.append(f"   Picked because: {topic['reason']}")
        lines += [f"   Readers: {topic['forecast']}"] if topic["forecast"] else []
        for each in topic["sources"]:
            day = (each["published"] or "").partition("T")[0] or "date unknown"
            lines.append(f"   - {each['site']}, {day}  {each['url'] or each['title']}")
    return "\n".join(
        [
            *lines,
            "",
            f"`publisher runs confirm {run.id}` has them written. Add --only 1,3 to choose, "
            '--view 1 "…" to give your view, or --skip for none.',
        ]
    )

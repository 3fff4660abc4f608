"""Shows how predictions compare with the reads that followed, as text and as JSON."""

from dataclasses import asdict

from publisher.app import Services
from publisher.cli.formats import format_iso_day
from publisher.cli.invocation import Invocation
from publisher.i18n import msg
from publisher.memory.accuracy import Accuracy

_BAR_WIDTH = 20


def accuracy_to_json(services: Services, accuracy: Accuracy) -> dict[str, object]:
    """Return the verdict on a workflow's predictions as JSON, with each article behind it."""
    return {
        "verdict": accuracy.verdict.value,
        "steers": accuracy.steers,
        "articles": len(accuracy.articles),
        "needed": accuracy.needed,
        "ratio": accuracy.ratio,
        "favoured": accuracy.favoured and asdict(accuracy.favoured),
        "others": accuracy.others and asdict(accuracy.others),
        "results": [
            {
                "article": str(each.article_id),
                "title": each.title,
                "published": format_iso_day(services, each.published),
                "predicted": each.predicted,
                "times_usual": each.actual,
            }
            for each in reversed(accuracy.articles)
        ],
    }


def print_accuracy(invocation: Invocation, accuracy: Accuracy) -> None:
    """Print the verdict on a workflow's predictions, and a bar for each half of the articles."""
    invocation.say("", accuracy.describe())
    if not (accuracy.favoured and accuracy.others):
        return
    halves = {msg("The favoured half"): accuracy.favoured, msg("The other half"): accuracy.others}
    top = max(each.times_usual for each in halves.values())
    rows = [
        (name, f"{each.times_usual:.2f}×", "█" * round(_BAR_WIDTH * each.times_usual / top))
        for name, each in halves.items()
    ]
    invocation.table((msg("Articles"), msg("vs usual"), ""), rows)

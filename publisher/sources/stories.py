"""Groups items into stories."""

from collections import defaultdict
from collections.abc import Iterable

from publisher.domain.stories import Collected, Story


def group(items: Iterable[Collected]) -> list[Story]:
    by_identity: dict[str, list[Collected]] = defaultdict(list)
    for item in items:
        by_identity[item.identity].append(item)
    return [Story(tuple(sorted(same, key=_usefulness))) for same in by_identity.values()]


def _usefulness(item: Collected) -> tuple[bool, bool, int]:
    return not item.has_page, not item.lead, item.id

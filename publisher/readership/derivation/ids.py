"""Gives newly derived readings the ids of the stored ones that they replace."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from publisher.domain.readings import Reading

# What shows that two readings are of one post, the surest first.
_SIGNS: tuple[Callable[[Reading], Hashable], ...] = (
    lambda reading: reading.subject,
    lambda reading: reading.article_id,
    lambda reading: reading.post_id,
    lambda reading: reading.url_key,
    lambda reading: reading.title_key and (reading.title_key, reading.published),
    lambda reading: reading.title_key,
)


def find_predecessors(fresh: Sequence[Reading], stored: Sequence[Reading]) -> list[Reading | None]:
    """Return, for each fresh reading, the stored one whose id it takes over, if any."""
    found: list[Reading | None] = [None] * len(fresh)
    free = {reading.id: reading for reading in stored}
    for moved in (False, True):
        for get_sign in _SIGNS:
            waiting: dict[Hashable, deque[Reading]] = defaultdict(deque)
            for old in free.values():
                if sign := get_sign(old):
                    waiting[old.workflow, moved or old.destination, sign].append(old)
            for place, new in enumerate(fresh if waiting else ()):
                same = waiting.get((new.workflow, moved or new.destination, get_sign(new)))
                if same and found[place] is None:
                    found[place] = free.pop(same.popleft().id)
    return found

"""Works out which piece of one text became which piece of another."""

from collections.abc import Sequence

from publisher.domain.diff import ONCE_AN_ARTICLE, Matcher
from publisher.domain.text import tokenize

_ALIKE = 0.5


def rendered_from(sources: Sequence[str], rendered: Sequence[str]) -> dict[int, int]:
    """Map the index of each rendered piece to the index of the source piece that it came from.

    Rendering keeps the order, but adds and drops some.
    """
    pairs: dict[int, int] = {}
    while len(pairs) < min(len(sources), len(rendered)):
        if sources[len(pairs)] != rendered[len(pairs)]:
            break
        pairs[len(pairs)] = len(pairs)
    same = len(pairs)
    matcher = Matcher(sources[same:], rendered[same:], autojunk=False, spare=ONCE_AN_ARTICLE)
    for _, *ends in matcher.get_opcodes():
        first, last, start, end = (same + index for index in ends)
        if last - first == end - start:
            pairs |= dict(zip(range(start, end), range(first, last), strict=True))
            continue
        for source in range(first, last):
            scores = {
                at: _similarity_ratio(sources[source], rendered[at]) for at in range(start, end)
            }
            if scores and scores[best := max(scores, key=scores.__getitem__)] >= _ALIKE:
                pairs[best], start = source, best + 1
    return pairs


def _similarity_ratio(one: str, other: str) -> float:
    return Matcher(one, other, autojunk=False).ratio()


def unchanged(before: Sequence[str], after: Sequence[str]) -> dict[int, int]:
    """Map the index of each piece of `after` that is also in `before` to its index there.

    It may have moved.
    """
    matcher = Matcher(before, after, autojunk=False, spare=ONCE_AN_ARTICLE)
    pairs = {
        new + n: old + n for old, new, size in matcher.get_matching_blocks() for n in range(size)
    }
    left: dict[str, list[int]] = {}
    for old in sorted(set(range(len(before))) - set(pairs.values())):
        left.setdefault(before[old], []).append(old)
    for new, piece in enumerate(after):
        if new not in pairs and left.get(piece):
            pairs[new] = left[piece].pop(0)
    return pairs


def reworded(before: Sequence[str], after: Sequence[str], kept: dict[int, int]) -> dict[int, int]:
    """Map the index of each piece of `after` not in `kept` to the most similar one in `before`."""
    taken = set(kept.values())
    olds = {old: set(tokenize(text)) for old, text in enumerate(before) if old not in taken}
    news = {new: set(tokenize(text)) for new, text in enumerate(after) if new not in kept}
    scored = sorted(
        (-2 * len(ours & theirs) / (len(ours) + len(theirs)), abs(old - new), new, old)
        for old, ours in olds.items()
        for new, theirs in news.items()
        if ours & theirs
    )
    pairs: dict[int, int] = {}
    for score, _, new, old in scored:
        if -score >= _ALIKE and new not in pairs and old not in taken:
            pairs[new] = old
            taken.add(old)
    return pairs


def replaced(count: int, pairs: dict[int, int], among: set[int]) -> dict[int, int]:
    """Map each unpaired new index to the unpaired old one in `among` whose position it took."""
    free, found, old = among - set(pairs.values()), {}, -1
    for new in range(count):
        if new in pairs:
            old = pairs[new]
        elif old + 1 in free:
            found[new] = old = old + 1
            free.remove(old)
    return found

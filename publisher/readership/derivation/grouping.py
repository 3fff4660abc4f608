"""Groups one destination's rows into posts: by decision, id, address, and then title and day."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from publisher.domain.observations import Decision, PostKey, Verdict
from publisher.readership.derivation.posts import Post, Row
from publisher.readership.keys import sort_key


def group_into_posts(rows: Sequence[Row], decisions: Iterable[Decision]) -> list[Post]:
    """Return the posts that the rows count, each with the decisions about it."""
    by_key = defaultdict(list)
    for row in rows:
        by_key[row.key].append(row)
    keys = sorted(by_key, key=sort_key)
    about = _index_decisions(decisions, keys[0].destination)
    groups = _Groups(keys)
    joined = defaultdict(list)
    for key in keys:
        for decision in about.get(key, ()):
            if decision.verdict == Verdict.SAME_POST:
                joined[decision.entry_id].append(key)
    for same in joined.values():
        groups.join(same)
    # Addresses prove no difference: WeChat gives a post both a short and a long one.
    groups.join_by(lambda key: key.post_id)
    groups.join_by(lambda key: key.url_key)
    groups.join_by(lambda key: key.title_key and key.published and (key.title_key, key.published))
    _join_undated(groups, keys)
    return [
        Post(
            [row for key in group for row in by_key[key]],
            sorted((d for key in group for d in about.get(key, ())), key=lambda d: d.entry_id),
        )
        for group in groups.list_groups()
    ]


def _index_decisions(
    decisions: Iterable[Decision], destination: str
) -> dict[PostKey, list[Decision]]:
    """Return the decisions by key. One made before its rows had a destination follows them."""
    about = defaultdict(list)
    for each in decisions:
        if each.key.destination in (destination, ""):
            about[each.key._replace(destination=destination)].append(each)
    return about


def _join_undated(groups: "_Groups", keys: Sequence[PostKey]) -> None:
    """Join rows with no date to the post of their title. A title of several posts names none."""
    dated_posts = {groups.find(key) for key in keys if key.published}
    dated, undated = defaultdict(set), defaultdict(list)
    for key in keys:
        if key.title_key and (post := groups.find(key)) in dated_posts:
            dated[key.title_key].add(post)
        elif key.title_key:
            undated[key.title_key].append(key)
    for title_key, same in undated.items():
        only = dated[title_key] if len(dated[title_key]) == 1 else ()
        groups.join([*only, *same])


class _Groups:
    """Keys, in groups that grow by being joined. Two post ids never share a group."""

    def __init__(self, keys: Sequence[PostKey]) -> None:
        self._parents = {key: key for key in keys}
        self._post_ids = {key: key.post_id for key in keys}

    def find(self, key: PostKey) -> PostKey:
        """Return the key that stands for this one's group."""
        parents = self._parents
        while (parent := parents[key]) != key:
            parents[key] = parents[parent]
            key = parents[key]
        return key

    def join(self, keys: Sequence[PostKey]) -> None:
        """Join each key's group to the first's, unless their post ids differ."""
        first = self.find(keys[0])
        for other in map(self.find, keys[1:]):
            ids = {self._post_ids[first], self._post_ids[other]} - {None}
            if len(ids) < 2:
                self._parents[other], self._post_ids[first] = first, next(iter(ids), None)

    def join_by(self, get_shared: Callable[[PostKey], Hashable]) -> None:
        """Join the keys for which the function returns the same, other than None."""
        alike = defaultdict(list)
        for key in self._parents:
            if shared := get_shared(key):
                alike[shared].append(key)
        for keys in alike.values():
            if len(keys) > 1:
                self.join(keys)

    def list_groups(self) -> list[list[PostKey]]:
        """List the groups, in the order of their first keys."""
        groups = defaultdict(list)
        for key in list(self._parents):
            groups[self.find(key)].append(key)
        return list(groups.values())

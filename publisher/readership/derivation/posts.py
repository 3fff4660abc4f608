"""Defines what the steps of the derivation hand on: rows, and the posts that they count."""

from dataclasses import dataclass, field
from datetime import date
from hashlib import sha256
from typing import NamedTuple

from publisher.domain.observations import Decision, Observation, Origin, PostKey, Verdict
from publisher.readership.keys import sort_key

_EVERY_SYNC = 0  # A provider lists each post once, so all its syncs are as one list.


class Row(NamedTuple):
    """An observation, and its key with the year and the destination filled in."""

    key: PostKey
    observation: Observation
    unplaced: bool = False  # an editor has yet to say whose readers these are


@dataclass(eq=False)
class Post:
    """The rows that count one published post at one destination, in any workflow."""

    rows: list[Row]
    decisions: list[Decision] = field(default_factory=list)  # oldest first
    article_id: int | None = None
    offered: list[int] = field(default_factory=list)  # the articles that it may be
    twins: dict[str, list["Post"]] = field(default_factory=dict)  # that it may be, by workflow

    def __post_init__(self) -> None:
        self._summarize()

    def absorb(self, other: "Post") -> None:
        """Take in the rows and decisions of what has turned out to be the same post."""
        there = self.destination
        self.rows += [row._replace(key=row.key._replace(destination=there)) for row in other.rows]
        self.decisions = sorted(self.decisions + other.decisions, key=lambda each: each.entry_id)
        self._summarize()

    def _summarize(self) -> None:
        """Work out what the rows say of the post. Where they differ, the most read is believed."""
        if len(self.rows) > 1:
            self.rows.sort(key=_rank, reverse=True)
        rows = self.rows
        self.keys = frozenset(row.key for row in rows)
        self.destination = rows[0].key.destination
        self.workflows = {row.observation.workflow for row in rows}
        self.first_seen = min(row.observation.seen_on for row in rows)
        self.titled = next((row for row in rows if row.key.title_key), None)
        self.linked = next((row for row in rows if row.key.url_key), None)
        self.post_id = next((row.key.post_id for row in rows if row.key.post_id), None)
        self.title_keys = {key.title_key for key in self.keys if key.title_key}
        dated = [row for row in rows if row.key.published]
        synced = [row for row in dated if row.observation.origin == Origin.SYNC]
        self.published: date | None = (synced or dated)[0].key.published if dated else None

    @property
    def subject(self) -> str:
        """A name that no other post at its destination has, whatever that is called."""
        name = self.article_id or min(sort_key(key)[1:] for key in self.keys)
        return sha256(ascii((name, self.unplaced)).encode()).hexdigest()[:16]

    @property
    def only_typed(self) -> bool:
        """Whether all that is known of it was typed in for an article."""
        return all(key.article_id for key in self.keys)

    @property
    def unplaced(self) -> bool:
        """Whether an editor has yet to say whose readers these are."""
        return any(row.unplaced for row in self.rows)

    @property
    def declined(self) -> set[int]:
        """The articles of which an editor's last word is that it is not them."""
        last_word = {each.target_id: each.verdict for each in self.decisions}
        return {n for n, verdict in last_word.items() if n and verdict == Verdict.NO_MATCH}

    @property
    def standing_match(self) -> Decision | None:
        """An editor's latest match, unless that article has been declined since."""
        matches = [each for each in self.decisions if each.verdict == Verdict.MATCH]
        return matches[-1] if matches and matches[-1].target_id not in self.declined else None

    def is_surely_not(self, other: "Post") -> bool:
        """Return whether two posts have ids of their own, or were ever listed side by side."""
        return bool(self.post_id and other.post_id) or not self._lists.isdisjoint(other._lists)

    @property
    def _lists(self) -> set[int]:
        """The files and syncs that list it, and the decisions that tell it from another."""
        seen = [row.observation for row in self.rows]
        return {
            *(each.entry_id for each in seen if each.origin == Origin.FILE),
            *(_EVERY_SYNC for each in seen if each.origin == Origin.SYNC),
            *(each.entry_id for each in self.decisions if each.verdict == Verdict.TWO_POSTS),
        }


def get_day(post: Post) -> date:
    """Return the day to sort a post by. An undated one comes first."""
    return post.published or date.min


def _rank(row: Row) -> tuple[object, ...]:
    """Return what to sort a post's rows by: their reads, and then anything but when they came."""
    seen = row.observation
    return -1 if seen.reads is None else seen.reads, sort_key(row.key), seen.title, seen.url or ""

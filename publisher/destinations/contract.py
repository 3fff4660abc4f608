"""What every destination can do.

A destination makes single attempts and keeps no state of its own: the caller records intent,
retries, and decides what an unknown outcome means. Each method raises `TransientError` or
`PermanentError` only if the post is surely unchanged, and `UnknownOutcome` otherwise.

A request with no answer can land at any later time. So a write stamps its id in the post, and
`Remote.write_id` tells which write the post holds.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NoReturn, Protocol

from publisher.domain.cards import ImageMessage
from publisher.domain.errors import NeedsAPerson, PermanentError
from publisher.domain.findings import Finding
from publisher.domain.posts import ChartColours, Content, OutgoingPost, Release, Remote
from publisher.domain.time import Clock
from publisher.i18n import msg
from publisher.net.http import Http


@dataclass(frozen=True)
class FieldLimits:
    """The longest that each field may be, in characters."""

    title: int = 200
    digest: int = 300


@dataclass(frozen=True)
class SiteTerms:
    """The names of the categories and tags that a site has, the most used first."""

    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


class KeyValueStore(Protocol):
    """Small values that one destination shares across processes: tokens, uploaded images."""

    def get(self, key: str) -> str | None:
        """Return the value under a key, or None if it is missing or has expired."""

    def put(self, key: str, value: str, expires_at: datetime | None = None) -> None:
        """Store a value under a key, until `expires_at` if that is given."""

    def drop(self, key: str) -> None:
        """Delete the value under a key, if there is one."""


@dataclass(frozen=True)
class DestinationContext:
    """What a destination is built with, beside its settings."""

    http: Http
    key_values: KeyValueStore
    clock: Clock


class Destination(ABC):
    """The base class of the places that articles are delivered to.

    Only `create` and `release` are required. What is left out falls to a person.
    """

    limits = FieldLimits()
    supports_scheduling = False  # it takes `Release.at`; else the release waits here until then
    sent_by_hand = False  # a draft that is gone may have been sent
    publishes = True  # `release` can make a post public
    card_theme = ""  # in which an article's cards are first drawn, if it has a say in that
    write_deadline = timedelta(hours=1)  # how long an unanswered request is given to land

    @property
    def can_read(self) -> bool:
        """Whether `read` asks the destination. The default one only repeats what was known."""
        return self.overrides("read")

    @property
    def chart_colours(self) -> ChartColours:
        """The colours in which its posts' charts are drawn."""
        return ChartColours()

    @property
    def paste_route(self) -> "PasteRoute | None":
        """The same place as a person reaches it by copy and paste, if they can."""
        return None

    def overrides(self, method: str) -> bool:
        """Return whether this destination has its own version of an optional method."""
        return getattr(type(self), method) is not getattr(Destination, method)

    @abstractmethod
    def create(self, post: OutgoingPost) -> Remote:
        """Make a private draft that `find` can recognise."""

    @abstractmethod
    def release(self, remote: Remote, post: OutgoingPost, how: Release) -> Remote:
        """Publish the post, or return it as `manual` with the steps left. Safe to repeat."""

    def list_problems(self, post: OutgoingPost) -> list[str]:
        """List why this destination would refuse the post, for the editor. Sends nothing."""
        return []

    def find(self, post: OutgoingPost) -> Remote | None:
        """Find the draft that an earlier `create` of this post made, if it can be seen yet."""
        raise NeedsAPerson(msg("Its draft may or may not have been made. Look for it there."))

    def find_copies(self, post: OutgoingPost, known: Remote | None) -> list[Remote]:
        """Find duplicate drafts of this post, other than `known`, that a late request made."""
        return []

    def owns(self, remote: Remote, post: OutgoingPost) -> bool:
        """Return whether a post that was made under other settings is here, and surely the same."""
        found = self.find(post)
        return found is not None and found.id == remote.id

    def read(self, remote: Remote) -> Remote | None:
        """Fetch the post's present state, with the notes that still hold. None if it is gone."""
        return remote

    def read_content(self, remote: Remote, post: OutgoingPost) -> Content | None:
        """Read back the remote post's title, digest and body, with any edits made there.

        Each is exactly as in `post` unless someone changed it. The body is empty in a draft that
        never got its text. Returns None if it cannot be told.
        """
        return None

    def recover_overwritten_edit(
        self, before: Remote, post: OutgoingPost, write_ids: Collection[str]
    ) -> Content | None:
        """Recover a person's edit that one of those writes has overwritten, or return None.

        Only what they saved after `before` was read counts.
        """
        return None

    def update(self, remote: Remote, post: OutgoingPost) -> Remote:
        """Replace the text of a private draft. Safe to repeat."""
        raise NeedsAPerson(msg("Its draft cannot be changed from here. Change it there."))

    def update_link(self, remote: Remote, post: OutgoingPost) -> Remote:
        """Give a draft the link in `post.house`, and change nothing else. Safe to repeat.

        Needed only if its settings' `list_linked` names a destination.
        """
        return remote

    def take_down(self, remote: Remote, write_id: str = "") -> Remote:
        """Make a live or scheduled post private again, with its text as it is. Safe to repeat."""
        raise NeedsAPerson(msg("It cannot be taken down from here. Take it down there."))

    def remove(self, remote: Remote, *, erase: bool = False) -> None:
        """Delete a draft; with `erase`, so that no write can bring it back. Safe to repeat."""
        raise NeedsAPerson(msg("Its draft cannot be removed from here. Remove it there."))

    def render_for_pasting(self, post: OutgoingPost) -> str:
        """Render the body as HTML with embedded images, for a person to paste in by hand."""
        from publisher.render.images import embed_images
        from publisher.render.wordpress import render_wordpress_html

        return render_wordpress_html(post, embed_images(post))

    def list_pasting_steps(self, post: OutgoingPost) -> list[str]:
        """List what a person who pastes the post in must set by hand, beside title and cover."""
        return []

    def fetch_terms(self) -> SiteTerms:
        """Return the site's categories and tags, or none if it cannot be asked just now."""
        return SiteTerms()

    def get_default_category(self) -> str | None:
        """Return the category that the site gives a post with none, if known. It asks nobody."""
        return None

    def check(self) -> None:  # noqa: B027  (optional)
        """Test cheaply that a draft could be created now, raising what creating one would."""

    def diagnose(self) -> list[Finding]:
        """Report what this account may do, and how to fix what it can't. Publishes nothing."""
        if not self.overrides("check"):
            return [Finding("limited", msg("Its type has no check method, so it was not tried."))]
        self.check()
        return [Finding("ok", msg("It can be reached."))]


@dataclass
class BrokenDestination(Destination):
    """Stands in for a destination whose plugin is broken, so that only its deliveries fail."""

    cause: PermanentError

    def _fail(self, *_: object, **__: object) -> NoReturn:
        """Raise the plugin's error, whatever was asked."""
        raise self.cause

    create = release = find = owns = update = take_down = remove = check = _fail


@dataclass(frozen=True)
class PasteField:
    """A text to copy into one field of a destination's editor."""

    name: str
    label: str
    text: str
    note: str = ""  # why there is no text


@dataclass(frozen=True)
class PasteGuide:
    """What a person does, in order, beside pasting an article's body and saving its pictures."""

    opening: str
    fields: tuple[PasteField, ...]
    steps: tuple[str, ...]
    sending: str  # done once for all the articles of a bundle


class PasteRoute(Destination):
    """A destination that sends nothing: a person copies each approved article into its editor."""

    editor_url: str

    @property
    def paste_route(self) -> "PasteRoute":
        """This very destination."""
        return self

    @abstractmethod
    def build_guide(self, remote: Remote, post: OutgoingPost, at: datetime | None) -> PasteGuide:
        """Return what to copy and what to set, to send the post now or at a time."""


class SupportsCards(ABC):
    """A destination that can hold an article's picture cards as a draft of their own."""

    @abstractmethod
    def send_cards(self, message: ImageMessage, force: bool) -> None:
        """Create or update the draft with the message's key. Safe to repeat; publishes nothing.

        Without `force`, a draft that someone has changed or removed raises `NeedsAPerson`.
        """


class SupportsBundles(ABC):
    """A destination whose drafts can hold several articles."""

    max_bundle_size: int

    @abstractmethod
    def join(self, remotes: Sequence[Remote], dropped: Sequence[Remote]) -> list[Remote]:
        """Create one draft of these articles as they stand there, in order. The old drafts stay.

        Refused if an old draft holds an article that is in neither list.
        """

    @abstractmethod
    def find_joined(self, remotes: Sequence[Remote]) -> list[Remote] | None:
        """Find the draft that an earlier `join` of these made, if it can be seen yet."""

"""Keeps an article in the draft box, for a person to send or, on their approval, the API."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from publisher.config.destinations import WeChatSettings
from publisher.destinations.contract import Bundling, Destination, DestinationContext
from publisher.destinations.wechat import articles, bundles, examination, notes, pictures
from publisher.destinations.wechat.api import Api
from publisher.destinations.wechat.articles import Article
from publisher.destinations.wechat.drafts import DraftBox, seen
from publisher.destinations.wechat.ledger import Ledger
from publisher.destinations.wechat.publishing import Publishing
from publisher.destinations.wechat.refusals import NOT_PERMITTED, WEBSITE_ONLY
from publisher.destinations.wechat.submissions import Submission, wording_of
from publisher.domain.errors import NeedsAPerson, PermanentError
from publisher.domain.findings import Finding
from publisher.domain.images import Placed
from publisher.domain.posts import Content, Post, Release, Remote
from publisher.domain.states import DeliveryStatus
from publisher.render.images import embedded
from publisher.render.styles import stylesheet_of
from publisher.render.wechat import wechat_html

_CANNOT_CHANGE = (
    "It was already published on WeChat, or handed in for that, and the API cannot change it. "
    "Correct it under 发表记录 at mp.weixin.qq.com."
)
_IN_DOUBT = (
    "WeChat's reply to the request to publish it was lost. It is not listed as published, and its "
    "draft is gone or changed, so it was not submitted again. Look under 发表记录 at "
    "mp.weixin.qq.com."
)


class WeChat(Destination, Bundling):
    limits = articles.LIMITS
    sent_by_hand = True
    max_bundle_size = bundles.MAX_ARTICLES

    def __init__(self, settings: WeChatSettings, context: DestinationContext) -> None:
        self.supports_scheduling = not settings.publish  # A person is simply told the time.
        self.publishes = settings.publish
        self._settings = settings
        self._clock = context.clock
        self._api = Api(settings, context)
        ledger = Ledger(context.key_values, settings.app_id)
        self._box = DraftBox(self._api, ledger)
        self._pictures = pictures.Pictures(self._api, ledger)
        self._bundles = bundles.Bundles(self._box, ledger)
        self._publishing = Publishing(self._api, self._box, ledger, self._clock)

    def problems(self, post: Post) -> list[str]:
        article = self._article(post, pictures.as_if_uploaded(post))
        needed = {"title": article["title"], "body": post.content.markdown.strip()}
        empty = [f"The {field} is empty. Write one." for field, text in needed.items() if not text]
        return empty + articles.past_limits(article) + pictures.not_stored(post)

    def create(self, post: Post) -> Remote:
        made = self._box.create(post, self._article(post, self._pictures.upload(post)))
        return notes.with_reminders(made, post)

    def find(self, post: Post) -> Remote | None:
        return self._box.find(post)

    def find_copies(self, post: Post, known: Remote | None) -> list[Remote]:
        return self._box.find_copies(post.key, known)

    def read(self, remote: Remote) -> Remote | None:
        """Never publishes. A request to publish that took no effect reads as a draft again."""
        submission = self._publishing.follow(remote)
        if submission and submission.status == DeliveryStatus.FAILED:
            failed = submission.shown_on(remote)
            return self._box.read(failed) or failed  # A person may be mending it there.
        if remote.status is DeliveryStatus.LIVE and (not submission or submission.in_doubt):
            return remote  # A person has said so.
        if submission:
            return _shown(submission, remote)
        if remote.status is DeliveryStatus.SCHEDULED:
            told = (notes.NEVER_ARRIVED,)
            draft = replace(remote, status=DeliveryStatus.DRAFT, in_doubt=False)
            remote = replace(draft, notes=told, settles_at=None)
        found = self._box.read(remote)
        if found and found.fingerprint != remote.fingerprint:
            found = notes.without_reminders(found)
        return found and notes.brought_up_to_date(found)

    def their_text(self, remote: Remote, post: Post) -> Content | None:
        from publisher.render.reading_back import markdown_from_html

        if not (held := self._box.get(remote.id)):
            return None
        placed = self._pictures.uploaded(post)
        theirs, ours = held[self._box.locate(remote, held)], self._article(post, placed)
        title, digest = theirs.get("title") or "", theirs.get("digest") or ""
        return replace(
            post.content,
            title=post.content.title if title == ours["title"] else title,
            digest=post.content.digest if articles.has_digest(theirs, ours) else digest,
            markdown=markdown_from_html(theirs.get("content") or "", ours["content"], post, placed),
        )

    def update(self, remote: Remote, post: Post) -> Remote:
        self._require_private(remote, _CANNOT_CHANGE)
        self._publishing.forget(remote)
        return notes.with_reminders(self._rewritten(remote, post), post)

    def release(self, remote: Remote, post: Post, how: Release) -> Remote:
        earlier = self._publishing.follow(remote, at_once=how.insist)
        if remote.status is DeliveryStatus.LIVE and (not earlier or earlier.in_doubt):
            if how.rewrite:
                raise NeedsAPerson(_CANNOT_CHANGE)
            return remote
        if earlier and not _may_try_again(earlier, remote, post, how):
            shown = _shown(earlier, remote)
            if how.rewrite and earlier.wording != wording_of(post):
                raise NeedsAPerson(_CANNOT_CHANGE)
            return shown
        if earlier and how.insist and not self._box.get(remote.id):
            # The attempt took the draft with it, and a person has seen that nothing went out.
            remote = self.find(post) or self.create(post)
            how = replace(how, rewrite=True)
        remote = self._rewritten(remote, post) if how.rewrite else self._with_digest(remote, post)
        draft = remote if how.rewrite else self._as_it_is(remote)
        self._publishing.forget(remote)
        if not self._settings.publish or how.at or notes.is_bundled(draft):
            return _left_to_a_person(draft, post, how)
        if draft.fingerprint != remote.fingerprint and not how.rewrite:
            raise NeedsAPerson("Someone has just edited it in WeChat, so it was not published.")
        try:
            return self._publishing.submit(draft, post, how.insist)
        except PermanentError as error:
            if error.kind not in (NOT_PERMITTED, WEBSITE_ONLY):
                raise
            return _left_to_a_person(draft, post, how, f"It was not published. {error}")

    def take_down(self, remote: Remote, write_id: str = "") -> Remote:
        return self._publishing.take_down(remote)

    def remove(self, remote: Remote, *, erase: bool = False) -> None:
        """The whole draft, with every article of ours in it."""
        submission = self._publishing.follow(remote)
        if submission and submission.under_way:
            raise NeedsAPerson(
                "WeChat may be publishing it, so its draft was not deleted. "
                "Look under 发表记录 at mp.weixin.qq.com."
            )
        self._box.delete(remote)

    def join(self, remotes: Sequence[Remote], dropped: Sequence[Remote]) -> list[Remote]:
        for remote in remotes:
            why = f"{notes.named(remote)} was already handed in for publishing. Leave it out."
            self._require_private(remote, why)
        joined = self._bundles.join(remotes, dropped)
        for remote in remotes:
            self._publishing.forget(remote)
        return joined

    def find_joined(self, remotes: Sequence[Remote]) -> list[Remote] | None:
        joined = self._bundles.find(remotes)
        for remote in joined or ():
            self._publishing.forget(remote)
        return joined

    def html_to_paste(self, post: Post) -> str:
        return self._html(post, embedded(post))

    def check(self) -> None:
        self._css()
        self._api.count_drafts()  # A kept token would hide an address that is no longer allowed.

    def examine(self) -> list[Finding]:
        self._css()
        return examination.examine(self._api, self._settings.publish, self._clock())

    def _require_private(self, remote: Remote, otherwise: str) -> None:
        submission = self._publishing.follow(remote)
        handed_in = submission and submission.status != DeliveryStatus.FAILED
        if handed_in or remote.status is DeliveryStatus.LIVE:
            raise NeedsAPerson(otherwise)

    def _rewritten(self, remote: Remote, post: Post) -> Remote:
        keyed = replace(remote, details={**remote.details, "key": post.key})
        return self._box.update(keyed, post, self._article(post, self._pictures.upload(post)))

    def _with_digest(self, remote: Remote, post: Post) -> Remote:
        """Send the digest alone, if it has followed an edit that was made there."""
        held = self._box.require(remote)
        theirs, ours = held[self._box.locate(remote, held)], self._article(post, {})
        just_edited = articles.fingerprint(theirs) != remote.fingerprint
        if just_edited or not post.content.digest or articles.has_digest(theirs, ours):
            return remote
        return self._box.update(remote, post, articles.with_digest(theirs, ours["digest"], post))

    def _as_it_is(self, remote: Remote) -> Remote:
        held = self._box.require(remote)
        index = self._box.locate(remote, held)
        return replace(seen(remote, held, index), notes=articles.cautions(held[index]))

    def _article(self, post: Post, placed: Mapping[str, Placed]) -> Article:
        return articles.article_of(post, self._settings.author, self._html(post, placed))

    def _html(self, post: Post, placed: Mapping[str, Placed]) -> str:
        return wechat_html(post, placed, self._settings.theme, self._css())

    def _css(self) -> str:
        return stylesheet_of(self._settings.css)


def _shown(submission: Submission, remote: Remote) -> Remote:
    if submission.needs_a_person:
        raise NeedsAPerson(_IN_DOUBT)
    return submission.shown_on(remote)


def _may_try_again(earlier: Submission, remote: Remote, post: Post, how: Release) -> bool:
    """A release that is merely repeated reports the earlier attempt instead."""
    if earlier.status == DeliveryStatus.FAILED:
        told = remote.details.get("refused") == earlier.publish_id
        return told or earlier.wording != wording_of(post)
    # A person's word covers the attempt that they looked for, not the one made on that word.
    return earlier.in_doubt and how.insist and (earlier.needs_a_person or not earlier.insisted)


def _left_to_a_person(draft: Remote, post: Post, how: Release, *why: str) -> Remote:
    steps = (*why, *notes.checklist(draft, post, how.at), *draft.notes)
    manual = replace(draft, status=DeliveryStatus.MANUAL, notes=steps, settles_at=None)
    return notes.brought_up_to_date(manual)

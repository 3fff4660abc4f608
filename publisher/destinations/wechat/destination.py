"""Keeps an article in the draft box, for a person to send or, on their approval, the API."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from publisher.destinations.contract import Destination, DestinationContext, SupportsBundles
from publisher.destinations.wechat import articles, bundles, examination, notes, pictures
from publisher.destinations.wechat.api import Api
from publisher.destinations.wechat.articles import Article
from publisher.destinations.wechat.drafts import DraftBox, seen
from publisher.destinations.wechat.ledger import Ledger
from publisher.destinations.wechat.publishing import Publishing
from publisher.destinations.wechat.refusals import NOT_PERMITTED, WEBSITE_ONLY
from publisher.destinations.wechat.settings import WeChatSettings
from publisher.destinations.wechat.submissions import Submission, wording_of
from publisher.domain.errors import NeedsAPerson, PermanentError
from publisher.domain.findings import Finding
from publisher.domain.posts import Content, Post, Release, Remote, UploadedImage
from publisher.domain.states import DeliveryStatus
from publisher.render.images import embed_images
from publisher.render.styles import read_stylesheet
from publisher.render.wechat import render_wechat_html

_CANNOT_CHANGE = (
    "It was already published on WeChat, or handed in for that, and the API cannot change it. "
    "Correct it under 发表记录 at mp.weixin.qq.com."
)
_IN_DOUBT = (
    "WeChat's reply to the request to publish it was lost. It is not listed as published, and its "
    "draft is gone or changed, so it was not submitted again. Look under 发表记录 at "
    "mp.weixin.qq.com."
)


class WeChat(Destination, SupportsBundles):
    """The destination for a WeChat Official Account."""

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

    def list_problems(self, post: Post) -> list[str]:
        """List why WeChat would refuse the post: empty or overlong fields, or missing images."""
        article = self._build_article(post, pictures.as_if_uploaded(post))
        needed = {"title": article["title"], "body": post.content.markdown.strip()}
        empty = [f"The {field} is empty. Write one." for field, text in needed.items() if not text]
        return empty + articles.past_limits(article) + pictures.not_stored(post)

    def create(self, post: Post) -> Remote:
        """Upload the post's images and cover, and add it to the draft box."""
        made = self._box.create(post, self._build_article(post, self._pictures.upload(post)))
        return notes.with_reminders(made, post)

    def find(self, post: Post) -> Remote | None:
        return self._box.find(post)

    def find_copies(self, post: Post, known: Remote | None) -> list[Remote]:
        return self._box.find_copies(post.key, known)

    def read(self, remote: Remote) -> Remote | None:
        """Fetch the state of the draft, or of the request to publish it. None if it is gone.

        Never publishes. A request to publish that took no effect reads as a draft again.
        """
        submission = self._publishing.follow(remote)
        if submission and submission.status == DeliveryStatus.FAILED:
            failed = submission.shown_on(remote)
            return self._box.read(failed) or failed  # A person may be mending it there.
        if remote.status is DeliveryStatus.LIVE and (not submission or submission.in_doubt):
            return remote  # A person has said so.
        if submission:
            return _apply_submission(submission, remote)
        if remote.status is DeliveryStatus.SCHEDULED:
            told = (notes.NEVER_ARRIVED,)
            draft = replace(remote, status=DeliveryStatus.DRAFT, in_doubt=False)
            remote = replace(draft, notes=told, settles_at=None)
        found = self._box.read(remote)
        if found and found.fingerprint != remote.fingerprint:
            found = notes.without_reminders(found)
        return found and notes.brought_up_to_date(found)

    def read_content(self, remote: Remote, post: Post) -> Content | None:
        """Read the draft's title, digest and body back as content. None if the draft is gone."""
        from publisher.render.reading_back import markdown_from_html

        if not (held := self._box.get(remote.id)):
            return None
        placed = self._pictures.uploaded(post)
        theirs, ours = held[self._box.locate(remote, held)], self._build_article(post, placed)
        title, digest = theirs.get("title") or "", theirs.get("digest") or ""
        return replace(
            post.content,
            title=post.content.title if title == ours["title"] else title,
            digest=post.content.digest if articles.has_digest(theirs, ours) else digest,
            markdown=markdown_from_html(theirs.get("content") or "", ours["content"], post, placed),
        )

    def update(self, remote: Remote, post: Post) -> Remote:
        """Rewrite the draft, unless it has been published or handed in for publishing."""
        self._require_private(remote, _CANNOT_CHANGE)
        self._publishing.forget(remote)
        return notes.with_reminders(self._rewrite_draft(remote, post), post)

    def release(self, remote: Remote, post: Post, how: Release) -> Remote:
        """Submit the draft for publishing, or return it as `manual` with a checklist to send it.

        It is left to a person if publishing by API is off or refused, or it is timed or bundled. A
        repeat reports on the earlier request instead of making another.
        """
        earlier = self._publishing.follow(remote, at_once=how.insist)
        if remote.status is DeliveryStatus.LIVE and (not earlier or earlier.in_doubt):
            if how.rewrite:
                raise NeedsAPerson(_CANNOT_CHANGE)
            return remote
        if earlier and not _may_resubmit(earlier, remote, post, how):
            shown = _apply_submission(earlier, remote)
            if how.rewrite and earlier.wording != wording_of(post):
                raise NeedsAPerson(_CANNOT_CHANGE)
            return shown
        if earlier and how.insist and not self._box.get(remote.id):
            # The attempt took the draft with it, and a person has seen that nothing went out.
            remote = self.find(post) or self.create(post)
            how = replace(how, rewrite=True)
        remote = (
            self._rewrite_draft(remote, post) if how.rewrite else self._update_digest(remote, post)
        )
        draft = remote if how.rewrite else self._reread_draft(remote)
        self._publishing.forget(remote)
        if not self._settings.publish or how.at or notes.is_bundled(draft):
            return _as_manual(draft, post, how)
        if draft.fingerprint != remote.fingerprint and not how.rewrite:
            raise NeedsAPerson("Someone has just edited it in WeChat, so it was not published.")
        try:
            return self._publishing.submit(draft, post, how.insist)
        except PermanentError as error:
            if error.kind not in (NOT_PERMITTED, WEBSITE_ONLY):
                raise
            return _as_manual(draft, post, how, f"It was not published. {error}")

    def take_down(self, remote: Remote, write_id: str = "") -> Remote:
        """Delete the published article from WeChat, which cannot be undone."""
        return self._publishing.take_down(remote)

    def remove(self, remote: Remote, *, erase: bool = False) -> None:
        """Delete the whole draft, with all our articles in it, unless it is being published."""
        submission = self._publishing.follow(remote)
        if submission and submission.under_way:
            raise NeedsAPerson(
                "WeChat may be publishing it, so its draft was not deleted. "
                "Look under 发表记录 at mp.weixin.qq.com."
            )
        self._box.delete(remote)

    def join(self, remotes: Sequence[Remote], dropped: Sequence[Remote]) -> list[Remote]:
        """Bundle these drafts into one, unless any has been handed in for publishing."""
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

    def render_for_pasting(self, post: Post) -> str:
        return self._render_html(post, embed_images(post))

    def check(self) -> None:
        """Test that the stylesheet can be read and the draft box can be reached."""
        self._read_css()
        self._api.count_drafts()  # A kept token would hide an address that is no longer allowed.

    def diagnose(self) -> list[Finding]:
        self._read_css()
        return examination.examine(self._api, self._settings.publish, self._clock())

    def _require_private(self, remote: Remote, otherwise: str) -> None:
        """Raise `NeedsAPerson` with that message if the article is live or handed in to be."""
        submission = self._publishing.follow(remote)
        handed_in = submission and submission.status != DeliveryStatus.FAILED
        if handed_in or remote.status is DeliveryStatus.LIVE:
            raise NeedsAPerson(otherwise)

    def _rewrite_draft(self, remote: Remote, post: Post) -> Remote:
        """Upload the post's images, and replace the draft's article with the post."""
        keyed = replace(remote, details={**remote.details, "key": post.key})
        return self._box.update(keyed, post, self._build_article(post, self._pictures.upload(post)))

    def _update_digest(self, remote: Remote, post: Post) -> Remote:
        """Send only the post's digest, if the draft has another and was not just edited there."""
        held = self._box.require(remote)
        theirs, ours = held[self._box.locate(remote, held)], self._build_article(post, {})
        just_edited = articles.fingerprint(theirs) != remote.fingerprint
        if just_edited or not post.content.digest or articles.has_digest(theirs, ours):
            return remote
        return self._box.update(remote, post, articles.with_digest(theirs, ours["digest"], post))

    def _reread_draft(self, remote: Remote) -> Remote:
        """Fetch the draft's present state, with only its length warnings as notes."""
        held = self._box.require(remote)
        index = self._box.locate(remote, held)
        return replace(seen(remote, held, index), notes=articles.cautions(held[index]))

    def _build_article(self, post: Post, placed: Mapping[str, UploadedImage]) -> Article:
        """Build the post's WeChat article, with its images at these URLs."""
        return articles.article_of(post, self._settings.author, self._render_html(post, placed))

    def _render_html(self, post: Post, placed: Mapping[str, UploadedImage]) -> str:
        """Render the post's body in the account's theme, with its images at these URLs."""
        return render_wechat_html(post, placed, self._settings.theme, self._read_css())

    def _read_css(self) -> str:
        """Read the account's own stylesheet, if it has one."""
        return read_stylesheet(self._settings.css)


def _apply_submission(submission: Submission, remote: Remote) -> Remote:
    """Return the remote as its request to publish leaves it, or raise if a person must look."""
    if submission.needs_a_person:
        raise NeedsAPerson(_IN_DOUBT)
    return submission.shown_on(remote)


def _may_resubmit(earlier: Submission, remote: Remote, post: Post, how: Release) -> bool:
    """Return whether a draft may be submitted again after a failed or unanswered request.

    A release that is merely repeated reports the earlier attempt instead.
    """
    if earlier.status == DeliveryStatus.FAILED:
        told = remote.details.get("refused") == earlier.publish_id
        return told or earlier.wording != wording_of(post)
    # A person's word covers the attempt that they looked for, not the one made on that word.
    return earlier.in_doubt and how.insist and (earlier.needs_a_person or not earlier.insisted)


def _as_manual(draft: Remote, post: Post, how: Release, *why: str) -> Remote:
    """Return a draft with the status `manual`, and the steps for sending it as its notes."""
    steps = (*why, *notes.checklist(draft, post, how.at), *draft.notes)
    manual = replace(draft, status=DeliveryStatus.MANUAL, notes=steps, settles_at=None)
    return notes.brought_up_to_date(manual)

"""Keeps an article in the draft box. Sending it is left to a person."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from publisher.config.destinations import WeChatSettings
from publisher.destinations.contract import Bundling, Destination, Surroundings
from publisher.destinations.wechat import articles
from publisher.destinations.wechat.api import Answer, Api
from publisher.destinations.wechat.articles import Article
from publisher.destinations.wechat.covers import Covers
from publisher.destinations.wechat.refusals import LONG_DIGEST, UNKNOWN_MEDIA
from publisher.domain.errors import NeedsAPerson, OutsideError, PermanentError
from publisher.domain.posts import Content, Post, Release, Remote
from publisher.domain.states import DeliveryStatus

_PAGE = 20
# Drafts are listed newest first, and each page costs one of a day's 1,000 calls.
_DRAFTS_SEARCHED = 1000


class WeChat(Destination, Bundling):
    limits = articles.LIMITS
    sent_by_hand = True
    most_in_a_bundle = 8

    def __init__(self, settings: WeChatSettings, surroundings: Surroundings) -> None:
        self.keeps_time = not settings.publish
        self._author = settings.author
        self._api = Api(settings, surroundings)
        self._covers = Covers(self._api, surroundings.keepsakes)

    def problems(self, post: Post) -> list[str]:
        article = articles.article_of(post, self._author)
        needed = {"title": article["title"], "body": post.content.markdown.strip()}
        empty = [f"The {field} is empty. Write one." for field, text in needed.items() if not text]
        return empty + articles.past_limits(article)

    def create(self, post: Post) -> Remote:
        def add(article: Article) -> Answer:
            return self._api.write("draft/add", {"articles": [article]}, ("media_id", str))

        answer, sent = self._send(add, post, articles.article_of(post, self._author))
        return self._written(answer["media_id"], [sent], articles.cautions(sent))

    def find(self, post: Post) -> Remote | None:
        covers = self._covers.uploaded(post)
        if not covers:  # No draft is sent before its cover is kept.
            return None
        for offset in range(0, _DRAFTS_SEARCHED, _PAGE):
            asked = {"offset": offset, "count": _PAGE, "no_content": 1}
            page = self._api.read("draft/batchget", asked, ("total_count", int))
            for draft in page.get("item") or ():
                if any(a.get("thumb_media_id") in covers for a in draft["content"]["news_item"]):
                    found = Remote(draft["media_id"], DeliveryStatus.DRAFT)
                    return self.read(found) or found  # Sent a moment ago is still made.
            if offset + _PAGE >= page["total_count"]:
                break
        return None

    def read(self, remote: Remote) -> Remote | None:
        """None once the draft was sent or deleted; WeChat doesn't say which."""
        held = self._draft(remote.id)
        return None if held is None else replace(remote, fingerprint=articles.fingerprint(held))

    def update(self, remote: Remote, post: Post) -> Remote:
        held = self._draft(remote.id)
        if not held:
            raise PermanentError(
                f"“{post.content.title}” is no longer in WeChat's draft box (草稿箱): "
                "someone sent or deleted it.",
                kind="gone",
            )
        ours = self._covers.uploaded(post)
        # An editor may have put other articles in front of this one.
        index = next((at for at, a in enumerate(held) if a.get("thumb_media_id") in ours), 0)
        # An update replaces the whole article, so what only the editor sets is sent back.
        theirs = ["content_source_url", "need_open_comment", "only_fans_can_comment"]
        if held[index].get("thumb_media_id") not in ours:
            theirs.append("thumb_media_id")
        kept = {field: held[index][field] for field in theirs if held[index].get(field)}

        def put(article: Article) -> Answer:
            body = {"media_id": remote.id, "index": index, "articles": article}
            return self._api.write("draft/update", body)

        _, held[index] = self._send(put, post, {**articles.article_of(post, self._author), **kept})
        return self._written(remote.id, held, articles.cautions(held[index]))

    def release(self, remote: Remote, post: Post, how: Release) -> Remote:
        updated = self.update(remote, post) if how.rewrite else replace(remote, notes=())
        steps = (
            f"Sign in at mp.weixin.qq.com and open “{post.content.title}” in the draft box "
            "(草稿箱). Followers can't see it yet.",
            "If AI wrote any of it, declare that under 创作来源 (content source): "
            "choose 内容由AI生成.",
            "Mark it as original (原创) only if it is.",
            "Preview it (预览), then send it (发表), with 群发通知 on to notify followers.",
        )
        return replace(updated, status=DeliveryStatus.MANUAL, notes=steps + updated.notes)

    def remove(self, remote: Remote) -> None:
        try:
            self._api.write("draft/delete", {"media_id": remote.id})
        except PermanentError as error:
            if error.kind != UNKNOWN_MEDIA:
                raise

    def their_text(self, remote: Remote, post: Post) -> Content | None:
        from publisher.render.reading_back import markdown_from_html

        held = self._draft(remote.id)
        if not held or len(held) > 1:
            return None
        theirs, ours = held[0], articles.article_of(post, self._author)
        changed = {f: theirs[f] for f in ("title", "digest") if theirs[f] != ours[f]}
        body = markdown_from_html(theirs["content"], ours["content"], post, {})
        return replace(post.content, **changed, markdown=body)

    def html_to_paste(self, post: Post) -> str:
        return str(articles.article_of(post, self._author)["content"])

    def join(self, remotes: Sequence[Remote], dropped: Sequence[Remote]) -> list[Remote]:
        raise NeedsAPerson("Join the drafts in WeChat's editor.")

    def find_joined(self, remotes: Sequence[Remote]) -> list[Remote] | None:
        return None

    def _send(
        self, write: Callable[[Article], Answer], post: Post, article: Article
    ) -> tuple[Answer, Article]:
        """Add the cover and write, mending once each refusal that needs no person."""
        mendable = {LONG_DIGEST}
        if "thumb_media_id" not in article:
            if cover := self._covers.kept(post):
                mendable.add(UNKNOWN_MEDIA)  # Someone may have tidied the library since.
            article = {**article, "thumb_media_id": cover or self._covers.upload(post)}
        while True:
            try:
                return write(article), article
            except PermanentError as error:
                if error.kind not in mendable:
                    raise
                mendable.remove(error.kind)
                if error.kind == LONG_DIGEST:
                    article = articles.with_short_digest(article)
                else:
                    article = {**article, "thumb_media_id": self._covers.upload(post)}

    def _written(self, media_id: str, sent: Sequence[Article], notes: tuple[str, ...]) -> Remote:
        """WeChat rewrites what it stores, so the fingerprint comes from reading it back."""
        try:
            held = self._draft(media_id) or sent
        except OutsideError:  # The write succeeded, and an error now would say that it hadn't.
            held = sent
        fingerprint = articles.fingerprint(held)
        return Remote(media_id, DeliveryStatus.DRAFT, fingerprint=fingerprint, notes=notes)

    def _draft(self, media_id: str) -> list[Article] | None:
        try:
            answer = self._api.read("draft/get", {"media_id": media_id}, ("news_item", list))
        except PermanentError as error:
            if error.kind == UNKNOWN_MEDIA:
                return None
            raise
        return list(answer["news_item"])

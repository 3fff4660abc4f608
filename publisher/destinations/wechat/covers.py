"""The covers uploaded for each delivery.

WeChat has no idempotency key. No two deliveries share a cover, and its id is kept before the
draft is sent, so that id is also what identifies a draft whose reply was lost.
"""

from dataclasses import replace
from zlib import crc32

from publisher.destinations.wechat.api import Api
from publisher.destinations.wechat.articles import Article
from publisher.destinations.wechat.ledger import Ledger
from publisher.domain.errors import NeedsAPerson, PermanentError, UsageError
from publisher.domain.posts import Image, Post
from publisher.render.images import JPEG, PNG, fit_image, load_image

_PNG_ENDING = 12  # the bytes of its last chunk
MAX_COVER_BYTES = 10_000_000


class Covers:
    """Uploads covers to the account's library, and remembers whose each is."""

    def __init__(self, api: Api, ledger: Ledger) -> None:
        self._api = api
        self._ledger = ledger

    def uploaded(self, key: str) -> dict[str, str]:
        """Return what each of a delivery's covers shows, by media id, oldest first."""
        return dict(self._ledger.get("covers", key) or {})

    def is_ours(self, cover: str) -> bool:
        """Return whether we uploaded this cover, for any delivery."""
        return self._ledger.get("cover", cover) is not None

    def kept(self, post: Post) -> str | None:
        """Return the media id of the newest upload that is still the post's cover, or None."""
        newest_first = reversed(self.uploaded(post.key).items())
        return next((cover for cover, shown in newest_first if shown == _cover_subject(post)), None)

    def upload(self, post: Post) -> str:
        """Upload the post's cover, record it, and return its media id."""
        from publisher.render.cover import make_cover  # Pillow is slow to import.

        image = make_cover(post)  # a small JPEG or PNG, well within WeChat's limits
        cover = self._api.add_to_library(f"cover-{post.key}", _embed_key(image, post.key))
        self._ledger.put(
            "covers", post.key, {**self.uploaded(post.key), cover: _cover_subject(post)}
        )
        self._ledger.put("cover", cover, post.key)
        return cover

    def media_id_of(self, held: Article) -> str:
        """Return an id that keeps the article's present cover when it is sent again.

        A cover chosen on WeChat's site may come back with only an address. Every write needs an
        id, so that picture is copied into the library. The copy does not count as ours.
        """
        if cover := held.get("thumb_media_id"):
            return str(cover)
        try:
            image = load_image(self._api.download(held.get("thumb_url") or ""))
            image = fit_image(
                image, max_bytes=MAX_COVER_BYTES, max_width=image.width, media_types=(JPEG, PNG)
            )
        except (PermanentError, UsageError) as error:
            raise NeedsAPerson(
                f"The cover of “{held.get('title')}” cannot be read from WeChat, so its draft was "
                "left alone. In the draft box (草稿箱), choose the cover from the picture library "
                "(图片库)."
            ) from error
        return self._api.add_to_library(f"cover-{image.id}", image)


def _cover_subject(post: Post) -> str:
    """Return a text that names what the post's cover shows: its own image, or its title."""
    own = post.content.cover
    return f"image {own}" if own in post.images else f"title {post.content.title}"


def _embed_key(image: Image, key: str) -> Image:
    """Embed the delivery's key in an image's comment, in case WeChat gives equal files one id."""
    data, comment = image.data, key.encode()
    if image.media_type == PNG:
        chunk = b"tEXtComment\0" + comment
        added = (len(chunk) - 4).to_bytes(4) + chunk + crc32(chunk).to_bytes(4)
        at = len(data) - _PNG_ENDING
    else:
        added = b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment
        at = 4 + int.from_bytes(data[4:6])  # after the first segment, which names the format
    return replace(image, data=data[:at] + added + data[at:])

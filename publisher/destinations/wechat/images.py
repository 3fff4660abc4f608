"""Uploads an article's images and its cover. WeChat shows only those that were uploaded to it.

WeChat has no idempotency key. No two deliveries share a cover, and its id is kept before the
draft is sent, so that id is also what identifies a draft whose reply was lost.
"""

from dataclasses import replace
from urllib.parse import unquote
from zlib import crc32

from publisher.destinations.wechat.articles import DraftArticle
from publisher.destinations.wechat.client import AccountStore, WeChatClient
from publisher.domain.errors import NeedsAPerson, PermanentError, UsageError
from publisher.domain.posts import STORED_IMAGE, Image, OutgoingPost, UploadedImage
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg
from publisher.render.images import (
    JPEG,
    PNG,
    fit_image,
    list_body_images,
    list_image_urls,
    load_image,
)

_MAX_BODY_IMAGE_BYTES = 999_999
_MAX_WIDTH = 1080  # pixels across a phone
_PLACEHOLDER_URL = "http://mmbiz.qpic.cn/".ljust(200, "x")


class BodyImages:
    """Uploads body images to one account, and remembers their URLs."""

    def __init__(self, api: WeChatClient, store: AccountStore) -> None:
        self._api = api
        self._store = store

    def upload(self, post: OutgoingPost) -> dict[str, UploadedImage]:
        """Upload the post's body images that the account lacks, and return all URLs by image id."""
        placed = self.list_uploaded(post)
        for image, _ in list_body_images(post):
            if image.id not in placed:
                fit = fit_image(
                    image,
                    max_bytes=_MAX_BODY_IMAGE_BYTES,
                    max_width=_MAX_WIDTH,
                    media_types=(JPEG, PNG),
                )
                placed[image.id] = UploadedImage(self._api.upload_for_body(fit))
                self._store.put("image", image.id, placed[image.id].url)
        return placed

    def list_uploaded(self, post: OutgoingPost) -> dict[str, UploadedImage]:
        """Return the URLs of the post's body images that are already uploaded, by image id."""
        kept = {image.id: self._store.get("image", image.id) for image, _ in list_body_images(post)}
        return {image: UploadedImage(address) for image, address in kept.items() if address}


def make_placeholder_urls(post: OutgoingPost) -> dict[str, UploadedImage]:
    """Return a stand-in URL for each body image, to measure the body before any is uploaded."""
    return {image.id: UploadedImage(_PLACEHOLDER_URL) for image, _ in list_body_images(post)}


def list_missing_images(post: OutgoingPost) -> list[str]:
    """Return a message for each image or cover of the post that is not stored with it."""
    problems: list[str] = []
    for source in dict.fromkeys(list_image_urls(post.content.markdown)):
        stored = STORED_IMAGE.fullmatch(source)
        if not stored or stored[1] not in post.images:
            problems.append(
                msg(
                    "The image {name} is not stored with the article, and WeChat drops outside "
                    "images. Add it as a file, or take it out.",
                    name=shorten(one_line(unquote(source)), 80),
                )
            )
    if post.content.cover and post.content.cover not in post.images:
        problems.append(msg("The cover is not stored with the article. Choose it again."))
    return problems


_PNG_ENDING = 12  # the bytes of its last chunk
_MAX_COVER_BYTES = 10_000_000


class CoverLibrary:
    """Uploads covers to the account's library, and remembers whose each is."""

    def __init__(self, api: WeChatClient, store: AccountStore) -> None:
        self._api = api
        self._store = store

    def list_uploaded(self, key: str) -> dict[str, str]:
        """Return what each of a delivery's covers shows, by media id, oldest first."""
        return dict(self._store.get("covers", key) or {})

    def is_ours(self, cover: str) -> bool:
        """Return whether we uploaded this cover, for any delivery."""
        return self._store.get("cover", cover) is not None

    def find_current(self, post: OutgoingPost) -> str | None:
        """Return the media id of the newest upload that is still the post's cover, or None."""
        newest_first = reversed(self.list_uploaded(post.key).items())
        return next(
            (cover for cover, shown in newest_first if shown == _describe_cover(post)), None
        )

    def upload(self, post: OutgoingPost) -> str:
        """Upload the post's cover, record it, and return its media id."""
        from publisher.render.cover import make_cover  # Pillow is slow to import.

        image = make_cover(post)  # a small JPEG or PNG, well within WeChat's limits
        cover = self._api.add_to_library(f"cover-{post.key}", _embed_key(image, post.key))
        self._store.put(
            "covers", post.key, {**self.list_uploaded(post.key), cover: _describe_cover(post)}
        )
        self._store.put("cover", cover, post.key)
        return cover

    def ensure_media_id(self, article: DraftArticle) -> str:
        """Return an id that keeps the article's present cover when it is sent again.

        A cover chosen on WeChat's site may come back with only an address. Every write needs an
        id, so that picture is copied into the library. The copy does not count as ours.
        """
        if cover := article.get("thumb_media_id"):
            return str(cover)
        try:
            image = load_image(self._api.download(article.get("thumb_url") or ""))
            image = fit_image(
                image, max_bytes=_MAX_COVER_BYTES, max_width=image.width, media_types=(JPEG, PNG)
            )
        except (PermanentError, UsageError) as error:
            raise NeedsAPerson(
                msg(
                    "The cover of “{title}” cannot be read from WeChat, so its draft was left "
                    "alone. In the draft box (草稿箱), choose the cover from the picture library "
                    "(图片库).",
                    title=article.get("title"),
                )
            ) from error
        return self._api.add_to_library(f"cover-{image.id}", image)


def _describe_cover(post: OutgoingPost) -> str:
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

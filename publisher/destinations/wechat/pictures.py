"""The images in an article's body. WeChat shows only those that were uploaded to it."""

from urllib.parse import unquote

from publisher.destinations.wechat.api import Api
from publisher.destinations.wechat.ledger import Ledger
from publisher.domain.posts import STORED_IMAGE, Post, UploadedImage
from publisher.domain.text import one_line, shorten
from publisher.render.images import JPEG, PNG, fit_image, list_body_images, list_image_urls

_MAX_BYTES = 999_999
_MAX_WIDTH = 1080  # pixels across a phone
_PLACEHOLDER_URL = "http://mmbiz.qpic.cn/".ljust(200, "x")


class Pictures:
    """Uploads body images to one account, and remembers their URLs."""

    def __init__(self, api: Api, ledger: Ledger) -> None:
        self._api = api
        self._ledger = ledger

    def upload(self, post: Post) -> dict[str, UploadedImage]:
        """Upload the post's body images that the account lacks, and return all URLs by image id."""
        placed = self.uploaded(post)
        for image, _ in list_body_images(post):
            if image.id not in placed:
                fit = fit_image(
                    image, max_bytes=_MAX_BYTES, max_width=_MAX_WIDTH, media_types=(JPEG, PNG)
                )
                placed[image.id] = UploadedImage(self._api.upload_for_body(fit))
                self._ledger.put("image", image.id, placed[image.id].url)
        return placed

    def uploaded(self, post: Post) -> dict[str, UploadedImage]:
        """Return the URLs of the post's body images that are already uploaded, by image id."""
        kept = {
            image.id: self._ledger.get("image", image.id) for image, _ in list_body_images(post)
        }
        return {image: UploadedImage(address) for image, address in kept.items() if address}


def as_if_uploaded(post: Post) -> dict[str, UploadedImage]:
    """Return a stand-in URL for each body image, to measure the body before any is uploaded."""
    return {image.id: UploadedImage(_PLACEHOLDER_URL) for image, _ in list_body_images(post)}


def not_stored(post: Post) -> list[str]:
    """Return a message for each image or cover of the post that is not stored with it."""
    problems = []
    for source in dict.fromkeys(list_image_urls(post.content.markdown)):
        stored = STORED_IMAGE.fullmatch(source)
        if not stored or stored[1] not in post.images:
            problems.append(
                f"The image {shorten(one_line(unquote(source)), 80)} is not stored with the "
                "article, and WeChat drops outside images. Add it as a file, or take it out."
            )
    if post.content.cover and post.content.cover not in post.images:
        problems.append("The cover is not stored with the article. Choose it again.")
    return problems

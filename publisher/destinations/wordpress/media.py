"""Puts each picture into a site's media library once."""

import json
from collections.abc import Mapping
from dataclasses import astuple

from publisher.destinations.contract import KeyValueStore
from publisher.destinations.wordpress.endpoint import Rejection
from publisher.destinations.wordpress.transport import Transport
from publisher.domain.errors import PermanentError
from publisher.domain.posts import Image, UploadedImage
from publisher.render.images import GIF, JPEG, PNG, fit_image

MAX_BYTES = 2_000_000  # PHP's default limit on an upload
MAX_WIDTH = 2048
_SUFFIXES = {JPEG: "jpg", PNG: "png", GIF: "gif"}


class MediaLibrary:
    """Uploads images to a site, and remembers where each one is."""

    def __init__(self, site: Transport, url: str, key_values: KeyValueStore) -> None:
        self._site = site
        self._url = url
        self._key_values = key_values

    def place(self, image: Image, alt: str) -> UploadedImage:
        """Return where an image is on the site, uploading it if it is not there yet.

        Raises `Rejection` if the site will not have it.
        """
        kept = self.last_seen(image.id)
        placed = (
            (kept and self._site.media(int(kept.remote_id or 0)))  # Someone may have deleted it.
            or self._site.find_media(image.id)  # The reply to its upload may have been lost.
            or self._upload(image, alt)
        )
        self._key_values.put(self._key(image.id), json.dumps(astuple(placed)))
        return placed

    def last_seen(self, image_id: str) -> UploadedImage | None:
        """Return where an image was last known to be on the site, without asking the site."""
        kept = self._key_values.get(self._key(image_id))
        return UploadedImage(*json.loads(kept)) if kept else None

    def _upload(self, image: Image, alt: str) -> UploadedImage:
        """Shrink an image to fit and upload it, raising `Rejection` if it is refused."""
        small = fit_image(image, max_bytes=MAX_BYTES, max_width=MAX_WIDTH, media_types=_SUFFIXES)
        try:
            return self._site.upload(small, f"{image.id}.{_SUFFIXES[small.media_type]}", alt)
        except Rejection:
            # Over XML-RPC, a crash while making thumbnails looks like a refusal.
            if placed := self._site.find_media(image.id):
                return placed
            raise
        except PermanentError as error:  # Reads have just passed, so a firewall minds the file.
            raise Rejection(str(error), error.kind) from error

    def _key(self, image_id: str) -> str:
        """Return the key under which an image's place on this site is stored."""
        return f"media:{self._url}:{image_id}"


def packed(placed: Mapping[str, UploadedImage]) -> str:
    """Serialize the URLs and ids of uploaded images as JSON, for a remote's details."""
    return json.dumps({image_id: astuple(place) for image_id, place in placed.items()})


def unpacked(text: str) -> dict[str, UploadedImage]:
    """Parse the JSON that `dump_uploads` made. An empty text gives no images."""
    return {image_id: UploadedImage(*place) for image_id, place in json.loads(text or "{}").items()}

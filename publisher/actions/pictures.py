"""Pictures that an editor uploads."""

from typing import IO

from publisher.app import Services
from publisher.domain.posts import Image
from publisher.render.images import MAX_BYTES, image_of


def upload(services: Services, file: IO[bytes]) -> Image:
    """Validate an uploaded file as an image, store it and return it."""
    image = image_of(file.read(MAX_BYTES + 1))
    services.store.images.save(image)
    return image

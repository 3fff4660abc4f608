"""Pictures that an editor uploads."""

from typing import IO

from publisher.app import Services
from publisher.domain.posts import Image
from publisher.render.images import MAX_IMAGE_BYTES, load_image


def upload(services: Services, file: IO[bytes]) -> Image:
    """Validate an uploaded file as an image, store it and return it."""
    image = load_image(file.read(MAX_IMAGE_BYTES + 1))
    services.store.images.save(image)
    return image

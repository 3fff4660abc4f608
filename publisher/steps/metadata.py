"""An article's digest and slug, where no agent or editor has supplied them."""

from collections.abc import Iterable
from dataclasses import replace

from slugify import slugify

from publisher.destinations.contract import FieldLimits
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.posts import Content
from publisher.domain.text import one_line, shorten
from publisher.render.markdown import plain_text
from publisher.steps.services import Services

_SLUG_CHARACTERS = 60
_OWN_DIGEST_CHARACTERS = 200


def tightest_limits(services: Services, destinations: Iterable[str]) -> FieldLimits:
    limits = [services.destination(name).limits for name in destinations]
    return FieldLimits(min(each.title for each in limits), min(each.digest for each in limits))


def plain_field(text: str) -> str:
    """A title, digest or tag as a model gave it."""
    return one_line(CITATION_GROUP.sub("", text))


def completed(content: Content, limits: FieldLimits) -> Content:
    opening = one_line(plain_text(content.markdown))
    digest = content.digest or shorten(opening, min(limits.digest, _OWN_DIGEST_CHARACTERS))
    # ASCII, as WordPress cuts a Chinese slug at 22 characters.
    slugs = (
        slugify(text, max_length=_SLUG_CHARACTERS, word_boundary=True)
        for text in (content.slug, content.title, "article")
    )
    return replace(content, digest=digest, slug=next(filter(None, slugs)))

import random
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from publisher.domain.errors import UsageError
from publisher.domain.posts import UploadedImage
from publisher.render.images import (
    GIF,
    JPEG,
    MAX_IMAGE_BYTES,
    PNG,
    embed_images,
    fit_image,
    list_body_images,
    list_image_urls,
    load_image,
)
from publisher.render.markdown import parse, plain_text
from publisher.render.published import render_markdown
from publisher.render.wechat import render_wechat_html
from publisher.render.wordpress import render_wordpress_html
from tests.support.rich_article import chart, make_post

ROOMY = {"max_bytes": 1_000_000, "max_width": 1000, "media_types": (JPEG, PNG)}


def saved(pixels, kind, **options):
    pixels.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def opened(image):
    return Image.open(BytesIO(image.data))


def noise(side):
    return Image.frombytes("RGB", (side, side), random.Random(1).randbytes(side * side * 3))


@pytest.mark.parametrize("kind", ["WEBP", "AVIF", "BMP", "TIFF"])
def test_a_picture_is_known_by_its_bytes_and_converted(kind):
    image = load_image(saved(Image.new("RGB", (30, 20), "red"), kind))
    assert image.media_type == f"image/{kind.lower()}"
    converted = opened(fit_image(image, **ROOMY))
    assert (converted.format, converted.size) == ("JPEG", (30, 20))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"", "not a picture"),
        (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a picture"),
        (lambda: saved(noise(50), "PNG")[:900], "damaged"),
        (lambda: saved(noise(50), "JPEG")[:900], "damaged"),
        (lambda: bytes(MAX_IMAGE_BYTES + 1), "over 30 MB"),
        (lambda: saved(Image.new("1", (9000, 8000)), "PNG"), "million pixels"),
    ],
)
def test_what_is_no_usable_picture_is_refused(make, words):
    with pytest.raises(UsageError, match=words):
        load_image(make())


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_picture_that_fits_is_left_as_it_is(kind):
    image = load_image(saved(noise(40), kind))
    assert fit_image(image, **ROOMY) is image


def test_a_large_picture_shrinks_to_each_limit():
    image = load_image(saved(noise(400), "PNG"))
    assert fit_image(image, **ROOMY | {"max_width": 100}).width == 100
    assert 5000 < len(fit_image(image, **ROOMY | {"max_bytes": 10_000}).data) <= 10_000


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photograph_is_turned_upright_and_loses_its_camera_data(kind):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "SecretCamera"
    image = load_image(saved(Image.new("RGB", (40, 20)), kind, exif=exif))
    clean = fit_image(image, **ROOMY)
    assert (image.width, image.height) == opened(clean).size == (20, 40)
    assert b"SecretCamera" in image.data
    assert b"SecretCamera" not in clean.data
    assert not opened(clean).getexif()


def test_transparency_is_kept_or_put_on_white():
    image = load_image(saved(Image.new("RGBA", (9, 9)), "WEBP", lossless=True))
    assert opened(fit_image(image, **ROOMY)).getpixel((0, 0))[3] == 0
    flat = fit_image(image, **ROOMY | {"media_types": [JPEG]})
    assert opened(flat).getpixel((0, 0)) == (255, 255, 255)


def test_sixteen_bit_grey_stays_grey():
    image = load_image(saved(Image.new("I;16", (9, 9), 0x8000), "TIFF"))
    assert opened(fit_image(image, **ROOMY)).getpixel((0, 0)) == (128, 128, 128)


def test_an_animation_is_kept_where_it_may_go():
    first, second = (Image.new("RGB", (20, 20), colour) for colour in ("red", "blue"))
    image = load_image(saved(first, "GIF", save_all=True, append_images=[second]))
    assert fit_image(image, **ROOMY | {"media_types": [PNG, GIF]}) is image
    assert opened(fit_image(image, **ROOMY)).getpixel((0, 0)) == (255, 0, 0)


def test_each_stored_image_is_listed_and_embedded_once():
    image = chart()
    shown = f"image:{image.id}"
    post = make_post(
        f"![]({shown}) ![Prices]({shown}) `![x]({shown})` ![y](image:{'0' * 24})", image
    )
    assert list_body_images(post) == [(image, "Prices")]
    assert (
        b64decode(embed_images(post)[image.id].url.removeprefix("data:image/png;base64,"))
        == image.data
    )


@pytest.mark.parametrize(
    "path", ["a.png", "../b/a.png", "/b/a.png", "C:/a.png", f"image:{'a' * 24}"]
)
def test_a_path_is_an_images_source_but_never_a_links(path):
    markdown = f"![a]({path}) ![b][1] [c]({path}) [d][1] <{path}>\n\n[1]: {path}"
    assert list_image_urls(markdown) == [path, path]
    assert "link" not in {node.type for node in parse(markdown).walk()}


@pytest.mark.parametrize("source", ["javascript:x", "data:text/html,x", "//host/a.png", "image:1"])
def test_any_other_source_stays_text(source):
    assert plain_text(f"![a]({source})") == f"![a]({source})"


def test_a_line_that_looks_like_a_definition_stays():
    assert plain_text("[Note]: unconfirmed") == "[Note]: unconfirmed"


@pytest.mark.parametrize("layout", [render_wechat_html, render_wordpress_html, render_markdown])
def test_a_stored_image_is_shown_where_it_was_placed_or_as_its_alt_text(layout):
    image = chart()
    post = make_post(f"![Prices](image:{image.id})\n\n![Map](https://example.com/m.png)", image)
    assert "https://example.com/p.png" in layout(
        post, {image.id: UploadedImage("https://example.com/p.png")}
    )
    unplaced = layout(post)
    assert "image:" + image.id not in unplaced
    assert "Prices" in unplaced
    assert "https://example.com/m.png" in unplaced

"""Pictures as editors point at them."""

from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image

from publisher.articles.images import store_images
from publisher.domain.posts import Content
from publisher.render.images import load_image
from tests.support.web import Site

Image.new("RGB", (8, 8), "red").save(_saved := BytesIO(), "PNG")
PNG = _saved.getvalue()
ID = load_image(PNG).id


@pytest.fixture
def services(harness):
    return harness.services


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes/my pics").mkdir(parents=True)
    (tmp_path / "notes/my pics/图 (1).png").write_bytes(PNG)
    (tmp_path / "notes/words.png").write_text("no picture")
    return tmp_path / "notes"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("![a](my pics/图 (1).png)", "![a](@)"),
        ('![a [b]](./my%20pics/%E5%9B%BE%20(1).png "T")', '![a [b]](@ "T")'),
        ("![a](.\\my pics\\图 (1).png)", "![a](@)"),
        ("> - ![a](<my pics/图 (1).png>)", "> - ![a](@)"),
        ("![a](file://{folder}/my pics/图 (1).png)", "![a](@)"),
        ("![[图 (1).png|300]]", "![](@)"),
        ('<img src="my pics/图 (1).png" alt="a*" style="zoom:50%;" />', "![a\\*](@)"),
        ("![a][p]\n\n[p]: <my pics/图 (1).png>\n", "![a][p]\n\n[p]: @\n"),
        (
            f"[![a](data:image/png;base64,{b64encode(PNG).decode()})](https://a.example)",
            "[![a](@)](https://a.example)",
        ),
    ],
)
def test_a_picture_is_stored_however_it_was_typed(services, folder, typed, stored):
    content, problems = store_images(services, Content("T", typed.format(folder=folder)), folder)
    assert (content.markdown, problems) == (stored.replace("@", f"image:{ID}"), [])
    assert services.store.articles.get_images([ID, "0" * 24]) == {ID: load_image(PNG)}
    assert store_images(services, content, None) == (content, [])


def test_code_and_links_are_left_alone(services, folder):
    image = "![a](my pics/图 (1).png)"
    typed = f"```\n{image}\n```\n\n    {image}\n\n`{image}` \\{image}\n\n[l]: https://a.example\n"
    assert store_images(services, Content("T", typed), folder) == (Content("T", typed), [])


@pytest.mark.parametrize(
    ("location", "why"),
    [
        ("gone.png", "no such file"),
        ("my pics", "no such file"),
        ("a%00b.png", "no such file"),
        ("words.png", "not a picture"),
        ("data:image/png;base64,A", "damaged"),
        ("image:" + "0" * 24, "No stored image"),
    ],
)
def test_what_cannot_be_stored_stays_as_typed_and_is_listed(services, folder, location, why):
    typed = Content("T", f"![a]({location}) ![b]({location})", cover=location)
    content, (image, cover) = store_images(services, typed, folder)
    assert content == Content("T", typed.markdown)
    assert location in image and why in image and cover.startswith("The cover") and why in cover


def test_no_file_is_read_without_a_folder(services, folder):
    typed = Content("T", f"![a](<{folder}/my pics/图 (1).png>)")
    content, [problem] = store_images(services, typed, None)
    assert content == typed and "cannot be read from here" in problem


def test_a_private_address_is_fetched_only_if_trusted_and_then_once(services):
    with Site() as site:
        url = site.serve("/a.png", PNG)
        typed = Content("T", f"![a]({url}) ![b]({url}) ![c]({site.url}/gone)")
        content, problems = store_images(services, typed, None)
        assert (content, len(problems), site.requests) == (typed, 2, [])
        content, [problem] = store_images(services, typed, None, trusting=[site.url])
        assert content.markdown == typed.markdown.replace(url, f"image:{ID}")
        assert "404" in problem and len(site.requests) == 2


def test_a_cover_becomes_a_bare_id(services, folder):
    for cover in ("my pics/图 (1).png", ID, f"image:{ID}"):  # The first stores it.
        stored = store_images(services, Content("T", "x", cover=cover), folder)
        assert stored == (Content("T", "x", cover=ID), [])

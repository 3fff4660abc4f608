"""Articles for the WordPress destination, and ways to get between it and the site."""

import html
import re
from datetime import UTC, datetime
from io import BytesIO

import pytest
import requests
from PIL import Image

from publisher.destinations.wordpress.destination import WordPress
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.domain.posts import Content, OutgoingPost, Reference, Release
from publisher.render.images import load_image
from tests.support.destination_context import destination_context
from tests.support.web import Reply

NOW = Release()
AS_IT_IS = Release(rewrite=False)
PLAIN_LINKS = "add_filter('pre_option_permalink_structure', fn() => '');"


def post(key="key1", images=(), **fields):
    """Make a post with one source and a notice."""
    content = Content(**{"title": "Title", "markdown": "Body", "slug": "a-slug"} | fields)
    references = (Reference(2, "A <b>story</b>", "https://a.example/?a=1&b=2", "A"),)
    date, by_id = datetime(2026, 1, 2, tzinfo=UTC), {image.id: image for image in images}
    return OutgoingPost(key, content, "zh", date, references, "AI 辅助", by_id)


def picture(colour="red", kind="PNG"):
    """Make a small picture of one colour."""
    saved = BytesIO()
    Image.new("RGB", (90, 60), colour).save(saved, kind)
    return load_image(saved.getvalue())


def post_with_image(image, key="key1"):
    """Make a post whose body shows the image."""
    return post(key, [image], markdown=f"Body\n\n![图 & chart](image:{image.id})")


def deny_capabilities(*capabilities):
    """Return PHP that takes these capabilities from every user."""
    denied = ", ".join(f"'{name}' => false" for name in capabilities)
    return f"add_filter('user_has_cap', fn($all) => [{denied}] + $all);"


def content_without_stamp(stored):
    """Return a stored post's content without its stamp, which each write changes."""
    return re.sub(r'<span data-publisher="[^"]*"></span>', "", stored["content"]["raw"])


def statuses(wordpress):
    """List the status of every post on the site."""
    return [stored["status"] for stored in wordpress.posts()]


def read_term_names(wordpress, route, ids):
    """Return the names of these tags or categories."""
    return {html.unescape(wordpress.api("GET", f"{route}/{term}")["name"]) for term in ids}


def writes_a_post(request):
    """Return whether a request creates, changes or deletes a post."""
    if request.path == "/xmlrpc.php":
        return any(
            call in request.body for call in (b"wp.newPost", b"wp.editPost", b"wp.deletePost")
        )
    return request.method == "POST" and "/posts" in request.query["rest_route"]


def is_upload(request):
    """Return whether a request uploads a file."""
    return b"wp.uploadFile" in request.body or b'name="file"' in request.body


@pytest.fixture(params=["rest", "xmlrpc"])
def transport(request):
    return request.param


@pytest.fixture
def connect(wordpress, transport):
    """Makes a destination. It sets no featured image unless asked, as that takes a while."""

    def connected(role="author", context=None, **settings):
        usual = wordpress.settings(role) | {"transport": transport, "featured_image": False}
        return WordPress(WordPressSettings(**usual | settings), context or destination_context())

    return connected


@pytest.fixture
def blog(connect):
    return connect()


@pytest.fixture
def relay(wordpress, site):
    """Passes requests on to WordPress. `relay.intercept(request, forward)` gives each reply."""

    def forward(request):
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        url = wordpress.url + request.path
        reply = requests.request(
            request.method, url, params=request.query, data=request.body, headers=headers, timeout=9
        )
        return Reply(reply.content, reply.status_code)

    site.intercept = lambda request, forward: forward()
    site.answer = lambda request: site.intercept(request, lambda: forward(request))
    return site

import html
from datetime import UTC, datetime

import lxml.html
import pytest

from publisher.config.destinations import WordPressSettings
from publisher.destinations.wordpress import WordPress
from publisher.domain.errors import (
    CredentialsError,
    PermanentError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.posts import Content, Post, Reference
from tests.support.keepsakes import surroundings
from tests.support.web import DROP, Reply

BODY = """Uses List<String> and [gallery] <script>x</script>[S2.1], or `[gallery]`.

```java
List<String> a = b[0]; // [gallery] &amp; \\n
https://a.example/alone
```

### Parts

- one
  1. two

> said

| a |
|--:|
| 1 |
"""
PLAIN_LINKS = "add_filter('pre_option_permalink_structure', fn() => '');"
CRASH = (
    "add_action('rest_insert_post', function ($post, $request, $new) { if (%s) crash(); }, 9, 3);"
)


def post(key="key1", **fields):
    content = Content(**{"title": "Title", "markdown": "Body", "slug": "a-slug"} | fields)
    references = (Reference(2, "A <b>story</b>", "https://a.example/?a=1&b=2", "A"),)
    return Post(key, content, "zh", datetime(2026, 1, 2, tzinfo=UTC), references, "AI 辅助")


def connect(settings):
    return WordPress(WordPressSettings(**settings), surroundings())


def statuses(wordpress):
    return [stored["status"] for stored in wordpress.posts()]


def names(wordpress, route, ids):
    return {html.unescape(wordpress.api("GET", f"{route}/{term}")["name"]) for term in ids}


@pytest.fixture
def blog(wordpress):
    return connect(wordpress.settings())


@pytest.mark.parametrize("role", ["author", "admin"])
@pytest.mark.parametrize("plain_links", [False, True])
def test_publish_edit_and_publish_again_leaves_one_post(wordpress, role, plain_links):
    if plain_links:
        wordpress.plugin(PLAIN_LINKS)
    blog = connect(wordpress.settings(role))
    draft = blog.create(post())
    assert draft.url == f"{wordpress.url}/wp-admin/post.php?post={draft.id}&action=edit"
    assert statuses(wordpress) == ["draft"]
    assert blog.find(post()) == blog.read(draft) == blog.create(post()) == draft
    live = blog.release(draft, post())
    assert live.url == wordpress.url + (f"/?p={draft.id}" if plain_links else "/a-slug/")
    assert blog.release(live, post(title="Second", slug="")).url == live.url
    assert blog.update(live, post(title="Unapproved")).status == "live"
    assert [(p["status"], p["title"]["raw"]) for p in wordpress.posts()] == [("publish", "Second")]


@pytest.mark.parametrize("role", ["author", "admin"])
def test_text_is_shown_as_typed_in_proper_blocks(wordpress, role):
    wordpress.plugin("""add_action('rest_api_init', fn() => register_rest_field('post', 'blocks', [
        'get_callback' => fn($post) => array_map(fn($block) => $block['blockName'] ?? trim(
            $block['innerHTML']), parse_blocks(get_post($post['id'])->post_content))]));""")
    typed = "List<String> & [gallery] 😀"
    connect(wordpress.settings(role)).create(post(markdown=BODY, title=typed, digest=typed))
    [stored] = wordpress.posts()
    title, excerpt, page = (
        lxml.html.fromstring(stored[name]["rendered"]) for name in ("title", "excerpt", "content")
    )
    assert title.text_content() == excerpt.text_content().strip() == typed
    first, *_, notice = (paragraph.text_content() for paragraph in page.iter("p"))
    assert first == "Uses List<String> and [gallery] <script>x</script>[1], or [gallery]."
    assert page.findtext(".//pre/code") == BODY.split("```java\n")[1].split("\n```")[0]
    assert (page.findtext(".//sup"), page.findtext(".//a")) == ("[1]", "A <b>story</b>")
    assert notice == "AI 辅助"
    assert " ".join(filter(None, stored["blocks"])).replace("core/", "") == (
        "paragraph code heading list quote table heading list separator paragraph html"
    )


def test_tags_are_created_once_and_an_author_goes_on_without_a_new_category(wordpress, blog):
    tags = ("R&D", "C++", "C", "大模型", "List<T>")
    article = post(tags=(*tags, "r&d"), category="AI & 芯片")
    draft = blog.create(article)
    assert len(draft.notes) == 1 and "AI & 芯片" in draft.notes[0]
    assert (
        connect(wordpress.settings("admin")).create(post("key2", category="AI & 芯片")).notes == ()
    )
    assert blog.release(draft, article).notes == ()
    stored = wordpress.posts()[0]
    assert names(wordpress, "tags", stored["tags"]) == set(tags)
    assert names(wordpress, "categories", stored["categories"]) == {"AI & 芯片"}


def test_the_key_never_becomes_the_address(wordpress, blog):
    live = blog.release(blog.create(post(slug="")), post(slug=""))
    assert live.url == f"{wordpress.url}/title/"


def test_a_longer_key_is_not_mistaken_for_ours(blog):
    blog.create(post("key12"))
    assert blog.find(post("key1")) is None


def test_an_edit_in_wordpress_changes_the_fingerprint(wordpress, blog):
    draft = blog.create(post())
    wordpress.api("POST", f"posts/{draft.id}", title="Edited")
    assert blog.read(draft).fingerprint != draft.fingerprint


def test_a_trashed_or_deleted_post_is_never_revived(wordpress, blog):
    draft = blog.create(post())
    blog.remove(draft)
    blog.remove(draft)
    assert blog.read(draft).status == blog.find(post()).status == "withdrawn"
    with pytest.raises(PermanentError, match="in the trash"):
        blog.release(draft, post())
    assert statuses(wordpress) == ["trash"]
    wordpress.api("DELETE", f"posts/{draft.id}", force=True)
    assert blog.read(draft) is None
    with pytest.raises(PermanentError, match="was deleted"):
        blog.release(draft, post())


def test_a_draft_given_to_another_author_is_not_made_again(wordpress, blog):
    wordpress.api("POST", f"posts/{blog.create(post()).id}", author=1)
    with pytest.raises(PermanentError, match="no longer edit"):
        blog.create(post())
    assert statuses(wordpress) == ["draft"]


@pytest.mark.parametrize("when", ["$new", "!$new"])
def test_a_crash_during_create_is_found_and_finished(wordpress, blog, when):
    fault = wordpress.plugin(CRASH % when)
    with pytest.raises(UnknownOutcome):
        blog.create(post())
    fault.unlink()
    blog.update(blog.find(post()), post())
    [stored] = wordpress.posts()
    assert stored["status"] == "draft" and "<p>Body</p>" in stored["content"]["raw"]


def test_a_crash_after_publishing_is_repaired_by_repeating(wordpress, blog):
    draft = blog.create(post())
    fault = wordpress.plugin(CRASH % "true")
    with pytest.raises(UnknownOutcome):
        blog.release(draft, post(tags=("late",)))
    fault.unlink()
    assert blog.release(draft, post(tags=("late",))).status == "live"
    assert [len(stored["tags"]) for stored in wordpress.posts()] == [1]


def test_junk_around_the_json_is_ignored(wordpress, blog):
    wordpress.plugin("""echo "\\xEF\\xBB\\xBF<b>Warning</b>: a[] {x} on line [3]\\n"; flush();
        add_action('shutdown', function () { echo "\\n<!-- cached [1] -->"; });""")
    assert blog.release(blog.create(post(tags=("a",))), post()).status == "live"
    with pytest.raises(CredentialsError):
        connect(wordpress.settings() | {"password": "wrong password"}).create(post())


def test_a_post_that_a_plugin_holds_back_is_not_called_live(wordpress, blog):
    draft = blog.create(post())
    wordpress.plugin(
        "add_filter('wp_insert_post_data', fn($p) => ['post_status' => 'pending'] + $p);"
    )
    held = blog.release(draft, post())
    assert held.status == "draft" and "pending" in held.notes[0]


@pytest.mark.parametrize("wrong", [{"password": "错误 wrong password"}, {"user": "nobody"}])
def test_wrong_credentials_are_named(wordpress, wrong):
    with pytest.raises(CredentialsError, match="application password") as raised:
        connect(wordpress.settings() | wrong).create(post())
    assert wordpress.settings()["password"] not in str(raised.value)


@pytest.mark.parametrize("capability", ["publish_posts", "edit_posts"])
def test_a_missing_capability_names_the_role_to_give(wordpress, blog, capability):
    wordpress.plugin(f"add_filter('user_has_cap', fn($all) => ['{capability}' => false] + $all);")
    with pytest.raises(PermanentError, match=f"{wordpress.url}.*Author role"):
        blog.release(blog.create(post()), post())


def test_a_disabled_api_names_the_address_and_the_fix(wordpress, blog):
    wordpress.plugin("add_filter('rest_endpoints', fn() => []);")
    with pytest.raises(PermanentError, match=f"{wordpress.url}.*rest_no_route.*security plugin"):
        blog.create(post())


def stand_in(site, page):
    site.serve("/", page)
    return connect({"url": site.url, "user": "author", "password": "app password"})


@pytest.mark.parametrize(
    ("reply", "error", "words"),
    [
        (Reply("", 301, {"Location": "/blog/?a"}), PermanentError, "{0}.*redirects to {0}/blog/"),
        (Reply("<html><script>a = []</script></html>"), TransientError, "{0}.*HTML page.*`url`"),
        (Reply("<html>Just a moment</html>", 403), PermanentError, "{0}.*firewall"),
        (Reply('[{"id":1,"tags":[]'), TransientError, "unreadable"),
        (Reply("", 502), TransientError, "HTTP 502"),
        (Reply("", 429), TransientError, "busy"),
        (DROP, TransientError, "did not finish"),
    ],
)
def test_a_failed_read_is_explained_and_nothing_is_written(site, reply, error, words):
    with pytest.raises(error, match=words.format(site.url)):
        stand_in(site, reply).create(post())
    assert [request.method for request in site.requests] == ["GET"]


@pytest.mark.parametrize("reply", [DROP, Reply("", 504), Reply('{"id":1,"sta'), Reply([])])
def test_a_write_with_no_clear_answer_is_unknown_and_sent_once(site, reply):
    blog = stand_in(site, lambda request: reply if request.method == "POST" else [])
    with pytest.raises(UnknownOutcome):
        blog.create(post())
    assert [request.method for request in site.requests].count("POST") == 1

"""Against a real WordPress. The plugins are stand-ins inside it, and Umami one beside it."""

import pytest

from publisher.domain.errors import SettingsError
from tests.support.readership import ReadershipActions
from tests.support.web import Reply

WP_POSTVIEWS = """add_action('rest_api_init', fn() =>
    register_rest_field('post', 'views', ['get_callback' => fn($post) => %s]));"""
ROUTE = """add_action('rest_api_init', fn() => register_rest_route('%s', '%s/(?P<id>\\d+)',
    ['callback' => fn($r) => %s, 'permission_callback' => fn() => %s]));"""
COUNTER = ROUTE % ("post-views-counter", "/get-post-views", "$r['id'] + 100", "true")
JETPACK = ROUTE % (
    "jetpack/v4/stats-app",
    "/sites/42/stats/post",
    "['date' => '2026-01-01', 'views' => $r['id'] + 100]",
    "current_user_can('manage_options')",
)
PRETTY = "add_filter('pre_option_permalink_structure', fn() => '/%postname%/');"


@pytest.fixture
def blog(harness, wordpress):
    def configure(role="author", **settings):
        harness.configure({"blog": wordpress.settings(role) | settings})
        return ReadershipActions(harness)

    return configure


def publish(wordpress, title, **fields):
    return wordpress.api("POST", "posts", title=title, status="publish", **fields)["id"]


def test_comments_come_from_core_and_with_no_counter_reads_are_unavailable(
    harness, editor, wordpress, blog
):
    readers, article = blog(), editor.add()
    editor.approve(article)
    [post] = wordpress.posts()
    for text in ("Good", "Bad"):
        wordpress.api("POST", "comments", post=post["id"], content=text)
    wordpress.api("POST", "comments", post=post["id"], content="Buy now", status="hold")
    publish(wordpress, "Members only", password="sesame")

    synced = readers.sync()

    assert (synced.fault.kind, synced.uncounted) == ("unavailable", (article,))
    assert {(r.article_id, r.comments, r.reads) for r in synced.readings} == {
        (article, 2, None),
        (None, None, None),
    }
    assert readers.results() == []


def test_more_comments_than_a_page_holds_are_all_counted(wordpress, blog):
    busy, quiet = publish(wordpress, "Busy"), publish(wordpress, "Quiet")
    filling = wordpress.plugin(
        f"""add_action('init', function () {{ for ($n = 0; $n < 130; $n++)
            wp_insert_comment(['comment_post_ID' => {busy}, 'comment_content' => "No. $n"]); }});"""
    )
    wordpress.api("GET", f"posts/{quiet}")
    filling.unlink()

    assert {r.title: r.comments for r in blog().sync().readings} == {"Busy": 130, "Quiet": 0}


@pytest.mark.parametrize(
    ("plugin", "settings"),
    [
        (WP_POSTVIEWS % "$post['id'] + 100", {}),
        (COUNTER, {"transport": "xmlrpc"}),
        (COUNTER + WP_POSTVIEWS % "1", {"views": "Post Views Counter"}),
        (JETPACK, {"role": "admin", "views": {"type": "Jetpack", "site_id": "42"}}),
    ],
    ids=["wp-postviews", "post-views-counter", "chosen", "jetpack"],
)
def test_views_reach_a_retitled_article_and_other_posts_become_history(
    editor, wordpress, blog, plugin, settings
):
    readers, article = blog(**settings), editor.add()
    editor.approve(article)
    [post] = wordpress.posts()
    wordpress.api("POST", f"posts/{post['id']}", title="Renamed")
    other = publish(wordpress, "R&D <em>周报</em>")
    wordpress.plugin(plugin)

    assert readers.sync().fault is None
    assert readers.reads() == {article: post["id"] + 100, "R&D 周报": other + 100}


def test_a_counters_zero_is_unknown(wordpress, blog):
    publish(wordpress, "From before the plugin")
    wordpress.plugin(WP_POSTVIEWS % "0")

    assert [each.reads for each in blog().sync().readings] == [None]


def test_jetpack_says_what_the_user_lacks(wordpress, blog):
    publish(wordpress, "Counted")
    wordpress.plugin(JETPACK)

    synced = blog(views={"type": "jetpack", "site_id": 42}).sync()

    assert synced.failed and "Allow the user's role" in synced.fault.message


@pytest.fixture
def umami(site):
    paths = [{"name": f"/tag/{n}", "pageviews": 999, "visitors": 9} for n in range(500)]
    paths += [{"name": name, "pageviews": "60", "visitors": 7} for name in ("/周报/", "/周报#top")]

    def log_in(request):
        right = request.json() == {"username": "mei", "password": "open-sesame"}
        return {"token": "t0ken-t0ken"} if right else Reply({}, 401)

    def metrics(request):
        headers, query = request.headers, request.query
        if "t0ken-t0ken" not in f"{headers['Authorization']}{headers['x-umami-api-key']}":
            return Reply({}, 401)
        if query["type"] != "path" or int(query["startAt"]) >= int(query["endAt"]):
            return Reply({}, 400)
        return paths[int(query["offset"]) :][: int(query["limit"])]

    site.serve("/api/auth/login", log_in)
    for root in ("api", "v1"):
        site.serve(f"/{root}/websites/w1/metrics/expanded", metrics)
    return {"type": "umami", "url": site.url, "website_id": "w1"}


@pytest.mark.parametrize("cloud", [False, True])
def test_umami_counts_page_views_by_path(wordpress, blog, umami, cloud):
    wordpress.plugin(PRETTY)
    publish(wordpress, "周报"), publish(wordpress, "Unseen")
    key = {"url": umami["url"] + "/v1", "api_key": "t0ken-t0ken"}
    readers = blog(views=umami | (key if cloud else {"user": "mei", "password": "open-sesame"}))

    assert readers.sync().fault is None and readers.reads() == {"周报": 120}


def test_umami_names_plain_permalinks_and_a_wrong_password(wordpress, blog, umami):
    publish(wordpress, "周报")
    readers = blog(views=umami | {"user": "mei", "password": "not-the-one"})
    plain = wordpress.plugin("add_filter('pre_option_permalink_structure', fn() => '');")
    assert "Permalinks" in readers.sync().fault.message

    plain.unlink()
    wordpress.plugin(PRETTY)
    assert readers.sync().fault.kind == "credentials"


@pytest.mark.parametrize(
    ("views", "said"),
    [
        ("umamy", "umami"),
        ("jetpack", "site_id"),
        ({"type": "umami", "url": "http://127.0.0.1", "website_id": "w"}, "api_key"),
    ],
)
def test_a_mistake_in_views_is_named(harness, views, said):
    blog = {"type": "wordpress", "url": "http://127.0.0.1", "user": "a", "password": "secret-1"}
    with pytest.raises(SettingsError, match=said):
        harness.configure({"blog": blog | {"views": views}})

"""WordPress when things go wrong. Every test runs over REST and over XML-RPC."""

import time
from dataclasses import replace

import pytest

from publisher.destinations.wordpress.destination import WordPress
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.domain.errors import CredentialsError, PermanentError, TransientError, UnknownOutcome
from publisher.net.http import Http
from tests.support.destination_context import destination_context
from tests.support.web import DROP, Reply
from tests.support.wordpress_posts import (
    NOW,
    deny_capabilities,
    is_upload,
    picture,
    post,
    post_with_image,
    statuses,
    writes_a_post,
)

CRASH = """add_action('save_post_post', function ($id, $post) {
    if ($post->post_status != 'auto-draft' && %s) crash(); }, 9, 2);"""
CRASH_BEFORE_TAGS = """add_action('add_term_relationship', function ($post, $term, $taxonomy) {
    if ($taxonomy == 'post_tag') crash(); }, 9, 3);"""
PASSWORDS_OFF = "add_filter('wp_is_application_passwords_available', fn() => false);"
NO_HEADER = "unset($_SERVER['HTTP_AUTHORIZATION'], $_SERVER['PHP_AUTH_USER']);"
BAD_REPLIES = {
    "dropped": lambda reply: DROP,
    "504": lambda reply: Reply("", 504),
    "cut short": lambda reply: Reply(reply.body[: len(reply.body) // 2]),
    "junk": lambda reply: Reply("<html>Back soon</html>"),
}


def failure_message(blog):
    [finding] = blog.diagnose()
    assert finding.status == "failed"
    return finding.message


@pytest.mark.parametrize("break_reply", BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_post_stored_without_a_clear_answer_is_found_not_sent_again(
    wordpress, connect, relay, break_reply
):
    relay.intercept = lambda request, send: (
        break_reply(send()) if writes_a_post(request) else send()
    )
    with pytest.raises(UnknownOutcome):
        connect(url=relay.url).create(post())
    assert sum(map(writes_a_post, relay.requests)) == 1
    assert connect().find(post()).id == str(wordpress.posts()[0]["id"])
    assert statuses(wordpress) == ["draft"]


def test_a_write_that_times_out_is_unknown(wordpress, connect, relay):
    class ImpatientHttp(Http):
        def send(self, method, url, **request):
            is_write = "json" in request or b"wp.newPost" in request.get("data", b"")
            return super().send(method, url, seconds=0.3 if is_write else 60, **request)

    relay.intercept = lambda request, send: time.sleep(1) if writes_a_post(request) else send()
    with pytest.raises(UnknownOutcome, match="no answer within"):
        connect(url=relay.url, context=replace(destination_context(), http=ImpatientHttp())).create(
            post()
        )
    assert sum(map(writes_a_post, relay.requests)) == 1


@pytest.mark.parametrize("has_text", [False, True])
def test_a_crash_during_create_is_found_and_finished(wordpress, connect, has_text):
    blog, article = connect("admin"), post(tags=("a",))
    fault = wordpress.plugin(CRASH % f"str_contains($post->post_content, 'Body') == {has_text}")
    with pytest.raises(UnknownOutcome):
        blog.create(article)
    fault.unlink()
    found = blog.find(article)
    assert blog.read_content(found, article).markdown == ("Body" if has_text else "")
    if not has_text:
        blog.update(found, article)
    [stored] = wordpress.posts()
    assert (stored["status"], stored["slug"], len(stored["tags"])) == ("draft", "a-slug", 1)
    assert "<p>Body</p>" in stored["content"]["raw"]


def test_a_placeholder_that_a_person_wrote_in_is_found_by_its_slug(wordpress, blog):
    draft = blog.create(post())
    wordpress.api("POST", f"posts/{draft.id}", content="Mine", slug="key1")
    assert blog.find(post()).id == draft.id


def test_a_crash_after_publishing_is_completed_by_repeating(wordpress, connect):
    blog, article = connect("admin"), post(tags=("late",))
    draft = blog.create(post())
    fault = wordpress.plugin(CRASH_BEFORE_TAGS)
    with pytest.raises(UnknownOutcome):
        blog.release(draft, article, NOW)
    fault.unlink()
    assert [(p["status"], p["tags"]) for p in wordpress.posts()] == [("publish", [])]
    assert blog.release(blog.read(draft), article, NOW).status == "live"
    assert [len(stored["tags"]) for stored in wordpress.posts()] == [1]


def test_an_upload_whose_reply_was_lost_is_found_again(wordpress, connect, relay):
    blog, article = connect(url=relay.url), post_with_image(picture())
    relay.intercept = lambda request, send: send() and DROP if is_upload(request) else send()
    with pytest.raises(TransientError):
        blog.create(article)
    assert blog.create(article).notes == ()
    assert len(wordpress.api("GET", "media")) == sum(map(is_upload, relay.requests)) == 1


@pytest.mark.parametrize("status", [403, 413])
def test_a_picture_that_the_web_server_turns_away_is_only_noted(connect, relay, status):
    relay.intercept = lambda request, send: Reply("", status) if is_upload(request) else send()
    [note] = connect(url=relay.url).create(post_with_image(picture())).notes
    assert "was left out" in note and f"HTTP {status}" in note


def test_a_post_trashed_while_pictures_upload_is_not_revived(wordpress, connect, relay):
    def trash_meanwhile(request, send):
        if is_upload(request):
            time.sleep(1)  # XML-RPC compares whole seconds.
            wordpress.api("DELETE", f"posts/{draft.id}")
        return send()

    draft, relay.intercept = connect().create(post()), trash_meanwhile
    with pytest.raises(TransientError, match="just now"):
        connect(url=relay.url).release(draft, post_with_image(picture()), NOW)
    assert statuses(wordpress) == ["trash"]


def test_a_whole_answer_is_read_through_the_junk_around_it(wordpress, connect):
    wordpress.plugin("""echo "\\xEF\\xBB\\xBF<b>Warning</b>: a[] {x} on line [3]\\n"; flush();
        add_action('shutdown', function () { echo "\\n<!-- cached [1] -->"; });""")
    blog = connect("admin")
    assert blog.release(blog.create(post(tags=("a",))), post(), NOW).status == "live"
    assert {finding.status for finding in blog.diagnose()} == {"ok"}
    with pytest.raises(CredentialsError):
        connect(password="wrong password").create(post())


@pytest.mark.parametrize("wrong", [{"password": "错误 wrong password"}, {"user": "nobody"}])
def test_wrong_credentials_are_named(wordpress, connect, wrong):
    blog = connect(**wrong)
    with pytest.raises(CredentialsError, match="application password") as raised:
        blog.check()
    assert wordpress.settings()["password"] not in str(raised.value)
    assert failure_message(blog) == str(raised.value)


def test_a_missing_capability_names_the_role_to_give(wordpress, blog):
    wordpress.plugin(deny_capabilities("publish_posts"))
    draft = blog.create(post())
    with pytest.raises(PermanentError, match=f"{wordpress.url}.*Author role"):
        blog.release(draft, post(), NOW)
    wordpress.plugin(deny_capabilities("edit_posts"))
    with pytest.raises(PermanentError, match=f"{wordpress.url}.*Author role"):
        blog.check()


def test_checking_takes_at_most_two_requests(connect, relay):
    connect(url=relay.url).check()
    assert 1 <= len(relay.requests) <= 2


def test_examining_says_what_each_role_may_not_do_and_writes_nothing(wordpress, connect, transport):
    def lacks(role):
        found = connect(role).diagnose()
        assert role in found[0].message
        assert {"rest": "Asia/Shanghai", "xmlrpc": "UTC+8"}[transport] in found[-1].message
        return [each.message.partition(",")[0] for each in found if each.status != "ok"]

    terms = ["It may not create tags"] * (transport == "xmlrpc") + ["It may not create categories"]
    assert (lacks("admin"), lacks("author")) == ([], terms)
    demoted = wordpress.plugin("""add_filter('get_user_metadata', fn($value, $user, $key) =>
        $key == 'wp_capabilities' ? [['contributor' => true]] : $value, 9, 3);""")
    more = ["It may not publish and schedule posts", "It may not upload pictures"]
    assert lacks("author") == more + terms
    demoted.unlink()
    assert wordpress.posts() == wordpress.api("GET", "tags") == []


@pytest.mark.parametrize(
    "refusal",
    [
        "return new WP_Error('rest_user_cannot_view', 'No.', ['status' => 401]);",
        "return new WP_Error('rest_no_route', 'No.', ['status' => 404]);",
        "status_header(403); exit('<html>Forbidden</html>');",
        "header('Location: /', true, 302); exit;",
    ],
)
def test_a_site_that_hides_its_users_is_limited_and_takes_posts(wordpress, blog, refusal):
    wordpress.plugin(f"""add_filter('rest_pre_dispatch', function ($result, $server, $request) {{
            if (str_contains($request->get_route(), '/users')) {{ {refusal} }}
            return $result; }}, 9, 3);
        add_filter('xmlrpc_methods', fn($all) => array_diff_key($all, ['wp.getProfile' => 1]));""")
    assert [finding.status for finding in blog.diagnose()] == ["ok", "limited"]
    assert blog.release(blog.create(post()), post(), NOW).status == "live"


def test_application_passwords_that_are_off_over_http_are_named(wordpress, blog):
    wordpress.plugin(PASSWORDS_OFF)
    assert "only over https" in failure_message(blog)


def test_a_stripped_authorization_header_stops_only_rest_and_is_named(wordpress, blog, transport):
    wordpress.plugin(NO_HEADER)
    if transport == "rest":
        assert "over XML-RPC but not over REST" in failure_message(
            blog
        ) and ".htaccess" in failure_message(blog)
    else:
        assert blog.diagnose()[0].status == "ok"


def test_a_disabled_api_names_the_address_and_the_fix(wordpress, blog, transport):
    wordpress.plugin("""add_filter('rest_endpoints', fn() => []);
        add_filter('xmlrpc_enabled', fn() => false);""")
    cause = {"rest": f"{wordpress.url}.*rest_no_route", "xmlrpc": f"disabled at {wordpress.url}"}
    with pytest.raises(PermanentError, match=f"{cause[transport]}.*security plugin"):
        blog.create(post())
    assert "security plugin" in failure_message(blog)


@pytest.mark.parametrize(
    ("reply", "error", "words"),
    [
        (Reply("", 301, {"Location": "/blog/?a"}), PermanentError, "{0}.*redirects to {0}/blog/"),
        (Reply("<html><script>a = []</script></html>"), TransientError, "{0}.*HTML page.*`url`"),
        (Reply("<html>Forbidden</html>", 403), PermanentError, "{0}.*firewall"),
        (Reply("<html>", 403, {"cf-mitigated": "challenge"}), PermanentError, "Cloudflare.*{0}"),
        (Reply('[{"id":1,"tags":[]'), TransientError, "unreadable"),
        (Reply("<methodResponse><fault/></methodResponse>"), TransientError, "unreadable"),
        (Reply(b" " * 20_000_001), PermanentError, "limit of 20 MB"),
        (Reply("", 502), TransientError, "HTTP 502"),
        (Reply("", 429), TransientError, "busy"),
        (DROP, TransientError, "did not finish"),
    ],
)
def test_a_failed_read_is_explained_and_nothing_is_written(site, transport, reply, error, words):
    site.answer = lambda request: reply
    settings = WordPressSettings(url=site.url, user="a", password="password", transport=transport)
    blog = WordPress(settings, destination_context())
    with pytest.raises(error, match=words.format(site.url)):
        blog.create(post())
    assert len(site.requests) == 1
    assert failure_message(blog)

"""One article on a site, and ways to make its writes land late."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.web import DROP
from tests.support.wordpress_posts import writes_a_post

GLIDE, DRIFT = "The ferries now glide.\n", "The ferries now drift.\n"
PAST_THE_DEADLINE = timedelta(hours=2)


def read_post_state(wordpress):
    """Return the one post's status, and the word that tells its revision."""
    [post] = wordpress.posts()
    words = ("fly", "glide", "drift", "sink")
    return post["status"], next(word for word in words if word in post["content"]["raw"])


def edit_in_wordpress(wordpress):
    """Change the one post's text, as a person on the site would."""
    [post] = wordpress.posts()
    sunk = post["content"]["raw"].replace("fly", "sink").replace("glide", "sink")
    wordpress.api("POST", f"posts/{post['id']}", content=sunk)


def list_remote_actions(harness, article_id):
    """List the actions in an article's history that are put down to someone at a destination."""
    history = harness.store.articles.history(article_id)
    return [event.action for event in history if event.actor.startswith("someone at")]


def age_writes(harness):
    """Backdate the unanswered writes by minutes, so that no command waits for them."""
    harness.store.deliveries.revoke_leases()
    with harness.store.deliveries.claim(1) as claim:
        delivery, ago = claim.read(), timedelta(minutes=5)
        older = tuple(replace(each, sent_at=each.sent_at - ago) for each in delivery.unconfirmed)
        claim.save(replace(delivery, unconfirmed=older))


def relayed_settings(relay, wordpress, **settings):
    """Return a WordPress destination's settings that go through the relay."""
    return wordpress.settings() | {"url": relay.url, "featured_image": False} | settings


@pytest.fixture
def wordpress_article(harness, editor, wordpress, relay):
    """The id of an article that is a draft on WordPress, behind the relay."""
    harness.configure({"blog": relayed_settings(relay, wordpress)})
    return editor.add()


@pytest.fixture
def wechat_article(harness, editor, wechat):
    """The id of an article that is a draft on a WeChat account that may publish."""
    wechat.verified, wechat.clock = True, harness.clock
    harness.configure({"mp": wechat.settings() | {"publish": True}})
    return editor.add()


@pytest.fixture
def act_at_once(harness, editor):
    """A function that takes an editor's action by name, without waiting for any retry."""

    def act(action, *arguments, **options):
        work = harness.work
        harness.work = lambda: work(max_wait=timedelta())
        done = getattr(editor, action)(*arguments, **options)
        del harness.work
        return done

    return act


def _make_release(harness, held):
    def land(then_work=True):
        """Lands it, and lets the next watch come round."""
        harness.clock_offset += timedelta(minutes=7)
        held.pop()()
        harness.clock_offset += timedelta(minutes=5)
        if then_work:
            harness.work()

    return land


@pytest.fixture
def delay_next_write(harness, relay):
    """A function that holds back WordPress's next write unanswered, and returns one to apply it."""

    def arm():
        held = []

        def hold_back(request, forward):
            if not writes_a_post(request):
                return forward()
            held.append(forward)
            relay.intercept = lambda request, forward: forward()
            return DROP

        relay.intercept = hold_back
        return _make_release(harness, held)

    return arm


@pytest.fixture
def delay_next_call(harness, wechat):
    """As `delay_next_write`, for the next call to one of WeChat's paths."""

    def arm(path):
        held = []

        def hold_back():
            request = wechat.calls(path)[-1]
            held.append(lambda: wechat.answer(request))
            return DROP

        wechat.fail(path, hold_back)
        return _make_release(harness, held)

    return arm

"""One article on a site, and ways to make its writes land late."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.web import DROP
from tests.support.wordpress_posts import writes_a_post

GLIDE, DRIFT = "The ferries now glide.\n", "The ferries now drift.\n"
PAST_THE_DEADLINE = timedelta(hours=2)


def there(wordpress):
    """The one post's status, and the word that tells its revision."""
    [post] = wordpress.posts()
    words = ("fly", "glide", "drift", "sink")
    return post["status"], next(word for word in words if word in post["content"]["raw"])


def edit_there(wordpress):
    [post] = wordpress.posts()
    sunk = post["content"]["raw"].replace("fly", "sink").replace("glide", "sink")
    wordpress.api("POST", f"posts/{post['id']}", content=sunk)


def done_by_people_there(newsroom, article_id):
    history = newsroom.store.articles.history(article_id)
    return [event.action for event in history if event.actor.startswith("someone at")]


def age_writes(newsroom):
    """As if the kill were minutes ago, so that no command waits for its write."""
    newsroom.store.deliveries.revoke_leases()
    with newsroom.store.deliveries.claim(1) as claim:
        delivery, ago = claim.read(), timedelta(minutes=5)
        older = tuple(replace(each, sent_at=each.sent_at - ago) for each in delivery.unconfirmed)
        claim.save(replace(delivery, unconfirmed=older))


def through(relay, wordpress, **settings):
    return wordpress.settings() | {"url": relay.url, "featured_image": False} | settings


@pytest.fixture
def on_wordpress(newsroom, editor, wordpress, relay):
    newsroom.configure({"blog": through(relay, wordpress)})
    return editor.add()


@pytest.fixture
def on_wechat(newsroom, editor, wechat):
    wechat.verified, wechat.clock = True, newsroom.clock
    newsroom.configure({"mp": wechat.settings() | {"publish": True}})
    return editor.add()


@pytest.fixture
def hasty(newsroom, editor):
    """The editor, going on at once without waiting for a retry."""

    def act(action, *arguments, **options):
        work = newsroom.work
        newsroom.work = lambda: work(patience=timedelta())
        done = getattr(editor, action)(*arguments, **options)
        del newsroom.work
        return done

    return act


def _lander(newsroom, held):
    def land(then_work=True):
        """Lands it, and lets the next watch come round."""
        newsroom.ahead += timedelta(minutes=7)
        held.pop()()
        newsroom.ahead += timedelta(minutes=5)
        if then_work:
            newsroom.work()

    return land


@pytest.fixture
def late(newsroom, relay):
    """`late()` holds back WordPress's next write with no answer, and returns a way to land it."""

    def arm():
        held = []

        def hold_back(request, forward):
            if not writes_a_post(request):
                return forward()
            held.append(forward)
            relay.meddle = lambda request, forward: forward()
            return DROP

        relay.meddle = hold_back
        return _lander(newsroom, held)

    return arm


@pytest.fixture
def late_call(newsroom, wechat):
    """As `late`, for the next call to one of WeChat's paths."""

    def arm(path):
        held = []

        def hold_back():
            request = wechat.calls(path)[-1]
            held.append(lambda: wechat.answer(request))
            return DROP

        wechat.fail(path, hold_back)
        return _lander(newsroom, held)

    return arm

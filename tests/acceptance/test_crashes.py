"""A real process is killed around every paid call and every write, and then resumed."""

import json
import signal
from collections import Counter

import pytest

from tests.support.agents import find_role
from tests.support.late_writes import age_writes
from tests.support.web import DROP

pytestmark = pytest.mark.both_databases


class Killer:
    def __init__(self, home):
        self.home = home

    def kill(self):
        self.process.kill()

    def run(self, *arguments):
        with self.home.launch(*arguments) as self.process:
            _, err = self.process.communicate(timeout=120)
        assert self.process.returncode == -signal.SIGKILL, err


def asked(model):
    return Counter(json.dumps(chat["messages"]) for chat in model.chats)


def test_no_recorded_reply_is_bought_again(harness):
    harness.configure(topics=1)
    home, killer, killed = harness.home, Killer(harness.home), []

    def die_once_at_each_call(chat):
        if (moment := (find_role(chat), len(chat["messages"]))) not in killed:
            killed.append(moment)
            killer.kill()
        return harness.agents(chat)

    harness.model.respond = die_once_at_each_call
    killer.run("run")
    for _ in range(4):
        killer.run("resume")
    [run] = home.json("resume")["runs"]

    assert [role for role, _ in killed] == ["topic", "topic", "writer", "publisher", "checker"]
    assert list(asked(harness.model).values()) == [2] * 5  # once in flight, once recorded
    assert run["status"] == "done" and len(home.markdown_files) == 1


@pytest.mark.parametrize("stored", [True, False])
def test_a_kill_while_wechat_takes_the_draft_leaves_one(harness, wechat, stored):
    harness.configure({"mp": wechat.settings()}, topics=1)
    killer = Killer(harness.home)
    wechat.fail("draft/add", lambda: killer.kill() or DROP, after=stored)
    killer.run("run")
    bought = len(harness.model.chats)

    [run] = harness.home.json("resume")["runs"]

    assert run["status"] == "done" and len(wechat.drafts) == 1
    assert len(harness.model.chats) == bought


def kill_when_wordpress_saves(wordpress, home, status):
    """WordPress kills the command just after it has stored a post with this status."""
    pid = home.path / "pid"
    home.program = ["sh", "-c", f'echo $$ > {pid}; exec "$@"', "sh", *home.program]
    return wordpress.plugin(f"""
        add_action('wp_after_insert_post', function ($id, $post) {{
            if ($post->post_status == '{status}') posix_kill((int) file_get_contents('{pid}'), 9);
        }}, 10, 2);
    """)


def test_kills_while_wordpress_stores_and_publishes_leave_one_live_post(harness, wordpress):
    harness.configure({"blog": wordpress.settings()}, topics=1)
    home, killer = harness.home, Killer(harness.home)

    plugin = kill_when_wordpress_saves(wordpress, home, "draft")
    killer.run("run")
    plugin.unlink()
    age_writes(harness)
    [article] = home.json("resume")["runs"][0]["articles"]
    [draft] = wordpress.posts()
    assert (draft["status"], draft["title"]["raw"]) == ("draft", article["title"])

    plugin = kill_when_wordpress_saves(wordpress, home, "publish")
    killer.run("drafts", "approve", article["id"])
    plugin.unlink()
    [resumed] = home.json("resume")["articles"]

    assert [delivery["status"] for delivery in resumed["deliveries"]] == ["live"]
    assert [post["status"] for post in wordpress.posts()] == ["publish"]


def test_after_a_crash_todays_items_are_still_candidates_and_none_is_written_twice(harness):
    home, killer, topic = harness.home, Killer(harness.home), harness.agents.topic
    harness.agents.topic = lambda chat: killer.kill() or topic(chat)
    killer.run("run")
    harness.agents.topic = topic

    rerun = home.run("run", "--json")
    home.run("resume")

    assert len(rerun.json["articles"]) == 3 and "Run 1 is unfinished" in rerun.err
    assert len(home.markdown_files) == 3

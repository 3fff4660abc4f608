"""A command is killed while WordPress is still saving its write, which lands after the next."""

import pytest

from tests.support.home import wait_for
from tests.support.late_writes import age_writes, list_remote_actions, read_post_state


class SlowSave:
    """The next save waits inside PHP, after it has read the post, until it is let go."""

    def __init__(self, wordpress, home):
        self._home, self._wordpress = home, wordpress
        self._begun, self._go, self._done = (home.path / name for name in ("begun", "go", "done"))

    def kill_during(self, *arguments):
        self._wordpress.plugin(f"""
            add_filter('wp_insert_post_data', function ($data) {{
                if (file_exists('{self._begun}')) return $data;
                ignore_user_abort(true);
                touch('{self._begun}');
                register_shutdown_function('touch', '{self._done}');
                for ($i = 0; $i < 1200 && !file_exists('{self._go}'); $i++) usleep(100000);
                return $data;
            }});
        """)
        with self._home.launch(*arguments) as process:
            wait_for(self._begun.exists)
            process.kill()

    def land(self):
        self._go.touch()
        wait_for(self._done.exists)


@pytest.fixture
def article(harness, editor, wordpress):
    harness.configure({"blog": wordpress.settings() | {"featured_image": False}})
    return editor.add()


@pytest.fixture
def slow(wordpress, home):
    return SlowSave(wordpress, home)


def test_a_killed_release_that_lands_after_a_withdrawal_ends_down(
    harness, editor, home, wordpress, article, slow
):
    slow.kill_during("drafts", "approve", str(article))

    with home.launch("drafts", "withdraw", str(article)) as withdrawing:
        wait_for(lambda: harness.deliveries(article)["blog"].watch_at)
        assert read_post_state(wordpress) == ("draft", "fly") and withdrawing.poll() is None
        slow.land()
        said, _ = withdrawing.communicate(timeout=60)

    assert withdrawing.returncode == 0 and "[withdrawn]" in said
    assert (
        read_post_state(wordpress) == ("draft", "fly")
        and list_remote_actions(harness, article) == []
    )


def test_a_withdrawal_that_is_not_yet_sure_says_so_and_fails(
    harness, editor, home, wordpress, article, slow
):
    slow.kill_during("drafts", "approve", str(article))
    age_writes(harness)

    unsure = home.run("drafts", "withdraw", str(article), code=1)

    assert "may be live" in unsure.out and "withdrawn" not in unsure.out + unsure.err
    slow.land()
    home.run("resume")
    assert read_post_state(wordpress) == ("draft", "fly") and editor.status(article) == "withdrawn"


def test_a_killed_edit_that_lands_after_an_approval_is_known_as_ours(
    harness, editor, home, wordpress, article, slow
):
    second = home.write("second.md", "# Notes from the harbour\n\nThe ferries now glide.\n")
    slow.kill_during("drafts", "edit", str(article), "--file", str(second))
    harness.store.deliveries.revoke_leases()
    editor.edit(article, markdown="The ferries now drift.\n")
    editor.approve(article, accept_flags=True)

    slow.land()
    assert read_post_state(wordpress) == ("draft", "glide")
    home.run("resume")

    assert read_post_state(wordpress) == ("publish", "drift")
    assert list_remote_actions(harness, article) == []

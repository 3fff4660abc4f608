"""A real WordPress on loopback, started once for each pytest process."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

from tests.support.prerequisites import ROOT, skip_for_lack_of

SCRIPT = ROOT / "scripts" / "wordpress-up"
INSTALL = "on Debian or Ubuntu, run `sudo scripts/wordpress-up --install`"
STATUSES = "publish,future,draft,pending,private,trash"
RESET = """<?php
require __DIR__ . '/wp-load.php';
foreach ($wpdb->get_col("SELECT ID FROM $wpdb->posts") as $id) wp_delete_post($id, true);
foreach (get_terms(['taxonomy' => ['post_tag', 'category'], 'hide_empty' => false]) as $term)
    wp_delete_term($term->term_id, $term->taxonomy);
echo 'emptied';
"""


class WordPressSite:
    """A running WordPress, with an author, an admin and ways to change its behaviour."""

    def __init__(self, folder, workers):
        self.workers = workers  # PHP's: how many requests it serves at once
        self._env = dict(line.split("=", 1) for line in (folder / "env").read_text().splitlines())
        self._site = folder / "site"
        self._plugins = []
        self.url = self._env["WP_URL"]
        (self._site / "empty.php").write_text(RESET)

    def settings(self, role="author"):
        """A destination for publisher.yaml, as "author" or "admin"."""
        prefix = {"author": "WP_AUTHOR", "admin": "WP"}[role]
        user, password = self._env[f"{prefix}_USER"], self._env[f"{prefix}_APP_PASSWORD"]
        return {"type": "wordpress", "url": self.url, "user": user, "password": password}

    def api(self, method, route, **json):
        """Call a route such as "posts/7" or "/wp/v2/posts/7" as the admin."""
        admin = self.settings("admin")
        route = "/wp/v2/" + route.lstrip("/").removeprefix("wp/v2/")
        reply = requests.request(
            method,
            f"{self.url}/?rest_route={route.replace('?', '&')}",
            auth=(admin["user"], admin["password"]),
            timeout=60,
            **{"params" if method == "GET" else "json": json},
        )
        assert reply.ok, reply.text
        return reply.json()

    def posts(self):
        """Every post, trash included, oldest first."""
        query = {"status": STATUSES, "context": "edit", "orderby": "id", "order": "asc"}
        found = []
        while True:
            page = self.api("GET", "posts", **query, per_page=100, offset=len(found))
            found += page
            if len(page) < 100:
                return found

    def plugin(self, php):
        """Run `php` on every request until the test ends, or the returned file is unlinked."""
        path = self._site / "wp-content" / "mu-plugins" / f"test-{uuid.uuid4().hex}.php"
        path.write_text("<?php\n" + php.strip().removeprefix("<?php"), encoding="utf-8")
        self._plugins.append(path)
        return path

    def remove_plugins(self):
        while self._plugins:
            self._plugins.pop().unlink(missing_ok=True)

    def empty(self):
        """Delete every post, tag and category."""
        assert requests.get(f"{self.url}/empty.php", timeout=60).text == "emptied"


def free_port():
    """Return a loopback port that nothing listens on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def started_wordpress(workers=4):
    """Start WordPress in a temporary folder, and stop it afterwards."""
    if not shutil.which("dpkg-query"):
        skip_for_lack_of("WordPress", INSTALL)
    # Not pytest's own folder: the path of the database's socket must be short.
    with tempfile.TemporaryDirectory(prefix="wp", dir="/tmp") as folder:
        try:
            command = [SCRIPT, folder, str(free_port())]
            env = os.environ | {"WP_UP_WORKERS": str(workers)}
            started = subprocess.run(command, env=env, capture_output=True, text=True, timeout=240)
            if "missing apt packages" in started.stderr:
                skip_for_lack_of("WordPress", INSTALL)
            assert started.returncode == 0, started.stderr
            yield WordPressSite(Path(folder), workers)
        finally:
            subprocess.run([SCRIPT, "--stop", folder], check=True, timeout=60)


@pytest.fixture(scope="session")
def wordpress_server():
    with started_wordpress() as started:
        yield started


@pytest.fixture
def wordpress(wordpress_server):
    """The site with no posts, tags or categories."""
    wordpress_server.empty()
    yield wordpress_server
    wordpress_server.remove_plugins()

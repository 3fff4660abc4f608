"""A destination: a site with a small JSON API."""

from typing import Any

import requests
from pydantic import SecretStr

from publisher import Options, Post, destination


class Site(Options):
    url: str
    token: SecretStr


@destination
class Intranet:
    def __init__(self, options: Site) -> None:
        self.url, self.token = options.url, options.token.get_secret_value()

    def create(self, post: Post) -> str:
        page = {"key": post.key, "title": post.title, "html": post.html}
        return str(self._ask("POST", "/pages", json=page)["id"])

    def find(self, post: Post) -> str | None:
        return next((p["id"] for p in self._ask("GET", "/pages", params={"key": post.key})), None)

    def update(self, id: str, post: Post) -> None:
        self._ask("PUT", f"/pages/{id}", json={"title": post.title, "html": post.html})

    def release(self, id: str, post: Post) -> str:
        return str(self._ask("PUT", f"/pages/{id}", json={"public": True})["url"])

    def _ask(self, method: str, path: str, **request: Any) -> Any:
        auth = {"Authorization": f"Bearer {self.token}"}
        reply = requests.request(method, self.url + path, headers=auth, timeout=30, **request)
        reply.raise_for_status()
        return reply.json()

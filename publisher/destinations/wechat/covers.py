"""The covers uploaded for each delivery.

WeChat has no idempotency key. No two deliveries share a cover, and its id is kept before the
draft is sent, so that id is also what identifies a draft whose reply was lost.
"""

import json

from publisher.destinations.contract import Keepsakes
from publisher.destinations.wechat.api import Api
from publisher.domain.posts import Post


class Covers:
    def __init__(self, api: Api, keepsakes: Keepsakes) -> None:
        self._api = api
        self._keepsakes = keepsakes

    def uploaded(self, post: Post) -> dict[str, str]:
        """The title on each of this delivery's covers, by media id, oldest first."""
        return dict(json.loads(self._keepsakes.get(self._key(post)) or "{}"))

    def kept(self, post: Post) -> str | None:
        """The newest cover that shows the post's present title."""
        newest_first = reversed(self.uploaded(post).items())
        return next((cover for cover, title in newest_first if title == post.content.title), None)

    def upload(self, post: Post) -> str:
        from publisher.render.cover import title_card  # Pillow is slow to import.

        card = title_card(post.content.title, post.language)
        cover = self._api.add_image(f"cover-{post.key}.png", card)
        covers = {**self.uploaded(post), cover: post.content.title}
        self._keepsakes.put(self._key(post), json.dumps(covers))
        return cover

    def _key(self, post: Post) -> str:
        return f"covers:{self._api.account}:{post.key}"

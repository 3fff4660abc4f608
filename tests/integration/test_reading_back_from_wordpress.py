"""What the real WordPress does to a body is not taken for a person's edit."""

import pytest
import requests

from publisher.render.reading_back import markdown_from_html
from publisher.render.wordpress import render_wordpress_html
from tests.unit.test_reading_back import ARTICLE, PLACED, SENTENCES, post_of


@pytest.mark.parametrize("role", ["author", "admin"])
def test_only_the_changed_words_come_back_changed(wordpress, role):
    article = "\n\n".join([*SENTENCES, ARTICLE])
    post, account = post_of(article), wordpress.settings(role)
    ours = render_wordpress_html(post, PLACED)
    for old, new in (("Iron", "Iron"), ("Iron", "Zinc")):
        saved = requests.post(
            f"{wordpress.url}/?rest_route=/wp/v2/posts",
            json={"title": "T", "content": ours.replace(old, new) + "<!-- pub:k1 -->"},
            auth=(account["user"], account["password"]),
            timeout=60,
        ).json()
        theirs = saved["content"]["raw"]
        assert markdown_from_html(theirs, ours, post, PLACED) == article.replace(old, new)

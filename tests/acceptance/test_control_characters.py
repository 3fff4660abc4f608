"""U+202E reverses the text after it, and U+009B starts a terminal's escape sequence."""

from publisher.articles.metadata import clean_field
from publisher.domain.posts import Content, OutgoingPost
from publisher.domain.time import system_clock
from publisher.jobs.logs import _format_line
from publisher.pipeline.write import WrittenArticle
from publisher.render.wordpress import render_wordpress_html

CONTROLS = "\u202e\u009b"


def has_none(text):
    return not set(CONTROLS) & set(text)


def test_none_from_a_feed_reaches_a_draft_or_the_terminal(harness):
    harness.news.entries.clear()
    summary = f"The ferry{CONTROLS} company says that its new boats will sail early in the spring."
    harness.news.add(f"Harbour{CONTROLS} town buys hydrofoils", summary=summary)
    harness.without_model()

    [article] = harness.articles(harness.run())

    content = harness.content(article.id)
    assert "town buys" in content.digest
    assert has_none("".join(map(str, vars(content).values())))
    shown = harness.home.run("drafts", "show", article.id, "--json")
    assert "town buys" in shown.out and has_none(shown.out + shown.err)


def test_none_from_a_model_reaches_the_article_or_its_excerpt():
    written = WrittenArticle.from_text(f"# A{CONTROLS} title\n\n" + f"Some{CONTROLS} words. " * 200)

    assert written.title == "A title" and has_none("".join(written.model_dump().values()))
    assert clean_field(f"An{CONTROLS} excerpt.") == "An excerpt."


def test_json_output_escapes_them(home):
    result = home.run("check", f"no{CONTROLS}such.md", "--json", code=2)

    assert has_none(result.out + result.err)
    assert f"no{CONTROLS}such.md" in result.json["error"]["message"]


def test_a_log_line_escapes_them():
    assert _format_line(None, "info", {"error": CONTROLS}) == r'{"error": "\u202e\u009b"}'


def test_one_written_as_an_entity_or_in_an_address_is_dropped_too():
    markdown = (
        'a&#x202E;b <https://a.example/%E2%80%AEc> ![d&#x202E;](https://a.example "&#8238;e")'
    )

    html = render_wordpress_html(
        OutgoingPost("", Content("A title", markdown), "en", system_clock())
    )

    assert "ab " in html and has_none(html)

"""Posting by hand from the desk, when a destination stays down."""

import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions.runs import retry_all_now
from tests.support.editor import SAMPLE_CONTENT

MARKUP = "</title><script>alert(1)</script>"


@pytest.fixture
def held(harness, editor, wechat):
    def held(content=SAMPLE_CONTENT):
        harness.configure({"mp": wechat.settings()})
        wechat.fail("stable_token", status=503, times=100)
        article = editor.add(content)
        harness.work(max_wait=timedelta(hours=3))
        assert editor.states(article)["mp"] == "held"
        return article

    return held


def framed(export):
    return export.visitor.get(export.tree.xpath("//iframe/@src")[0])


def test_the_export_needs_no_file_and_follows_edits(harness, editor, desk, mei, held):
    article = held()
    editor.edit(article, markdown="The ferries now glide.\n")
    shutil.rmtree(harness.home.path / "exports")

    page = mei.get(f"/articles/{article}")
    export = page.follow("Open its export")

    assert "copy its export" in page.text and str(harness.home.path) not in page.text
    assert framed(export).texts("//*[@id='post']//p[@style]") == ["The ferries now glide."]
    markdown = export.follow("Save the Markdown").response.text
    assert markdown == f"# {SAMPLE_CONTENT.title}\n\nThe ferries now glide.\n"
    assert export.follow("Save the cover").response.mimetype == "image/png"
    chinese = desk.editor("li", "zh").get(f"/articles/{article}")
    assert "打开导出稿复制" in chinese.text and str(harness.home.path) not in chinese.text


def test_text_stays_text_in_an_export(mei, held):
    article = held(replace(SAMPLE_CONTENT, title=MARKUP[:30], markdown=f"{MARKUP}\n"))
    export = mei.get(f"/articles/{article}").follow("Open its export")

    page, markdown = framed(export), export.follow("Save the Markdown").response

    assert page.texts("//title") == [MARKUP[:30]] and page.texts("//body") == [MARKUP]
    assert not page.tree.xpath("//script")
    assert page.response.headers["Content-Security-Policy"].startswith("sandbox")
    assert "<" not in markdown.text and "attachment" in markdown.headers["Content-Disposition"]
    assert mei.get(f"/articles/{article}/export?destination=other").status == 404


@pytest.mark.parametrize("since", ["the start", "an edit"])
def test_files_that_cannot_be_written_do_not_end_the_hold(
    harness, editor, mei, wechat, held, since
):
    folder = harness.home.path / "exports"
    if since == "the start":
        folder.touch()
    article = held()
    if since == "an edit":
        shutil.rmtree(folder)
        folder.touch()
    asked = len(wechat.requests)

    editor.edit(article, markdown="The ferries now glide.\n")
    retry_all_now(harness.services)
    harness.work()

    assert editor.states(article)["mp"] == "held" and len(wechat.requests) == asked
    assert "glide" in framed(mei.get("/").follow("Open its export")).text

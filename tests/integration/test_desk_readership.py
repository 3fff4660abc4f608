"""The Readership pages."""

import io
from datetime import timedelta

import pytest

from publisher.desk.pages.readership import Bar, choose_axis_top, scale_ratio_bar
from publisher.domain.posts import Content
from publisher.domain.readings import ReadsRow
from tests.support.editor import SAMPLE_CONTENT
from tests.support.wechat_statistics import StatisticsStandIn


def ago(harness, days):
    return harness.services.today - timedelta(days)


def table(text):
    return io.BytesIO(text.encode("gbk")), "导出.csv"


def publish(editor, content=SAMPLE_CONTENT):
    article = editor.add(content)
    editor.approve(article)
    return article


@pytest.mark.both_databases
def test_scales():
    assert [choose_axis_top(each) for each in ([None], [0], [3], [101, None], [9999])] == [
        1,
        1,
        3,
        120,
        10000,
    ]
    assert list(map(scale_ratio_bar, (2, 0.5, 99))) == [Bar(50, 25), Bar(25, 25), Bar(50, 50)]


def test_with_nothing_known_no_figure_is_zero(mei):
    page = mei.get("/readership")

    assert page.texts("//*[@id='totals']//*[@class='figure']") == ["–", "–", "–"]
    assert "No reads are known yet" in page.text and not page.has_button("Sync now")


def test_an_upload_is_charted_and_a_week_with_no_reads_known_is_not_zero(harness, readers, mei):
    rows = [("<i>芯片</i>", 0, "1.2万"), ("=没人读", 14, 0), ("没有数", 7, ""), ("坏行", 7, "很多")]
    text = "标题,发布时间,阅读\n" + "".join(f"{t},{ago(harness, d)},{n}\n" for t, d, n in rows)

    page = mei.get("/readership").press("Upload the table", file=table(text))
    page = page.press("Confirm the import")

    assert "0 articles written here and 2 earlier posts" in page.text
    assert "1 post has no reads" in page.text and "Skipped row 5" in page.text
    assert page.texts("//*[@id='weeks']//td[3]") == ["12,000", "Not known", "0"]
    assert page.texts("//*[@id='weeks']//text[@class!='scale']") == ["1", "?", "1"]
    assert page.texts("//*[@class='measured']") == ["<i>芯片</i> 12,000", "=没人读 0"]
    download = page.follow("This period").response
    assert download.data.startswith(b"\xef\xbb\xbf") and "'=没人读" in download.text
    assert page.press("Upload the table", file=table("no table")).status == 400


def test_a_skipped_row_is_explained_in_chinese(desk):
    page = desk.editor(language="zh").get("/readership")

    page = page.press("上传表格", file=table("标题,阅读量\n甲,100\n乙,很多\n"))

    assert "第 3 行：'很多' 不是计数。" in page.text


def test_subjects_are_shown_with_their_sample_sizes(harness, readers, mei):
    hits = [ReadsRow(f"Robots {n}", None, ago(harness, 20 + n), 900) for n in range(3)]
    readers.import_rows(
        *hits, *(ReadsRow(str(n), None, ago(harness, 18 + n), 300) for n in range(12))
    )

    assert mei.get("/readership").texts("//*[@id='subjects']//li") == ["robots 3 articles 3.0×"]


def test_the_approval_rate_says_what_it_is_of(harness, editor, mei):
    harness.configure(topics=2)
    first, second = harness.articles(harness.run())
    editor.approve(first.id)
    editor.reject(second.id)

    assert "50% 1 of 2 decided" in mei.get("/readership").text


def test_reads_are_asked_for_after_a_week_and_one_bad_count_saves_none(editor, readers, desk):
    ids = [publish(editor, Content(title, f"{title}.\n")) for title in ("One", "Two", "Three")]
    one, two, _ = (f"reads-{each}-files" for each in ids)
    mei = desk.editor()
    early = mei.get("/readership")
    assert not early.has_button("Save the reads")
    assert len(early.follow("Type reads in").texts("//*[@class='asked']")) == 3
    readers.wait(8)

    refused = mei.get("/readership").press("Save the reads", **{one: "1.2万", two: "many"})
    assert refused.status == 400 and not readers.reads()
    page = refused.press("Save the reads", **{two: "0"})

    assert readers.reads() == {ids[0]: 12000, ids[1]: 0}
    assert "1 article still has no reads" in page.text
    found = page.follow("Reads of every").press("Search", q="one")
    found.follow("Correct it").press("Save", reads="1200")
    assert readers.reads()[ids[0]] == 1200


@pytest.mark.parametrize("answer", ["It is this one", "It is another post"])
def test_a_doubtful_match_is_settled(harness, editor, readers, mei, answer):
    article = publish(editor)
    readers.import_rows(ReadsRow(SAMPLE_CONTENT.title, None, ago(harness, 400), 100))

    page = mei.get("/readership").press(answer)

    assert readers.reads() == {article if "this" in answer else SAMPLE_CONTENT.title: 100}
    assert not page.has_button(answer)


def test_a_match_is_in_the_history_in_chinese(harness, editor, readers, desk, mei):
    article = publish(editor)
    readers.import_rows(ReadsRow(SAMPLE_CONTENT.title, None, ago(harness, 400), 100))
    mei.get("/readership").press("It is this one")

    history = desk.editor("lin", "zh").get(f"/articles/{article}/history")

    assert "mei 把它对应到了一行阅读数据" in history.text


def test_older_posts_are_paged_and_in_the_download_of_all_time(harness, readers, mei):
    readers.import_rows(*(ReadsRow(f"Old {n}", None, ago(harness, 400 + n), n) for n in range(31)))

    page = mei.get("/readership")

    last = page.follow("Reads of every article").follow("Next page")
    assert last.texts("//*[@class='measured']") == ["Old 30 30"]
    assert "Old 30" in page.follow("All time").response.text
    assert "Old 30" not in page.follow("This period").response.text


def test_sync_now_fetches_reads(harness, wechat, readers, mei):
    wechat.clock = harness.clock
    harness.configure({"mp": wechat.settings()})
    StatisticsStandIn(wechat).own("By hand", 80)
    readers.wait(2)

    page = mei.get("/readership").press("Sync now")

    assert "Fetched the reads of 1 post." in page.text and readers.reads() == {"By hand": 60}

"""Previewing an upload of reads, correcting counts, answering questions and taking things back."""

import io
from datetime import timedelta

import pytest

from publisher.actions.read_log import list_imports
from publisher.domain.readings import ReadsRow
from tests.support.editor import SAMPLE_CONTENT

pytestmark = pytest.mark.both_databases

SITES = {name: {"type": "wechat", "route": "paste"} for name in ("mp", "second")}


@pytest.fixture
def upload(harness, mei):
    """Upload rows of a title, an age in days and reads, and return the preview."""

    def upload(*rows, page=None):
        days = {age: harness.services.today - timedelta(age) for _, age, _ in rows if age}
        lines = (f"{title},{days.get(age, '')},{reads}\n" for title, age, reads in rows)
        file = io.BytesIO(("title,date,reads\n" + "".join(lines)).encode()), "reads.csv"
        return (page or mei.get("/readership")).press("Upload the table", file=file)

    return upload


def confirm(preview, **ticked):
    return preview.press("Confirm the import", **ticked)


def test_an_upload_shows_its_changes_and_stores_nothing_until_confirmed(harness, readers, upload):
    confirm(upload(("Tides", 9, 100), ("Piers", 8, 50)))

    preview = upload(("Tides", 9, 120), ("Piers", 8, 50), ("Ferries", 7, 30))

    assert preview.texts("//*[@id='changed']//*[@class='measured']") == ["Tides 100 → 120"]
    assert preview.texts("//*[@id='added']//*[@class='measured']") == ["Ferries 30"]
    assert "workflow daily go from 150 to 200" in preview.text
    assert readers.reads() == {"Tides": 100, "Piers": 50}
    assert len(list_imports(harness.services)) == 1
    page = confirm(preview)
    assert readers.reads() == {"Tides": 120, "Piers": 50, "Ferries": 30}
    page.press("Undo")
    assert readers.reads() == {"Tides": 100, "Piers": 50}
    assert "imported already" in page.visitor.get(preview.path).text


def test_an_upload_goes_to_the_workflow_and_destination_that_the_page_shows(
    harness, readers, mei, upload
):
    harness.configure(SITES)
    harness.home.workflow("weekly")
    weekly = mei.get("/readership").follow("weekly")
    mei.get("/readership?workflow=daily")  # in another tab

    preview = upload(("Tides", 9, 100), page=weekly)
    assert "does not say whose readers" in preview.text
    confirm(preview.follow("second"))
    confirm(upload(("Piers", 8, 50), page=weekly).follow("mp").follow("daily"))

    found = {name: readers.results(name) for name in ("daily", "weekly")}
    assert {name: [(r.title, r.destination) for r in rows] for name, rows in found.items()} == {
        "daily": [("Piers", "mp")],
        "weekly": [("Tides", "second")],
    }
    for path in ("/readership", "/sources", "/memory"):  # A menu could show another.
        assert not mei.get(path).tree.xpath("//select[@name='workflow']")


def test_the_banner_counts_posts_and_names_every_skipped_undated_and_future_row(upload):
    bad = [(f"Bad {n}", 5, "lots") for n in range(7)]
    odd = ("Undated", None, 5), ("Early", -30, 6)

    preview = upload(("Tides", 9, 100), ("Tides", 9, 100), *odd, *bad)
    page = confirm(preview)

    assert len(preview.texts("//*[@id='skipped']//li")) == 7
    assert "0 articles written here and 3 earlier posts" in page.text
    assert "Skipped row 6-12" in page.text
    for shown in (preview, page):
        assert "1 row has no date: “Undated”" in shown.text
        assert "1 row is dated in the future: “Early”" in shown.text


@pytest.mark.parametrize("when", ["in the preview", "afterwards"])
def test_a_lower_figure_is_offered_and_once_taken_stays(readers, upload, when):
    confirm(upload(("Tides", 9, 88000)))

    preview = upload(("Tides", 9, 880))
    assert preview.texts("//*[@id='lower']//*[@class='measured']") == ["Tides 88,000 → 880"]
    if when == "afterwards":
        confirm(preview).press("Take the lower")
    else:
        confirm(preview, accept_lower="1")
    again = upload(("Tides", 9, 88000))

    for shown in (again, confirm(again)):
        assert "1 figure was marked wrong earlier, and does not count: “Tides”" in shown.text
    assert "marked wrong" not in upload(("Tides", 9, 880)).text
    assert readers.reads() == {"Tides": 880}


def test_questions_are_on_today_and_each_is_answered_with_one_tap(harness, readers, mei, upload):
    harness.configure(SITES)
    confirm(upload(("Tides", 9, 100), ("Piers", 8, 50)))
    assert "1 question about reads" in mei.get("/").text and not readers.reads()

    page = mei.get("/").follow("Answer them").press("mp")
    assert readers.reads() == {"Tides": 100, "Piers": 50} and "No question" in page.text
    preview = upload(("Tides", 10, 130)).follow("mp")
    assert "1 post may be a stored one" in preview.text and "from 150 to 180" in preview.text
    page = confirm(preview).press("One post")
    assert readers.reads() == {"Tides": 130, "Piers": 50}
    page.press("Undo").press("Separate posts")

    assert sorted(each.reads for each in readers.results()) == [50, 100, 130]
    assert "about reads" not in mei.get("/").text


def test_an_answer_to_a_question_that_has_been_settled_does_nothing(readers, desk, upload):
    confirm(upload(("Tides", 9, 900)))
    stale = confirm(upload(("Tides", 9, 90)))
    desk.editor("lin").get("/readership").press("Keep the higher")

    assert stale.press("Take the lower").status == 409 and readers.reads() == {"Tides": 900}


def test_an_old_post_is_found_traced_corrected_and_removed(harness, readers, mei, upload):
    confirm(upload(*((f"Old post {n}", 400 + n, 100 + n) for n in range(40))))
    found = mei.get("/readership").follow("Find a post").press("Search", q="ｏｌｄ，３９")

    post = found.follow("Correct it")
    assert "139 This one counts File reads.csv" in post.text
    assert post.press("Save", reads="many").status == 400
    post = post.press("Save", reads="93")
    assert readers.reads()["Old post 39"] == 93 and "139 Marked wrong" in post.text
    post = post.press("Remove these figures")
    assert "Old post 39" not in readers.reads()
    post = post.press("Undo").press("Never count this post")
    assert "Old post 39" not in readers.reads()
    post.press("Undo").press("Take back")
    assert readers.reads()["Old post 39"] == 139


def test_any_match_is_undone_and_made_again(harness, editor, readers, mei):
    editor.approve(article := editor.add())
    readers.import_rows(ReadsRow(SAMPLE_CONTENT.title, None, harness.services.today, 70))
    post = mei.get("/readership/articles").follow("Correct it")

    post = post.press("It is not this article")
    assert readers.reads() == {SAMPLE_CONTENT.title: 70}
    post.press("It is this article", article=str(article))

    assert readers.reads() == {article: 70}


def test_an_import_is_taken_back_and_restored_by_an_editor_only(readers, desk, mei, upload):
    confirm(upload(("Tides", 9, 100)))
    writer = desk.editor("wen", role="writer")
    for page in (writer.get("/readership/imports"), writer.get("/readership/posts/1")):
        assert "reads.csv" in page.text and page.texts("//main//button") == []

    mei.get("/readership").follow("Imports and decisions").press("Take back")
    assert not readers.reads()
    mei.get("/readership/imports").press("Restore it")

    assert readers.reads() == {"Tides": 100}


def test_saving_keeps_the_period(editor, readers, desk, upload):
    editor.approve(article := editor.add())
    readers.wait(8)
    page = desk.editor("lin").get("/readership?days=30")

    page = page.press("Save the reads", **{f"reads-{article}-files": "5"})
    page = confirm(upload(("Tides", 9, 100), page=page))

    assert page.texts("//main//nav/a[@aria-current]") == ["Last 30 days"]


def test_a_date_with_no_year_a_unit_in_a_heading_and_a_remark_are_all_read(harness, readers, mei):
    day = harness.services.today - timedelta(9)
    table = f"标题,发布日期,阅读量（万）,\n潮汐,{day.month}月{day.day}日,1.2,头条\n"
    file = io.BytesIO(table.encode("gbk")), "reads.csv"

    confirm(mei.get("/readership").press("Upload the table", file=file))

    [post] = harness.store.readership.latest_results("daily", 9)
    assert (post.title, post.published, post.reads) == ("潮汐", day, 12000)

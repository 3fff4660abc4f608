"""Importing into the archive: repeating, undoing, following a site, and the desk."""

import io
import threading
from datetime import date, timedelta

import pytest

from publisher.actions import archive as actions
from publisher.archive import importing
from publisher.desk.pages.archive import THREAD_NAME
from publisher.domain.errors import Refused, UsageError
from publisher.domain.readings import ReadsRow
from publisher.pipeline.recall import build_recall
from tests.support.archive import (
    export_item,
    export_wordpress,
    fill_wordpress,
    list_contents,
    make_export,
    run_import,
)
from tests.support.readership import import_reads

TEXT = "氢燃料渡轮在十月首航，每天往返六次，票价不变。"


def bring(harness, name, text):
    return run_import(harness.services, harness.home.write(name, text))


def undo(harness, job):
    actions.begin_undo(harness.services, job.id)
    return harness.store.archive_imports.finish_undo(job.id)


def counts(job):
    return job.tally.imported, job.tally.updated, job.tally.unchanged, job.tally.removed


@pytest.mark.both_databases
def test_one_post_from_four_routes_is_one_and_each_import_can_be_undone(harness):
    archive = harness.store.archive
    table = bring(harness, "a.csv", "title,url\n港口的一年,http://www.blog.example/1?utm_source=x")
    bare, export = list_contents(harness.store), make_export(export_item(1, "港口的一年", TEXT))
    whole = bring(harness, "a.xml", export)
    page = f'<h1 id="activity-name">港口的一年</h1><p id="js_content">{TEXT}</p>'
    link = '<link rel="canonical" href="https://mp.weixin.qq.com/s/abc">'
    saved, file = bring(harness, "a.html", link + page), bring(harness, "港口的一年.md", TEXT)
    assert list(map(counts, (whole, saved, file))) == [(0, 1, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)]
    assert counts(bring(harness, "a.xml", export)) == (0, 0, 1, 0)
    [post] = archive.list_recent(9)
    assert [each.host for each in post.addresses] == ["blog.example", "mp.weixin.qq.com"]

    rows = [ReadsRow("港口的一年", None, date(2025, 3, 4), 1200)]
    import_reads(harness.services, None, rows)
    for words in ("港口的一年", "往返 票价"):
        [found] = build_recall(harness.services, "daily").search(words).articles
        assert (found.reads, found.url) == (1200, "https://blog.example/1/")
    assert found.passage == TEXT

    assert [undo(harness, each) for each in (whole, file, saved)] == [(0, 1), (0, 0), (0, 1)]
    assert list_contents(harness.store) == bare and not archive.search("票价")
    assert undo(harness, table) == (1, 0) and archive.count() == 0
    with pytest.raises(Refused, match="undone already"):
        undo(harness, table)


def test_namesakes_stay_apart_and_an_old_export_changes_nothing(harness):
    def export(modified, **fields):
        items = (
            export_item(n, "早报", f"第{n}期。", post_modified_gmt=modified, **fields)
            for n in (1, 2)
        )
        return bring(harness, "a.xml", make_export(*items))

    assert counts(export("2025-03-05 00:00:00")) == (2, 0, 0, 0)
    assert counts(export("2025-03-04 00:00:00", status="draft")) == (0, 0, 0, 0)
    assert counts(bring(harness, "a/1.md", "# Tides\n\nThey turn.")) == (1, 0, 0, 0)
    assert counts(bring(harness, "b/1.md", "# Piers\n\nLong ones.")) == (1, 0, 0, 0)
    assert counts(export("2025-03-06 00:00:00", status="private")) == (0, 0, 0, 2)


def test_an_import_that_is_cut_off_keeps_whole_batches_and_is_finished_by_another(
    harness, monkeypatch
):
    monkeypatch.setattr(importing, "_BATCH_SIZE", 2)
    services, export = (
        harness.services,
        make_export(*(export_item(n, f"Post {n}") for n in range(5))),
    )
    source = actions.open_upload(services, io.BytesIO(export.encode()), "a.xml")
    started = actions.start_import(services, source, "mei")
    job = harness.store.archive_imports.get(started.id)
    assert job.status_at(harness.clock() + timedelta(minutes=5)) == "stopped"
    with pytest.raises(Refused, match="undone meanwhile"):
        started.run(lambda _: undo(harness, job))
    assert harness.store.archive.count() == 0
    with pytest.raises(UsageError, match="cut short at line"):
        bring(harness, "a.xml", export[: export.index("Post 3")])
    assert counts(bring(harness, "a.xml", export)) == (2, 0, 3, 0)


def test_a_real_wordpress_imports_the_same_by_every_route_and_is_followed(harness, wordpress):
    fill_wordpress(wordpress, [(f"渡轮 {n}", f"{TEXT}第{n}次。") for n in range(8)])
    export = export_wordpress(wordpress, harness.home.path / "site.xml")
    archives = []
    for role, transport in (("admin", "rest"), ("admin", "xmlrpc"), ("author", "rest")):
        if transport == "xmlrpc":
            block = wordpress.plugin(
                "if (isset($_GET['rest_route'])) { http_response_code(403); exit; }"
            )
        harness.configure({"blog": wordpress.settings(role) | {"transport": transport}})
        job = run_import(harness.services, "blog")
        assert counts(job) == (4, 0, 0, 0) and job.tally.skipped[0].reason == "It has a password."
        archives.append(list_contents(harness.store))
        assert counts(run_import(harness.services, export)) == (0, 0, 4, 0)
        undo(harness, job)
        if transport == "xmlrpc":
            block.unlink()
    assert not harness.store.archive_imports.get(job.id).follow_at
    assert counts(run_import(harness.services, export)) == (4, 0, 0, 0)
    assert archives == [list_contents(harness.store)] * 3
    assert counts(run_import(harness.services, "blog")) == (0, 0, 4, 0)

    ids = [each["id"] for each in wordpress.posts() if "SECRET" not in each["title"]["raw"]]
    wordpress.api("POST", f"posts/{ids[0]}", status="draft")
    wordpress.api("POST", f"posts/{ids[1]}", password="SECRET")
    wordpress.api("DELETE", f"posts/{ids[2]}")
    wordpress.api("POST", "posts", title="New", content="Dredgers were sold.", status="publish")
    actions.follow_sites(harness.services, pause=0)
    assert harness.store.archive.count() == 4  # Its hour has not come.
    harness.clock_offset = timedelta(minutes=61)
    actions.follow_sites(harness.services, pause=0)
    new, old = harness.store.archive.list_recent(9)
    assert (new.text, new.addresses[0].destination, old.title) == (
        "Dredgers were sold.",
        "blog",
        "渡轮 7",
    )
    stored = b"".join(each.read_bytes() for each in harness.services.home.data.glob("*.*"))
    assert "渡轮".encode() in stored and b"SECRET" not in stored


def test_the_desk_imports_an_upload_in_the_background_and_undoes_it(harness, mei):
    def wait():
        for thread in threading.enumerate():
            if thread.name == THREAD_NAME:
                thread.join()
        return mei.get("/archive")

    page = mei.get("/memory").follow("Archive")
    refused = page.press("Import the file", file=(io.BytesIO(b"%PDF-"), "a.pdf"))
    assert refused.status == 400 and "not a kind of file" in refused.text
    export = make_export(export_item(1, "&lt;b&gt;港口", TEXT), export_item(2, "x", status="draft"))
    page.press("Import the file", file=(io.BytesIO(export.encode()), "site.xml"))
    page = wait()
    assert "1 imported" in page.text and "post 2 It is a draft." in page.text
    found = page.press("Search", q="票价")
    assert TEXT in found.text and found.texts("//*[@id='found']//a") == ["<b>港口"]
    page.press("Undo it")
    assert "undone" in wait().text and harness.store.archive.count() == 0


@pytest.mark.both_databases
def test_a_post_that_returns_has_its_old_number_so_links_to_it_hold(harness):
    def list_ids():
        return {each.title: each.id for each in harness.store.archive.list_recent(9)}

    first = bring(harness, "a.csv", "title,url\n港口的一年,https://blog.example/1/")
    [old] = list_ids().values()
    undo(harness, first)
    other = bring(harness, "b.csv", "title,url\n另一篇,https://blog.example/1/")
    assert list_ids()["另一篇"] != old
    undo(harness, other)

    bring(harness, "a.xml", make_export(export_item(2, "新文"), export_item(1, "港口的一年", TEXT)))

    assert list_ids()["港口的一年"] == old != list_ids()["新文"]
    assert harness.store.archive.search("票价")[0].post.id == old


def test_a_search_needs_no_workflow_and_gives_the_number_to_link_to(harness):
    bring(harness, "a.xml", make_export(export_item(1, "港口的一年", TEXT)))
    harness.home.workflow("weekly", sources=[harness.news.url])

    assert harness.home.run("memory", "search", "票价").out.count("港口的一年 (archive:1)") == 1

import pytest
from markdown_it import MarkdownIt

from publisher.domain.errors import SettingsError
from tests.support.agents import find_role, get_task
from tests.support.reports import ReportAgents, run_report
from tests.support.starters import init_starter

GUIDE = "# 安装指南\n\n先下载安装包，再运行安装程序，最后重新启动电脑。\n"


@pytest.mark.parametrize(
    ("language", "asked", "contents", "empty"),
    [("en", "Read", "## Contents", "has no text"), ("zh", "阅读", "## 目录", "里没有文字")],
)
def test_a_report_lists_bad_files_and_a_rerun_pays_for_changes(
    harness, language, asked, contents, empty
):
    init_starter(harness, "report", language)
    file = harness.home.path / "workflows/report/workflow.yaml"
    file.write_text(file.read_text("utf-8").replace("part_length", "max_length"), "utf-8")
    harness.reopen()
    good = {
        "gbk.md": GUIDE.encode("gbk"),
        "inner/wide.txt": "# wide\r\nPlug it in.\r\nTurn it on.".encode("utf-16"),
        "page.html": "<title>Page</title><p>Open the lid, and look inside the box.</p>",
    }
    bad = {"empty.md": " \n", "junk.txt": bytes(range(256)), "a.pdf": "x", "big.md": "a " * 20_001}
    for name, content in (good | bad).items():
        harness.home.write(f"documents/{name}", content)
    (harness.home.path / "documents/link.md").symlink_to(harness.home.path / "publisher.yaml")
    ReportAgents(harness)
    run, text = run_report(harness)

    assert run.status == "done" and len(harness.model.chats) == 4
    assert all(get_task(chat).startswith(asked) for chat in harness.model.chats[:3])
    assert f"{contents}\n\n1. [安装指南](#document-1)\n2. [wide](#document-2)\n3. [Page]" in text
    assert "inner/wide.txt\n\nAbout wide.\n\n1. First\n2. Second\n" in text
    listed = [
        line.split()[1]
        for line in text.partition('id="skipped"')[2].splitlines()
        if line.startswith("- ")
    ]
    assert listed == sorted([*bad, "link.md"]) and f"empty.md {empty}" in text

    harness.home.write("documents/gbk.md", GUIDE)  # The same words.
    harness.home.write("documents/inner/wide.txt", "# wide\nUnplug it.")
    assert run_report(harness)[1] == text
    assert ["Unplug" in get_task(chat) for chat in harness.model.chats[4:]] == [True]


def test_an_invalid_answer_is_listed_and_a_models_words_stay_text(harness):
    init_starter(harness, "report")
    for name in "ab":
        harness.home.write(f"elsewhere/{name}.txt", f"# {name}\nSome words.")
    marked = "<b>x</b> ![i](http://127.0.0.1/i)\n# Heading"
    ReportAgents(harness, a={"summary": " "}, b={"title": f"]({marked}", "summary": marked})
    run, text = run_report(harness, "elsewhere")

    assert run.status == "partial" and "- a.txt: The extract agent gave no usable" in text
    assert "File: b.txt" in text and "File: a.txt" not in text
    html = MarkdownIt().render(text)
    assert "<b>" not in html and "<img" not in html
    assert html.count("<h1") == 1 and html.count("href=") == html.count('href="#') == 3


def test_a_dry_run_saves_nothing_and_an_empty_folder_costs_nothing(harness):
    init_starter(harness, "report")
    assert "Put text" in run_report(harness)[0].fault.message and not harness.model.chats
    harness.home.write("documents/a.md", GUIDE)
    ReportAgents(harness)

    assert run_report(harness, dry_run=True)[0].status == "done"
    assert not (harness.home.path / "reports").exists()


def saving(harness, **options):
    options = {"folder": "notes", "file": "{{ say }}.md", "text": "{{ say | safe }}"} | options
    harness.configure(
        steps=[{"name": "say", "prompt": "Say"}, {"name": "save", "options": options}]
    )


@pytest.mark.parametrize(
    ("said", "name"), [("../../*x*", "x"), ("..", "save"), ("周" * 300, "周" * 60)]
)
def test_a_model_cannot_steer_the_file_out_of_its_folder(harness, said, name):
    saving(harness)
    harness.model.script(said)
    harness.run()

    [file] = (harness.home.path / "notes").iterdir()
    assert (file.name, file.read_text("utf-8")) == (f"{name}.md", f"{said}\n")


@pytest.mark.parametrize("folder", ["../outside", "workflows/daily/prompts"])
def test_a_folder_that_is_not_for_output_is_refused_before_the_run(harness, folder):
    saving(harness, folder=folder)
    with pytest.raises(SettingsError, match=r"line \d+.*folder"):
        harness.run()


def test_an_article_keeps_only_the_files_that_it_cites(harness):
    for name in "abc":
        harness.home.write(f"notes/{name}.txt", f"What the file {name} says about the matter.")
    harness.configure(
        steps=[
            {"name": "read_folder", "options": {"folder": "notes"}},
            {"name": "say", "prompt": "Say"},
            {"name": "article", "options": {"text": "{{ say }}", "title": "Our *notes*"}},
            "check",
            "deliver",
        ]
    )
    said = f"The third file {'goes on and on ' * 12}[S3]."
    harness.model.respond = lambda c: said if find_role(c) == "probe" else harness.agents(c)
    [article] = harness.articles(harness.run())

    assert (article.status, article.title) == ("review", "Our *notes*")
    assert [(each.title, each.site) for each in harness.store.articles.sources(article.id)] == [
        ("Our own material", "Our own material")
    ]
    assert "on [S1]." in harness.content(article.id).markdown


@pytest.mark.parametrize(
    ("language", "notice"), [("en", "This article was written by AI."), ("zh", "本文由 AI 撰写。")]
)
def test_an_article_with_no_sources_claims_none(harness, language, notice):
    text = {"name": "article", "options": {"text": "{{ say }}"}}
    steps = [{"name": "say", "prompt": "Say"}, text, "check", "deliver"]
    harness.configure(language=language, steps=steps)
    harness.model.script(f"# Boats\n\n{'Acme sold many boats in March. ' * 10}")
    [article] = harness.articles(harness.run())

    revision = harness.revision(article.id)
    assert revision.notice == notice and "has no sources" in revision.report.skipped[0]


def test_the_command_says_what_was_skipped_and_where_the_report_is(harness):
    init_starter(harness, "report")
    harness.home.write("documents/a.md", GUIDE)
    harness.home.write("documents/b.txt", "")
    ReportAgents(harness)

    dry = harness.home.run("run", "report", "--dry-run").out
    said = harness.home.run("run", "report").out.splitlines()

    [file] = harness.home.path.glob("reports/*")
    assert dry.endswith(f"A dry run, so not saved: {file}\n")
    assert said[:2] == ["Run 2: done. No model calls.", "Skipped: b.txt has no text."]
    assert said[-1] == f"Saved {file}"

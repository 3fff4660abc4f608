from dataclasses import replace
from datetime import timedelta
from threading import Event

import pytest

from publisher.actions import drafts
from publisher.actions.doctor import run_diagnostics
from publisher.actions.read_syncs import sync_read_counts
from publisher.actions.run_control import retry_run
from publisher.actions.runs import start_run
from publisher.actions.sources import add_source, poll_now, try_source
from publisher.domain.errors import SettingsError
from publisher.domain.journal import Interrupted
from publisher.domain.posts import Content
from publisher.jobs.settings_watch import SettingsWatch
from publisher.pipeline.advance import advance_run
from publisher.render.cover import draw_title_card
from publisher.render.images import load_image
from publisher.sources import parser_pool
from publisher.storage.journals import RunEntries
from tests.support.plugins import Intranet, add_examples, add_plugin, reopen
from tests.support.web import DROP, Reply, Site

TEXT = Content("A title", "Some plain words.")
NUMBER = "@step\ndef number():\n    return {}\n"


def list_plugin_failures(harness):
    examined = (each for each in run_diagnostics(harness.services) if each.kind == "plugin")
    return [f.message for each in examined for f in each.findings if f.status == "failed"]


def add_draft(harness):
    article = drafts.add(harness.services, None, TEXT, "mei").article_id
    harness.work()
    return article


def read_step_output(harness, run, step):
    return next(e.data["output"] for e in harness.store.runs.entries(run.id) if e.key == step)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x = (", "line 2: SyntaxError: '(' was never closed"),
        ("\nx = 1\nimport nowhere", "line 3: ModuleNotFoundError"),
        ("raise SystemExit(0)", "line 2: it called sys.exit(0)."),
        ("def forgotten(): ...", ": it adds nothing."),
        ("@step\ndef write(): ...", "line 2: the step write has the name of a built-in one."),
        ("@source\ndef rss(): ...", "line 2: the source rss has the name of a built-in one."),
        (NUMBER.format(2), "line 2: the step number has the name of one in plugins/good.py."),
        ("@step\ndef a(store): ...", "line 2: the step a cannot take store."),
        ("@source\nasync def a(): ...", "line 2: the source a must be a plain function"),
        ("@step\ndef a(options: dict): ...", "line 2: the step a must annotate options"),
        ("@destination\nclass A:\n def create(self, post): ...", "method release(self, id, post)"),
    ],
)
def test_a_plugin_that_cannot_load_is_named_and_the_others_work(harness, text, said):
    add_plugin(harness.home, "good", NUMBER.format(1))
    add_plugin(harness.home, "worse", text)
    harness.home.workflow(steps=["number"])
    read_home = reopen(harness)

    [mistake] = SettingsWatch(harness.services, read_home).list_errors()
    assert mistake.startswith("plugins/worse.py") and said in mistake
    assert read_step_output(harness, harness.run(), "number") == 1
    assert harness.flags(add_draft(harness)) == []


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return 1 / 0", "line 4: ZeroDivisionError"),
        ("return None", "line 2: it gave NoneType."),
        ("yield 'Too long'", "line 2: it gave str."),
        ("raise SystemExit", "line 4: it called sys.exit(None)."),
        ("return (", "line 4: SyntaxError"),
    ],
)
def test_a_broken_check_never_reads_as_a_pass(harness, body, said):
    add_plugin(harness.home, "mine", f"@check\ndef mine():\n    {body}\n")
    reopen(harness)

    [flag] = harness.flags(add_draft(harness))
    assert flag.kind == "unchecked" and f"plugins/mine.py, {said}" in flag.reason
    reopen(harness)  # As another process would.
    [failure] = list_plugin_failures(harness)
    assert said in failure


def test_a_check_runs_in_a_run_and_after_an_edit(harness):
    add_plugin(harness.home, "mine", "@check\ndef n(sources): yield Doubt(f'{len(sources)} read')")
    add_examples(harness.home, "house_style")
    harness.configure(topics=1)
    reopen(harness)
    [article] = harness.articles(harness.run())
    assert [flag.reason for flag in harness.flags(article.id)] == ["1 read"]

    long = f"{'Very ' * 70}long."
    content = replace(harness.content(article.id), markdown=f"Short. {long}")
    drafts.edit(harness.services, article, content, "mei")
    assert [f.sentence for f in harness.flags(article.id) if f.kind == "long_sentence"] == [long]


def test_only_what_uses_a_broken_file_fails(harness):
    parts = "@step\ndef a(): ...\n@source\ndef b(): ...\n@destination\nclass MySite: ("
    add_plugin(harness.home, "mine", parts)
    harness.home.settings(destinations={"site": {"type": "my_site", "options": {"x": 1}}})
    harness.home.workflow(sources=["b", harness.news.url])
    harness.home.workflow("other", steps=["a"])
    read_home = reopen(harness)

    assert [w.name for w in SettingsWatch(harness.services, read_home).workflows()] == ["daily"]
    with pytest.raises(SettingsError, match=r"uses a, whose plugin is broken.*mine.py, line 7"):
        start_run(harness.services, "other")
    assert [polled.served for _, polled in poll_now(harness.services, "daily")] == [False, True]
    drafts.add(harness.services, "daily", TEXT, "mei")
    harness.work()
    stuck, copy = harness.deliveries(1).values()
    assert (stuck.status, copy.status) == ("failed", "draft") and "line 7" in stuck.fault.message
    failed = {each.kind for each in run_diagnostics(harness.services) if each.failed}
    assert failed == {"plugin", "workflow", "source", "destination"}


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("publisher.yaml", "plugins:\n  long_sentense: {}", "line 2.*Did you mean long_sentence"),
        ("publisher.yaml", "destinations:\n  a: {type: intranet}", "line 2.*url: it is missing"),
        ("publisher.yaml", "destinations:\n  a: {type: intranot}", "line 2.*mean intranet"),
        (None, "sources:\n- {type: releases}", "line 2.*needs a url"),
        (None, "sources:\n- {type: releases, url: a, options: {x: 1}}", "line 2.*no such setting"),
        (None, "sources:\n- {url: a, options: {x: 1}}", "line 2.*has no options"),
        (None, "steps:\n- name: announce\n  options: {url: a, text: '{{ b }}'}", "line 3"),
    ],
)
def test_a_wrong_option_is_reported_with_its_line(harness, file, text, said):
    add_examples(harness.home, "house_style", "intranet", "releases", "announce")
    harness.home.write(file or "workflows/daily/workflow.yaml", text)

    with pytest.raises(SettingsError, match=said):
        reopen(harness)().workflow()


def test_sources_parse_here_when_others_are_parsed_elsewhere_and_again_once_edited(
    harness, monkeypatch
):
    monkeypatch.setattr(parser_pool, "MAX_IN_PROCESS", 0)
    lines = "@source\ndef lines(page): return [Item(t, '/a') for t in page.decode().split({})]"
    harness.home.workflow(sources=[{"type": "lines", "url": harness.site.serve("/l", "a b,c d")}])

    for separator, listed in (("','", 2), ("' '", 3)):
        add_plugin(harness.home, "mine", lines.format(separator))
        reopen(harness)
        [(_, polled)] = poll_now(harness.services, None)
        assert polled.health.listed == listed


def test_a_source_that_reads_for_itself_can_be_tried_and_added(harness):
    add_plugin(harness.home, "mine", "@source\ndef own(): yield Item('A', published='2026-01-02')")
    home = reopen(harness)()

    [item] = try_source(home, "own", {}).items
    assert item.published.astimezone(home.settings.timezone).isoformat()[:13] == "2026-01-02T00"
    assert add_source(home, None, "own", {}).is_new
    assert poll_now(harness.services, None)[-1][1].health.listed == 1


@pytest.fixture
def hook(harness):
    """Answers with `replies` in turn, then accepts. Holds each message's request id."""
    ids, replies = [], []

    def answer(request):
        ids.append(request.headers["Idempotency-Key"])
        return replies.pop(0) if replies else "ok"

    add_examples(harness.home, "announce")
    options = {"url": harness.site.serve("/hook", answer), "text": "Hello"}
    harness.home.workflow(steps=[{"name": "announce", "options": options}])
    reopen(harness)
    return ids, replies


def test_a_refused_side_effect_is_tried_again_under_the_same_id(harness, hook):
    ids, replies = hook
    replies.append(Reply("", 429))

    assert harness.run().status == "done"
    assert len(ids) == 2 and len(set(ids)) == 1


@pytest.mark.parametrize("agreed", [True, False])
@pytest.mark.parametrize("crashes", [True, False])
def test_a_side_effect_in_doubt_is_repeated_only_on_a_yes(harness, hook, crashes, agreed):
    ids, replies = hook
    run = start_run(harness.services, None)
    if crashes:
        with pytest.MonkeyPatch.context() as patch:  # The process ends before the result is kept.
            patch.setattr(
                "publisher.storage.journals.RunEntries.write", interrupt_at("effect result")
            )
            advance_run(harness.services, run.id, Event())
    else:
        replies.append(DROP)
        harness.work()
        assert "announce.py, line 17" in harness.store.runs.get(run.id).fault.message
        retry_run(harness.services, run.id)
    harness.work()
    [asked] = harness.store.confirmations.open(run.id)
    assert asked.question["about"] == "again" and len(ids) == 1

    harness.store.confirmations.answer(asked, agreed, "mei")
    harness.work()
    assert harness.store.runs.get(run.id).status == ("done" if agreed else "failed")
    assert len(ids) == 1 + agreed and len(set(ids)) == 1


def interrupt_at(kind):
    write = RunEntries.write

    def dying(self, entry):
        if entry.kind == kind:
            raise Interrupted
        write(self, entry)

    return dying


def test_a_secret_address_stays_out_of_the_error_that_names_its_path(harness):
    add_examples(harness.home, "announce")
    with Site() as closed:
        options = {"url": f"{closed.url}/hook-9876543210", "text": "Hello"}
    harness.home.workflow(steps=[{"name": "announce", "options": options}])
    reopen(harness)

    message = harness.run().fault.message
    assert "ConnectionError" in message and "9876543210" not in message


def test_a_variable_is_put_into_options_but_not_into_a_template_file(harness):
    options = "class O(Options):\n text: str\n names: list[str]\n"
    echo = "@step(templates=['text'])\ndef echo(options: O): return options"
    add_plugin(harness.home, "mine", options + echo)
    harness.home.write(".env", "WHO=mei\n")
    harness.home.write("workflows/daily/prompts/text.md", "{{ topic }} ${WHO}")
    given = {"text": "text.md", "names": ["${WHO}"]}
    harness.home.workflow(steps=[{"name": "echo", "options": given}])
    reopen(harness)

    run = harness.run(topic="${WHO}")
    assert read_step_output(harness, run, "echo") == {"text": "${WHO} ${WHO}", "names": ["mei"]}


def test_a_dry_run_has_no_side_effects(harness, hook):
    assert harness.run(dry_run=True).status == "done" and hook[0] == []


@pytest.mark.parametrize(
    ("body", "said"),
    [("return object()", "cannot be kept as JSON"), ("time.sleep(1)", "after 0.2 seconds")],
)
def test_a_step_that_misbehaves_fails_its_item_alone(harness, body, said):
    text = f"import time\n@step(timeout=0.2)\ndef a(item):\n if item == 'x': {body}\n return item"
    add_plugin(harness.home, "mine", text + "\n@step\ndef b(inputs): return inputs")
    harness.home.workflow(steps=[{"name": "a", "for_each": ["x", "y"]}, "b"])
    reopen(harness)

    run = harness.run()
    assert "plugins/mine.py, line 3" in run.fault.message and said in run.fault.message
    assert read_step_output(harness, run, "b") == {"a": ["y"]}


def test_a_draft_whose_reply_was_lost_is_found_and_an_edit_is_what_goes_out(harness):
    intranet = Intranet(harness.site)
    intranet.loses_replies = True
    add_examples(harness.home, "intranet")
    add_plugin(
        harness.home,
        "mine",
        "@readership_provider\ndef half():\n yield Reads(7, id='1')\n yield Reads(-1, id='2')",
    )
    options = {"url": harness.site.url, "token": "0123456789"}
    wiki = {"type": "intranet", "options": options, "readership": "half"}
    harness.home.settings(destinations={"wiki": wiki})
    reopen(harness)
    article = harness.store.articles.get(add_draft(harness))

    drafts.edit(harness.services, article, replace(TEXT, markdown="Better words."), "mei")
    drafts.approve(harness.services, article.id, "mei")
    harness.work()
    [page] = intranet.pages
    assert page["public"] and "Better words." in page["html"]
    assert harness.deliveries(article.id)["wiki"].remote.url == page["url"]

    [synced] = sync_read_counts(harness.services)
    assert [(each.article_id, each.reads) for each in synced.readings] == [(article.id, 7)]
    assert synced.failed and "mine.py, line 5" in synced.fault.message


@pytest.mark.parametrize(("create", "release"), [("None", "''"), ("1 / 0", "''"), ("1", "False")])
def test_a_broken_destination_never_reads_as_delivered(harness, create, release):
    methods = f" def create(s, p): return {create}\n def release(s, i, p): return {release}"
    add_plugin(harness.home, "mine", f"@destination\nclass Mine:\n{methods}")
    harness.home.settings(destinations={"mine": {"type": "mine"}})
    reopen(harness)
    article = add_draft(harness)
    drafts.approve(harness.services, article, "mei")
    harness.work(timedelta(seconds=4))

    delivery = harness.deliveries(article)["mine"]
    assert not delivery.public and f"mine.py, line {4 + (create == '1')}" in delivery.fault.message


def test_a_destination_is_given_the_title_card_and_then_the_chosen_cover(harness, editor):
    plugin = """
        import pathlib
        @destination
        class Mine:
            def create(self, post):
                name = post.cover_type.replace("/", ".")
                pathlib.Path(__file__).with_name(name).write_bytes(post.cover)
                return 1
            def update(self, id, post): self.create(post)
            def release(self, id, post): ...
    """
    add_plugin(harness.home, "mine", plugin)
    harness.home.settings(destinations={"mine": {"type": "mine"}})
    reopen(harness)
    harness.store.articles.save_image(
        chosen := load_image(draw_title_card("Another picture", "en"))
    )

    editor.edit(add_draft(harness), cover=chosen.id)

    card, own = (harness.home.path / "plugins" / f"image.{end}" for end in ("png", "jpeg"))
    assert card.read_bytes() == draw_title_card(TEXT.title, "en")
    assert load_image(own.read_bytes()).media_type == "image/jpeg"


def test_doctor_is_content_once_the_call_that_failed_succeeds(harness):
    methods = " def create(s, p): ...\n def release(s, i, p): ...\n def check(s): KEY.stat()"
    key = "import pathlib\nKEY = pathlib.Path(__file__).with_name('key')\n"
    add_plugin(harness.home, "mine", f"{key}@destination\nclass Mine:\n{methods}")
    harness.home.settings(destinations={"mine": {"type": "mine"}})
    reopen(harness)

    assert "line 8: FileNotFoundError" in list_plugin_failures(harness)[0]
    harness.home.write("plugins/key", "")
    assert list_plugin_failures(harness) == []


def test_the_daemon_follows_edits_and_keeps_the_last_good_versions(harness):
    home = harness.home
    watch = SettingsWatch(harness.services, reopen(harness))

    def result():  # As the desk starts a run.
        mistakes, harness.services = watch.list_errors(), watch.services()
        return read_step_output(harness, harness.run(), "number"), mistakes

    add_plugin(home, "mine", NUMBER.format(1))
    home.workflow(steps=["number"])
    assert result() == (1, [])
    add_plugin(home, "mine", NUMBER.format(22))
    assert result() == (22, [])

    add_plugin(home, "mine", NUMBER.format("("))
    home.workflow(steps=["numbr"])
    value, (of_workflow, of_plugin) = result()
    assert value == 22 and "Did you mean number?" in of_workflow
    assert "mine.py, line 4" in of_plugin and "last good version" in of_plugin

    home.workflow(steps=["number"])
    add_plugin(home, "mine", NUMBER.format("1 / 0"))
    assert result()[0] is None and "failed in plugins/mine.py, line 4" in watch.list_errors()[0]
    add_plugin(home, "mine", NUMBER.format(333))
    assert result() == (333, [])

    queued = start_run(harness.services, None)
    (home.path / "plugins" / "mine.py").unlink()
    assert watch.workflows() == []
    harness.services = watch.services()
    harness.work()
    assert "No plugin provides" in harness.store.runs.get(queued.id).fault.message


def test_a_run_collects_from_the_last_good_workflow(harness):
    harness.configure(topics=1)
    watch = SettingsWatch(harness.services, reopen(harness))
    harness.home.write("workflows/daily/workflow.yaml", "sources: [")
    harness.services = watch.services()

    assert harness.run().status == "done" and len(watch.list_errors()) == 1

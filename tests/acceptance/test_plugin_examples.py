import re

from publisher.domain.time import system_clock
from tests.support.agents import find_role
from tests.support.home import wait_for
from tests.support.model import calls
from tests.support.plugins import EXAMPLES, Intranet, add_examples, add_plugin

TOKEN = "wiki-token-0123456789"
ARTICLE = f"# Title\n\nShort. {'Very ' * 70}long.\n"


def as_documented(harness):
    home, site = harness.home, harness.site
    add_examples(home, *(path.stem for path in EXAMPLES.glob("*.py")))
    manual = (EXAMPLES.parents[1] / "plugins.md").read_text()
    for name, text in re.findall(r"```yaml\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        home.write(name, re.sub(r"https://\w+\.example\.com(/api)?", site.url, text))
    hook = site.serve("/hook-0123456789", "ok")
    variables = (home.path / ".env").read_text()
    home.write(".env", f"{variables}WIKI_TOKEN={TOKEN}\nCHAT_HOOK={hook}\n")
    home.write("terms.csv", "Canary,A release to a few users first\n")
    now = system_clock().isoformat()
    listed = [
        {"name": e["title"], "html_url": e["link"], "body": e["summary"], "published_at": now}
        | {"prerelease": number > 0}
        for number, e in enumerate(harness.news.entries)
    ]
    site.serve("/releases", listed)

    def respond(chat):
        if find_role(chat) != "probe":
            return harness.agents(chat)
        return "Done." if chat["messages"][2:] else calls(("define", {"term": "canary"}))

    harness.model.respond = respond


def test_every_example_works_with_the_manuals_settings(harness):
    home, intranet = harness.home, Intranet(harness.site)
    as_documented(harness)

    home.run("run")

    [page] = intranet.pages
    assert "Quillon" in page["title"] and "Thanks for reading." in page["html"]
    assert "public" not in page
    last = harness.model.chats[-1]
    assert last["messages"][-1]["content"] == "A release to a few users first"
    assert list(last["tools"][0]["function"]["parameters"]["properties"]) == ["term"]
    [message] = [each for each in harness.site.requests if each.path.startswith("/hook")]
    assert message.json() == {"text": "1 draft(s) wait for review."}

    home.run("drafts", "approve", 1)
    assert page["public"]
    home.write("access.log", '"GET /read/1 HTTP/1.1"\n' * 3 + '"GET /read/12 HTTP/1.1"\n')
    home.run("metrics", "sync")
    [reading] = harness.store.readership.of_article(1)
    assert (reading.destination, reading.reads) == ("wiki", 3)

    stored = b"".join(p.read_bytes() for p in (home.path / "data").rglob("*") if p.is_file())
    assert b"CHAT_HOOK" in stored
    assert TOKEN.encode() not in stored and b"hook-0123456789" not in stored


def test_the_daemon_starts_beside_a_broken_plugin_and_takes_it_up_once_mended(home):
    add_plugin(home, "mine", "@step\ndef number(): return (")
    home.workflow(steps=["number"])

    with home.daemon():
        wait_for(lambda: "mine.py, line 3: SyntaxError" in home.log.read_text())
        add_plugin(home, "mine", "@step\ndef number(): return 4100")
        assert "4100" in home.run("run").out
        assert "step.done" in home.log.read_text()


def test_each_example_is_under_forty_lines():
    assert max(len(path.read_text().splitlines()) for path in EXAMPLES.glob("*.py")) < 40


def test_an_installed_package_adds_a_check_and_a_broken_one_is_named(home, tmp_path):
    installed = type(home)(tmp_path / "site-packages")
    installed.write("styles/__init__.py", "")
    installed.write("styles/house.py", (EXAMPLES / "house_style.py").read_text())
    installed.write("sour.py", "import sys\nprint('Bye')\nsys.exit(3)\n")
    installed.write("styles-1.dist-info/METADATA", "Name: styles\nVersion: 1\n")
    points = "[publisher.plugins]\nhouse = styles.house\nsour = sour\n"
    installed.write("styles-1.dist-info/entry_points.txt", points)
    home.env["PYTHONPATH"] += f":{installed.path}"
    home.forks = False

    [flag] = home.json("check", home.write("a.md", ARTICLE), code=1)["flags"]
    assert (flag["kind"], flag["reason"]) == ("long_sentence", "It has 355 characters. Split it.")
    said = home.run("doctor", code=1).out
    assert "It adds the check long_sentence." in said
    assert "sour.py, line 3: it called sys.exit(3)." in said


def test_the_plugins_of_a_folder_that_is_no_home_are_not_run(home):
    add_examples(home, "house_style")
    article = home.write("a.md", ARTICLE)

    assert home.json("check", article)["flags"] == []
    home.settings()
    assert len(home.json("check", article, code=1)["flags"]) == 1

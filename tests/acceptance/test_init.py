import os
import pty
import select
import subprocess

import pytest

from publisher.config.home import Home

FEED = """<rss version="2.0"><channel><title>Wire</title><item><title>Ferries go electric</title>
<description>Four boats now cross the harbour in 14 minutes.</description></item></channel></rss>"""


def loaded(home):
    return Home.load(home.path, {})


def test_with_no_terminal_and_no_flags_it_makes_a_working_home(home):
    home.write(".gitignore", "*.log")

    home.run("init")

    workflow = loaded(home).workflow().settings
    assert (workflow.language, workflow.destinations) == ("en", ("files",))
    assert workflow.schedule and workflow.sources and loaded(home).model is None
    assert (home.path / ".gitignore").read_text().split() == ["*.log", ".env", "data/"]
    assert (home.path / ".env").stat().st_mode & 0o077 == 0


def test_flags_are_kept_as_typed_and_a_destination_waits_for_its_secret(home):
    home.env["WECHAT_SECRET"] = "0123456789abcdef"
    flags = ["--language", "ZH", "--interests", "AI: 芯片、C#", "--provider", "DeepSeek"]
    flags += ["--wordpress-url", "https://blog.example.com/", "--wordpress-user", "mei #1"]

    home.env["TZ"] = "Asia/Shanghai"
    told = home.run("init", *flags, "--wechat-app-id", "wx01").err

    made = Home.load(home.path, {"WECHAT_SECRET": "0123456789abcdef"})
    assert made.workflow().settings.interests == ("AI: 芯片", "C#")
    assert "weibo" in [source.type for source in made.workflow().settings.sources]
    assert (made.model, made.settings.timezone.key) == (None, "Asia/Shanghai")
    assert list(made.settings.destinations) == ["files", "mp"]
    assert "WP_APP_PASSWORD" in told and "LLM_API_KEY" in told

    variables = (home.path / ".env").read_text().replace("# LLM_", "LLM_")
    home.write(".env", variables.replace("KEY=", "KEY=sk-1234567890"))
    assert Home.load(home.path, home.env).model.model == "deepseek-flash"

    assert "WordPress is off" in told and '"# " before "blog:"' in told and "WeChat" not in told
    settings = (home.path / "publisher.yaml").read_text()
    block = settings[settings.index("  # blog:") :].partition("\n\n")[0]
    home.write("publisher.yaml", settings.replace(block, block.replace("  # ", "  ")))
    turned_on = Home.load(home.path, home.env | {"WP_APP_PASSWORD": "abcd efgh"})
    assert turned_on.settings.destinations["blog"].user == "mei #1"


def test_a_home_with_every_secret_left_blank_runs_at_once(home):
    feed = home.write("my feed #1.xml", FEED)
    flags = ["--provider", "openai", "--wechat-app-id", "wx01", "--source", feed.name]

    said = home.run("init", "--home", "our news", *flags).out

    [run] = [line for line in said.splitlines() if line.endswith(" run")]
    subprocess.run(run, shell=True, check=True, cwd=home.path, env=home.env)
    [digest] = (home.path / "our news/out").glob("*.md")
    assert "Ferries go electric" in digest.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_an_existing_env_file_is_added_to_and_made_private(home, encoding):
    home.write(".env", "# 我的密码\r\nWP_APP_PASSWORD=mine".encode(encoding)).chmod(0o644)

    home.run("init", "--provider", "ollama", "--model", "small:8b")

    made = loaded(home)
    assert (made.variables["WP_APP_PASSWORD"], made.model.model) == ("mine", "small:8b")
    assert (home.path / ".env").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--source", "example.com/feed"], "neither an http(s) address"),
        (["--interests", "${NOT_SET}"], "NOT_SET is not set"),
        (["--provider", "ollama"], "--model"),
        (["--wordpress-url", "https://blog.example.com"], "--wordpress-user"),
    ],
)
def test_a_wrong_flag_is_named_and_nothing_is_written(home, flags, cause):
    assert cause in home.run("init", *flags, code=2).err
    assert list(home.path.iterdir()) == []


def test_a_second_init_changes_nothing_but_can_copy_the_prompts(home):
    home.run("init", "--language", "zh", "--workflow", "tech")
    before = {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}
    built_in = loaded(home).workflow().prompts["zh/write"]

    assert "overwrites nothing" in home.run("init", "--language", "en", code=2).err
    home.run("init", "--prompts")

    assert {path: path.read_bytes() for path in before} == before
    assert (home.path / "workflows/tech/prompts/write.md").read_text() == built_in


def test_at_a_terminal_it_asks_and_hides_secrets(home):
    key = 'sk-it\'s a \\new "secret" #1'
    dialogue = [
        ("Language", "中文"),
        ("care about", "AI，云"),
        ("these sources", ""),
        ("provider", "qwen"),
    ]
    dialogue += [("Model name", ""), ("API key", key), ("WordPress?", "y"), ("address", "blog")]
    dialogue += [("not a web address", "https://blog.example.com"), ("User name", "mei")]
    dialogue += [("password", "abcd efgh ijkl"), ("WeChat", "n"), ("Next:", "")]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    screen, read = b"", 0
    with subprocess.Popen(
        [*home.program, "init"], cwd=home.path, env=home.env, start_new_session=True, **streams
    ):
        for question, answer in dialogue:
            while question.encode() not in screen[read:]:
                assert select.select([ours], [], [], 60)[0], screen.decode()
                screen += os.read(ours, 4096)
            read = screen.index(question.encode(), read) + 1
            select.select([], [], [], 0.2)  # Hiding the input discards what was typed before it.
            os.write(ours, f"{answer}\n".encode())

    made = loaded(home)
    assert made.model.api_key.get_secret_value() == key and key.encode() not in screen
    assert made.settings.destinations["blog"].password.get_secret_value() == "abcd efgh ijkl"
    assert made.workflow().settings.interests == ("AI", "云")


def test_it_completes_a_home_that_adding_a_source_began(home):
    home.run("sources", "add", home.write("feed.xml", FEED))
    workflow = home.path / "workflows/daily/workflow.yaml"
    before = workflow.read_text()

    assert "Leave out --language" in home.run("init", "--language", "zh", code=2).err
    written = home.json("init", "--provider", "ollama", "--model", "tiny")["written"]

    assert [os.path.split(each)[1] for each in written] == [".gitignore", ".env", "publisher.yaml"]
    assert workflow.read_text() == before and loaded(home).model.model == "tiny"


def test_one_of_the_usual_feeds_is_removed_by_the_name_that_init_gave_it(home):
    home.run("init", "--language", "en")

    home.run("sources", "remove", "ars technica")

    assert "Ars" not in (home.path / "workflows/daily/workflow.yaml").read_text()
    assert len(home.json("sources", "list")["sources"]) == 4


def test_a_clone_of_the_source_is_no_home_but_commands_that_need_none_work_there(home):
    home.write("publisher/cli/invocation.py", "")
    feed = home.write("feed.xml", FEED)

    for command in (["init"], ["sources", "add", feed], ["editors", "add", "mei"]):
        assert "publisher's own source" in home.run(*command, code=2).err

    assert home.json("sources", "test", feed)["items"][0]["title"] == "Ferries go electric"
    assert sorted(each.name for each in home.path.iterdir()) == ["feed.xml", "publisher"]


def test_a_command_that_starts_a_home_in_a_bare_folder_says_so_once(home):
    assert "Starting a new home" in home.run("editors", "add", "mei").err
    assert "Starting a new home" not in home.run("editors", "add", "lin").err


def test_under_a_chinese_locale_it_says_in_chinese_what_is_left_to_do(home):
    home.env["LANGUAGE"] = "zh_CN"

    result = home.run("init", "--wechat-app-id", "wx01")

    assert "已写入" in result.out and "接下来：" in result.out
    assert "在 .env 中，把 AppSecret 填在 WECHAT_SECRET= 之后" in result.err


def test_an_account_by_copy_and_paste_needs_nothing_more(home):
    told = home.run("init", "--wechat-paste").err

    assert "WECHAT_SECRET" not in told
    assert (
        "\n  mp:\n    type: wechat\n    route: paste\n"
        in (home.path / "publisher.yaml").read_text()
    )


def test_a_chinese_home_has_a_chinese_env_file_and_is_told_to_make_an_admin(home):
    said = home.run("init", "--language", "zh").out
    home.run("init", "--starter", "weekly", "--language", "en")

    [comment] = [line for line in (home.path / ".env").read_text().splitlines() if "#" in line]
    assert "密钥" in comment
    assert "editors add NAME --role admin" in said

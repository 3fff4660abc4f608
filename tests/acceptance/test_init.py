import os
import pty
import select
import subprocess

from publisher.config.home import Home


def loaded(home):
    return Home.at(home.path, {})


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

    told = home.run("init", *flags, "--wechat-app-id", "wx01", "--timezone", "asia/shanghai").err

    made = Home.at(home.path, {"WECHAT_SECRET": "0123456789abcdef"})
    assert made.workflow().settings.interests == ("AI: 芯片", "C#")
    assert "weibo" in [source.type for source in made.workflow().settings.sources]
    assert (made.model.model, made.settings.timezone.key) == ("deepseek-flash", "Asia/Shanghai")
    assert list(made.settings.destinations) == ["files", "mp"]
    assert "WP_APP_PASSWORD" in told and "LLM_API_KEY" in told


def test_a_second_init_changes_nothing_but_can_copy_the_prompts(home):
    home.run("init", "--language", "zh")
    before = {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}
    built_in = loaded(home).workflow().prompts["zh/write"]

    home.run("init", "--language", "en", "--prompts")

    assert {path: path.read_bytes() for path in before} == before
    assert (home.path / "workflows/daily/prompts/write.md").read_text() == built_in


def test_at_a_terminal_it_asks_and_hides_secrets(home):
    key = "sk-it's a \\secret #1"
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

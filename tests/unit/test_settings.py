"""Settings as people save them, and what they are told about a mistake."""

from datetime import timedelta

import pytest

from publisher.config.home import Home
from publisher.domain.errors import SettingsError

FLOW = "workflows/daily/workflow.yaml"
SAMPLES = {
    "publisher.yaml": """\
timezone: Asia/Shanghai
destinations:
  files:
    type: markdown
    folder: out
  blog:
    type: wordpress
    url: https://blog.example.com
    user: author
    password: ${WP_APP_PASSWORD}
    transport: rest              # or xmlrpc
  mp:
    type: wechat
    app_id: wx0123456789abcdef
    secret: ${WECHAT_SECRET}     # api_url overrides the API's address
    author: 编辑部
""",
    FLOW: """\
schedule: "0 8 * * 1-5"
language: zh
interests: [AI, 开发工具]
sources:
  - https://example.com/feed.xml   # a URL or a file
  - type: weibo                    # url overrides its address
destinations: [files, blog, mp]
""",
    ".env": "# 密码\nWP_APP_PASSWORD=abcd EFGH 1234\nWECHAT_SECRET=0011aabb\nLLM_MODEL=Qwen\n",
}


def load(home, files, encoding="utf-8"):
    for name, text in files.items():
        home.write(name, text.encode(encoding))
    found = Home.load(home.path, {})
    return found.settings, found.workflow().settings, found.model


def catch_mistake(home, files):
    with pytest.raises(SettingsError) as raised:
        load(home, files)
    return str(raised.value)


def test_the_sample_files_mean_what_they_say(home):
    settings, workflow, model = load(home, SAMPLES)
    files, blog, mp = settings.destinations.values()
    assert settings.timezone.key == "Asia/Shanghai" and files.folder == home.path / "out"
    assert blog.password.get_secret_value() == "abcd EFGH 1234" and mp.author == "编辑部"
    assert (workflow.schedule, workflow.topics, model.model) == ("0 8 * * 1-5", 3, "Qwen")
    assert [source.key for source in workflow.sources] == ["https://example.com/feed.xml", "weibo"]
    follows = [step.for_each for step in workflow.steps]
    assert follows == [None, None, "pick", "write", "prepare", "check"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_files_saved_on_windows_read_the_same(home, encoding):
    saved = {name: text.replace("\n", "\r\n") for name, text in SAMPLES.items()}
    assert load(home, saved, encoding) == load(home, SAMPLES)


@pytest.mark.parametrize(
    "word", ["科技", "编辑部", "人工智能", "开发工具", "新能源汽车", "数码", "财经"]
)
def test_a_gbk_file_with_one_chinese_word_is_read_as_chinese(home, word):
    assert load(home, {FLOW: f"interests: [{word}]\n"}, "gbk")[1].interests == (word,)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("type: wordpress", "Type: ' WordPress '"),
        ("type: wordpress", "type: ｗｏｒｄｐｒｅｓｓ"),
        ("Asia/Shanghai", "asia/shanghai"),
        ("app_id", "App-ID"),
        ("\n", "  \n"),
        (": ", ":\xa0"),
        ("\n  ", "\n\u3000\u3000"),
        ("schedule:", "```yaml\nschedule:"),
        ('"0 8 * * 1-5"', "“0  8 * * 1-5”"),
        ("language: zh", "language: zh-CN"),
        ("[files, blog, mp]", "Files，blog, MP"),
        ("type: weibo", "微博"),
        ("example.com\n", "example.com/\n"),
        ("LLM_MODEL=Qwen", 'export llm_model = " Qwen "  # mine'),
        ("LLM_MODEL=Qwen", "LLM_MODEL=“Qwen”\nLLM_API_KEY=' '"),
    ],
)
def test_other_ways_to_type_a_setting_read_the_same(home, clean, typed):
    changed = {name: text.replace(clean, typed) for name, text in SAMPLES.items()}
    assert changed != SAMPLES and load(home, changed) == load(home, SAMPLES)


def test_values_stay_as_typed_and_an_empty_key_takes_its_default(home):
    text = "interests: [no, 007]\ntopics:\nmax_age: 2 Days\nsources: feeds/a.xml\n"
    _, workflow, model = load(home, {FLOW: text})
    assert (workflow.interests, workflow.topics, model) == (("no", "007"), 3, None)
    assert workflow.max_age == timedelta(days=2)
    assert [source.url for source in workflow.sources] == [str(home.path / "feeds/a.xml")]


def test_the_process_wins_over_the_env_file(home):
    home.write(".env", "LLM_MODEL=file")
    assert Home.load(home.path, {"LLM_MODEL": "process"}).model.model == "process"
    assert Home.load(home.path, {"LLM_MODEL": ""}).model.model == "file"


def test_a_virtualenv_named_env_is_passed_over(home):
    (home.path / ".env").mkdir()
    assert Home.load(home.path, {"LLM_MODEL": "m"}).model.model == "m"


@pytest.mark.parametrize(
    ("clean", "typed", "told"),
    [
        ("folder: out", "folder: ~out", "line 5: destinations.files.folder: ~out is no user's"),
        ("timezone", "timezon", "line 1: timezon: there is no such setting. Did you mean timezone"),
        ("Shanghai", "Shanghia", "line 1: timezone: 'Asia/Shanghia' is not a time zone. Did you"),
        ("password", "pasword", "line 10: destinations.blog.pasword: there is no such setting"),
        (
            "wordpress",
            "wordpres",
            "destinations.blog: 'wordpres' is not a type. Did you mean wordp",
        ),
        ("    user: author\n", "", "line 6: destinations.blog.user: it is missing"),
        ("https://blog", "blog", "line 8: destinations.blog.url: it is not a web address"),
        ("{WECHAT_SECRET", "{WX", "line 15: destinations.mp.secret: WX is not set. Add WX="),
        ("    user", "\tuser", "line 9: this is not valid YAML. Use spaces, not tabs"),
        ("user: ", "user：", "line 9: this is not valid YAML. Use an ASCII colon"),
        (
            "timezone: Asia/Shanghai",
            "timezone：UTC\n\n# A",
            "line 1: this is not valid YAML. Use an",
        ),
        ("user: author", "user: [a, b", "line 9: this is not valid YAML. Close the ["),
        ("language: zh", "interests: [a,\n  b,\n", "line 2: this is not valid YAML. Close the ["),
        ("user: ", 'user: "', "line 9: this is not valid YAML. Close the quote"),
        ("user: ", "user: \x08", "line 9: this is not valid YAML. Delete the invisible"),
        ("${WP_APP_PASSWORD}", "!abcd EFGH", "destinations.blog.password: put quotes around"),
        ("${WP_APP_PASSWORD}", "&abcd", "destinations.blog.password: put quotes around"),
        ("${WP_APP_PASSWORD}", "{{ WP }}", "password: write a variable as ${NAME}"),
        ("language: zh", "language: zh\nLanguage: en", "line 3: Language: it is set twice"),
        ("language: zh", "language: fr", "line 2: language: it should be 'zh' or 'en'"),
        ("language: zh", "topics: three", "line 2: topics: it should be a whole number"),
        ("language: zh", "topics: 0", "topics: it should be greater than or equal to 1"),
        ("language: zh", "max_age: 48", "max_age: '48' is not a length of time. Write it with"),
        ("language: zh", "steps: [collect, pik]", "steps[2]: 'pik' is not a kind of step. Did"),
        ("language: zh", "steps: [collect, write]", "steps[2]: write works on topics. Put it"),
        ("language: zh", "steps: [collect, pick, write]", "End with deliver"),
        ("0 8 * * 1-5", "0 25 * * *", "line 1: schedule: '0 25 * * *' is not a cron line"),
        ("0 8 * * 1-5", "0 8 30 2 *", "schedule: '0 8 30 2 *' is not a cron line"),
        ("type: weibo", "type: webo", "sources[2].type: 'webo' is not a type of source. Did you"),
        ("blog, mp]", "blgo]", "destinations[2]: publisher.yaml has no destination 'blgo'. Did"),
        ("LLM_MODEL", "LLM_MODLE", "line 4: LLM_MODLE is not a setting. Did you mean LLM_MODEL"),
        ("LLM_MODEL=", "LLM_MODEL: ", "line 4: write NAME=value"),
        ("LLM_MODEL", "LLM_API_KEY", "LLM_MODEL: it is missing"),
    ],
)
def test_a_mistake_is_told_with_its_file_key_and_fix(home, clean, typed, told):
    [name] = [name for name, text in SAMPLES.items() if clean in text]
    message = catch_mistake(home, SAMPLES | {name: SAMPLES[name].replace(clean, typed)})
    assert message.startswith(str(home.path / name)) and told in message


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        (FLOW, "language：zh", "ASCII colon"),
        (FLOW, "topics: " + "[" * 2000, "deep"),
        (FLOW, "sources: &again [*again]", "levels"),
        (FLOW, "PK\x03\x04", "Save it as UTF-8 text"),
        ("workflows/daily/prompts/wirte.md", "Write.", "Did you mean write.md"),
        ("workflows/daily/prompts/write.md", "Write.\n{% if %}", "write.md, line 2"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(home, name, text, told):
    assert told in catch_mistake(home, {name: text})


def test_the_command_exits_2_for_a_wrong_setting(home):
    home.workflow(shedule="0 8 * * *")
    error = home.json("run", code=2)["error"]
    assert error["kind"] == "settings" and "Did you mean schedule?" in error["message"]


def test_a_machine_zone_without_a_name_asks_for_the_setting(home):
    home.env["TZ"] = "CST-8"
    assert "timezone: Asia/Shanghai" in home.run("schedule", code=2).err


@pytest.mark.parametrize("page", ["", "/wp-admin/", "/wp-admin/profile.php", "/wp-login.php"])
def test_a_dashboards_address_stands_for_its_site(home, page):
    blog = {"type": "wordpress", "url": f"https://wp-admin/a{page}", "user": "u", "password": "p"}
    home.settings(destinations={"blog": blog})
    assert Home.load(home.path, {}).settings.destinations["blog"].url == "https://wp-admin/a"

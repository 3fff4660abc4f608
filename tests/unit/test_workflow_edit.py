import codecs
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from publisher.config.home import Home
from publisher.config.workflow_edit import add_sources, escape_variables, remove_source
from publisher.domain.errors import SettingsError

FILE = "workflows/daily/workflow.yaml"
OLD, NEW = "https://old.example/feed", "https://new.example/feed"


def add(home, *entries):
    return add_sources(Home.load(home.path, {"TOKEN": "s3cret-value"}), "daily", entries)


def read_sources(home):
    return Home.load(home.path, {"TOKEN": "s3cret-value"}).workflow().settings.sources


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "sources:\n  - NEW\n"),
        ("# 备注", "# 备注\nsources:\n  - NEW\n"),
        ("topics: 2", "topics: 2\nsources:\n  - NEW\n"),
        ("---\n  topics: 2\n...\n", "---\n  topics: 2\n  sources:\n    - NEW\n...\n"),
        ("sources:\n\n# next\ntopics: 2\n", "sources:\n  - NEW\n\n# next\ntopics: 2\n"),
        ("sources:  # mine\n", "sources:  # mine\n  - NEW\n"),
        ("sources: []  # mine\ntopics: 2\n", "sources:  # mine\n  - NEW\ntopics: 2\n"),
        ("Sources: ~\n", "Sources:\n  - NEW\n"),
        ("sources: OLD  # one\n", 'sources: ["OLD", "NEW"]  # one\n'),
        ("sources: [weibo,]  # c\n", 'sources: [weibo, "NEW",]  # c\n'),
        ("sources:\n- OLD\ntopics: 2\n", "sources:\n- OLD\n- NEW\ntopics: 2\n"),
        (
            "sources:\n    - OLD?token=${TOKEN}   # paid\n\n# next\ntopics:   2\n",
            "sources:\n    - OLD?token=${TOKEN}   # paid\n    - NEW\n\n# next\ntopics:   2\n",
        ),
        (
            "sources:\n  - type: weibo\n    name:\n  # - off\n",
            "sources:\n  - type: weibo\n    name:\n  - NEW\n  # - off\n",
        ),
        (
            "```yaml\nsources:\n\xa0\xa0- OLD\n```\n",
            "```yaml\nsources:\n\xa0\xa0- OLD\n  - NEW\n```\n",
        ),
        ('{"topics": 2}\n', '{"topics": 2,\n  "sources": ["NEW"]}\n'),
        ('{"sources": []}\n', '{"sources": ["NEW"]}\n'),
        ('{"sources": [\n   "OLD"\n]}\n', '{"sources": [\n   "OLD",\n   "NEW"\n]}\n'),
    ],
)
def test_only_the_new_source_is_written(home, before, after):
    file = home.write(FILE, before.replace("OLD", OLD))
    add(home, {"url": NEW})
    assert file.read_text() == after.replace("OLD", OLD).replace("NEW", NEW)


def test_a_missing_file_is_made(home):
    add(home, {"type": "weibo", "weight": "2"})
    assert [(each.type, each.weight) for each in read_sources(home)] == [("weibo", 2)]


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8-sig", codecs.BOM_UTF8), ("gbk", b""), ("utf-16", b"")]
)
def test_a_file_saved_on_windows_keeps_its_words_and_line_endings(home, encoding, mark):
    text = "# 我们关注的来源\r\nsources:\r\n  - weibo\r\n"
    file = home.write(FILE, text.encode(encoding))
    add(home, {"url": NEW})
    assert file.read_bytes() == mark + f"{text}  - {NEW}\r\n".encode()


def test_a_linked_private_file_stays_linked_and_private(home):
    real = home.write("real.yaml", "topics: 2\n")
    real.chmod(0o600)
    (home.path / FILE).parent.mkdir(parents=True)
    (home.path / FILE).symlink_to(real)
    add(home, {"url": NEW})
    assert NEW in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["sources: [\n", "interests: &a [weibo]\nsources: *a\n"])
def test_a_file_that_cannot_be_added_to_is_left_alone(home, text):
    file = home.write(FILE, text)
    with pytest.raises(SettingsError, match=r"workflow\.yaml"):
        add(home, {"url": NEW})
    assert file.read_text() == text


def test_another_spelling_of_a_source_is_not_added(home):
    home.write(FILE, f"sources: [{OLD}, 微博]\n")
    assert add(home, {"url": "http://OLD.example/feed/"}, {"type": "weibo"}) == []


def test_additions_at_one_moment_are_all_kept(home):
    urls = {f"{NEW}/{number}" for number in range(6)}
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda url: add(home, {"url": url}), urls))
    assert {each.url for each in read_sources(home)} == urls


@given(
    st.lists(st.sampled_from([*"a中:#'\"\\{}[]-&*!|>%@`, \n😀", "${TOKEN}", "${NO}", "null"])),
    st.sampled_from(["", "sources: [weibo]\n"]),
)
def test_any_name_is_read_back_as_text(tmp_path_factory, parts, before):
    path = tmp_path_factory.mktemp("home")
    (path / FILE).parent.mkdir(parents=True)
    (path / FILE).write_text(before)
    home, name = Home.load(path, {"TOKEN": "s3cret-value"}), escape_variables("".join(parts))
    add_sources(home, "daily", [{"url": NEW, "name": name}])
    assert home.workflow().settings.sources[-1].name == name


def remove(home, key=OLD):
    remove_source(Home.load(home.path, {"TOKEN": "s3cret-value"}), "daily", key)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("sources:\n  - OLD", "sources:\n"),
        ("sources:\n- OLD\n- NEW\n- OLD\ntopics: 2\n", "sources:\n- NEW\ntopics: 2\n"),
        ("sources:\n  -\n  - NEW\n  - OLD\n", "sources:\n  -\n  - NEW\n"),
        (
            "# 来源\nsources:\n  # a\n  - OLD  # b\n\n  # c\n  - NEW?t=${TOKEN}  # d\n",
            "# 来源\nsources:\n  # a\n  # b\n\n  # c\n  - NEW?t=${TOKEN}  # d\n",
        ),
        (
            "sources:\n  - url: OLD\n    # a\n    name: '😀 # no'\n    include:\n      - x  # b\n"
            "    fallback: {type: weibo}\n    cookie:\n\n# c\ntopics: 2\n",
            "sources:\n    # a\n      # b\n\n# c\ntopics: 2\n",
        ),
        ("sources:\n  - url: OLD\n    name: >\n      a\n      b\n  - NEW\n", "sources:\n  - NEW\n"),
        ("```yaml\nsources:\n\xa0\xa0- OLD\n```\n", "```yaml\nsources:\n```\n"),
        ("sources: OLD  # one\n", "sources:  # one\n"),
        ("sources: [OLD]\n", "sources: []\n"),
        ("sources: [OLD, weibo]\n", "sources: [weibo]\n"),
        ("sources: [weibo, {url: 'OLD'}]  # c\n", "sources: [weibo]  # c\n"),
        ("sources: [weibo, OLD, zhihu]\n", "sources: [weibo, zhihu]\n"),
        (
            '{"sources": [\n  "NEW",  # a\n  "OLD"\n], "topics": 2}\n',
            '{"sources": [\n  "NEW"  # a\n], "topics": 2}\n',
        ),
        ("sources: [NEW]", "sources: [NEW]"),
    ],
)
def test_only_the_source_is_removed_and_every_comment_stays(home, before, after):
    file = home.write(FILE, before.replace("OLD", OLD).replace("NEW", NEW))
    remove(home)
    assert file.read_text() == after.replace("NEW", NEW)


@pytest.mark.parametrize(
    "text",
    [
        f"sources:\n  - &a {OLD}\n  - {{type: weibo, fallback: *a}}\n",
        f"interests: &a [{OLD}]\nsources: *a\n",
        f"<<: {{sources: [{OLD}]}}\n",
    ],
)
def test_a_removal_that_would_change_other_settings_is_refused(home, text):
    file = home.write(FILE, text)
    with pytest.raises(SettingsError, match="the file is unchanged"):
        remove(home)
    assert file.read_text() == text

"""What goes wrong with a source or a table of reads is told whole in Chinese."""

import pickle
from datetime import date
from zoneinfo import ZoneInfo

import pytest

from publisher.config.files import read_text
from publisher.domain.errors import PublisherError
from publisher.i18n import translate
from publisher.readership.tables.table import parse_table
from publisher.sources.contract import Payload
from publisher.sources.feed import parse_feed
from publisher.sources.folder import read_folder
from publisher.sources.opml import parse_opml

UTC = ZoneInfo("UTC")


def error_message(call, *arguments):
    with pytest.raises(PublisherError) as raised:
        call(*arguments)
    return str(pickle.loads(pickle.dumps(raised.value)))  # as it comes from a parser's process


def test_the_desk_has_its_own_advice_for_opml_given_as_a_feed():
    message = error_message(parse_feed, Payload(b"<opml></opml>", "a.xml"), UTC)
    problem = "a.xml 是订阅列表（OPML），不是订阅源。"
    assert translate(message, "zh", on_desk=True) == problem + "请在信源页作为 OPML 导入。"
    assert "`publisher sources import`" in translate(message, "zh")


def test_a_missing_file_has_the_systems_reason_in_chinese(tmp_path):
    path = tmp_path / "gone.md"
    expected = f"无法读取 {path}：文件或文件夹不存在。请检查路径。"
    assert translate(error_message(read_text, path), "zh") == expected
    assert translate(error_message(read_folder, path, UTC), "zh") == expected


def test_an_unusable_opml_row_is_named():
    [row] = parse_opml('<opml><outline text="A" xmlUrl="a.xml"/></opml>', "subs.opml").unusable
    assert translate(row, "zh") == "A (a.xml)：地址不是 http(s) 地址"


def test_a_bad_cell_is_named_with_its_row_and_column():
    [skipped] = parse_table(b"title,reads,likes\nA,1,many\n", "a.csv", date.max).skipped
    assert (
        translate(str(skipped), "zh") == "第 2 行 'likes' 列：'many' 不是计数。请填整数，或留空。"
    )
    message = error_message(parse_table, b"title,reads\nA,1.234\n", "a.csv", date.max)
    assert (
        translate(message, "zh")
        == "a.csv 第 2 行：'1.234' 可能是小数，也可能是 1234。请去掉分隔符。"
    )

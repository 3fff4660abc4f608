from datetime import date

import pytest

from publisher.domain.errors import UsageError
from publisher.domain.readings import ReadsRow
from publisher.readership.table import read_table

CLEAN = "标题,发表日期,阅读量\n大模型降价,2026-01-05,1234\n没有数据,2026-01-20,\n"
ROWS = [
    ReadsRow("大模型降价", None, date(2026, 1, 5), 1234),
    ReadsRow("没有数据", None, date(2026, 1, 20), None),
]


@pytest.fixture
def read(tmp_path):
    def saved_and_read(text, encoding="utf-8"):
        (tmp_path / "reads.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "reads.csv")

    return saved_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_any_usual_encoding_and_separator_gives_the_same_rows(read, encoding, separator):
    assert read(CLEAN.replace(",", separator).replace("\n", "\r\n"), encoding) == ROWS


def test_a_title_empty_rows_and_totals_are_passed_over(read):
    assert read("一月报表\n\n" + CLEAN.replace("\n", "\n,,\n") + "合计,,1234\n") == ROWS


def test_an_address_can_stand_for_the_title(read):
    rows = read(" Page Views ,URL\n0,https://example.com/a")
    assert rows == [ReadsRow(None, "https://example.com/a", None, 0)]


@pytest.mark.parametrize(
    ("cell", "reads"),
    [
        ("1,234", 1234),
        ("1 234", 1234),
        ("1.234.567", 1234567),
        ("1234.0", 1234),
        ("1.234,00", 1234),
        ("１２", 12),
        ("1.2万", 12000),
        ("10万+", 100000),
        ("1.5K", 1500),
        ("--", None),
        ("N/A", None),
    ],
)
def test_counts_are_read_as_people_write_them(read, cell, reads):
    assert read(f"title;reads\nA;{cell}")[0].reads == reads


@pytest.mark.parametrize(
    "cell", ["2026/1/25 8:00", "20260125", "2026年1月25日", "25.01.2026", "Jan 25, 2026", "46047"]
)
def test_dates_are_read_as_people_write_them(read, cell):
    assert read(f"title;date;reads\nA;{cell};1")[0].published == date(2026, 1, 25)


def test_one_clear_date_settles_the_order_for_its_column(read):
    assert read("title,date,reads\nA,01/02/2026,1\nB,25/02/2026,1")[0].published == date(2026, 2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("name,likes\nA,1", "no row is a header"),
        ("title,reads\n\nA,many", "line 3: 'many' is not a count"),
        ("title,reads\nA,-5", "line 2: '-5' is not a count"),
        ("title,reads\nA,1.234", "line 2: '1.234' may be a decimal or 1234"),
        ("title,reads\nA,1,234", "line 2: '234' is past the last heading"),
        ("title,reads,\nA,1,234,", "line 2: '234' is past the last heading"),
        ("title,reads\n,5", "line 2: '5' reads belong to no title"),
        ('title,reads\n"A,1\nB,2', "line 2: .* never closes"),
        ("title,reads,reads\nA,1,2", "line 1: several columns"),
        ("标题,阅读量（万）\nA,2", "line 1: .* not a plain count"),
        ("title,date,reads\nA,01/02/2026,1", "line 2: '01/02/2026' does not show"),
        ("PK\x03\x04", "Save the sheet as CSV"),
    ],
)
def test_a_wrong_or_ambiguous_file_names_the_cause(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)

"""All the tables here are model-written. None is a real export."""

import io
import zipfile
from datetime import date, datetime
from functools import partial

import openpyxl
import pytest
import xlwt

from publisher.config import sheets
from publisher.domain.errors import UsageError
from publisher.domain.readings import ReadsRow
from publisher.readership.tables import table as tables
from publisher.readership.tables.table import MAX_BYTES, read_table

TODAY = date(2027, 1, 3)
parse_table = partial(tables.parse_table, today=TODAY)
CLEAN = "标题,发表日期,阅读量\n大模型降价,2026-01-05,1234\n没有数据,2026-01-20,\n"
ROWS = [
    ReadsRow("大模型降价", None, date(2026, 1, 5), 1234),
    ReadsRow("没有数据", None, date(2026, 1, 20), None),
]


@pytest.fixture
def read(tmp_path):
    def saved_and_read(text, encoding="utf-8"):
        (tmp_path / "reads.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "reads.csv", TODAY).rows

    return saved_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_any_usual_encoding_and_separator_gives_the_same_rows(read, encoding, separator):
    assert read(CLEAN.replace(",", separator).replace("\n", "\r\n"), encoding) == ROWS


@pytest.mark.parametrize("title", ["果熬埂疙", "饕餮", "Café crème"])
def test_utf_8_with_rare_characters_is_not_taken_for_another_encoding(read, title):
    assert read(f"title,reads\n{title},1\n")[0].title == title


def test_a_title_empty_rows_and_totals_are_passed_over(read):
    assert read("一月报表\n\n" + CLEAN.replace("\n", "\n,,\n") + "合计,,1234\n") == ROWS


@pytest.mark.parametrize("label", ["平均", "平均值：", "篇均", "Average"])
def test_a_row_of_averages_is_no_post_unless_it_has_a_date(read, label):
    rows = read(f"title,date,reads\n{label},2026-01-25,5\n{label},,333\n")
    assert [row.reads for row in rows] == [5]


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
        ("1万2", 12000),
        ("3万5千", 35000),
        ("10万+", 100000),
        ("1.5K", 1500),
        ("约1200", 1200),
        ("1200（含转载）", 1200),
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
        ("title,reads\n\nA,many", "row 3: 'many' is not a count"),
        ("title,reads\nA,-5", "row 2: '-5' is not a count"),
        ("title,reads\nA,1.234", "row 2: '1.234' may be a decimal or 1234"),
        ("title,reads\nA,1,234", "row 2: '234' is past the last heading"),
        ("title,reads,\nA,1,234,", "row 2: '234' is past the last heading"),
        ("title,reads\n,5", "row 2: '5' reads belong to no title"),
        ('title,reads\n"A,1\nB,2', "row 2: .* never closes"),
        ("title,reads,reads\nA,1,2", "row 1: several columns"),
        ("title,Views,阅读量\nA,1,2", "may be the reads: 'Views' and '阅读量'"),
        ("title,reads,,title,reads\nA,1,,B,2", "several columns"),
        ("title,reads\nA,5\nB,1.234", "row 3: '1.234' may be"),
        ("<html><table><tr><td>title", "is a web page"),
        ("title,reads\n" + "," * 200_001, "line of over"),
        ("标题,阅读量（10万）\nA,2", "row 1: .* not a plain count"),
        ("title,Views (%)\nA,2", "row 1: .* not a plain count"),
        ("title,reads\nA,1.2(万)", "row 2: .* is not a count"),
        ("title,reads,author\nA,1,234,Mei", "row 2: 'Mei' is past the last heading"),
        ("title,date,reads\nA, B,2026-01-05,7", "row 2: '7' is past the last heading"),
        ("reads,title\n7,A, B", "row 2: 'B' is past the last heading"),
        ("title,date,reads\nA,12/5,1", "row 2: '12/5' does not show"),
        ("title,date,reads\nA,01/02/2026,1", "row 2: '01/02/2026' does not show"),
        ("PK\x03\x04", "is not a workbook"),
    ],
    ids=lambda value: value[:40],
)
def test_a_wrong_or_ambiguous_file_names_the_cause(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)


def xlsx(**named):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in named.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(saved)
    return saved.getvalue()


def xls(**named):
    book, saved = xlwt.Workbook(), io.BytesIO()
    as_date = xlwt.easyxf(num_format_str="D/M/YY")
    for name, rows in named.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name == "hidden")
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                if cell != "":
                    sheet.write(down, across, cell, *([as_date] * isinstance(cell, date)))
    book.save(saved)
    return saved.getvalue()


def gbk_csv(only):
    return "\r\n".join(",".join(map(str, row)) for row in only).encode("gbk")


def parse(text):
    return parse_table(text.encode(), "reads.csv")


any_format = pytest.mark.parametrize("save", [xls, xlsx, gbk_csv])
any_workbook = pytest.mark.parametrize("save", [xls, xlsx])
URL = "http://mp.weixin.qq.com/s?__biz=MzA&mid=2247&idx=1"
DAY = date(2026, 1, 5)


@any_format
def test_wechats_trend_export_gives_each_articles_total(save):
    days = [["日期", "渠道", "阅读人数"]] + [[20260105 + n, "全部", 9000] for n in range(8)]
    shares = [["日期", "分享人数", "跳转阅读原文人数", "微信收藏人数", "发表篇数"]]
    shares += [[20260105, 77, 1, 2, 1]] * 8
    articles = [
        ["传播渠道", "发表日期", "内容标题", "阅读人数", "阅读人数占比"],
        ["推荐", 20260105, "大模型降价", 900, 0.7],
        ["全部", 20260105, "大模型降价", 1234, 1],
        ["朋友圈", 20260105, "大模型降价", 500, 0.4],
        ["全部", "20260112", "大模型降价", 40, 1],
        ["搜一搜", 20260106, "只有渠道", 7, 1],
    ] + [[]] * 3
    rows = [["", *a, "", *b, "", *c] for a, b, c in zip(days, shares, articles, strict=True)]
    table = parse_table(save(only=[[], ["", "数据趋势"], *rows]), "tendency.xls")
    assert table.rows == [
        ReadsRow("大模型降价", None, DAY, 1234),
        ReadsRow("大模型降价", None, date(2026, 1, 12), 40),
    ]
    assert [str(each)[:29] for each in table.skipped] == ["row 8: it has no row for 全部, "]


@any_format
def test_wechats_total_export(save):
    header = (
        "内容标题 发表日期 阅读人数 分享人数 阅读后关注人数 送达人数 送达完成率 阅读完成率 内容url"
    )
    row = ["大模型降价", 20260105, 1234, 56, 0, 8000, 0.99, 0.456, URL]
    assert parse_table(save(only=[header.split(), row]), "total.xls").rows == [
        ReadsRow("大模型降价", URL, DAY, 1234, shares=56, follows=0, finish_rate=0.456)
    ]


@any_format
def test_wechats_older_export_counts_readers_not_readings(save):
    header = """内容标题 发表时间 总阅读人数 总阅读次数 总分享人数 总分享次数 阅读后关注人数
        送达人数 公众号消息阅读次数 送达阅读率 首次分享次数 分享产生阅读次数 首次分享率
        每次分享带来阅读次数 阅读完成率 内容url"""
    row = ["大模型降价", "2026-01-05", 1234, 1500, 56, 70, 7, 8000, 400, 0.05, 9, 90, 0.02, 10]
    assert parse_table(save(only=[header.split(), [*row, "45.6%", URL]]), "old.xls").rows == [
        ReadsRow("大模型降价", URL, DAY, 1234, shares=56, follows=7, finish_rate=0.456)
    ]


def test_a_merged_title_names_the_channels_below_it():
    table = parse("标题,日期,渠道,阅读人数\nA,2026-01-05,朋友圈,5\n,,全部,9")
    assert (table.rows, table.skipped) == ([ReadsRow("A", None, DAY, 9)], [])


def test_a_sites_channels_and_a_gap_between_columns_change_nothing(read):
    rows = read("title,reads,,channel,date,likes\nA,5,,tech,2026-01-05,2")
    assert rows == [ReadsRow("A", None, DAY, 5, likes=2)]


@pytest.mark.parametrize("heading", ["渠道", "发布平台", "Platform"])
def test_an_articles_reads_on_two_platforms_are_not_taken_for_one_count(heading):
    with pytest.raises(UsageError, match=r"row 3: this article has reads for both .*公众号.*网站"):
        parse(f"标题,{heading},阅读量\nA,公众号,900\nA,网站,300")


def test_every_field_has_an_english_heading(read):
    header = "Title,Link,Date,Views,Shares,Likes,Comments,New followers,Finish rate,As of"
    assert read(f"{header}\nA,-,2026-01-05,9,4,3,,1,50%,2026-01-12") == [
        ReadsRow("A", None, DAY, 9, 4, 3, None, 1, 0.5, date(2026, 1, 12))
    ]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("完读率", ("45%", "0.5 %")),
        ("完读率", ("0.45", "0,005")),
        ("完读率", ("4.5E-01", "5E-03")),
        ("完读率", ("45", "0.5")),
        ("完读率（%）", ("45", "0.5")),
    ],
)
def test_rates_are_fractions_or_percentages(read, heading, cells):
    rows = read(f"标题;阅读量;{heading}\nA;1;{cells[0]}\nB;1;{cells[1]}")
    assert [row.finish_rate for row in rows] == [0.45, 0.005]


def test_what_is_skipped_is_told_with_its_row_and_reason():
    table = parse(
        'title,date,reads,comments\n"A\nA",,1,nice\n\nB,,many,\nC,2026-02-30,1,\n,,4,\nTotal,,6,'
    )
    assert table.rows == [ReadsRow("A A", None, None, 1), ReadsRow("C", None, None, 1)]
    assert [str(each).partition(". ")[0] for each in table.skipped] == [
        "row 2, column 'comments': 'nice' is not a count",
        "row 4: 'many' is not a count",
        "row 5, column 'date': '2026-02-30' is not a whole date",
        "row 6: '4' reads belong to no title or url",
        "row 7: it is a row of totals.",
    ]


@any_workbook
def test_every_visible_sheet_with_a_header_is_read(save):
    header = ["title", "date", "reads"]
    saved = save(
        notes=[["Ask Mei"]],
        empty=[],
        jan=[header, [1984, DAY, 1.1 * 100]],
        feb=[[], [], header, ["B", datetime(2026, 2, 1, 23), "1.2万"], ["C", "", "?!"]],  # noqa: DTZ001
        hidden=[header, ["D", DAY, 1]],
    )
    table = parse_table(saved, "misnamed.csv")
    assert table.rows == [
        ReadsRow("1984", None, DAY, 110),
        ReadsRow("B", None, date(2026, 2, 1), 12000),
    ]
    assert [(each.sheet, each.row) for each in table.skipped] == [("feb", 5)]


@any_workbook
def test_a_workbook_cut_short_or_with_no_header_is_refused(save):
    saved = save(only=[["name", "likes"]])
    with pytest.raises(UsageError, match="starts with 'name likes', and no row is a header"):
        parse_table(saved, "a.xls")
    with pytest.raises(UsageError, match="damaged"):
        parse_table(saved[:1500], "a.xls")


@pytest.mark.parametrize("corner", ["XFD1048576", "CA1048576"])
def test_a_stray_cell_in_the_far_corner_does_not_end_this_process(corner):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active[corner] = "title", "x"
    book.save(saved)
    with pytest.raises(UsageError, match="too far apart"):
        parse_table(saved.getvalue(), "a.xlsx")


def test_a_workbook_that_unpacks_past_the_limit_is_refused():
    saved = io.BytesIO(xlsx(only=[["title", "reads"]]))
    with (
        zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings2.xml", "w") as member,
    ):
        for _ in range(sheets.MAX_UNPACKED_BYTES // 10**6):
            member.write(b" " * 10**6)
    with pytest.raises(UsageError, match="unpacks to more than the limit of 250 MB"):
        parse_table(saved.getvalue(), "a.xlsx")


@any_format
def test_too_many_rows_are_refused(save, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    rows = [["title", "reads"], ["A", 1], ["B", 2]]
    assert len(parse_table(save(only=rows), "a").rows) == 2
    with pytest.raises(UsageError, match="over the limit of 3 rows"):
        parse_table(save(only=[*rows, ["C", 3]]), "a")


def test_too_many_bytes_or_bad_rows_are_refused():
    with pytest.raises(UsageError, match="over the limit of 50 MB"):
        parse_table(b"a" * (MAX_BYTES + 1), "a.csv")
    with pytest.raises(UsageError, match=r"over 1,000 rows .* The first is row 3"):
        parse("title,reads\nA,1\n" + "B,many\n" * 1001)


@pytest.mark.parametrize(
    "cell",
    [
        "12月5日",
        "12月05号",
        "１２月５日 周六",
        "12月5日（周六）08:30",
        "十二月五日",
        "12-05",
        "12/5",
        "12-05 08:30",
        "12.5",
        "Dec 5",
        "5-Dec",
        "Sat, December 5th",
    ],
)
def test_a_date_with_no_year_is_last_december_s_in_january(read, cell):
    assert read(f"标题;日期;阅读量\nA;{cell};7") == [
        ReadsRow("A", None, date(2026, 12, 5), 7, year_guessed=True)
    ]


@pytest.mark.parametrize(
    ("cells", "day"),
    [
        ("1月3日;", TODAY),
        ("1月4日;", date(2026, 1, 4)),
        ("2月29日;", date(2024, 2, 29)),
        ("十一月二十三日;", date(2026, 11, 23)),
        ("12月5日;2025-12-20", date(2025, 12, 5)),
        ("25年12月5日;", date(2025, 12, 5)),
    ],
)
def test_a_date_with_no_year_is_the_last_one_up_to_the_day_counted(read, cells, day):
    assert read(f"标题;日期;统计日期;阅读量\nA;{cells};7")[0].published == day


def test_one_clear_date_settles_the_order_of_those_with_no_year(read):
    assert read("title,date,reads\nA,5/12,1\nB,25/12,1")[0].published == date(2026, 12, 5)


@any_workbook
def test_the_year_that_a_spreadsheet_adds_to_december_in_january_is_put_right(save):
    rows = [["标题", "日期", "阅读量"], ["A", date(2027, 12, 28), 7], ["B", date(2027, 1, 9), 0]]
    assert parse_table(save(only=rows), "a").rows == [
        ReadsRow("A", None, date(2026, 12, 28), 7, year_guessed=True),
        ReadsRow("B", None, date(2027, 1, 9), 0),
    ]


@pytest.mark.parametrize("cell", ["2月30日", "上周", "2026年12月", "12.1", "0000-00-00"])
def test_a_bad_date_is_named_and_its_row_keeps_its_reads(cell):
    table = parse(f"标题,日期,统计日期,阅读量\nA,{cell},{cell},7")
    assert table.rows == [ReadsRow("A", None, None, 7)]
    assert {each.column for each in table.skipped} == {"日期", "统计日期"}


@pytest.mark.parametrize(
    ("heading", "cell", "reads"),
    [
        ("阅读量（万）", "1.2", 12_000),
        ("阅读量（万）", "1.234", 12_340),
        ("阅读量（万）", "0.12346", 1_235),
        ("阅读量（万）", "8.8E-02", 880),
        ("阅读量（万）", "1.2万", 12_000),
        ("阅读量（万）", "800次", 800),
        ("阅读量【单位：万次】", "10+", 100_000),
        ("阅读量（截至12月，千）", "3", 3_000),
        ("阅读量/万", "2", 20_000),
        ("阅读量万", "2", 20_000),
        ("阅读量（次）", "2", 2),
        ("阅读量（近7天）", "2", 2),
        ("Views (k)", "1,5", 1_500),
        ("Views (M)", "1.5", 1_500_000),
        ("Views ('000s)", "2", 2_000),
        ("Views (x10,000)", "2", 20_000),
        ("Views in thousands", "2", 2_000),
    ],
)
def test_a_unit_in_a_heading_applies_to_the_cells_that_have_none(read, heading, cell, reads):
    assert read(f"title;{heading}\nA;{cell}")[0].reads == reads


def test_each_column_has_its_own_unit_and_a_percentage_is_no_count(read):
    rows = read("title,Views (%),Views (k),Likes,Shares (%),Comments (k)\nA,40,2,3,9,0.1")
    assert rows == [ReadsRow("A", None, None, 2_000, likes=3, comments=100)]


@any_format
def test_remarks_with_no_heading_are_passed_over(save):
    rows = [
        ["标题", "日期", "阅读量", "点赞"],
        ["A", "2026-01-05", 7, 1, "被大号转载"],
        ["B", "2026-01-05", 8, "", "", "投了广告"],
        ["", "", "", "", "再核对"],
        ["备注：数据截至一月"],
    ]
    assert parse_table(save(only=rows), "a").rows == [
        ReadsRow("A", None, DAY, 7, likes=1),
        ReadsRow("B", None, DAY, 8),
    ]


def test_a_number_with_no_heading_is_a_remark_where_a_spreadsheet_saved_it(read):
    assert read("title,reads,\nA,7,234\nB,8,") == [
        ReadsRow("A", None, None, 7),
        ReadsRow("B", None, None, 8),
    ]

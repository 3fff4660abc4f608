from datetime import date, datetime

import pytest

from publisher.config.workbook_formats import show_cell
from publisher.domain.errors import UsageError
from publisher.sources.contract import Payload
from publisher.sources.documents.quotes import QuotedText
from publisher.sources.documents.reader import read_document
from publisher.sources.pages import parse_page
from tests.support.documents import draw, make_pdf, make_workbook

TABLE = "| Item | Price |\n| --- | --- |\n| 茶 | 1,5 |\n| Desk | 120 |"


@pytest.mark.parametrize(
    "menu",
    [
        '<nav><a href="/">Home</a></nav>',
        '<div><a href="/">Home</a> | <a href="/a">About us</a></div>',
        '<ul class="menu"><li>Home<li><a href="/a">About us</a></ul><script src="a.js"></script>',
    ],
)
def test_a_small_page_keeps_its_structure_without_its_menu(menu):
    body = "<ul><li>Bring a badge<li>Sign in</ul><h2>Hours</h2><ol start=3><li>Knock</ol>"
    table = "<table><tr><th>Day<th>Opens<tr><td>Monday<td>9:00</table>"
    read = read_document(f"<title>Visits</title>{menu}{body}{table}".encode(), "a.html")

    assert read.marked_text.split("\n\n") == [
        *("- Bring a badge", "- Sign in", "## Hours", "3. Knock", "Day | Opens", "Monday | 9:00")
    ]


def test_a_small_page_on_the_web_is_not_run_together_either():
    body = "<nav><a href=/>Home</a></nav><ul><li>Bring a badge<li>Sign in<li>Wait here</ul>"
    page = parse_page(Payload(f"<html><body>{body}</body></html>".encode(), "a", "text/html"))

    assert page.text == "Bring a badge\n\nSign in\n\nWait here"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", 'Item,Price\n茶,"1,5"\nDesk,120'.encode("utf-8-sig")),
        ("a.CSV", ";;\r\n;Item;Price\r\n;茶;1,5\r\n\r\n;Desk;120\r\n".encode("gbk")),
        ("a.csv", "sep=;\nItem;Price\n茶;1,5\nDesk;120".encode()),
        ("export.xls", "Item\tPrice\n茶\t1,5\nDesk\t120".encode("utf-16")),
    ],
)
def test_a_text_table_reads_the_same_however_it_was_saved(name, data):
    assert read_document(data, name).text == TABLE


@pytest.mark.parametrize("is_old", [False, True])
def test_a_workbook_gives_each_visible_sheet_as_it_is_shown(is_old):
    rates = [["Rates, 2027"], [], ["Item", "Rise", "From"], ["Desk", 0.125, date(2027, 3, 1)]]
    second = [[], ["Room", "Rent"], ["Attic", (1200, '"¥"#,##0.00')]]
    sheets = {"Rates": rates + second, "Draft": [["secret"]], "Notes": [["One column"], ["only"]]}
    read = read_document(make_workbook(sheets, is_old, hidden=["Draft"]), "misnamed.docx")

    assert read.text.split("\n\n") == [
        "## Rates",
        "Rates, 2027",
        "| Item | Rise | From |\n| --- | --- | --- |\n| Desk | 12.5% | 2027-03-01 |",
        "| Room | Rent |\n| --- | --- |\n| Attic | ¥1,200.00 |",
        "## Notes",
        "| One column |\n| --- |\n| only |",
    ]
    found = QuotedText(read.text, read.landmarks).find("attic | ¥1,200.00")
    assert (found.words, found.place) == ("Room: Attic; Rent: ¥1,200.00", "sheet “Rates”, row 7")


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (2.675, "0.00", "2.68"),
        (-1234.5, "#,##0.00;[Red]#,##0.00", "-1,234.50"),
        (-1234.5, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$(1,235)"),
        (1250000, '[$€-407]0.0#,,"m"', "€1.25m"),
        (42, "00000", "00042"),
        (30, 'General"天"', "30天"),
        (0.5, "# ?/?", "0.5"),
        (date(2027, 3, 1), "mmm-yy", "2027-03"),
        (datetime.fromisoformat("2027-03-01T09:30"), "d/m/yy h:mm", "2027-03-01 09:30"),
    ],
)
def test_a_cell_is_shown_by_its_format(value, code, shown):
    assert show_cell(value, code) == shown


@pytest.mark.parametrize(
    ("top", "header"),
    [
        ("Staff,,Pay,\nName,Team,Basic,Extra", "Staff Name | Staff Team | Pay Basic | Pay Extra"),
        ("Name,Team,Basic,Extra\n,,万元,元", "Name | Team | Basic 万元 | Extra 元"),
        ("Date:,2027-03-01\nName,Team,Basic,Extra", "Name | Team | Basic | Extra"),
        ("Name,Team,Basic,Extra\nBo,Sales,n/a,n/a", "Name | Team | Basic | Extra"),
    ],
)
def test_the_header_is_found_under_titles_and_over_two_rows(top, header):
    assert f"| {header} |\n| --- |" in read_document(f"{top}\nAl,Sales,5,1".encode(), "a.csv").text


def test_errors_and_formulas_that_were_never_worked_out_are_not_left_blank():
    data = make_workbook({"A": [["Cost", "Twice", "Rate"], [4, "=A2*2", "#REF!"]]})

    assert read_document(data, "a.xlsx").text.endswith("| 4 | =A2*2 | #REF! |")


def test_a_workbook_that_is_cut_short_is_named():
    with pytest.raises(UsageError, match=r"a\.xlsx is damaged"):
        read_document(make_workbook({"A": [["a"]]})[:900], "a.xlsx")


def test_a_quote_from_a_pdf_has_its_page():
    pages = (draw(each, 400) for each in ("Claims take 30 days.", "Hotels cost 120 a night."))
    read = read_document(make_pdf(*pages), "a.pdf")

    assert QuotedText(read.text, read.landmarks).find("hotels cost 120").place == "page 2"

"""What is read from a page or a feed entry. Every text here is model-written, and fictional."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from publisher.checks.contract import CheckInput
from publisher.checks.numbers.check import check_numbers
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.sources.contract import Payload
from publisher.sources.dates import parse_date
from publisher.sources.feed import parse_feed
from publisher.sources.html_text import html_to_text
from publisher.sources.pages import NoArticle, extract_article, is_error_page, parse_page

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2026, 3, 1, tzinfo=UTC)
PROSE = (
    "<p>The harbour town described its hydrofoil ferries in a long report this week, and said that "
    "other towns are welcome to repeat the trial with the same boats and timetable.</p>"
    "<p>Its mayor thanked the crews, who had spent the winter learning to steer them in a cove "
    "outside the town, with little money and less sleep.</p>"
)


def page(body="", head="", byline=""):
    markup = (
        f"<html><head><title>Hydrofoil ferries</title>{head}</head><body><article>"
        f"<h1>Hydrofoil ferries</h1>{byline}{PROSE}{body}</article></body></html>"
    )
    return extract_article(Payload(markup.encode(), "https://a.example/", "text/html", NOW), ZONE)


def entry(fields, encoding="utf-8", content_type=""):
    feed = f'<rss version="2.0"><channel><item>{fields}</item></channel></rss>'
    return parse_feed(
        Payload(feed.encode(encoding), "https://a.example/", content_type), ZONE
    ).items[0]


def row(cell):
    return (
        f"<table><tr><th>Plan</th><th>Price</th></tr><tr><td>Basic</td><td>{cell}</td></tr></table>"
    )


@pytest.mark.parametrize("read", [lambda body: page(body).text, html_to_text], ids=["page", "feed"])
@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>It ran 10<sup>6</sup> times.</p>", "10⁶ times"),
        ("<p>It is 3×10<sup>&minus;9</sup> m<sup>2</sup> wide.</p>", "3×10⁻⁹ m² wide"),
        ('<p>It ran 10<span style="vertical-align: super">6</span> times.</p>', "10⁶ times"),
        ("<p>It ran <math><msup><mn>10</mn><mn>6</mn></msup></math> times.</p>", "10⁶ times"),
        ("<p>It took <math><mfrac><mn>1</mn><mn>3</mn></mfrac></math> of it.</p>", "1/3 of it"),
        ('<p>It opened in 2019<sup><a href="#n">12</a></sup> at last.</p>', "2019¹² at"),
        ("<p>It grew by 2<sup>n+1</sup> or log<sub>2</sub>8.</p>", "2^(n+1) or log₂8"),
        ("<p>It came 21<sup>st</sup> of 40<sup>[3]</sup> boats.</p>", "21st of 40[3] boats"),
        ("<p>A fare is now <del>20</del>15 yuan.</p>", "~~20~~15 yuan"),
        (
            '<p>It seats 1<span style="display:none">9</span><span>20</span> now.</p>',
            "seats 120 now",
        ),
        ("<p>It sails from <time>3 March</time> onwards.</p>", "from 3 March onwards"),
        ("<p>It won, with p<0.05 and n>30 in all.</p>", "p<0.05 and n>30"),
        ("<figure><blockquote>We carried 4,000 riders.</blockquote></figure>", "4,000 riders"),
        ("<p>Recommended:</p><ul><li>16 GB of memory</li><li>2 cores</li></ul>", "16 GB of memory"),
        (row("<ul><li>$47 a month</li><li>$470 a year</li></ul>"), "Basic | $47 a month; $470 a"),
        (row("<p>47</p><p>470</p>"), "Basic | 47; 470"),
        (row("47<br>470"), "Basic | 47; 470"),
        (row(f"{PROSE}<ul><li>$47 a month</li><li>$470 a year</li></ul>"), "$470 a year"),
    ],
)
def test_a_figure_is_neither_changed_nor_lost(read, markup, text):
    assert text in read(markup)


@pytest.mark.parametrize("box", ["article", "div"])
def test_a_short_page_keeps_its_lines_and_its_headline_vouches_for_nothing(box):
    def read(body):
        markup = (
            f"<html><body><nav>首页</nav><{box}><h1>白鹭港换用渡轮</h1>{body}</{box}></body></html>"
        )
        return extract_article(Payload(markup.encode(), ""), ZONE).text

    fares = "<p>白鹭港三条航线的新票价</p><table><tr><td>12</td><td>34</td></tr></table>"
    assert read(fares) == "白鹭港换用渡轮\n\n白鹭港三条航线的新票价\n\n12 | 34"
    with pytest.raises(NoArticle, match="instead of the article"):
        read("<p>本篇仅向付费读者开放，开通之后即可畅读全部报道。</p>")


def test_a_body_cut_into_boxes_is_read_to_its_end():
    box = '<div class="grid"><div class="article__body">{}</div></div>'
    boxes = box.format(PROSE * 3) + box.format("<p>In all, they carried 4,000 riders.</p>")
    markup = f"<html><body><article>{boxes}</article></body></html>"
    assert "4,000 riders" in parse_page(Payload(markup.encode(), "")).text


@pytest.mark.parametrize(
    ("source", "claim", "holds"),
    [
        ("10⁶ cycles", "106 cycles", False),
        ("10⁶ cycles", "10 cycles", False),
        ("10⁶ cycles", "10⁷ cycles", False),
        ("10⁶ cycles", "10^5 cycles", False),
        ("10⁶ cycles", "10^6 cycles", True),
        ("10⁶ cycles", "1 million cycles", True),
        ("2.5×10⁻³ seconds", "0.0025 seconds", True),
        ("2¹⁰ cycles", "1,024 cycles", True),
        ("450² cycles", "450 cycles", True),  # a footnote
        ("~~20~~15 cycles", "15 cycles", True),
        ("~~20~~15 cycles", "2015 cycles", False),
        ("40 tonnes of CO₂", "40 tonnes of CO2", True),
    ],
)
def test_the_number_check_reads_raised_and_lowered_figures(source, claim, holds):
    document = Document("Cell", None, "", None, NOW, (f"The cell lasted for {source} in all.",))
    subject = CheckInput(Content("Cell", f"The cell lasted for {claim}."), [document])
    assert (not list(check_numbers(subject))) is holds


def test_contacts_and_other_headlines_are_no_part_of_an_article():
    text = page(
        "<p>Ada Quill (ada@quill.example), Bo Marrow (bo@marrow.example)</p>"
        "<p>The trial ends in May. Contact the author at ada@quill.example or +1 555 010 0199.</p>"
        "<p>Some 4,000 riders got a false e-mail from fares@ferry.example, a reporter found.</p>"
        "<h3>You may also like</h3><ul><li><a href='/a'>Trams return</a> after 60 years away, to "
        "the delight of all who remember them</li><li><a href='/b'>A bridge opens</a></li></ul>"
        "<p>推荐阅读：<a href='/c'>青石科技发布新款电池</a></p><p>Fares stay as they are.</p>"
    ).text
    assert text.split("\n\n")[-3:] == [
        "The trial ends in May.",
        "Some 4,000 riders got a false e-mail from fares@ferry.example, a reporter found.",
        "Fares stay as they are.",
    ]
    assert "quill.example" not in text


def test_a_feed_keeps_its_own_links_and_loses_the_related_ones():
    links = "<ul><li><a href='/a'>{}</a></li><li><a href='/b'>More</a></li></ul>"
    markup = f"<h3>Related work</h3>{links.format('Ours')}<h3>相关文章</h3>{links.format('别的')}"
    assert html_to_text(markup) == "Related work\n\nOurs\n\nMore"


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("青石科技发布新款电池", "环境异常 当前环境异常，完成验证后即可继续访问。 去验证"),
        ("白鹭港换用水翼渡轮", "你似乎来到了没有知识存在的荒原，五秒之后带你回去。"),
        (
            "白鹭港换用水翼渡轮",
            "白鹭港换用水翼渡轮\n\n本篇仅向付费读者开放，开通之后即可畅读全部报道。",
        ),
        ("白鹭港换用水翼渡轮", "《白鹭港换用水翼渡轮》已被作者删除，内容不存在，去看看别的吧。"),
        (
            "白鹭港换用水翼渡轮",
            "Sorry, this site cannot be shown in your region for legal reasons.",
        ),
        ("此内容因违规无法查看", "接相关投诉，此内容违反《互联网用户公众账号信息服务管理规定》"),
        (
            "Harbour town buys hydrofoils",
            "We are off fishing for a while, and hope to be back soon.",
        ),
        ("Harbour town buys hydrofoils", "We and our partners keep data for advertising. " * 40),
        (
            "Harbour town buys hydrofoils",
            "该帐号已迁移，原有文章已转移至新帐号，点击下方按钮前往。",
        ),
        ("", "Please wait while we make sure that your connection is secure."),
    ],
)
def test_text_that_is_not_about_its_title_is_a_notice(title, text):
    assert is_error_page(text, title)


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("白鹭港换用水翼渡轮", "从下周一起，白鹭港的三条航线改由新船运营，航程缩短一半。"),
        ("白鹭港换用水翼渡轮", "The port will run hydrofoils on three routes from Monday."),
        (
            "Harbour town buys hydrofoils",
            "从下周一起，白鹭港的三条航线改由新船运营，航程缩短一半。",
        ),
        ("Quillon 修复漏洞", "Quillon says that a guest could access your account from a browser."),
        ("青石银行改版登录流程", "青石银行表示，用户今后完成验证即可进入，新的流程下月生效。"),
        ("Betterment", "I moved from testing to engineering last month, and have no regrets."),
        ("Quillon drops its robot check", "Quillon drops the check that asked: are you a robot?"),
    ],
)
def test_a_short_or_translated_article_is_not_a_notice(title, text):
    assert not is_error_page(text, title)


def test_a_bare_ampersand_stays_as_typed():
    item = entry(
        "<title>AT&T cuts R&D; P&G &amp; co&nbsp;wait</title><link>/p?a=1&copy=3</link>"
        "<description><![CDATA[See /p?a=1&copy=3 &amp; Q&A]]></description>"
    )
    assert item.title == "AT&T cuts R&D; P&G & co wait"
    assert (item.url, item.text) == ("https://a.example/p?a=1&copy=3", "See /p?a=1&copy=3 & Q&A")


@pytest.mark.parametrize("media_type", ["text/plain", "text/html"])
@pytest.mark.parametrize(
    ("text", "declared", "saved"),
    [
        ("今天发布了新模型。", "gbk", "gbk"),
        ("朱镕基说，售价 5€。", "gb2312", "gb18030"),
        ("今天發布了新模型。", "big5", "big5"),
        ("Новая модель вышла.", "windows-1251", "cp1251"),
        ("今天发布了新模型。", "iso-8859-1", "utf-8"),
        ("今天发布了新模型。", "", "gbk"),
    ],
)
def test_a_page_is_read_in_its_declared_charset(media_type, text, declared, saved):
    body = f"<html><body><p>{text}</p></body></html>" if "html" in media_type else text
    payload = Payload(body.encode(saved), "", f"{media_type}; charset={declared}")
    assert parse_page(payload).text == text


def test_a_damaged_byte_costs_only_its_own_character():
    body = "今天发布了新模型。".encode("gbk") + b"\xff 42"
    assert parse_page(Payload(body, "", "text/plain; charset=gbk")).text == "今天发布了新模型。� 42"


@pytest.mark.parametrize(
    ("title", "saved"),
    [
        ("白鹭港换用水翼渡轮，航程缩短一半", "gbk"),
        ("白鷺港換用水翼渡輪，航程縮短一半", "big5"),
        ("Grüne wollen größere Fähren für die Häfen", "cp1252"),
    ],
)
def test_a_feed_that_declares_no_encoding_is_not_garbled(title, saved):
    assert entry(f"<title>{title}</title>", saved, "text/xml").title == title


def test_a_date_with_its_zone_before_its_year_is_read():
    assert parse_date("Mon Dec 21 06:00:00 +0800 2026", ZONE) == datetime(
        2026, 12, 20, 22, tzinfo=UTC
    )


@pytest.mark.parametrize(
    ("parts", "published"),
    [
        (
            {"head": '<meta property="article:published_time" content="2019-11-19T19:53-05:00">'},
            "2019-11-20 08:53",
        ),
        (
            {"head": '<script>{"datePublished": "2019-11-19T10:00:00Z"}</script>'},
            "2019-11-19 18:00",
        ),
        ({"head": '<script>var ct = "1574128800";</script>'}, "2019-11-19 10:00"),
        ({"head": '<meta name="publishdate" content="2019-11-19">'}, "2019-11-19 00:00"),
        (
            {"byline": '<div class="info">2019年11月19日 06:58 | 来源：白鹭晚报</div>'},
            "2019-11-19 06:58",
        ),
        ({"byline": '<time datetime="2019-11-19">Tuesday</time>'}, "2019-11-19 00:00"),
        ({"byline": '<p class="meta">Updated November 19, 2019</p>'}, None),
        ({"byline": "<p>The first boat sailed on 19 November 2019.</p>"}, None),
        ({"body": '<div class="comment"><span class="date">2019-11-19</span></div>'}, None),
        ({"head": '<meta name="date" content="2036-11-19">'}, None),
    ],
)
def test_a_page_has_the_date_that_it_states_as_its_own_or_none(parts, published):
    found = page(**parts).published
    assert (found and f"{found.astimezone(ZONE):%Y-%m-%d %H:%M}") == published

"""Finds the columns of a table of reads by their headings, in Chinese or English."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from publisher.config.sheets import HeaderRule
from publisher.domain.text import fold, title_key
from publisher.i18n import msg
from publisher.readership.tables.cells import UNITS

# Where a table has several headings of one list, the earliest in the list is taken.
_TITLE = """title 内容标题 文章标题 图文标题 标题 標題 文章標題 內容標題 posttitle articletitle
    pagetitle contenttitle pagetitleandscreenclass headline 题目 文章名称 作品名称 页面标题
    文章 article post"""
_URL = """url 内容url 内容链接 文章链接 图文链接 链接 连结 連結 网址 網址 文章地址 链接地址 文章url
    页面url link permalink posturl articleurl pageurl contenturl postlink articlelink"""
_PUBLISHED = """published 发表日期 发表时间 发布日期 发布时间 發表日期 發表時間 發布日期 發布時間
    群发时间 推送时间 推送日期 发文时间 发文日期 publishedat publishedon publisheddate publishdate
    publishtime datepublished publicationdate pubdate postdate posted date 日期 时间"""
_COUNTED_ON = "countedon asof statdate 统计日期 统计截止日期 数据日期 数据截止日期 統計日期"
_SHARES = """shares 分享人数 总分享人数 转发人数 分享量 分享数 转发量 转发数 分享次数 总分享次数
    转发次数 分享 转发 分享人數 分享數 totalshares sharecount"""
_LIKES = "likes 点赞人数 点赞量 点赞数 点赞次数 点赞 按讚數 點讚數 totallikes likecount"
_COMMENTS = """comments 留言条数 留言数 评论数 评论量 评论条数 留言 评论 留言數 評論數 totalcomments
    commentcount"""
_FOLLOWS = """follows 阅读后关注人数 新增关注人数 新增关注 新增粉丝 涨粉数 涨粉 閱讀後關注人數
    newfollowers newfollows followersgained newsubscribers"""
_FINISH_RATE = "finishrate 阅读完成率 完读率 閱讀完成率 完讀率 completionrate readthroughrate"
_STATUS = "status poststatus 状态 发布状态 发表状态 文章状态 狀態"
_CHANNEL = "传播渠道 渠道 channel 发布渠道 发布平台 平台 platform destination"

# WeChat gives readers and readings side by side. Its API counts readers, so they are taken.
_READERS = "阅读人数 总阅读人数 图文阅读人数 图文页阅读人数 閱讀人數 總閱讀人數"
_READINGS = "阅读次数 总阅读次数 图文阅读次数 图文页阅读次数 閱讀次數 總閱讀次數"
_READS = f"""{_READERS} {_READINGS} reads 阅读量 总阅读量 累计阅读量 阅读数 阅读 閱讀量 閱讀數
    totalreads readcount views pageviews totalviews viewcount postviews 浏览量 浏览次数 浏览数
    瀏覽量 瀏覽次數 访问量 点击量 pv readers"""

_NOTE = re.compile(r"[(\[【]([^()\[\]【】]*)[)\]】]")
_SCALE = re.compile(r"[万萬千亿%]|(?:\b|\d)[kw]\b|\b(?:thousand|million|1?0{3,})s?\b")
_UNITS = UNITS | {"thousand": 10**3, "000": 10**3, "1000": 10**3, "10000": 10**4, "million": 10**6}
_UNIT = (
    rf"(?:(?:单位|單位|units?) ?:? ?|in |[x×*] ?|['’])?({'|'.join(_UNITS)})s?(?:人次|次|人|个|条)?"
)
_UNIT_NOTE = re.compile(rf"(?:^|[,;]) ?{_UNIT} ?(?:$|[,;])")
_UNIT_AT_END = re.compile(rf"(?:[ /,:_-] ?|(?=[十百千万萬亿])){_UNIT}$")


@dataclass(frozen=True)
class Columns:
    """The index in a row of each known column, or None where the table lacks it."""

    reads: int
    title: int | None
    url: int | None
    published: int | None
    counted_on: int | None
    channel: int | None
    finish_rate: int | None
    shares: int | None
    likes: int | None
    comments: int | None
    follows: int | None
    units: Mapping[int, int]  # what a bare number stands for in each column of counts, by index


def is_header(cells: Sequence[str]) -> bool:
    """Return whether a row has a heading for reads, and one for a title or a URL."""
    return _has_heading(cells, _READS) and _has_heading(cells, f"{_TITLE} {_URL}")


@dataclass(frozen=True)
class PostColumns:
    """The index of each column of a table of titles and links, or None where it lacks one."""

    title: int | None
    url: int | None
    published: int | None
    status: int | None


READS_HEADER = HeaderRule(
    is_header, msg("Head one column title or url (标题, 链接) and another reads (阅读量).")
)
POSTS_HEADER = HeaderRule(
    lambda cells: _has_heading(cells, _TITLE) and _has_heading(cells, f"{_URL} {_PUBLISHED}"),
    msg("Head one column title (标题) and another url (链接)."),
)


def find_post_columns(header: Sequence[str]) -> PostColumns:
    """Find the columns of a table of titles and links; raise `ValueError` if it is ambiguous."""
    return PostColumns(
        *(_find_column(header, each) for each in (_TITLE, _URL, _PUBLISHED, _STATUS))
    )


def find_table_span(header: Sequence[str]) -> slice:
    """Return the slice of columns that is the articles' table, if others stand beside it."""
    runs = (
        list(run)
        for filled, run in groupby(range(len(header)), lambda at: bool(header[at]))
        if filled
    )
    spans = [slice(run[0], run[-1] + 1) for run in runs if len(run) > 1]
    ours = [span for span in spans if is_header(header[span])]
    if len(ours) != 1:
        return slice(None)
    # A second table repeats a column. One table with a gap in it does not.
    repeatable = f"{_READS} {_PUBLISHED}" if _has_heading(header[ours[0]], _PUBLISHED) else _READS
    others = (span for span in spans if span != ours[0])
    return (
        ours[0] if any(_has_heading(header[span], repeatable) for span in others) else slice(None)
    )


def find_columns(header: Sequence[str]) -> Columns:
    """Find each known column by its heading; raise `ValueError` if the header is ambiguous."""
    reads = _find_reads_column(header)
    plain = ["" if _is_share(heading) else heading for heading in header]
    shares, likes, comments, follows = (
        _find_column(plain, names) for names in (_SHARES, _LIKES, _COMMENTS, _FOLLOWS)
    )
    counts = (at for at in (reads, shares, likes, comments, follows) if at is not None)
    return Columns(
        reads=reads,
        title=_find_column(header, _TITLE),
        url=_find_column(header, _URL),
        published=_find_column(header, _PUBLISHED),
        counted_on=_find_column(header, _COUNTED_ON),
        channel=_find_column(header, _CHANNEL),
        finish_rate=_find_column(header, _FINISH_RATE),
        shares=shares,
        likes=likes,
        comments=comments,
        follows=follows,
        units={at: _find_unit(header[at]) for at in counts},
    )


def _is_share(heading: str) -> bool:
    """Return whether a heading is that of a percentage, such as "Views (%)"."""
    return "%" in fold(heading)


def _find_unit(heading: str) -> int:
    """Return the unit in a heading such as 阅读量（万）, or 1; raise `ValueError` if unclear."""
    text = re.sub(r"(?<=\d),(?=\d)", "", fold(heading))
    notes = _NOTE.findall(text)
    for found in (*map(_UNIT_NOTE.search, notes), _UNIT_AT_END.search(_NOTE.sub("", text).strip())):
        if found:
            return _UNITS[found[1]]
    if _is_share(heading) or any(map(_SCALE.search, notes)):
        raise ValueError(
            msg(
                "{heading} is not a plain count. "
                "Take the unit out of the heading and write it in each cell, like 1.2万.",
                heading=repr(heading),
            )
        )
    return 1


def _find_reads_column(header: Sequence[str]) -> int:
    """Return the index of the column of reads; raise `ValueError` if several could be it."""
    found = [position for position, cell in enumerate(header) if _has_heading([cell], _READS)]
    if _has_heading(header, _READERS):
        found = [position for position in found if not _has_heading([header[position]], _READINGS)]
    found = [position for position in found if not _is_share(header[position])] or found
    if len(found) > 1:
        one, other = (header[position] for position in found[:2])
        raise ValueError(
            msg(
                "several columns may be the reads: {one} and {other}. Delete or rename one.",
                one=repr(one),
                other=repr(other),
            )
        )
    return found[0]


def _find_column(header: Sequence[str], wanted: str) -> int | None:
    """Return the index of the column with the earliest of the `wanted` headings, or None.

    Raises `ValueError` if two columns have that heading.
    """
    names = [_normalize_heading(cell) for cell in header]
    for name in wanted.split():
        if names.count(name) > 1:
            heading = header[names.index(name)]
            raise ValueError(
                msg(
                    "several columns are headed {heading}. Keep one of them.", heading=repr(heading)
                )
            )
        if name in names:
            return names.index(name)
    return None


def _has_heading(cells: Sequence[str], wanted: str) -> bool:
    """Return whether any cell is one of the space-separated `wanted` headings."""
    return not set(wanted.split()).isdisjoint(map(_normalize_heading, filter(None, cells)))


def _normalize_heading(heading: str) -> str:
    """Return a heading without its case, punctuation, unit or notes in brackets."""
    return title_key(_UNIT_AT_END.sub("", _NOTE.sub("", fold(heading)).strip()))

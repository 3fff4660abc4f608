"""Finds the columns of a table of reads by their headings, in Chinese or English."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from publisher.domain.text import fold, title_key

# Where a table has several headings of one list, the earliest in the list is taken.
_TITLE = (
    "title 内容标题 文章标题 图文标题 标题 標題 文章標題 posttitle articletitle pagetitle headline"
)
_TITLE += " 题目 文章名称 文章 article post"
_URL = "url 内容url 文章链接 图文链接 链接 连结 連結 网址 網址 文章地址 文章url link permalink"
_URL += " posturl articleurl pageurl"
_PUBLISHED = "published 发表日期 发表时间 发布日期 发布时间 發表日期 發布日期 群发时间 推送时间"
_PUBLISHED += " publishedat publishedon publisheddate publishdate datepublished publicationdate"
_PUBLISHED += " pubdate postdate date 日期 时间"
_READS = "reads 阅读人数 总阅读人数 图文阅读人数 阅读量 总阅读量 阅读数 阅读次数 总阅读次数"
_READS += " 图文阅读次数 阅读 閱讀人數 閱讀量 閱讀數 閱讀次數 totalreads readcount views pageviews"
_READS += " totalviews viewcount postviews 浏览量 浏览次数 浏览数 瀏覽量 访问量 点击量 pv readers"
_NOTE = re.compile(r"\(([^()]*)\)")
_SCALE = re.compile(r"[万萬千亿%]|\b(?:k|w|thousands?|millions?|000s?)\b")


@dataclass(frozen=True)
class Columns:
    """Positions in a row."""

    title: int | None
    url: int | None
    published: int | None
    reads: int


def is_header(cells: Sequence[str]) -> bool:
    names = set(map(_name, cells))
    return bool(names & set(_READS.split()) and names & {*_TITLE.split(), *_URL.split()})


def columns_of(header: Sequence[str]) -> Columns:
    """Raises `ValueError` when the header leaves room for doubt."""
    reads = _position(header, _READS)
    if reads is None:
        raise ValueError("no column is headed reads or 阅读量. Add that heading.")
    if any(_SCALE.search(note) for note in _NOTE.findall(fold(header[reads]))):
        raise ValueError(
            f"{header[reads]!r} is not a plain count. "
            "Take the unit out of the heading and write it in each cell, like 1.2万."
        )
    title, url, published = (_position(header, names) for names in (_TITLE, _URL, _PUBLISHED))
    return Columns(title, url, published, reads)


def _position(header: Sequence[str], wanted: str) -> int | None:
    names = [_name(cell) for cell in header]
    for name in wanted.split():
        if names.count(name) > 1:
            heading = header[names.index(name)]
            raise ValueError(f"several columns are headed {heading!r}. Keep one of them.")
        if name in names:
            return names.index(name)
    return None


def _name(heading: str) -> str:
    return title_key(_NOTE.sub("", fold(heading)))

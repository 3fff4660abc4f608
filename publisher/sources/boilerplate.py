"""Removes boilerplate from inside an article: links to other articles, and contact details."""

import re
from itertools import takewhile

from lxml import etree

from publisher.domain.text import count_words, fold
from publisher.sources.figures import empty, text_in

_RELATED = re.compile(
    r"\W*(?:you (?:may|might) (?:also )?(?:like|enjoy|be interested in)"
    r"|(?:related|recommended|popular|similar|more)(?: (?:posts?|articles?|stories|news|reading))"
    r"|more (?:\w+ ){1,2}stories|related|recommended(?: for you)?|read (?:next|also|more)|also read"
    r"|most (?:read|popular)"
    r"|(?:相关|推荐|延伸|往期|热门)(?:阅读|文章|新闻|推荐|回顾|报道)|猜你喜欢"
    r"|[你您]可能(?:也|还)?(?:喜欢|感兴趣)(?:的文章)?)\s*(?::|\W*$)"
)
_LISTS = ("ul", "ol")
_MAX_TEASER_WORDS = 60
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[a-z0-9-]+\.)+[a-z]{2,}\b(?!:\w)", re.A | re.I)
_PHONE = re.compile(r"\+?\(?\d[\d ()-]{7,}\d")
_CONTACT = re.compile(
    r"contact|reach|correspond|e-?mail(?: ?:| \w+ at\b)|author|reporter|editor|write to|send tips"
    r"|邮箱|联系|邮件至|作者|记者|编辑|投稿",
    re.IGNORECASE,
)
_MAX_NAME_WORDS = 5
_CODE_OR_SENTENCE = re.compile(
    r"(?P<code>^(`{3,}+)(?s:.*?)(?:^\2|\Z))|(?:[^\n.!?。！？]|[.!?](?=\S))++[.!?。！？]? *",
    re.MULTILINE,
)


def remove_related(root: etree._Element) -> None:
    """Empty each label such as "You may also like", and the links under it, in place."""
    for label in list(root.iter("h2", "h3", "h4", "h5", "h6", "p", "div", "section")):
        if len(label) > 3 or not (found := _RELATED.match(text := fold(text_in(label)[:600]))):
            continue
        if text[found.end() :].strip():  # The headline is on the label's own line.
            teasers = [label] if _is_teaser(label) else []
        elif teasers := _teasers_after(label):
            teasers.append(label)
        for each in teasers:
            empty(each)


def remove_link_lists(root: etree._Element) -> None:
    """Empty, in place, each list that holds only links, with or without their dates."""
    for each in list(root.iter(*_LISTS)):
        rows = each.findall("li")
        if len(rows) > 1 and all(_is_only_a_link(row) for row in rows):
            empty(each)


def without_contacts(text: str) -> str:
    """Return the text without the sentences that only give someone's e-mail address."""
    if "@" not in text:
        return text
    kept = _CODE_OR_SENTENCE.sub(lambda found: "" if _is_contact(found) else found[0], text)
    return text if kept == text else re.sub(r"\n{3,}", "\n\n", kept.replace(" \n", "\n")).strip()


def _teasers_after(label: etree._Element) -> list[etree._Element]:
    """Return the links to other articles that follow a label, up to and including a first list."""
    following = list(takewhile(_is_teaser, label.itersiblings("*")))
    lists = [place for place, each in enumerate(following) if each.tag in _LISTS]
    return following[: lists[0] + 1] if lists else following


def _is_teaser(element: etree._Element) -> bool:
    """Return whether an element points to other articles: mostly links, or a list of short ones."""
    if element.tag not in _LISTS:
        return 2 * _count_linked_words(element) >= count_words(text_in(element))
    rows = element.findall("li")
    # "Recommended:" also heads lists of facts, which are not links.
    before = element.getprevious()
    is_sure = before is not None and bool(re.search("like|喜欢", text_in(before)[:40]))
    return all(
        (is_sure or _count_linked_words(row)) and count_words(text_in(row)) <= _MAX_TEASER_WORDS
        for row in rows
    )


def _count_linked_words(element: etree._Element) -> int:
    return sum(count_words(text_in(link)) for link in element.iter("a"))


def _is_only_a_link(row: etree._Element) -> bool:
    """Return whether a list item holds nothing but links and perhaps a date."""
    rest = text_in(row)
    for link in row.iter("a"):
        rest = rest.replace(text_in(link), "", 1)
    is_bare = re.fullmatch(r"\W*+(?:(?:\d{4}[-/.年])?\d\d[-/月]\d\d日?[\d\W]*)?", rest)
    return bool(is_bare and _count_linked_words(row))


def _is_contact(sentence: re.Match[str]) -> bool:
    """Return whether the matched sentence is only there to give an e-mail address."""
    rest, addresses = _EMAIL.subn(" ", sentence[0])
    if sentence["code"] or not addresses:
        return False
    rest = _PHONE.sub(" ", rest)
    if re.search(r"\d", rest):  # It states a figure too.
        return False
    is_sentence = sentence[0].rstrip().endswith((".", "。"))
    is_names = not is_sentence and count_words(rest) <= _MAX_NAME_WORDS * addresses
    return is_names or bool(_CONTACT.search(rest))

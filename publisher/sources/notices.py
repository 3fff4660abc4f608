"""Tells an article from the notice that a site shows in its place.

A notice can say anything, so the test is whether the text is about its title. A list of words
decides only where that cannot be told: the title is too short, or in another language.
"""

import re

from publisher.domain.text import count_words, detect_language, fold, title_key
from publisher.sources.headlines import key_terms, words_in

# Lengths are in Chinese characters or English words.
_MAX_WALL_LENGTH = 80
_MAX_NOTICE_LENGTH = 200
_MIN_TITLE_WORDS = 3
_STEM_LETTERS = 5  # Enough to match across endings and inside compounds.
_READ_CHARACTERS = 20_000

_WALL = re.compile(
    r"(?:enable|turn on) (?:javascript|js|cookies)|javascript is (?:disabled|required)"
    r"|(?:log|sign) ?in to (?:continue|read|view)|subscribe to (?:continue|read)"
    r"|(?:verify|verifying|confirm) (?:that )?you are (?:a )?human|are you a robot"
    r"|checking your browser|access denied|page not found"
    r"|(?:article|page|post|story) (?:has been|was) (?:removed|deleted)|no longer available"
    r"|请先?登录|登录后(?:查看|继续|阅读)|[启开][用启] ?javascript|环境异常|完成验证|输入验证码"
    r"|(?:页面|文章|内容)(?:不存在|已被?(?:发布者|作者)?删除)|无法查看"
)
# What a site says when it talks about itself.
_SITE_TALK = re.compile(
    r"\b(?:pages?|(?:web)?sites?|content|articles?|browsers?|javascript|cookies?|access|requests?"
    r"|accounts?|subscri\w+|(?:log|sign) ?in|verif\w+|captcha|(?:un)?available|errors?|blocked"
    r"|denied|forbidden|removed|deleted|maintenance|sorry|please|try again|your?"
    r"|domain|connection|owner|click|proceed(?:ing)?|redirect\w*)\b"
    r"|页面|网[站页]|首页|跳转|点击|内容|文章|浏览器?|访问|请求|[账帐]号|用户|登录|注册|验证|订阅|会员|删除"
    r"|违[规反]|无法|查看|异常|不存在|错误|维护|抱歉|稍后|客户端|[请您]"
)
_LINK = re.compile(r"https?://\S+")


def is_notice(text: str, title: str) -> bool:
    """Return whether the text is a login wall, error or the like instead of the titled article.

    The title may be empty.
    """
    title, heading = _LINK.sub(" ", fold(title)), title_key(title)
    lines = fold(text[:_READ_CHARACTERS]).splitlines()
    text = "\n".join(line for line in lines if title_key(line) != heading)
    length = count_words(text)
    is_wall = length <= _MAX_WALL_LENGTH and bool(_WALL.search(text))
    if is_wall and title.strip():  # It may name the article that it withholds.
        text = text.replace(title, " ")
    subject = _stems(_SITE_TALK.sub(" ", title))
    stems = _stems(text)
    shared = words_in({s for s in subject if s in stems or (len(s) == _STEM_LETTERS and s in text)})
    if is_wall:
        return shared < max(2, words_in(subject) / 2)
    if words_in(subject) >= _MIN_TITLE_WORDS and _script_of(title) == _script_of(text):
        return not shared or (shared < 2 and _is_about_the_site(text, length))
    return not shared and _is_about_the_site(text, length)


def _is_about_the_site(text: str, length: int) -> bool:
    """Return whether a short text is dense with words such as "browser", "login" and "error"."""
    words = len(set(_SITE_TALK.findall(text)))
    return length <= _MAX_NOTICE_LENGTH and words >= max(2, length / 25)


def _stems(text: str) -> set[str]:
    """Return the text's key terms, each cut to its first few letters."""
    pieces = re.findall(r"(?s).{1,250}(?!\w)|.{1,250}", text)  # `key_terms` reads a title's length.
    return {term[:_STEM_LETTERS] for piece in pieces for term in key_terms(piece) if term[1:]}


def _script_of(text: str) -> str:
    """Return the text's main writing system: "han", "latin" or "other"."""
    if detect_language(text) == "zh":
        return "han"
    letters = [character for character in text[:500] if character.isalpha()]
    return "latin" if 2 * sum(map(str.isascii, letters)) > len(letters) else "other"

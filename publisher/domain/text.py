"""Measures of text that work for Chinese and English alike."""

import re
import unicodedata
from collections.abc import Iterable
from functools import reduce
from typing import Literal

from publisher.i18n import keeps_translation, msg

Language = Literal["zh", "en"]
LANGUAGE_NAMES = {"zh": msg("Chinese"), "en": msg("English")}

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
HAN_CHARACTER = re.compile(f"[{HAN}]")
_WORD = re.compile(rf"[^\W_{HAN}]+(?:[.'][^\W_{HAN}]+)*[+#]*")
_HAN_RUN_OR_WORD = re.compile(f"([{HAN}]+)|{_WORD.pattern}")
# The second line reorders the text around it: U+202E shows "gpj.exe" as "exe.jpg".
_CONTROL = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)
# Matches before any full stop but the one in a name such as Volkswagen's ID. SPACE VIZZION.
NOT_IN_NAME = rf"(?!(?<=(?<![A-Za-z])ID)\. (?:[A-Z]{{3}}|Buzz|[\d{HAN}]))"
SOURCE_SENTENCE_END = re.compile(
    r"[。！？]++[”’」』）)\"]*+\s*"
    r"|(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs|No))(?<!\b(?:Mrs|Inc|e\.g|i\.e))"
    rf"{NOT_IN_NAME}[.!?][”’)\"']*+\s++(?![a-z])"
)


def fold(text: str) -> str:
    """Normalize text for comparison, removing differences of case and of full-width forms."""
    return unicodedata.normalize("NFKC", text).casefold()


@keeps_translation
def strip_controls(text: str) -> str:
    """Drop control characters, which terminals and browsers obey and XML and databases refuse."""
    return _CONTROL.sub("", text)


def escape_controls(json_text: str) -> str:
    """Escape the control characters in JSON text, so that no terminal obeys them."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


@keeps_translation
def one_line(text: str) -> str:
    """Drop control characters, and collapse all whitespace to single spaces."""
    return " ".join(strip_controls(text).split())


def shorten(text: str, limit: int) -> str:
    """Cut text to at most `limit` characters, with an ellipsis, and not inside a Latin word."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    if text[limit - 1].isascii() and text[limit - 1].isalnum():
        kept = re.sub(r"(?<=\W)[A-Za-z0-9]{1,20}$", "", kept)
    return kept.rstrip(" ,;:，、；：") + "…"


def shorten_to_sentences(text: str, limit: int) -> str:
    """Cut text after its last sentence that fits, unless that would leave very little."""
    if len(text) <= limit:
        return text
    ends = SOURCE_SENTENCE_END.finditer(text, 0, 2 * limit)
    cuts = (text[: found.end()].rstrip() for found in ends)
    fitting = [each for each in cuts if limit // 3 <= len(each) <= limit]
    return fitting[-1] if fitting else shorten(text, limit)


def tokenize(text: str) -> list[str]:
    """Split text into normalized search terms: words, and overlapping pairs of Chinese characters.

    The pairs stand in for words, with no need of a dictionary.
    """
    found: list[str] = []
    for match in _HAN_RUN_OR_WORD.finditer(fold(text)):
        run = match[1]
        if run and len(run) > 1:
            found.extend(run[start : start + 2] for start in range(len(run) - 1))
        else:
            found.append(match[0])
    return found


def title_key(title: str) -> str:
    """Normalize a title for matching, removing differences of case, spacing and punctuation."""
    return "".join(match[0] for match in _HAN_RUN_OR_WORD.finditer(fold(title))).replace("'", "")


def count_words(text: str) -> int:
    """Count a text's words as editors do: a Chinese character or an English word is one."""
    return len(HAN_CHARACTER.findall(text)) + len(_WORD.findall(text))


def parse_language(name: str) -> str:
    """Normalize a language's name or tag, such as `中文` or `en-GB`, to its code."""
    code = re.split("[-_]", name.lower())[0]
    if code in ("chinese", "中文", "简体中文", "cn"):
        return "zh"
    return "en" if code in ("english", "英文") else code


def detect_language(text: str) -> Language:
    """Return "zh" if a text has more Chinese characters than other words, else "en"."""
    return "zh" if len(HAN_CHARACTER.findall(text)) > len(_WORD.findall(text)) else "en"


def join_with_and(names: Iterable[object]) -> str:
    """Join one or more names as "a and b", in a message that can be translated."""
    return reduce(lambda a, b: msg("{first} and {second}", first=a, second=b), map(str, names))


def join_with_or(names: Iterable[object]) -> str:
    """Join one or more names as "a or b", in a message that can be translated."""
    return reduce(lambda a, b: msg("{first} or {second}", first=a, second=b), map(str, names))

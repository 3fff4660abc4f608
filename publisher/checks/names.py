"""Flags names of products, companies and works that no source contains."""

import re
import unicodedata
from collections.abc import Iterator

from publisher.checks.addresses import addresses_in
from publisher.checks.common_names import COMMON, IN_CHINESE
from publisher.checks.contract import CheckInput
from publisher.checks.quotation_marks import GAP
from publisher.checks.sentences import Sentence
from publisher.checks.wording import SearchableText, plain
from publisher.domain.flags import Flag
from publisher.domain.text import HAN_CHARACTER, Language

_LATIN = "A-Za-z0-9À-ÖØ-öø-ž"
_WORD = re.compile(rf"[{_LATIN}]++(?:(?:(?<=\d)\.|(?<=[A-Za-z])-)\d[{_LATIN}]*+)*+")
_TITLE = re.compile(r"《([^《》]{1,200}+)》")
_MODEL = re.compile(r"(?![vV]\d|(?:US|RMB|HK|FY|CNY|USD|Top|TOP)\d)(?:[a-z]+|.*[A-Z].*?)\d")
_OPENS = re.compile(rf"(?:^|[.!?:|“\"‘(—–{GAP}])[\W\d]*$")
_LABEL = re.compile(r"\*\*([^*]{1,80})\*\*(?:[:：]|$)|\*\*([^*]{1,80}[:：.])\*\*")
_PHRASE = re.compile(r"[A-Z][a-z]++(?:(?: (?:of|and|for|the|on)){0,2}[ -][A-Z][a-z]++)+")
_EDITIONS = ("pro", "max", "ultra", "plus", "mini", "air", "lite", "turbo", "flash", "nano", "se")
_ENDINGS = ("s", "es", "n", "an", "ian", "ese")


class _KnownNames:
    """Tells which names the sources contain, allowing for plurals, acronyms and translation."""

    def __init__(self, subject: CheckInput) -> None:
        addresses = (source.url or "" for source in subject.sources)
        text = "\n".join((*subject.support, *addresses))
        self.wording = SearchableText(text)
        self._initials = " ".join({_initials(phrase) for phrase in _PHRASE.findall(text)})
        self._acronyms = set(re.findall(r"[A-Z]{2,}", text))
        self._translated = {name for name, chinese in IN_CHINESE.items() if chinese in text}
        self._answers: dict[str, bool] = {}

    def has(self, word: str) -> bool:
        """Return whether the word is common or in the sources in some form. Caches the answer."""
        if word not in self._answers:
            self._answers[word] = self._look_up(word)
        return self._answers[word]

    def has_acronym_of(self, phrase: str) -> bool:
        """Return whether the sources contain the phrase's initials as an acronym."""
        return _initials(phrase) in self._acronyms

    def _look_up(self, word: str) -> bool:
        """Compute `has` without the cache."""
        key = plain(word)
        if {key, key.removesuffix("s")} & COMMON or key in self._translated:
            return True
        forms = {key, f"{key}s", *(key.removesuffix(end) for end in _ENDINGS if len(key) > 3)}
        return word in self._initials or any(form in self.wording for form in forms)


def unsupported_names(subject: CheckInput) -> Iterator[Flag]:
    """Flag each name of a product, company, person or work that no source mentions."""
    known = _KnownNames(subject)
    for sentence in subject.sentences:
        for name in _unknown_names(sentence, known, subject.languages_behind(sentence)):
            yield subject.flag("name", sentence, f"No source mentions “{name}”.", name)


def _unknown_names(
    sentence: Sentence, known: _KnownNames, languages: set[Language]
) -> Iterator[str]:
    """Yield the names and titles in a sentence that the sources do not contain."""
    text = sentence.text
    for address in sorted(set(addresses_in(text)), key=len, reverse=True):
        text = text.replace(address, GAP)
    for title in _TITLE.findall(text):
        may_be_translated = "en" in languages and HAN_CHARACTER.search(title)
        if not may_be_translated and title not in known.wording:
            yield title
    text = unicodedata.normalize("NFKC", _TITLE.sub(GAP, text))
    in_chinese = bool(HAN_CHARACTER.search(text))
    # Headings capitalise any word, and English spells a Chinese source's names its own way.
    capitals_tell = sentence.place not in ("title", "heading", "row") and "zh" not in languages
    label = _LABEL.match(sentence.raw)
    spelled_out = [each.span() for each in _PHRASE.finditer(text) if known.has_acronym_of(each[0])]
    excused = {at for span in spelled_out for at in range(*span)}
    spans: list[tuple[int, int]] = []
    previous = None
    for found in _WORD.finditer(text):
        word, (start, end) = found[0], found.span()
        opens = _OPENS.search(text[max(0, start - 8) : start]) or (label and end < label.end() - 3)
        is_name = _is_coined(word) or (
            word[0].isupper() and len(word) > 1 and (in_chinese or (capitals_tell and not opens))
        )
        is_cut_short = text.startswith("...", end) and known.wording.end_of(word, cut=True)
        if is_name and start not in excused and not is_cut_short and not known.has(word):
            joins = spans and text[spans[-1][1] : start] == " "
            spans.append((spans.pop()[0] if joins else start, end))
        elif previous and _is_unknown_edition(previous, found, known):
            spans.append((previous.start(), end))
        previous = found
    yield from (text[start:end] for start, end in spans)


def _is_coined(word: str) -> bool:
    """Return whether a word is a name by its form: CamelCase, a mixed acronym or a model number."""
    if word[0].isdigit():
        return False
    has_inner_capital = word[1:] != word[1:].lower() and not word.removesuffix("s").isupper()
    return has_inner_capital or bool(_MODEL.match(word))


def _is_unknown_edition(name: re.Match[str], edition: re.Match[str], known: _KnownNames) -> bool:
    """Return whether a known product is followed by an edition that no source gives it.

    "Pixel Ultra" is not supported by "Pixel Pro" and "Galaxy Ultra".
    """
    if edition[0].islower() or edition[0].lower() not in _EDITIONS:
        return False
    if name.string[name.end() : edition.start()] != " " or name[0].islower():
        return False
    is_product = name[0].lower() not in COMMON and name[0] in known.wording
    return is_product and f"{name[0]} {edition[0]}" not in known.wording


def _initials(phrase: str) -> str:
    return "".join(filter(str.isupper, phrase))

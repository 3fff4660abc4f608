"""The product's own messages, which are made and stored in English, as an editor reads them.

Each file in `zh/` maps `[sentences]` to Chinese, and `[parts]`, which apply only inside a blank.
`advice.toml` rewords, or with "" leaves out, advice that is meant for the command line.

`{name}` is a blank that stays as it is, and `{name:t}` one that is translated in turn. `|` matches
nothing: it marks where the source joins two strings, for the test that looks them up there.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from publisher.domain.text import Language

FOLDER = Path(__file__).parent
BLANK = re.compile(r"\{(\w+)(:t)?\}")
_MAX_SENTENCE_LENGTH = 1000
_MAX_DEPTH = 6
# A full stop inside quotation marks or brackets ends no sentence of ours.
_ASIDE_OR_GAP = re.compile(
    r"“(?:[^“”\n]|“[^“”\n]*”)*”|\((?:[^()\n]|\([^()\n]*\))*\)|(?P<gap>(?<=[.!?])\s+|\n)"
)


@dataclass(frozen=True)
class Piece:
    text: str
    blank: bool = False  # it came from a feed, a model or a person


@dataclass(frozen=True)
class _Pattern:
    english: str
    wording: str

    @cached_property
    def literals(self) -> list[str]:
        return BLANK.split(self.english)[::3]

    @cached_property
    def blanks(self) -> dict[str, bool]:
        """Whether each is translated in turn."""
        return {name: bool(nested) for name, nested in BLANK.findall(self.english)}

    def filled_from(self, sentence: str) -> dict[str, str] | None:
        if not all(literal in sentence for literal in self.literals):
            return None
        found = re.fullmatch("(.+?)".join(map(re.escape, self.literals)), sentence)
        # An opening blank must not swallow a label such as "blog: ".
        if not found or (not self.literals[0] and ": " in found[1]):
            return None
        return dict(zip(self.blanks, found.groups(), strict=True))


def reworded(message: str, language: Language) -> str:
    return "".join(piece.text for piece in pieces(message, language))


def pieces(message: str, language: Language) -> list[Piece]:
    """Sentence by sentence. What no pattern knows stays as it is."""
    found: list[Piece] = []
    for gap, sentence in _sentences(message):
        known = _worded(sentence, language, 0)
        if known == []:
            continue
        if found and not (gap == " " and found[-1].text.endswith("。")):
            found.append(Piece(gap))
        found += known or [Piece(sentence)]
    return found


def _sentences(message: str) -> Iterator[tuple[str, str]]:
    """Each with the space before it."""
    start, gap = 0, ""
    for found in _ASIDE_OR_GAP.finditer(message):
        if found["gap"]:
            yield gap, message[start : found.start()]
            start, gap = found.end(), found["gap"]
    yield gap, message[start:]


def _worded(sentence: str, language: Language, depth: int) -> list[Piece] | None:
    if len(sentence) > _MAX_SENTENCE_LENGTH or depth > _MAX_DEPTH:
        return None
    for pattern in _patterns(language, inside=depth > 0):
        if (values := pattern.filled_from(sentence)) is None:
            continue
        found: list[Piece] = []
        for place, part in enumerate(re.split(r"\{(\w+)\}", pattern.wording)):
            if place % 2:
                inner = pattern.blanks[part] and _worded(values[part], language, depth + 1)
                found += inner or [Piece(values[part], blank=True)]
            elif part:
                found.append(Piece(part))
        return found
    label, colon, rest = sentence.partition(": ")
    if colon and (inner := _worded(rest, language, depth + 1)):
        return [Piece(label, blank=True), Piece("：" if language == "zh" else colon), *inner]
    return None


@cache
def _patterns(language: Language, *, inside: bool) -> list[_Pattern]:
    """Those that open with words come first, as they may enclose others; then the most exact."""
    known = dict(read(FOLDER / "advice.toml")["sentences"])
    for path in sorted((FOLDER / language).glob("*.toml")):
        known |= read(path)["sentences"] | (read(path).get("parts", {}) if inside else {})
    found = [_Pattern(english.replace("|", ""), wording) for english, wording in known.items()]
    return sorted(found, key=lambda each: (not each.literals[0], -len("".join(each.literals))))


@cache
def read(path: Path) -> Mapping[str, dict[str, str]]:
    return tomllib.loads(path.read_text("utf-8"))

"""Rewrites an edited block: unchanged sentences as typed, the rest with citations restored."""

import re
from collections.abc import Iterator, Mapping, Set

from publisher.domain.posts import Post
from publisher.domain.text import one_line
from publisher.render.escaping import escape_text, format_link
from publisher.render.markdown import node_text, parse
from publisher.render.published import number_sources
from publisher.render.reading_back.alignment import rendered_from
from publisher.render.reading_back.conversion import SHOWN_MARK
from publisher.render.reading_back.leaves import (
    Leaf,
    cells_of,
    gist,
    passages_of,
    reading,
    sentences_of,
)

# The first group is what holds no mark: an escape, code, or a link's address.
_MARK = re.compile(rf"(\\.|(`+).+?\2(?!`)|\]\([^)]*\))|(?:{SHOWN_MARK}(?!\())+")
_GAP = re.compile(r"(?P<hard>(?: {2,}|\\)\n)\s*\Z|\s+\Z")


class Wording:
    """Restores the typed Markdown, citation marks and links in text edited at a destination."""

    def __init__(
        self, post: Post, typed: Mapping[Leaf, Leaf], kept: Set[Leaf | None], markup_matters: bool
    ) -> None:
        """Index the article's sentences, sources and links.

        `typed` gives the article's own leaf for each rendered one; `kept` were not changed.
        """
        self._kept = kept
        self._markup_matters = markup_matters
        self._sources = {shown: source for source, shown in number_sources(post).items()}
        self._sentences = {
            ours: list(self._pair_sentences(ours, own)) for ours, own in typed.items()
        }
        nodes = list(parse(post.content.markdown).walk())
        words = " ".join(node.content for node in nodes if node.type == "text")
        self._not_marks = set(re.findall(SHOWN_MARK, words))
        links = [(one_line(node_text(n)), str(n.attrs["href"])) for n in nodes if n.type == "link"]
        shown = " ".join(reading(text, False) for leaf in typed for text in passages_of(leaf))
        self._footnotes = [
            (label, found[1], address)
            for label, address in ([] if markup_matters else links)
            if label and (found := re.search(rf"{re.escape(label)}\[(\d+)\]", shown))
        ]

    def _pair_sentences(self, ours: Leaf, own: Leaf) -> Iterator[tuple[str, str]]:
        """Yield each rendered sentence's canonical text with the sentence as it was typed."""
        rendered, typed = (
            [sentence for passage in passages_of(leaf) for sentence in sentences_of(passage)]
            for leaf in (ours, own)
        )
        gists = [gist(sentence) for sentence in typed], [gist(sentence) for sentence in rendered]
        for index, source in rendered_from(*gists).items():
            if gists[0][source] == gists[1][index] or len(rendered) == len(typed):
                yield reading(rendered[index], self._markup_matters), typed[source]

    def of(self, theirs: Leaf, was: Leaf | None) -> str:
        """Return the Markdown for an edited leaf, with its unchanged sentences as typed.

        Sentences are sought first in the rendered leaf that it `was`, then in any.
        """
        likeliest = sorted(self._sentences, key=lambda leaf: (leaf is not was, leaf in self._kept))
        known = [pair for leaf in likeliest for pair in self._sentences[leaf]]
        if theirs.kind == "table":
            head, rule, *rows = theirs.text.split("\n")
            cells = [
                [self._restore_sentences(c, known) for c in cells_of(row)] for row in (head, *rows)
            ]
            head, *rows = (f"| {' | '.join(row)} |" for row in cells)
            return "\n".join([head, rule, *rows])
        return self._restore_sentences(theirs.text, known) if passages_of(theirs) else theirs.text

    def _restore_sentences(self, passage: str, known: list[tuple[str, str]]) -> str:
        """Give each `known` sentence its typed form, and restore links and marks in the rest."""
        written = ""
        for sentence in sentences_of(passage):
            read = reading(sentence, self._markup_matters)
            if pair := next((pair for pair in known if pair[0] == read), None):
                known.remove(pair)
                known.append(pair)  # A sentence that stands twice may cite two passages.
                written += _with_trailing_space(pair[1], sentence)
            else:
                written += _MARK.sub(self._restore_citation, self._restore_links(sentence))
        return written

    def _restore_links(self, sentence: str) -> str:
        """Turn back into links what WeChat shows as a link's words and a footnote's number."""
        for label, number, address in self._footnotes:
            link = format_link(label, address)
            shown = rf"([*~`]*){re.escape(escape_text(label))}\1\[{number}\]"
            if found := re.search(shown, sentence):
                sentence = sentence.replace(found[0], link)
        return sentence

    def _restore_citation(self, found: re.Match[str]) -> str:
        """Turn a shown number such as `[1]` back into its `[S…]` mark, or its footnote's link."""
        if found[1] or found[0] in self._not_marks:
            return found[0]
        addresses = {int(number): address for _, number, address in self._footnotes}
        marks = ""
        for number in map(int, re.findall(r"\d+", found[0])):
            if number in self._sources:
                marks += f"[S{self._sources[number]}]"
            elif number in addresses:
                marks += f" ({format_link(addresses[number], addresses[number])})"
            else:
                return found[0]
        return marks


def _with_trailing_space(typed: str, theirs: str) -> str:
    """Return the typed sentence, ending as the edited one does if they broke or joined the line."""
    own, gap = (_GAP.search(sentence) for sentence in (typed, theirs))
    if own and gap and bool(own["hard"]) == bool(gap["hard"]):
        return typed
    return (typed[: own.start()] if own else typed) + (gap[0] if gap else "")

"""Writes the merged article, keeping the typed sentences, citations and layout where it can."""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace

from publisher.domain.posts import OutgoingPost
from publisher.domain.text import one_line
from publisher.render.escaping import choose_backticks, escape_text, format_link
from publisher.render.markdown import node_text, parse, split_lines
from publisher.render.published import number_sources
from publisher.render.reading_back.conversion import CITATION_NUMBER
from publisher.render.reading_back.leaves import (
    Leaf,
    canonical_text,
    letters_only,
    list_inline_texts,
    match_rendered,
    split_cells,
    split_inline_sentences,
    split_leaves,
)

# The first group is what holds no mark: an escape, code, or a link's address.
_MARK = re.compile(rf"(\\.|(`+).+?\2(?!`)|\]\([^)]*\))|(?:{CITATION_NUMBER}(?!\())+")
_GAP = re.compile(r"(?P<hard>(?: {2,}|\\)\n)\s*\Z|\s+\Z")

_TITLE = re.compile(r"""\s+(?:"(?:[^"\\]|\\.)*"|'[^']*')(?=\s*\))""")
_NUMBER = re.compile(r"\d+(?=[.)]\s*$)")
_LAST_MARKER = re.compile(r"(?:[-+*]|\d+[.)])\s+$")


class SentenceRestorer:
    """Restores the typed Markdown, citation marks and links in text edited at a destination."""

    def __init__(
        self,
        post: OutgoingPost,
        typed: Mapping[Leaf, Leaf],
        kept: Set[Leaf | None],
        markup_matters: bool,
    ) -> None:
        """Index the article's sentences, sources and links.

        `typed` gives the article's own leaf for each rendered one; `kept` were not changed.
        """
        self._kept = kept
        self._markup_matters = markup_matters
        self._sources = {shown: source for source, shown in number_sources(post).items()}
        self._sentences = {
            rendered: list(self._pair_sentences(rendered, original))
            for rendered, original in typed.items()
        }
        nodes = list(parse(post.content.markdown).walk())
        words = " ".join(node.content for node in nodes if node.type == "text")
        self._literal_numbers = set(re.findall(CITATION_NUMBER, words))
        links = [(one_line(node_text(n)), str(n.attrs["href"])) for n in nodes if n.type == "link"]
        shown = " ".join(
            canonical_text(text, False) for leaf in typed for text in list_inline_texts(leaf)
        )
        self._footnotes = [
            (label, found[1], address)
            for label, address in ([] if markup_matters else links)
            if label and (found := re.search(rf"{re.escape(label)}\[(\d+)\]", shown))
        ]

    def _pair_sentences(self, rendered: Leaf, original: Leaf) -> Iterator[tuple[str, str]]:
        """Yield each rendered sentence's canonical text with the sentence as it was typed."""
        shown, typed = (
            [
                sentence
                for passage in list_inline_texts(leaf)
                for sentence in split_inline_sentences(passage)
            ]
            for leaf in (rendered, original)
        )
        letters = (
            [letters_only(sentence) for sentence in typed],
            [letters_only(sentence) for sentence in shown],
        )
        for index, source in match_rendered(*letters).items():
            if letters[0][source] == letters[1][index] or len(shown) == len(typed):
                yield canonical_text(shown[index], self._markup_matters), typed[source]

    def restore(self, edited: Leaf, was: Leaf | None) -> str:
        """Return the Markdown for an edited leaf, with its unchanged sentences as typed.

        Sentences are sought first in `was`, the rendered leaf that it came from, then in any.
        """
        likeliest = sorted(self._sentences, key=lambda leaf: (leaf is not was, leaf in self._kept))
        known = [pair for leaf in likeliest for pair in self._sentences[leaf]]
        if edited.kind == "table":
            head, rule, *rows = edited.text.split("\n")
            cells = [
                [self._restore_sentences(c, known) for c in split_cells(row)]
                for row in (head, *rows)
            ]
            head, *rows = (f"| {' | '.join(row)} |" for row in cells)
            return "\n".join([head, rule, *rows])
        return (
            self._restore_sentences(edited.text, known)
            if list_inline_texts(edited)
            else edited.text
        )

    def _restore_sentences(self, passage: str, known: list[tuple[str, str]]) -> str:
        """Give each `known` sentence its typed form, and restore links and marks in the rest."""
        written = ""
        for sentence in split_inline_sentences(passage):
            read = canonical_text(sentence, self._markup_matters)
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
        if found[1] or found[0] in self._literal_numbers:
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


def _with_trailing_space(typed: str, edited: str) -> str:
    """Return the typed sentence, ending as the edited one does if they broke or joined the line."""
    original, gap = (_GAP.search(sentence) for sentence in (typed, edited))
    if original and gap and bool(original["hard"]) == bool(gap["hard"]):
        return typed
    return (typed[: original.start()] if original else typed) + (gap[0] if gap else "")


@dataclass(frozen=True)
class MergedLeaf:
    """One block of the merged article: as edited, and as it was rendered and typed."""

    edited: Leaf
    rendered: Leaf | None = None  # what it was when rendered
    original: Leaf | None = None  # what it was when typed
    unchanged: bool = False
    caption: str | None = None  # of a picture, if they changed it

    @property
    def kept_original(self) -> Leaf | None:
        """The typed leaf, if it is still the same kind of thing at the same depth."""
        if not self.rendered or not self.original:
            return None
        alike = (
            self.edited.shape == self.rendered.shape
            and self.original.is_item >= self.edited.is_item
        )
        return self.original if self.unchanged or alike else None


class MergedArticleWriter:
    """Writes merged leaves as Markdown, keeping the typed layout wherever it still applies."""

    def __init__(
        self,
        source: str,
        after: str,
        original: list[Leaf],
        parts: list[MergedLeaf],
        markup_matters: bool,
    ) -> None:
        self._lines, self._after = split_lines(source), after
        self._parts, self._markup_matters = parts, markup_matters
        self._previous = dict(zip(original, [None, *original], strict=False))
        # What stands before each leaf and shows nothing, such as the definitions of links.
        ends = [0, *(leaf.end for leaf in original)]
        self._lines_above = {
            leaf: self._lines[end : leaf.start] for leaf, end in zip(original, ends, strict=False)
        }
        self._tail = self._lines[ends[-1] :]

    def write(self, restorer: SentenceRestorer) -> str:
        """Return the whole merged article as Markdown, its link definitions included."""
        lines: list[str] = []
        previous = ""
        for index, part in enumerate(self._parts):
            prefix = self._choose_prefix(index, previous)
            lines += self._lines_before(index, previous, prefix)
            lines += self._leaf_lines(part, prefix, restorer)
            previous = prefix
        for unseen in (*self._lines_above.values(), self._tail, self._remote_link_definitions()):
            if re.search(r"\w", text := "\n".join(unseen).strip("\n")):
                lines += ["", text]
        return "\n".join(lines).strip("\n") + "\n"

    def _leaf_lines(self, part: MergedLeaf, prefix: str, restorer: SentenceRestorer) -> list[str]:
        """Return a leaf's lines: as typed if it is unchanged, or else with its edits."""
        original = part.kept_original
        if original and part.unchanged and part.caption is None and prefix == original.prefix:
            return self._lines[original.start : original.end]
        if original and part.unchanged:
            leaf = original
        else:
            leaf = _with_typed_details(
                replace(part.edited, text=restorer.restore(part.edited, part.rendered)), original
            )
        if part.caption is not None:
            title = ' "' + escape_text(part.caption).replace('"', "&quot;") + '"'
            untitled = _TITLE.sub("", leaf.text, count=1)
            at = untitled.index(")", untitled.index("]("))
            leaf = replace(leaf, text=untitled[:at] + title * bool(part.caption) + untitled[at:])
        return _format_leaf(leaf, prefix)

    def _remote_link_definitions(self) -> list[str]:
        """Return the lines of the edited Markdown that define links."""
        shown = {at for leaf in split_leaves(self._after) for at in range(leaf.start, leaf.end)}
        lines = enumerate(split_lines(self._after))
        return [line for at, line in lines if at not in shown and "]:" in line]

    def _choose_prefix(self, index: int, previous: str) -> str:
        """Return the quote marks, indent and list marker to write before the leaf at `index`."""
        part = self._parts[index]
        original = part.kept_original
        prefix = original.prefix if original else self._new_prefix(index, previous)
        number = _NUMBER.search(part.edited.prefix)
        if number and not (
            original and part.rendered and part.rendered.prefix == part.edited.prefix
        ):
            prefix = _NUMBER.sub(number[0], prefix)
        # An indent that has lost its list would make code.
        return prefix.lstrip() if not previous and original and original.within else prefix

    def _new_prefix(self, index: int, previous: str) -> str:
        """Choose a new or moved leaf's prefix, so that it joins its neighbours' list or quote."""
        edited = self._parts[index].edited
        for side in (reversed(self._parts[:index]), self._parts[index + 1 :]):
            for other in side if edited.within else ():
                if not other.edited.within:
                    break
                if other.kept_original and other.edited.shape == edited.shape:
                    return other.kept_original.prefix
        earlier = self._parts[index - 1] if index else None
        if earlier and edited.is_item and previous.strip("> "):
            nested = not self._markup_matters and edited.within == ("+",) != earlier.edited.within
            if nested or edited.within[:-1] == earlier.edited.within:
                marker = _LAST_MARKER.search(edited.prefix)
                return _continuation_prefix(previous) + (
                    marker[0].replace("+", "-") if marker else ""
                )
        later = next((p.kept_original for p in self._parts[index + 1 :] if p.kept_original), None)
        quoted = earlier and earlier.original and later and earlier.original.block == later.block
        if quoted and not self._markup_matters and not edited.within and ">" in previous:
            return _continuation_prefix(previous)
        return edited.prefix

    def _lines_before(self, index: int, previous: str, prefix: str) -> list[str]:
        """Return the lines to put between the leaf at `index` and the one before it."""
        part, earlier = self._parts[index], self._parts[index - 1] if index else None
        original = part.kept_original
        if earlier is None:
            return (
                self._lines_above.pop(original) if original and not self._previous[original] else []
            )
        if original and earlier.kept_original and self._previous[original] is earlier.kept_original:
            same_kind = all(
                p.rendered and p.edited.kind == p.rendered.kind for p in (part, earlier)
            )
            if (part.unchanged and earlier.unchanged) or same_kind:
                return self._lines_above.pop(original)
        items = prefix.strip("> \t") and previous.strip("> \t")
        apart = original and earlier.kept_original and original.block != earlier.kept_original.block
        if (
            items
            and not apart
            and not _starts_another_list(previous, prefix)
            and self._is_tight(index)
        ):
            return []
        together = part.edited.block == earlier.edited.block or not self._markup_matters
        quotes = re.match(r"[> ]*>", _continuation_prefix(prefix))
        return [
            quotes[0]
            if together and quotes and _continuation_prefix(previous).startswith(quotes[0])
            else ""
        ]

    def _is_tight(self, index: int) -> bool:
        """Return whether no blank line was typed between the list items nearest to this one."""
        near = sorted(range(len(self._parts)), key=lambda at: abs(at - index))
        for original in filter(None, (self._parts[at].kept_original for at in near[:5])):
            if (
                original.is_item
                and (before := self._previous[original])
                and before.block == original.block
            ):
                return before.end == original.start
        return True


def _with_typed_details(leaf: Leaf, original: Leaf | None) -> Leaf:
    """Give an edited leaf back its typed heading level, code language or column alignment."""
    if not original or original.kind != leaf.kind:
        return leaf
    if leaf.kind == "table":
        rows, rule = leaf.text.split("\n"), original.text.split("\n")[1]
        if len(re.findall("-+", rule)) == len(re.findall("-+", rows[1])):
            return replace(leaf, text="\n".join([rows[0], rule, *rows[2:]]))
    return replace(leaf, level=original.level, language=leaf.language or original.language)


def _starts_another_list(previous: str, prefix: str) -> bool:
    """Return whether two list prefixes have different markers at the same depth."""
    one, other = (re.sub(r"\d", "", each).rstrip() for each in (previous, prefix))
    return one != other and len(one) == len(other)


def _continuation_prefix(prefix: str) -> str:
    """Return the prefix for a block's later lines: list markers become spaces, and `>` stays."""
    return re.sub(r"[^>\s]", " ", prefix)


def _format_leaf(leaf: Leaf, prefix: str) -> list[str]:
    """Return a leaf's lines of Markdown, with its prefix and any fence or heading marks."""
    lines = leaf.text.split("\n")
    if leaf.kind == "code":
        fence = choose_backticks(leaf.text, 3)
        lines = [fence + leaf.language.replace("`", ""), *lines, fence]
    elif leaf.kind == "heading":
        lines = ["#" * leaf.level + " " + " ".join(line.strip() for line in lines)]
    elif leaf.kind == "paragraph":
        lines = [_escape_block_start(line.lstrip()) for line in lines]
    return [prefix + lines[0], *(_continuation_prefix(prefix) + line for line in lines[1:])]


def _escape_block_start(line: str) -> str:
    """Escape a line's first word if the line would otherwise not parse as a paragraph.

    A sentence that has come to start a line may look like a list item or a heading.
    """
    if all(block.type == "paragraph" for block in parse(line).children):
        return line
    return re.sub(r"^\S+", lambda found: escape_text(found[0]), line)

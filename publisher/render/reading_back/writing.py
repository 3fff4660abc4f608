"""Lays the leaves of the result out as Markdown, in the way that the article was typed."""

import re
from dataclasses import dataclass, replace

from publisher.render.escaping import choose_backticks, escape_text
from publisher.render.markdown import parse, split_lines
from publisher.render.reading_back.leaves import Leaf, leaves_of
from publisher.render.reading_back.wording import Wording

_TITLE = re.compile(r"""\s+(?:"(?:[^"\\]|\\.)*"|'[^']*')(?=\s*\))""")
_NUMBER = re.compile(r"\d+(?=[.)]\s*$)")
_LAST_MARKER = re.compile(r"(?:[-+*]|\d+[.)])\s+$")


@dataclass(frozen=True)
class MergedLeaf:
    """One block of the merged article: as edited, and as it was rendered and typed."""

    theirs: Leaf
    ours: Leaf | None = None  # what it was when rendered
    own: Leaf | None = None  # what it was when typed
    same: bool = False
    caption: str | None = None  # of a picture, if they changed it

    @property
    def in_place(self) -> Leaf | None:
        """The typed leaf, if it is still the same kind of thing at the same depth."""
        if not self.ours or not self.own:
            return None
        alike = self.theirs.shape == self.ours.shape and self.own.is_item >= self.theirs.is_item
        return self.own if self.same or alike else None


class MarkdownWriter:
    """Writes merged leaves as Markdown, keeping the typed layout wherever it still applies."""

    def __init__(
        self,
        source: str,
        after: str,
        own: list[Leaf],
        parts: list[MergedLeaf],
        markup_matters: bool,
    ) -> None:
        self._lines, self._after = split_lines(source), after
        self._parts, self._markup_matters = parts, markup_matters
        self._follows = dict(zip(own, [None, *own], strict=False))
        # What stands before each leaf and shows nothing, such as the definitions of links.
        ends = [0, *(leaf.end for leaf in own)]
        self._leads = {
            leaf: self._lines[end : leaf.start] for leaf, end in zip(own, ends, strict=False)
        }
        self._tail = self._lines[ends[-1] :]

    def document(self, wording: Wording) -> str:
        """Return the whole merged article as Markdown, its link definitions included."""
        lines: list[str] = []
        previous = ""
        for index, part in enumerate(self._parts):
            prefix = self._choose_prefix(index, previous)
            lines += self._lines_before(index, previous, prefix)
            lines += self._leaf_lines(part, prefix, wording)
            previous = prefix
        for unseen in (*self._leads.values(), self._tail, self._remote_link_definitions()):
            if re.search(r"\w", text := "\n".join(unseen).strip("\n")):
                lines += ["", text]
        return "\n".join(lines).strip("\n") + "\n"

    def _leaf_lines(self, part: MergedLeaf, prefix: str, wording: Wording) -> list[str]:
        """Return a leaf's lines: as typed if it is unchanged, or else with its edits."""
        own = part.in_place
        if own and part.same and part.caption is None and prefix == own.prefix:
            return self._lines[own.start : own.end]
        if own and part.same:
            leaf = own
        else:
            leaf = _with_typed_details(
                replace(part.theirs, text=wording.of(part.theirs, part.ours)), own
            )
        if part.caption is not None:
            title = ' "' + escape_text(part.caption).replace('"', "&quot;") + '"'
            untitled = _TITLE.sub("", leaf.text, count=1)
            at = untitled.index(")", untitled.index("]("))
            leaf = replace(leaf, text=untitled[:at] + title * bool(part.caption) + untitled[at:])
        return _format_leaf(leaf, prefix)

    def _remote_link_definitions(self) -> list[str]:
        """Return the lines of the edited Markdown that define links."""
        shown = {at for leaf in leaves_of(self._after) for at in range(leaf.start, leaf.end)}
        lines = enumerate(split_lines(self._after))
        return [line for at, line in lines if at not in shown and "]:" in line]

    def _choose_prefix(self, index: int, previous: str) -> str:
        """Return the quote marks, indent and list marker to write before the leaf at `index`."""
        part = self._parts[index]
        own = part.in_place
        prefix = own.prefix if own else self._new_prefix(index, previous)
        number = _NUMBER.search(part.theirs.prefix)
        if number and not (own and part.ours and part.ours.prefix == part.theirs.prefix):
            prefix = _NUMBER.sub(number[0], prefix)
        # An indent that has lost its list would make code.
        return prefix.lstrip() if not previous and own and own.within else prefix

    def _new_prefix(self, index: int, previous: str) -> str:
        """Choose a new or moved leaf's prefix, so that it joins its neighbours' list or quote."""
        theirs = self._parts[index].theirs
        for side in (reversed(self._parts[:index]), self._parts[index + 1 :]):
            for other in side if theirs.within else ():
                if not other.theirs.within:
                    break
                if other.in_place and other.theirs.shape == theirs.shape:
                    return other.in_place.prefix
        earlier = self._parts[index - 1] if index else None
        if earlier and theirs.is_item and previous.strip("> "):
            nested = not self._markup_matters and theirs.within == ("+",) != earlier.theirs.within
            if nested or theirs.within[:-1] == earlier.theirs.within:
                marker = _LAST_MARKER.search(theirs.prefix)
                return _continuation_prefix(previous) + (
                    marker[0].replace("+", "-") if marker else ""
                )
        later = next((p.in_place for p in self._parts[index + 1 :] if p.in_place), None)
        quoted = earlier and earlier.own and later and earlier.own.block == later.block
        if quoted and not self._markup_matters and not theirs.within and ">" in previous:
            return _continuation_prefix(previous)
        return theirs.prefix

    def _lines_before(self, index: int, previous: str, prefix: str) -> list[str]:
        """Return the lines to put between the leaf at `index` and the one before it."""
        part, earlier = self._parts[index], self._parts[index - 1] if index else None
        own = part.in_place
        if earlier is None:
            return self._leads.pop(own) if own and not self._follows[own] else []
        if own and earlier.in_place and self._follows[own] is earlier.in_place:
            same_kind = all(p.ours and p.theirs.kind == p.ours.kind for p in (part, earlier))
            if (part.same and earlier.same) or same_kind:
                return self._leads.pop(own)
        items = prefix.strip("> \t") and previous.strip("> \t")
        apart = own and earlier.in_place and own.block != earlier.in_place.block
        if (
            items
            and not apart
            and not _starts_another_list(previous, prefix)
            and self._is_tight(index)
        ):
            return []
        together = part.theirs.block == earlier.theirs.block or not self._markup_matters
        quotes = re.match(r"[> ]*>", _continuation_prefix(prefix))
        return [
            quotes[0]
            if together and quotes and _continuation_prefix(previous).startswith(quotes[0])
            else ""
        ]

    def _is_tight(self, index: int) -> bool:
        """Return whether no blank line was typed between the list items nearest to this one."""
        near = sorted(range(len(self._parts)), key=lambda at: abs(at - index))
        for own in filter(None, (self._parts[at].in_place for at in near[:5])):
            if own.is_item and (before := self._follows[own]) and before.block == own.block:
                return before.end == own.start
        return True


def _with_typed_details(leaf: Leaf, own: Leaf | None) -> Leaf:
    """Give an edited leaf back its typed heading level, code language or column alignment."""
    if not own or own.kind != leaf.kind:
        return leaf
    if leaf.kind == "table":
        rows, rule = leaf.text.split("\n"), own.text.split("\n")[1]
        if len(re.findall("-+", rule)) == len(re.findall("-+", rows[1])):
            return replace(leaf, text="\n".join([rows[0], rule, *rows[2:]]))
    return replace(leaf, level=own.level, language=leaf.language or own.language)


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

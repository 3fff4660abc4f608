"""Finds figures: images on a line of their own, with or without blank lines around them."""

from collections.abc import Sequence

from markdown_it.tree import SyntaxTreeNode


def lines_apart(paragraph: SyntaxTreeNode) -> list[list[SyntaxTreeNode]]:
    """Split a paragraph's inline nodes into runs of text and images that have a line alone."""
    lines: list[list[SyntaxTreeNode]] = [[]]
    breaks = []
    for span in paragraph.children[0].children:
        if span.type in ("softbreak", "hardbreak"):
            breaks.append(span)
            lines.append([])
        else:
            lines[-1].append(span)
    runs = lines[:1]
    for line_break, line in zip(breaks, lines[1:], strict=True):
        if picture_in(line) or picture_in(runs[-1]):
            runs.append(line)
        else:
            runs[-1] += [line_break, *line]
    return runs


def picture_in(spans: Sequence[SyntaxTreeNode]) -> SyntaxTreeNode | None:
    """Return the image, linked or not, if these inline nodes hold nothing else."""
    if len(spans) != 1:
        return None
    if spans[0].type == "link":
        return picture_in(spans[0].children)
    return spans[0] if spans[0].type == "image" else None

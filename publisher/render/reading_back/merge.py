"""Carries the difference between two renderings over to the Markdown that was typed."""

import re
from dataclasses import replace

from publisher.domain.posts import Post
from publisher.domain.text import one_line
from publisher.render.escaping import escape_text
from publisher.render.reading_back.alignment import rendered_from, replaced, reworded, unchanged
from publisher.render.reading_back.leaves import (
    Leaf,
    gist_of,
    key_of,
    leaves_of,
    passages_of,
    picture_of,
    reading,
)
from publisher.render.reading_back.wording import Wording
from publisher.render.reading_back.writing import MarkdownWriter, MergedLeaf


def merged(post: Post, before: str, after: str, markup_matters: bool) -> str:
    """Return the post's typed Markdown with the changes from `before` to `after` applied.

    `before` is the post as we rendered it and `after` as it is now, both as Markdown.
    """
    source = post.content.markdown
    own, ours, theirs = map(leaves_of, (source, before, after))
    if _comparison_keys(ours, markup_matters) == _comparison_keys(theirs, markup_matters):
        return source
    origins = rendered_from(list(map(gist_of, own)), list(map(gist_of, ours)))
    typed = {ours[index]: own[origin] for index, origin in sorted(origins.items())}
    parts = _pair_leaves(ours, theirs, typed, markup_matters)
    if not parts:
        return ""
    left = [part.own if part.same and part.caption is None else None for part in parts]
    if left == list(typed.values()):
        return source
    wording = Wording(post, typed, {part.ours for part in parts if part.same}, markup_matters)
    return MarkdownWriter(source, after, list(typed.values()), parts, markup_matters).document(
        wording
    )


def _pair_leaves(
    ours: list[Leaf], theirs: list[Leaf], typed: dict[Leaf, Leaf], markup_matters: bool
) -> list[MergedLeaf]:
    """Pair each remote leaf with the rendered and the typed leaf that it came from, if any.

    What we added in rendering is left out: captions, the sources and the notice.
    """
    old, new = ([_leaf_text(leaf) for leaf in leaves] for leaves in (ours, theirs))
    body = {index for index, leaf in enumerate(ours) if leaf in typed}
    captions = {
        at + 1
        for at in body
        if at + 1 not in body and [_image_title(typed[ours[at]])] == old[at + 1 : at + 2]
    }
    kept = unchanged(
        _comparison_keys(ours, markup_matters), _comparison_keys(theirs, markup_matters)
    )
    pairs = kept | reworded(old, new, kept)
    pairs |= replaced(len(theirs), pairs, body | captions)
    now = {was: new[index] for index, was in pairs.items()}
    body_ends = max((index for index, was in kept.items() if was in body), default=-1)
    parts = []
    for index, leaf in enumerate(theirs):
        was = pairs.get(index, -1)
        if was in body:
            recaptioned = was + 1 in captions and now.get(was + 1) != old[was + 1]
            caption = now.get(was + 1, "") if recaptioned and picture_of(leaf.text) else None
            parts.append(MergedLeaf(leaf, ours[was], typed[ours[was]], index in kept, caption))
        elif index in kept or (was in captions and pairs.get(index - 1) == was - 1):
            continue
        elif was <= max(body | captions, default=-1) or index < body_ends:
            parts.append(MergedLeaf(leaf))
        elif new[index].startswith(old[was]) and (added := new[index][len(old[was]) :].strip()):
            plain = replace(leaf, text=escape_text(added), prefix="", within=(), level=0)
            parts.append(MergedLeaf(replace(plain, kind="paragraph")))
    return parts


def _comparison_keys(leaves: list[Leaf], markup_matters: bool) -> list[str]:
    return [key_of(leaf, markup_matters) for leaf in leaves]


def _image_title(leaf: Leaf) -> str | None:
    """Return the title of the image that a leaf consists of, or None if it is not an image."""
    picture = picture_of(leaf.text)
    return one_line(str(picture.attrs.get("title", ""))) if picture else None


def _leaf_text(leaf: Leaf) -> str:
    """Return a leaf's words without markup, or its raw text if it has none."""
    read = " ".join(reading(passage, False) for passage in passages_of(leaf))
    return re.sub("⟦.*?⟧", "", read) or leaf.text

"""Turns stories into the model's prior: how alike their reads are before any is known.

No word, site or language is favoured here. Each figure is a variance: how much that kind of
trait may matter, where an article's own luck is 1.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from publisher.domain.text import HAN, HAN_CHARACTER, tokenize
from publisher.memory.prediction import StoryTraits

_TERMS = 0.1
_PIECES = 0.1
_SHAPES = 0.07
_ENDS = 0.05
_SOURCE = 0.1
_FORMAT = 0.05
_LENGTH_SLOPE = 0.15
_LENGTH_BAND = 0.04

_MAX_TITLE_LENGTH = 200
_MAX_SOURCES = 20
_BANDS = np.arange(1.5, 7, 0.5)  # of the logarithm of a length
_COMMON = 24  # stories; above this, a dense column is cheaper than listing the pairs
_SHAPE_RULES = [
    (re.compile(pattern), mark)
    for pattern, mark in (("[a-z]+", "a"), ("[A-Z]+", "A"), (r"\d+", "0"), (f"[{HAN}]+", "H"))
]

Matrix = NDArray[np.float64]


def covariance(stories: Sequence[StoryTraits]) -> Matrix:
    """Return the prior covariance of the stories' reads, from the features that they share."""
    features = [_hashed_features(each) for each in stories]
    rows = np.repeat(np.arange(len(stories)), [len(keys) for keys, _ in features])
    keys = np.concatenate([keys for keys, _ in features])
    values = np.concatenate([values for _, values in features])
    order = np.argsort(keys)
    rows, values = rows[order], values[order]
    _, counts = np.unique(keys, return_counts=True)

    is_common = counts > _COMMON
    common = np.repeat(is_common, counts)
    dense = np.zeros((len(stories), is_common.sum()))
    dense[rows[common], np.repeat(np.arange(dense.shape[1]), counts[is_common])] = values[common]
    dense = np.hstack([dense, _length_features(stories)])
    total: Matrix = dense @ dense.T
    _add_sparse_features(total, rows[~common], values[~common], counts[~is_common])
    return total


def _add_sparse_features(
    total: Matrix, rows: NDArray[np.intp], values: Matrix, counts: NDArray[np.intp]
) -> None:
    """Add to `total`, in place, the products for each pair of stories that share a rare feature.

    `rows` and `values` come in runs, one for each feature, that are `counts` long.
    """
    run_lengths = np.repeat(counts, counts)
    for count in np.unique(counts):
        chosen = run_lengths == count
        at, of = rows[chosen].reshape(-1, count), values[chosen].reshape(-1, count)
        cells = at[:, :, None] * len(total) + at[:, None, :]
        np.add.at(total.reshape(-1), cells.ravel(), (of[:, :, None] * of[:, None, :]).ravel())


def _length_features(stories: Sequence[StoryTraits]) -> Matrix:
    """Encode each title's length as a row of features.

    They are a slope, and overlapping bands for a taste that is no straight line.
    """
    size = np.log([max(each.length, 1) for each in stories])[:, None]
    bands = np.exp(-(((size - _BANDS) / 0.5) ** 2))
    bands /= np.linalg.norm(bands, axis=1, keepdims=True)
    return np.hstack([_LENGTH_SLOPE**0.5 * (size - size.mean()), _LENGTH_BAND**0.5 * bands])


@lru_cache(maxsize=2048)
def _hashed_features(story: StoryTraits) -> tuple[NDArray[np.uint32], Matrix]:
    """Return the hashes and weights of a story's features: its words, sources and format.

    Each kind shares its variance among its features, so a long title claims no more.
    """
    title = story.title[:_MAX_TITLE_LENGTH]
    words = tokenize(title)
    kinds = [
        (_TERMS, set(words)),
        (_PIECES, {piece for word in words for piece in _subwords(word)}),
        (_SHAPES, set(map(_word_shape, title.split()))),
        (_ENDS, {f"^{words[0]}", f"{words[-1]}$"} if words else set()),
        (_SOURCE, set(story.sources[:_MAX_SOURCES])),
        (_FORMAT, {story.format.value} if story.format else set()),
    ]
    found = {
        crc32(f"{kind} {name}".encode(errors="replace")): (variance / len(names)) ** 0.5
        for kind, (variance, names) in enumerate(kinds)
        for name in names
    }
    return np.fromiter(found, np.uint32), np.fromiter(found.values(), np.float64)


def _subwords(word: str) -> Iterable[str]:
    """Split a word into runs of four letters, or into single Chinese characters.

    These are what “robot” shares with “robots”, and 降价 with 涨价.
    """
    if HAN_CHARACTER.match(word):
        return word
    padded = f" {word} "
    return (padded[start : start + 4] for start in range(max(len(padded) - 3, 1)))


def _word_shape(word: str) -> str:
    """Reduce a word to its pattern of case, digits and punctuation: “Why?” becomes “Aa?”."""
    for pattern, mark in _SHAPE_RULES:
        word = pattern.sub(mark, word)
    return word

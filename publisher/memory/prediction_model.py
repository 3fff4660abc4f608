"""Predicts reads by Bayesian ridge regression, fitted afresh at every run.

It is solved over articles and not over features, of which there are far more.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from publisher.domain.text import HAN, HAN_CHARACTER, tokenize
from publisher.memory.prediction import Prediction, StoryTraits, TrainingExample

Matrix = NDArray[np.float64]

_SHARED_VARIANCE = 0.3  # the variance of what all articles share
_MAX_DEVIATIONS = 2  # so that one runaway article does not become a rule
_EXPLORATION_WEIGHT = 9
_HALF_TRUSTED_AT = 10  # articles
# Until the scores show their own spread, it is as if a few had shown this one.
_USUAL_SPREAD, _USUAL_SPREAD_WEIGHT = 1.0, 5


def predict_reads(
    examples: Sequence[TrainingExample], stories: Sequence[StoryTraits]
) -> list[Prediction]:
    """Predict each story's reads from past articles, and how much it is worth writing.

    It needs at least one example and one story.
    """
    known = len(examples)
    weights = np.array([each.weight for each in examples])
    scores = np.array([each.score for each in examples])
    squares = weights @ scores**2 + _USUAL_SPREAD_WEIGHT * _USUAL_SPREAD**2
    spread = np.sqrt(squares / (weights.sum() + _USUAL_SPREAD_WEIGHT))
    outcomes = np.clip(scores / spread, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)

    prior = _prior_covariance([*(each.traits for each in examples), *stories])
    prior += _SHARED_VARIANCE
    past, between, coming = prior[:known, :known], prior[:known, known:], prior[known:, known:]
    past[np.diag_indices(known)] += 1 / weights  # An old article is a noisier witness.
    gains = np.linalg.solve(past, between)
    expected = outcomes @ gains

    promise = expected + _EXPLORATION_WEIGHT * _exploration_bonus(coming - between.T @ gains)
    trust = weights.sum() / (weights.sum() + _HALF_TRUSTED_AT)
    promise = trust * (promise - promise.mean())
    return list(map(Prediction, (spread * expected).tolist(), promise.tolist()))


def _exploration_bonus(posterior: Matrix) -> Matrix:
    """Estimate how far each story's reads would move the predictions for the others.

    `posterior` is the covariance of the predictions. A bonus for a story's own uncertainty would go
    to words and sites that never come again.
    """
    posterior = (
        posterior - posterior.mean(axis=0) - posterior.mean(axis=1)[:, None] + posterior.mean()
    )
    own = posterior.diagonal().copy()
    np.fill_diagonal(posterior, 0)
    moved: Matrix = np.sqrt((posterior**2).mean(axis=1) / (1 + own))
    return moved


# The prior favours no word, site or language. Each figure is a variance: how much that kind of
# trait may matter, where an article's own luck is 1.
_TERM_VARIANCE = 0.1
_SUBWORD_VARIANCE = 0.1
_SHAPE_VARIANCE = 0.07
_END_WORD_VARIANCE = 0.05
_SOURCE_VARIANCE = 0.1
_FORMAT_VARIANCE = 0.05
_LENGTH_SLOPE_VARIANCE = 0.15
_LENGTH_BAND_VARIANCE = 0.04

_MAX_TITLE_LENGTH = 200
_MAX_SOURCES = 20
_BANDS = np.arange(1.5, 7, 0.5)  # of the logarithm of a length
_MAX_SPARSE_STORIES = 24  # stories; above this, a dense column is cheaper than listing the pairs
_SHAPE_RULES = [
    (re.compile(pattern), mark)
    for pattern, mark in (("[a-z]+", "a"), ("[A-Z]+", "A"), (r"\d+", "0"), (f"[{HAN}]+", "H"))
]


def _prior_covariance(stories: Sequence[StoryTraits]) -> Matrix:
    """Return the prior covariance of the stories' reads, from the features that they share."""
    features = [_hashed_features(each) for each in stories]
    rows = np.repeat(np.arange(len(stories)), [len(keys) for keys, _ in features])
    keys = np.concatenate([keys for keys, _ in features])
    values = np.concatenate([values for _, values in features])
    order = np.argsort(keys)
    rows, values = rows[order], values[order]
    _, counts = np.unique(keys, return_counts=True)

    is_common = counts > _MAX_SPARSE_STORIES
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
    return np.hstack(
        [_LENGTH_SLOPE_VARIANCE**0.5 * (size - size.mean()), _LENGTH_BAND_VARIANCE**0.5 * bands]
    )


@lru_cache(maxsize=2048)
def _hashed_features(story: StoryTraits) -> tuple[NDArray[np.uint32], Matrix]:
    """Return the hashes and weights of a story's features: its words, sources and format.

    Each kind shares its variance among its features, so a long title claims no more.
    """
    title = story.title[:_MAX_TITLE_LENGTH]
    words = tokenize(title)
    kinds = [
        (_TERM_VARIANCE, set(words)),
        (_SUBWORD_VARIANCE, {piece for word in words for piece in _subwords(word)}),
        (_SHAPE_VARIANCE, set(map(_word_shape, title.split()))),
        (_END_WORD_VARIANCE, {f"^{words[0]}", f"{words[-1]}$"} if words else set()),
        (_SOURCE_VARIANCE, set(story.sources[:_MAX_SOURCES])),
        (_FORMAT_VARIANCE, {story.format.value} if story.format else set()),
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

"""Predicts reads by Bayesian ridge regression, fitted afresh at every run.

Time and memory grow in step with the number of articles, so that a whole archive can be used.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from publisher.domain.text import HAN, HAN_CHARACTER, tokenize
from publisher.memory.prediction import CACHED_TITLES, Prediction, StoryTraits, TrainingExample

Array = NDArray[np.float64]

_MAX_DEVIATIONS = 2  # so that one runaway article does not become a rule
_HALF_TRUSTED_AT = 10  # articles
# Until the scores show their own spread, it is as if a few had shown this one.
_USUAL_SPREAD, _USUAL_SPREAD_WEIGHT = 1.0, 5
# Until the reads say otherwise, a short title does better: standard deviations per log of length.
_USUAL_LENGTH_SLOPE = -0.4
_MAX_STEPS, _TOLERANCE = 200, 1e-3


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

    traits = [*(each.traits for each in examples), *stories]
    sizes = np.log([max(each.length, 1) for each in traits])
    prior_mean = _USUAL_LENGTH_SLOPE * (sizes - sizes[:known].mean())
    covariance = _PriorCovariance(traits, sizes)
    # An old article is a noisier witness, and a story that has not been written is none.
    scale = np.pad(np.sqrt(weights), (0, len(stories)))
    outcomes = np.pad(outcomes, (0, len(stories)))

    def extrapolate(seen: Array) -> Array:
        """Return what these figures for the past articles imply for the stories."""
        solved = _solve(lambda x: x + scale * covariance.multiply(scale * x), scale * seen)
        return covariance.multiply(scale * solved)[known:]

    expected = prior_mean[known:] + extrapolate(outcomes - prior_mean)
    leads = expected - expected.mean()
    # Reads alone set the level, or a feed of long headlines would be forecast to flop as a whole.
    level = extrapolate(outcomes).mean()
    trust = weights.sum() / (weights.sum() + _HALF_TRUSTED_AT)
    return list(map(Prediction, (spread * (level + leads)).tolist(), (trust * leads).tolist()))


def _solve(multiply: Callable[[Array], Array], target: Array) -> Array:
    """Find x such that `multiply(x)` is `target`, by conjugate gradients."""
    found, residual, direction = np.zeros_like(target), target, target
    error = target @ target
    enough = error * _TOLERANCE**2
    for _ in range(_MAX_STEPS):
        if error <= enough:
            break
        product = multiply(direction)
        step = error / (direction @ product)
        found, residual = found + step * direction, residual - step * product
        error, previous = residual @ residual, error
        direction = residual + error / previous * direction
    return found


# The prior favours no word, site or language. Each figure is a variance: how much that kind of
# trait may matter, where an article's own luck is 1.
_SHARED_VARIANCE = 0.3  # of what all articles share
_TERM_VARIANCE = 0.1
_SUBWORD_VARIANCE = 0.1
_SHAPE_VARIANCE = 0.1
_END_WORD_VARIANCE = 0.05
_MARK_VARIANCE = 0.025  # for each mark
_SOURCE_VARIANCE = 0.2
_FORMAT_VARIANCE = 0.05
_LENGTH_SLOPE_VARIANCE = 0.1
_LENGTH_BAND_VARIANCE = 0.1

_MAX_TITLE_LENGTH = 200
_MAX_SOURCES = 20
_BANDS = np.arange(1.5, 7, 0.5)  # of the logarithm of a length
_SHAPE_RULES = [
    (re.compile(pattern), mark)
    for pattern, mark in (("[a-z]+", "a"), ("[A-Z]+", "A"), (r"\d+", "0"), (f"[{HAN}]+", "H"))
]
_MARK = re.compile(r"[^\w\s]|[ 0a]")  # in a shape: punctuation, a space, a number, Latin letters


class _PriorCovariance:
    """The prior covariance of stories' reads, kept as their features and never multiplied out."""

    def __init__(self, stories: Sequence[StoryTraits], sizes: Array) -> None:
        features = [_hashed_features(each) for each in stories]
        self._counts = np.array([len(keys) for keys, _ in features])
        self._starts = self._counts.cumsum() - self._counts
        keys = np.concatenate([keys for keys, _ in features])
        _, self._columns = np.unique(keys, return_inverse=True)
        self._values = np.concatenate([values for _, values in features])
        self._lengths = _length_features(sizes)

    def multiply(self, by: Array) -> Array:
        """Return the product of the covariance and a number for each story."""
        totals = np.bincount(self._columns, self._values * by.repeat(self._counts))
        # `reduceat` misreads an empty run, but every story has at least the shared feature.
        product: Array = np.add.reduceat(self._values * totals[self._columns], self._starts)
        product += self._lengths @ (by @ self._lengths)
        return product


def _length_features(sizes: Array) -> Array:
    """Encode the logarithm of each title's length as a row of features.

    They are a slope, and overlapping bands for a taste that is no straight line.
    """
    size = sizes[:, None]
    bands = np.exp(-(((size - _BANDS) / 0.5) ** 2))
    bands /= np.linalg.norm(bands, axis=1, keepdims=True)
    return np.hstack(
        [_LENGTH_SLOPE_VARIANCE**0.5 * (size - size.mean()), _LENGTH_BAND_VARIANCE**0.5 * bands]
    )


@lru_cache(maxsize=CACHED_TITLES)
def _hashed_features(story: StoryTraits) -> tuple[NDArray[np.uint32], Array]:
    """Return the hashes and weights of a story's features: its words, sources and format.

    Each kind shares its variance among its features, so a long title claims no more.
    """
    title = story.title[:_MAX_TITLE_LENGTH]
    words, shape = tokenize(title), _shape(title)
    marks = set(_MARK.findall(shape.lower()))
    kinds = [
        (_SHARED_VARIANCE, {""}),
        (_TERM_VARIANCE, set(words)),
        (_SUBWORD_VARIANCE, {piece for word in words for piece in _subwords(word)}),
        (_SHAPE_VARIANCE, set(shape.split())),
        (_END_WORD_VARIANCE, {f"^{words[0]}", f"{words[-1]}$"} if words else set()),
        (_MARK_VARIANCE * len(marks), marks),
        (_SOURCE_VARIANCE, set(story.sources[:_MAX_SOURCES])),
        (_FORMAT_VARIANCE, {story.format.value} if story.format else set()),
    ]
    found = {
        crc32(f"{kind} {name}".encode(errors="replace")): (variance / len(names)) ** 0.5
        for kind, (variance, names) in enumerate(kinds)
        for name in sorted(names)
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


def _shape(title: str) -> str:
    """Reduce a title to its pattern of case, digits and punctuation: “Why?” becomes “Aa?”."""
    for pattern, mark in _SHAPE_RULES:
        title = pattern.sub(mark, title)
    return title

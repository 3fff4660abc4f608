"""Predicts reads by Bayesian ridge regression, fitted afresh at every run.

It is solved over articles and not over features, of which there are far more.
"""

from collections.abc import Sequence

import numpy as np

from publisher.memory.prediction import Example, Prediction, StoryTraits
from publisher.memory.prediction_features import Matrix, covariance

_LEVEL = 0.3  # the variance of what all articles share
_MAX_DEVIATIONS = 2  # so that one runaway article does not become a rule
_CURIOSITY = 9
_HALF_TRUSTED_AT = 10  # articles
# Until the scores show their own spread, it is as if a few had shown this one.
_USUAL_SPREAD, _USUAL_SPREAD_WEIGHT = 1.0, 5


def predict(examples: Sequence[Example], stories: Sequence[StoryTraits]) -> list[Prediction]:
    """Predict each story's reads from past articles, and how much it is worth writing.

    It needs at least one example and one story.
    """
    known = len(examples)
    weights = np.array([each.weight for each in examples])
    scores = np.array([each.score for each in examples])
    squares = weights @ scores**2 + _USUAL_SPREAD_WEIGHT * _USUAL_SPREAD**2
    spread = np.sqrt(squares / (weights.sum() + _USUAL_SPREAD_WEIGHT))
    outcomes = np.clip(scores / spread, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)

    prior = covariance([*(each.traits for each in examples), *stories])
    prior += _LEVEL
    past, between, coming = prior[:known, :known], prior[:known, known:], prior[known:, known:]
    past[np.diag_indices(known)] += 1 / weights  # An old article is a noisier witness.
    gains = np.linalg.solve(past, between)
    expected = outcomes @ gains

    promise = expected + _CURIOSITY * _exploration_bonus(coming - between.T @ gains)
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

"""Reads the predictions that are kept in articles' topics, beside the reads that followed."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from math import exp
from statistics import fmean

from sqlalchemy import select

from publisher.storage.database import Database
from publisher.storage.tables import articles, readings

_MAX_RESULTS_PER_ARTICLE = 3  # one for each destination


@dataclass(frozen=True)
class PredictedArticle:
    """An article's predicted and actual reads, both as multiples of the usual."""

    article_id: int
    title: str
    published: date | None
    predicted: float
    actual: float  # the geometric mean over its destinations
    spread: float = 0  # as in `PredictedReads`


@dataclass(frozen=True)
class Predictions:
    """Queries behind the test of a workflow's predictions."""

    db: Database

    def list_with_reads(self, workflow: str, limit: int) -> list[PredictedArticle]:
        """List those of the latest `limit` articles with a score that had a prediction.

        The oldest comes first.
        """
        query = select(*readings.c["article_id", "published", "score"]).where(
            readings.c.workflow == workflow,
            readings.c.article_id.is_not(None),
            readings.c.score.is_not(None),
            ~readings.c.contested,
        )
        latest = query.order_by(readings.c.published.desc().nulls_last(), readings.c.id.desc())
        days, scores = {}, defaultdict(list)
        for article_id, day, score in self.db.rows(latest.limit(_MAX_RESULTS_PER_ARTICLE * limit)):
            days[article_id] = day
            scores[article_id].append(score)
        topics = select(*articles.c["id", "title"], articles.c.topic["predicted"]).order_by(
            articles.c.id
        )
        return [
            PredictedArticle(
                article_id,
                title,
                days[article_id],
                predicted["times_usual"],
                exp(fmean(scores[article_id])),
                predicted.get("spread", 0),
            )
            for article_id, title, predicted in self.db.rows(
                topics.where(articles.c.id.in_(list(scores)[:limit]))
            )
            if predicted
        ]

    def has_steered_last_pick(self, workflow: str, limit: int) -> bool:
        """Tell whether predictions steered the last pick that had one, of the latest `limit`.

        If none had one, they did.
        """
        own = select(articles.c.id).filter_by(workflow=workflow).order_by(articles.c.id.desc())
        steered = articles.c.topic["predicted", "steered"].as_boolean()
        query = select(steered).where(articles.c.id.in_(own.limit(limit).correlate(None)))
        query = query.where(~articles.c.dry_run, steered.is_not(None))
        return all(self.db.values(query.order_by(articles.c.id.desc()).limit(1)))

"""Expires drafts that nobody has reviewed in time."""

from contextlib import suppress

from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.errors import Refused
from publisher.domain.states import ArticleStatus


def expire_drafts(services: Services, workflow: Workflow) -> None:
    """Mark as expired the workflow's drafts that have gone unreviewed for `expire_after`."""
    review, age = services.store.review, workflow.settings.expire_after
    for article in review.unreviewed_since(workflow.name, services.clock() - age):
        with suppress(Refused):  # Someone has just got to it.
            review.decide(article, ArticleStatus.EXPIRED, "expire_after", "Nobody reviewed it.")

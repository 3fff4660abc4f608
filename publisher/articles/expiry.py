"""Work that comes with time, not from a request."""

from contextlib import suppress

from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.errors import Refused
from publisher.domain.states import ArticleStatus


def expire_drafts(services: Services, workflow: Workflow) -> None:
    review, age = services.store.review, workflow.settings.expire_after
    for article in review.unreviewed_since(workflow.name, services.clock() - age):
        with suppress(Refused):  # Someone has just got to it.
            review.decide(article, ArticleStatus.EXPIRED, "expire_after", "Nobody reviewed it.")

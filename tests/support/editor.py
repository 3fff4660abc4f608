"""An editor's actions on a newsroom."""

from dataclasses import replace

import pytest

from publisher.actions import deliveries, drafts
from publisher.domain.deliveries import Settlement
from publisher.domain.posts import Content

OURS = Content("Notes from the harbour", "The ferries now fly.\n")


@pytest.fixture
def editor(newsroom):
    return Editor(newsroom)


class Editor:
    """Each action, followed by the executor's work."""

    def __init__(self, newsroom):
        self.newsroom = newsroom

    def add(self, content=OURS):
        added = drafts.add(self.newsroom.services, None, content, "mei")
        self.newsroom.work()
        return added.article_id

    def edit(self, article_id, **changes):
        services = self.newsroom.services
        content = replace(self.newsroom.content(article_id), **changes)
        drafts.edit(services, drafts.get_editable_article(services, article_id), content, "mei")
        self.newsroom.work()

    def approve(self, article_id, **options):
        drafts.approve(self.newsroom.services, article_id, "mei", **options)
        self.newsroom.work()

    def reject(self, article_id, reason=""):
        drafts.reject(self.newsroom.services, article_id, "mei", reason)
        self.newsroom.work()

    def revise(self, article_id, view):
        started = drafts.revise(self.newsroom.services, article_id, view, "mei")
        self.newsroom.work()
        return self.newsroom.store.runs.get(started.id)

    def withdraw(self, article_id):
        drafts.withdraw(self.newsroom.services, article_id, "mei")
        self.newsroom.work()

    def look(self, article_id):
        self.newsroom.store.deliveries.queue_article_checks(article_id)
        self.newsroom.work()

    def resolve(self, article_id, answer, destination=None, url=None):
        services = self.newsroom.services
        delivery = deliveries.find_unresolved_delivery(services, article_id, destination)
        deliveries.resolve(services, delivery, Settlement(answer), "mei", url)
        self.newsroom.work()

    def bundle(self, *article_ids):
        deliveries.bundle(self.newsroom.services, article_ids, None)
        self.newsroom.work()

    def status(self, article_id):
        return self.newsroom.store.articles.get(article_id).status

    def states(self, article_id):
        return {name: each.status for name, each in self.newsroom.deliveries(article_id).items()}

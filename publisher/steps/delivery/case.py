"""One delivery with its article and destination, and the states that it can be left in."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from publisher.destinations.contract import Destination
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery, Intent, Move
from publisher.domain.errors import Fault
from publisher.domain.posts import Post, Remote
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.steps.delivery.moves import SOONEST_LOOK, next_move
from publisher.steps.posts import post_of
from publisher.steps.services import Services
from publisher.storage.deliveries import Claim, new_key

# A request that timed out can land later, so one empty look proves nothing.
BETWEEN_LOOKS = timedelta(seconds=3)


@dataclass
class Case:
    services: Services
    claim: Claim
    delivery: Delivery
    article: Article

    @classmethod
    def of(cls, services: Services, claim: Claim) -> "Case":
        # In this order, so that `asked` is never newer than the article that it stands for.
        delivery = claim.read()
        return cls(services, claim, delivery, services.store.articles.get(delivery.article_id))

    @cached_property
    def destination(self) -> Destination:
        return self.services.destination(self.delivery.destination)

    @property
    def now(self) -> datetime:
        return self.services.clock()

    @property
    def someone_there(self) -> str:
        return f"someone at {self.delivery.destination}"

    @property
    def move(self) -> Move | None:
        if self._withdrawal_is_owed():
            return Move.TAKE_DOWN
        return next_move(self.article, self.delivery, self.destination.keeps_time, self.now)

    def _withdrawal_is_owed(self) -> bool:
        """An edit returns a withdrawn article to review, perhaps before it has come down."""
        delivery = self.delivery
        let_out = delivery.public and (delivery.released_revision or delivery.intent)
        if not (let_out and self.article.status is ArticleStatus.REVIEW):
            return False
        decisions = [
            event.action
            for event in self.services.store.articles.history(self.article.id)
            if event.action in (ArticleStatus.APPROVED, ArticleStatus.WITHDRAWN)
            or (event.action == "published" and event.detail["destination"] == delivery.destination)
        ]
        return decisions[-1:] == [ArticleStatus.WITHDRAWN]

    def post(self, revision: int) -> Post:
        return post_of(self.services, self.article, revision, self.delivery.key)

    def intend(self, intent: Intent, **changes: Any) -> bool:
        """False if more has been asked meanwhile, in which case nothing may be sent."""
        intending = replace(self.delivery, intent=intent, **changes)
        if recorded := self.claim.intend(intending):
            self.delivery = intending
        return recorded

    def again(self, **changes: Any) -> Delivery:
        """To be weighed again at once."""
        return replace(replace(self.delivery, due_at=self.now), **changes)

    def seen(self, remote: Remote, **changes: Any) -> Delivery:
        """With the post as it now stands there."""
        fresh = {
            "status": remote.status,
            "changed_at": self.now,
            "look_at": self.now + SOONEST_LOOK,
        }
        return self.again(**(fresh | {"remote": remote} | changes))

    def moved(self, remote: Remote, **changes: Any) -> Delivery:
        return self.seen(remote, intent=None, attempts=0, fault=None, **changes)

    def forgotten(self, status: DeliveryStatus = DeliveryStatus.WITHDRAWN) -> Delivery:
        """With no remote post, and a new key, so that the old one is never found again."""
        old = self.delivery
        return Delivery(
            old.id,
            old.article_id,
            old.destination,
            new_key(),
            status,
            old.approved_revision,
            old.release_at,
            asked=old.asked,
            leftovers=old.leftovers,
            due_at=self.now,
        )

    def held(self, kind: str, why: str, **changes: Any) -> Delivery:
        fault = Fault(kind, why)
        return self.again(status=DeliveryStatus.HELD, fault=fault, **{"due_at": None} | changes)

    def not_found_yet(self, intent: Intent) -> Delivery:
        """After two empty looks, well apart, the request may be sent again."""
        return self.waiting_for(intent) or self.again(intent=None)

    def waiting_for(self, intent: Intent) -> Delivery | None:
        """None once a request in doubt has had time to land, and so cannot overtake the next."""
        first = intent.first_looked or self.now
        if self.now >= first + BETWEEN_LOOKS:
            return None
        return self.again(intent=replace(intent, first_looked=first), due_at=first + BETWEEN_LOOKS)

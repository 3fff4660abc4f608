"""One delivery with its article and destination, and the states that it can be left in."""

import secrets
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from publisher.app import Services
from publisher.articles.posts import post_of
from publisher.delivery import writes
from publisher.delivery.moves import SOONEST_LOOK, before_undone, correction, next_move
from publisher.destinations.contract import Destination
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery, Move, Write
from publisher.domain.errors import Fault
from publisher.domain.posts import Post, Remote
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.storage.deliveries import Claim, new_key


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
        if self.delivery.undone:
            return correction(self.delivery, self._move_of(before_undone(self.delivery)), self.now)
        return self._move_of(self.delivery)

    def _move_of(self, delivery: Delivery) -> Move | None:
        if self._withdrawal_is_owed(delivery):
            return Move.TAKE_DOWN
        return next_move(self.article, delivery, self.destination.keeps_time, self.now)

    def _withdrawal_is_owed(self, delivery: Delivery) -> bool:
        """An edit returns a withdrawn article to review, perhaps before it has come down."""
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

    def intend(
        self,
        move: Move,
        revision: int,
        *,
        writes_text: bool = False,
        release_at: datetime | None = None,
        **changes: Any,
    ) -> Write | None:
        """Record a write before it is sent. None if more has been asked meanwhile: send nothing."""
        write = Write(
            secrets.token_hex(4),
            move,
            revision,
            self.delivery.key,
            self.now,
            self.now + self.destination.write_deadline,
            writes_text,
            publishes=move is Move.RELEASE and self.destination.publishes,
            release_at=release_at,
        )
        site = self.services.home.sites[self.delivery.destination]
        intending = replace(writes.add_write(self.delivery, write), site=site, **changes)
        if not self.claim.intend(intending):
            return None
        self.delivery = intending
        return write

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
            site=old.site,
            leftovers=old.leftovers,
            unconfirmed=tuple(filter(writes.makes_a_draft, old.pending_writes)),
            due_at=self.now,
        )

    def held(self, kind: str, why: str, **changes: Any) -> Delivery:
        fault = Fault(kind, why)
        return self.again(status=DeliveryStatus.HELD, fault=fault, **{"due_at": None} | changes)

"""Brings one delivery into line with its article: record the intent, act, record the outcome."""

from dataclasses import replace
from datetime import timedelta

import structlog

from publisher.destinations.contract import Destination
from publisher.domain.articles import Article, Delivery, Intent, Move
from publisher.domain.errors import (
    Fault,
    PermanentError,
    PublisherError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.posts import Post, Remote
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.steps.posts import post_of
from publisher.steps.services import Services
from publisher.storage.deliveries import Claim

BACK_OFF_SECONDS = (2, 60, 300, 1800, 3600, 4 * 3600)
# A create that timed out can land later, so one empty look proves nothing.
EMPTY_LOOKS, BETWEEN_LOOKS = 2, timedelta(seconds=3)
_PUBLIC = (DeliveryStatus.LIVE, DeliveryStatus.SCHEDULED)
_UNWANTED = (ArticleStatus.REJECTED, ArticleStatus.EXPIRED)

log = structlog.get_logger()


def advance_delivery(services: Services, delivery_id: int) -> None:
    """Returns when the delivery is settled or must wait, or at once if someone else has it."""
    with services.store.deliveries.claim(delivery_id) as claim:
        while claim:
            after = _Courier(services, claim).move()
            if after.fault:
                _keep_a_copy(services, after)
            claim.save(after)
            log.info(
                f"delivery.{after.status}",
                article=after.article_id,
                destination=after.destination,
                error=after.fault and after.fault.message,
            )
            if after.due_at is None or after.due_at > services.clock():
                return


def next_move(article: Article, delivery: Delivery) -> Move | None:
    if delivery.status in (DeliveryStatus.HELD, DeliveryStatus.WITHDRAWN):
        return None
    public = delivery.remote is not None and delivery.remote.status in _PUBLIC
    if article.status in _UNWANTED:
        return None if public else Move.REMOVE
    if delivery.remote is None:
        return Move.CREATE
    if article.status is ArticleStatus.APPROVED:
        return Move.RELEASE if delivery.released_revision != article.revision else None
    # A live post changes only on the next approval.
    return Move.UPDATE if delivery.staged_revision != article.revision and not public else None


def _keep_a_copy(services: Services, failed: Delivery) -> None:
    kinds = services.home.destinations
    deliveries = services.store.deliveries.of_article(failed.article_id)
    types = {kinds[each.destination].type for each in deliveries if each.destination in kinds}
    if "markdown" not in types and failed.attempts != 1:
        services.store.deliveries.add(failed.article_id, services.home.markdown_folder)


class _Courier:
    def __init__(self, services: Services, claim: Claim) -> None:
        self.services = services
        self.claim = claim
        # In this order, so that `asked` is never newer than the article that it stands for.
        self.delivery = claim.read()
        self.article = services.store.articles.get(self.delivery.article_id)

    def move(self) -> Delivery:
        """The delivery after one look or one move."""
        before = self.delivery
        try:
            if before.intent and before.intent.move is Move.CREATE:
                return self._look(before.intent)
            if move := next_move(self.article, before):
                return self._make(move)
            held = before.status is DeliveryStatus.HELD
            return replace(before, due_at=None, fault=before.fault if held else None)
        except UnknownOutcome as error:
            return self._set_back(self.delivery, error)
        except TransientError as error:
            return self._set_back(before, error)
        except PublisherError as error:
            return _failed(before, error)
        except Exception as error:  # A fault of ours: the intent stays, as the outcome is unknown.
            log.exception("delivery.crashed", article=self.article.id)
            return _failed(self.delivery, error)

    @property
    def _destination(self) -> Destination:
        return self.services.destination(self.delivery.destination)

    def _post(self, revision: int) -> Post:
        return post_of(self.services, self.article, revision, self.delivery.key)

    def _look(self, intent: Intent) -> Delivery:
        if found := self._destination.find(self._post(intent.revision)):
            return self._now_at(found)
        if intent.empty_looks + 1 >= EMPTY_LOOKS:
            return replace(self.delivery, intent=None, due_at=self.services.clock())
        intent = replace(intent, empty_looks=intent.empty_looks + 1)
        return replace(self.delivery, intent=intent, due_at=self.services.clock() + BETWEEN_LOOKS)

    def _make(self, move: Move) -> Delivery:
        destination, known = self._destination, self.delivery.remote
        post = self._post(self.article.revision)
        if move is Move.REMOVE and known is None:
            return replace(self.delivery, status=DeliveryStatus.WITHDRAWN, due_at=None, fault=None)
        if move is not Move.REMOVE and (problems := destination.problems(post)):
            raise PermanentError(" ".join(problems), kind="limits")
        if known and (stopped := self._if_a_person_acted(move, known, destination.read(known))):
            return stopped
        self.delivery = replace(self.delivery, intent=Intent(move, self.article.revision))
        if not self.claim.intend(self.delivery):
            return replace(self.claim.read(), due_at=self.services.clock())
        if known is None:
            return self._now_at(destination.create(post), self.article.revision)
        if move is Move.REMOVE:
            destination.remove(known)
            return self._now_at(replace(known, status=DeliveryStatus.WITHDRAWN, url=None, notes=()))
        if move is Move.UPDATE:
            return self._now_at(destination.update(known, post), self.article.revision)
        released = self._now_at(destination.release(known, post), self.article.revision)
        return replace(released, released_revision=self.article.revision)

    def _if_a_person_acted(
        self, move: Move, known: Remote, found: Remote | None
    ) -> Delivery | None:
        """What a person did to the remote post is never undone."""
        if found is None or found.status is DeliveryStatus.WITHDRAWN:
            if move is Move.REMOVE:
                return self._now_at(replace(known, status=DeliveryStatus.WITHDRAWN, url=None))
            return self._held("Its draft was deleted or sent there, so it was left alone.")
        ours = self.delivery.intent is not None  # Our last write may have landed unseen.
        if found.status in _PUBLIC and known.status not in _PUBLIC and move is not Move.RELEASE:
            return self._now_at(found, self.delivery.staged_revision)
        if found.fingerprint != known.fingerprint and not ours:
            return self._held("Someone edited it there, so it was left alone.")
        return None

    def _now_at(self, remote: Remote, staged: int | None = None) -> Delivery:
        return replace(
            self.delivery,
            status=remote.status,
            remote=remote,
            staged_revision=staged,
            intent=None,
            attempts=0,
            fault=None,
            due_at=self.services.clock(),
        )

    def _held(self, why: str) -> Delivery:
        fault = Fault("held", why)
        return replace(self.delivery, status=DeliveryStatus.HELD, fault=fault, due_at=None)

    def _set_back(self, delivery: Delivery, error: PublisherError) -> Delivery:
        if delivery.attempts >= len(BACK_OFF_SECONDS):
            return _failed(delivery, error)
        asked = getattr(error, "retry_after", None) or 0
        pause = timedelta(seconds=max(BACK_OFF_SECONDS[delivery.attempts], asked))
        due_at = self.services.clock() + pause
        return replace(
            delivery, attempts=delivery.attempts + 1, fault=Fault.of(error), due_at=due_at
        )


def _failed(delivery: Delivery, error: Exception) -> Delivery:
    public = delivery.status in _PUBLIC  # A post that is live says so, whatever failed since.
    status = delivery.status if public else DeliveryStatus.FAILED
    return replace(delivery, status=status, fault=Fault.of(error), due_at=None, attempts=0)

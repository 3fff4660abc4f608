"""What becomes of a delivery when its destination fails."""

from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import sha256

from publisher.app import Services
from publisher.delivery.attempt import Case
from publisher.delivery.exports import write_export
from publisher.domain.deliveries import Delivery, Hold, Move
from publisher.domain.errors import Fault, OutsideError
from publisher.domain.states import OPEN, DeliveryStatus

BACK_OFF_SECONDS = (2, 5, 60, 300, 900, 1800)
QUICK_RETRIES = 2
# A retry due within this time is waited for. A later one goes on after a run or command has ended.
SHORT_WAIT = timedelta(seconds=10)


def breaker_of(services: Services, destination: str) -> tuple[str, str]:
    settings = repr(services.home.destinations.get(destination))
    return f"destination {destination}", sha256(settings.encode()).hexdigest()[:16]


def resting_until(case: Case) -> tuple[datetime, Fault] | None:
    """While a destination is down, only an approval and the quick retries try it."""
    delivery = case.delivery
    if delivery.attempts <= QUICK_RETRIES and (delivery.attempts or delivery.approved_revision):
        return None
    breaker = case.services.store.breakers.resting(*breaker_of(case.services, delivery.destination))
    if not (breaker and breaker.fault):
        return None
    return max(filter(None, (breaker.open_until, breaker.asked_until))), breaker.fault


def set_back(case: Case, error: OutsideError) -> Delivery:
    delivery, services = case.delivery, case.services
    if delivery.attempts >= QUICK_RETRIES:
        services.store.breakers.failed(*breaker_of(services, delivery.destination), error)
    asked = timedelta(seconds=min(getattr(error, "retry_after", None) or 0, 86_400))
    return postponed(case, Fault.of(error), case.now + asked)


def postponed(case: Case, fault: Fault, until: datetime) -> Delivery:
    attempts = case.delivery.attempts
    if attempts >= len(BACK_OFF_SECONDS):
        if case.move is not Move.TAKE_DOWN:
            return _exported(case, fault) if case.article.status in OPEN else failed(case, fault)
        attempts = len(BACK_OFF_SECONDS) - 1  # A post that should be down is never given up on.
    due_at = max(until, case.now + timedelta(seconds=BACK_OFF_SECONDS[attempts]))
    return replace(case.delivery, attempts=attempts + 1, fault=fault, due_at=due_at)


def failed(case: Case, fault: Fault) -> Delivery:
    # A post that is live says so, whatever has failed since.
    status = case.delivery.status if case.delivery.public else DeliveryStatus.FAILED
    return replace(case.delivery, status=status, fault=fault, due_at=None, attempts=0)


def _exported(case: Case, fault: Fault) -> Delivery:
    page = write_export(case)
    files = f" It is also in {page}, with the Markdown and cover beside it." if page else ""
    doubt = " Look there first: the last request may have got through." * bool(case.delivery.intent)
    return case.held(
        Hold.EXPORTED,
        f"It has stayed out of reach: {fault.message} To post it by hand, copy its export from the "
        f"article's page on the desk.{files}{doubt} Nothing more is sent until you say.",
    )


def keep_a_copy(services: Services, stuck: Delivery) -> None:
    """In the Markdown folder, unless a quick retry may yet succeed."""
    kinds = services.home.destinations
    deliveries = services.store.deliveries.of_article(stuck.article_id)
    types = {kinds[each.destination].type for each in deliveries if each.destination in kinds}
    unstaged = stuck.remote is None and stuck.status is not DeliveryStatus.WITHDRAWN
    soon = stuck.due_at is not None and stuck.due_at <= services.clock() + SHORT_WAIT
    if "markdown" not in types and unstaged and not soon:
        services.store.deliveries.add(stuck.article_id, services.home.markdown_folder)

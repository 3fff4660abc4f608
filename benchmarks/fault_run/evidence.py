"""Gathers, for each article and destination, the servers' record and the product's claims."""

from collections.abc import Iterable

from benchmarks.fault_run.oracle import Claim, Evidence
from benchmarks.fault_run.servers import DESTINATIONS, Servers
from benchmarks.fault_run.stories import Story
from publisher.app import Services
from publisher.domain.deliveries import Delivery, Hold
from publisher.domain.states import DeliveryStatus

_CREDITS = {"edited": "edit", "published": "publication"}


class Witness:
    def __init__(self, services: Services, servers: Servers) -> None:
        self._store, self._servers = services.store, servers
        self._credited: set[tuple[int, str]] = set()  # by delivery

    def watch(self, deliveries: Iterable[Delivery] = ()) -> None:
        """Notes what a later move may wipe from the product's record."""
        for each in (*deliveries, *self._store.deliveries.held()):
            signs = {
                "conflict": each.conflict,
                "change": each.touched and each.status is not DeliveryStatus.LIVE,
                "deletion": each.vanished or (each.fault and each.fault.kind == Hold.GONE),
            }
            self._credited |= {(each.id, name) for name, shown in signs.items() if shown}

    def gather(self, stories: Iterable[Story]) -> list[Evidence]:
        servers, found = self._servers, []
        copies, landings, exchanges = servers.copies(), servers.landings(), servers.exchanges()
        for story in stories:
            deliveries = self._store.deliveries.of_article(story.article_id)
            self.watch(deliveries)
            for delivery in (each for each in deliveries if each.destination in DESTINATIONS):
                name = delivery.destination
                ours = (story.number, name)
                landed = [e for e in landings if (e.after.story, e.after.destination) == ours]
                ids = {each.after.id for each in landed}
                asked = [
                    each
                    for each in exchanges
                    if (each.story, each.destination) == ours or each.call.post_id in ids
                ]
                held = [each for each in copies if (each.story, each.destination) == ours]
                found.append(Evidence(story, name, held, landed, asked, self._claim(delivery)))
        return found

    def _claim(self, delivery: Delivery) -> Claim:
        credited = {name for id, name in self._credited if id == delivery.id} | {
            _CREDITS.get(event.action, event.action)
            for event in self._store.articles.history(delivery.article_id)
            if event.actor == f"someone at {delivery.destination}"
        }
        return Claim(delivery.status, _asks(delivery), frozenset(credited))


def _asks(delivery: Delivery) -> str | None:
    """Sending a WeChat draft by hand is the plan, and not a call for help."""
    if delivery.fault or delivery.status in (DeliveryStatus.HELD, DeliveryStatus.FAILED):
        return delivery.fault.message if delivery.fault else delivery.status
    return None

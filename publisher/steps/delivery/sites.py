"""A delivery belongs to a site or account, whatever the settings call it or point to."""

from dataclasses import replace

from publisher.domain.deliveries import Answer, Delivery, Hold
from publisher.domain.errors import TransientError
from publisher.domain.states import DeliveryStatus
from publisher.steps.delivery.case import Case
from publisher.steps.delivery.moves import next_look


def is_at_its_site(case: Case) -> bool:
    delivery = case.delivery
    same = delivery.site == case.services.home.sites.get(delivery.destination)
    return delivery.remote is None or (same and not delivery.is_held(Hold.OTHER_SITE))


def check_site(case: Case) -> Delivery | None:
    """None if its post can be read and written. Else it follows the site, or is held."""
    delivery, known, sites = case.delivery, case.delivery.remote, case.services.home.sites
    answer = delivery.resolution and delivery.resolution.answer
    if not known or delivery.closed or is_at_its_site(case) or answer not in (None, Answer.RETRY):
        return None
    if delivery.destination not in sites:
        return _follow_to_new_name(case)
    if case.destination.owns(known, case.post(case.article.revision)):
        if delivery.is_held(Hold.OTHER_SITE):
            case.delivery = replace(delivery, status=known.status, fault=None, resolution=None)
        return case.again(site=sites[delivery.destination], look_at=case.now)
    if answer:
        return None
    if delivery.site == sites[delivery.destination]:  # Held, as another post has its id.
        return replace(delivery, due_at=None)
    was, now = (
        str(site).partition(" ")[2] for site in (delivery.site, sites[delivery.destination])
    )
    why = (
        f"Its post is at {was}, and {delivery.destination} now points to {now}, which does not "
        "have it. Nothing there was changed."
    )
    if known.status is DeliveryStatus.LIVE and not (case.move or delivery.fault):
        # Nothing is owed, so a new site does not fill Today with the old one's posts.
        noted = replace(known, notes=(why,))
        return case.again(remote=noted, due_at=None, look_at=next_look(delivery, case.now))
    return case.held(Hold.OTHER_SITE, f"{why} Point it back to carry on.")


def _follow_to_new_name(case: Case) -> Delivery | None:
    """A destination that was renamed and moved at once is known by holding the post."""
    delivery, services = case.delivery, case.services
    for name in services.home.sites:
        if _holds_post_of(case, name, delivery):
            services.store.sites.rename(delivery.destination, name)
            case.delivery = case.claim.read()
            return case.again() if case.delivery.destination == name else None
    return None


def require_no_earlier_post(case: Case) -> None:
    """Before a post is made: the site may have it already, under a name that is gone."""
    services, name = case.services, case.delivery.destination
    for other in services.store.deliveries.of_article(case.article.id):
        if other.destination not in services.home.sites and _holds_post_of(case, name, other):
            services.store.deliveries.wake(other.id)
            raise TransientError(
                f"It already has this article, which was sent there as {other.destination}."
            )


def _holds_post_of(case: Case, name: str, delivery: Delivery) -> bool:
    kind = case.services.home.destinations[name].type
    if not delivery.remote or (delivery.site and not delivery.site.startswith(f"{kind} ")):
        return False
    post = replace(case.post(case.article.revision), key=delivery.key)
    return case.services.destination(name).owns(delivery.remote, post)

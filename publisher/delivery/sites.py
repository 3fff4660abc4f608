"""A delivery belongs to a site or account, whatever the settings call it or point to."""

from dataclasses import replace

from publisher.delivery.attempt import Case
from publisher.delivery.moves import at_rest, next_look
from publisher.domain.deliveries import Answer, Delivery, Hold
from publisher.domain.errors import OutsideError, TransientError
from publisher.domain.posts import Remote
from publisher.domain.states import DeliveryStatus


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
    idle = not (case.move or delivery.intent or delivery.fault)
    try:
        moved = case.destination.owns(known, case.post(case.article.revision))
    except OutsideError:
        if not idle:
            raise
        return _look_later(case, known)
    if moved:
        if delivery.is_held(Hold.OTHER_SITE):
            case.delivery = replace(delivery, status=known.status, fault=None, resolution=None)
        return case.again(site=sites[delivery.destination], look_at=case.now)
    return None if answer else _not_there(case, known, idle=idle)


def _not_there(case: Case, known: Remote, *, idle: bool) -> Delivery:
    delivery, site = case.delivery, case.services.home.sites[case.delivery.destination]
    if delivery.site == site:  # It stays held, as another post has its id.
        return replace(delivery, due_at=None)
    was, now = (str(each).partition(" ")[2] for each in (delivery.site, site))
    why = (
        f"Its post is at {was}, and {delivery.destination} now points to {now}, which does not "
        "have it. Nothing there was changed."
    )
    if idle and known.status is DeliveryStatus.LIVE:  # Or Today would fill with old posts.
        return _look_later(case, replace(known, notes=(why,)))
    said_once = replace(known, notes=tuple(note for note in known.notes if note != why))
    return case.held(Hold.OTHER_SITE, f"{why} Point it back to carry on.", remote=said_once)


def _look_later(case: Case, known: Remote) -> Delivery:
    later = replace(case.delivery, remote=known, look_at=next_look(case.delivery, case.now))
    return at_rest(case.article, later, case.destination.keeps_time, case.now)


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

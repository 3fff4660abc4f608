"""Finds a cause, clause, place or company that a sentence adds to what its source says."""

import re
from collections.abc import Iterator

from publisher.checks.meaning.claim import Claim, Difference
from publisher.checks.statements import find_closest, find_shared, find_terms, split_clauses, weigh
from publisher.i18n import msg

_CAUSE = re.compile(
    r"(?:\b(?:because|due to|owing to|thanks to|as a result of|citing|blam\w+|driven by|prompted by"
    r"|caused by|in response to|amid|after|following|over an?)\b"
    r"|由于|因为|(?<![原基起成病诱])因(?![此而素特])|得益于|原因[是在]|归[因功咎]于|源于"
    r"|受(?=[^，。]{2,20}(?:影响|拖累|推动|带动|提振)))([^,;，；。]{4,80})",
    re.IGNORECASE,
)
_SOURCE_CAUSE = re.compile(
    r"\b(?:because|due|owing|thanks|result\w*|cit(?:ed|ing)|blam\w+|driven|prompt\w+|caus\w+|since"
    r"|reasons?|why|so|therefore|thus|le(?:d|ads?) to|amid|after|following|given|means|as (?:it|the"
    r"|they|a|he|she|we))\b|由于|因|得益|源于|导致|影响|[带推拉驱]动|所以|使|凭借|随着",
    re.IGNORECASE,
)
# What shows a clause to be the writer's own comment, or a rewording.
_COMMENT = re.compile(
    r"\b(?:means?|meaning|suggest\w*|seems?|looks?|worth|in other words|perhaps|sign|you\w*)\b"
    r"|意味|说明|可见|看来|值得|换句话|也就是|相当于|似乎|或许|堪称|可谓|算是|[你“]",
    re.IGNORECASE,
)
# A clause that opens with its verb is the sentence's own predicate, and no addition.
_PREDICATE = re.compile(r"(?:is|are|was|were|has|have|had|will)\b")
_MIN_ADDED = 2  # by `weigh`
_MAX_KNOWN = 0.2  # the share of an invented cause's terms that the source has by chance


def find_added_cause(claim: Claim) -> Iterator[Difference]:
    """Find a cause that a sentence gives, and the passages that it cites do not."""
    if not claim.is_cited:
        return
    passages = list(dict.fromkeys(each.passage for each in claim.statements))
    texts = [*(each.text for each in passages), *claim.sources.list_lead_ins(passages)]
    known = frozenset().union(*map(find_terms, texts))
    is_translated = any(each.language != claim.language for each in claim.statements)
    closest = find_closest(claim.text, claim.statements, margin=0.5) or claim.statements
    for found in _CAUSE.finditer(claim.text):
        terms = find_terms(found[1])
        if is_translated:
            is_added = not any(find_shared(found[1], each.text) for each in closest) and not any(
                _SOURCE_CAUSE.search(each.text) for each in closest
            )
        else:
            is_added = weigh(terms & known) <= _MAX_KNOWN * weigh(terms)
        # "After" gives a time as often as a cause, so it takes more words to show one.
        least = (
            2.5 * _MIN_ADDED if found[0].lower().startswith(("after", "following")) else _MIN_ADDED
        )
        if is_added and weigh(terms - known) >= least:
            reason = msg("What it cites does not seem to say “{words}”.", words=found[0])
            yield Difference(reason, found[0], closest[0])


def find_added_clause(claim: Claim) -> Iterator[Difference]:
    """Find a long clause whose words no source has, in a sentence that otherwise follows one."""
    closest = find_closest(claim.text, claim.statements)
    if not claim.is_cited or any(each.language != claim.language for each in claim.statements):
        return
    if not closest or weigh(find_shared(claim.text, closest[0].text)) < 1.5 * _MIN_ADDED:
        return
    cited = frozenset().union(*(each.terms for each in claim.statements))
    for clause in split_clauses(claim.text)[1:]:
        if _PREDICATE.match(clause):
            continue
        terms = find_terms(clause)
        new = terms - claim.sources.terms
        is_new = len(new) >= (1 - _MAX_KNOWN) * len(terms) and not terms & cited
        if is_new and weigh(new) >= 2 * _MIN_ADDED and not _COMMENT.search(clause):
            reason = msg("What it cites does not seem to say “{words}”.", words=clause)
            yield Difference(reason, clause, closest[0])


def find_added_party(claim: Claim) -> Iterator[Difference]:
    """Find a place or well-known company that no source names, where the source names another."""
    named = claim.parties.find(claim.text)
    closest = find_closest(claim.text, claim.statements)
    for party in named:
        is_listed = party.kind == "place" or (party.kind == "latin" and not party.name.isascii())
        if not claim.is_cited or not is_listed or claim.parties.is_in_sources(party):
            continue
        for statement in closest or claim.statements:
            for other in claim.parties.find(statement.text):
                if other.kind == party.kind and not other.is_among(named):
                    reason = msg(
                        "The source seems to say this of {other}, not of {name}.",
                        other=other.name,
                        name=party.name,
                    )
                    yield Difference(reason, party.name, statement)

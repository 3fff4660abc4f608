"""Finds a name that plays another part in a sentence than in its source."""

import re
from collections.abc import Iterator
from itertools import combinations, filterfalse

from publisher.checks.meaning.claim import Claim, Difference
from publisher.checks.parties import Party
from publisher.checks.statements import (
    Statement,
    find_closest,
    find_shared,
    find_terms,
    is_figure,
    split_clauses,
    split_statements,
    weigh,
)
from publisher.i18n import msg

# With one of these between two names, their order does not tell who did what.
_TURNS = re.compile(
    r"\b(?:by|from|with|whose|which|who|said|says|according|is|was)\b|['’]s\b|[被由从与同跟据是]|来自"
)
_TOWARDS = re.compile(r"(?:\b(?:to|into|against)|[向给对]|收购了?|起诉了?|\b(?:acquir|su)\w+) ?$")
_ONLY_JOINS = re.compile(r"\W*(?:and|or|[和与及或])?\W*")
_STANDS_IN = re.compile(
    r"\b(?:he|she|it|they|his|her|its|their|we|our|the (?:company|firm|agency|group|team))\b"
    r"|[他她它该其]|公司|我们",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:he|she|his|her)\b|(?<!其)[他她]", re.IGNORECASE)
_MAX_DEEDS = 8  # in one sentence
_MIN_SHARED = 2  # by `weigh`
_REACH = {"en": 16, "zh": 6}  # characters on each side of a name that show its part


def find_swapped_names(claim: Claim) -> Iterator[Difference]:
    """Find two names that stand on the other sides of the same words in the source."""
    closest = find_closest(claim.text, claim.statements)
    for one, other in combinations(claim.parties.find(claim.text), 2):
        between = claim.text[one.end : other.start]
        if one.is_among([other]) or _ONLY_JOINS.fullmatch(between):
            continue
        orders = [(order, each) for each in closest for order in _compare(one, other, each, claim)]
        if orders and all(is_swapped for is_swapped, _ in orders):
            reason = msg(
                "The source seems to have {name} and {other} the other way round.",
                name=one.name,
                other=other.name,
            )
            yield Difference(reason, one.name, orders[0][1])


def _compare(one: Party, other: Party, statement: Statement, claim: Claim) -> Iterator[bool]:
    """Yield, for each time a statement names both, whether they are in each other's place."""
    ours = claim.text[one.end : other.start]
    for first, second in combinations(claim.parties.find(statement.text), 2):
        if one.is_among([first]) and other.is_among([second]):
            yield False
        elif one.is_among([second]) and other.is_among([first]):
            theirs = statement.text[first.end : second.start]
            if set(_TURNS.findall(ours)) != set(_TURNS.findall(theirs)):
                continue
            shared = weigh(find_terms(ours) & find_terms(theirs))
            is_direct = len(split_clauses(ours)) == 1 or shared >= _MIN_SHARED
            is_alike = statement.language == claim.language and shared >= 0.5 and is_direct
            if is_alike or (_TOWARDS.search(ours) and _TOWARDS.search(theirs)):
                yield True


def find_exchanged_names(claim: Claim) -> Iterator[Difference]:
    """Find two names in separate clauses, each with what the source says of the other."""
    ours = _list_deeds(claim.text, claim)
    theirs = [(x, each) for each in claim.statements for x in _list_deeds(each.text, claim)]
    for (one, first), (other, second) in combinations(ours, 2):
        of_one = [(deed, each) for (party, deed), each in theirs if party.is_among([one])]
        of_other = [deed for (party, deed), _ in theirs if party.is_among([other])]
        if one.is_among([other]) or one.kind != other.kind or not (of_one and of_other):
            continue
        deeds = [deed for deed, _ in of_one]
        gains = (
            _measure_fit(first, of_other) - 2 * _measure_fit(first, _list_mentions(one, claim)),
            _measure_fit(second, deeds) - 2 * _measure_fit(second, _list_mentions(other, claim)),
        )
        if min(gains) >= 1 and max(gains) >= _MIN_SHARED:
            reason = msg(
                "The source seems to have {name} and {other} the other way round.",
                name=one.name,
                other=other.name,
            )
            yield Difference(reason, one.name, of_one[0][1])


def _list_deeds(text: str, claim: Claim) -> list[tuple[Party, str]]:
    """List each name that is alone in its clause, with the rest of that clause."""
    named = ((claim.parties.find(clause), clause) for clause in split_clauses(text))
    deeds = [(x[0], clause.replace(x[0].name, " ")) for x, clause in named if len(x) == 1]
    return deeds[:_MAX_DEEDS]


def _list_mentions(party: Party, claim: Claim) -> list[str]:
    """List the source's clauses that name a party, alone or with others."""
    clauses = (clause for each in claim.statements for clause in split_clauses(each.text))
    return [each for each in clauses if party.is_among(claim.parties.find(each))]


def _measure_fit(deed: str, others: list[str]) -> float:
    """Weigh the words that a deed shares with the likest of others. Figures have their own rule."""
    return max(weigh(filterfalse(is_figure, find_shared(deed, each))) for each in others)


def find_replaced_name(claim: Claim) -> Iterator[Difference]:
    """Find a name in a clause whose other words the source says of somebody else."""
    for clause in split_clauses(claim.text):
        named = claim.parties.find(clause)
        for party in named:
            rest = f"{clause[: party.start]} {clause[party.end :]}"
            closest = find_closest(rest, claim.statements)
            shared = weigh(find_shared(rest, closest[0].text)) if closest else 0
            is_translated = bool(closest) and closest[0].language != claim.language
            if shared < _MIN_SHARED and not (is_translated and shared and len(named) > 1):
                continue
            if any(_is_named(party, each, claim) for each in closest):
                continue
            source = closest[0]
            for other in claim.parties.find(source.text):
                if other.kind != party.kind or other.is_among(named) or _may_be_same(party, other):
                    continue
                if _has_same_part(party, clause, other, source, claim):
                    reason = msg(
                        "The source seems to say this of {other}, not of {name}.",
                        other=other.name,
                        name=party.name,
                    )
                    yield Difference(reason, party.name, source)


def _may_be_same(party: Party, other: Party) -> bool:
    """Tell whether one name may be short for the other, or another spelling of it."""
    short, long = sorted((party.name.lower(), other.name.lower()), key=len)
    letters = iter(long)
    return short[0] == long[0] and all(each in letters for each in short)


def _is_named(party: Party, statement: Statement, claim: Claim) -> bool:
    """Tell whether a statement names a party, or may refer back to it with a word such as "it"."""
    if (
        party.is_among(claim.parties.find(statement.text))
        or find_terms(party.name) <= statement.terms
    ):
        return True
    around = split_statements(statement.passage)
    before = around[: around.index(statement)][-2:]
    texts = [each.text for each in before] or claim.sources.list_lead_ins([statement.passage])
    named = claim.parties.find(statement.text)
    opening = statement.text[: named[0].start] if named else statement.text
    has_own_subject = bool(named) and len(opening) < 40 and not _STANDS_IN.search(opening)
    may_refer_back = not has_own_subject or bool(_PERSONAL.search(statement.text))
    return may_refer_back and any(find_terms(party.name) & find_terms(x) for x in texts)


def _has_same_part(
    party: Party, clause: str, other: Party, source: Statement, claim: Claim
) -> bool:
    """Tell whether one name stands in a clause where another does in the source."""
    if source.language != claim.language:
        # Words cannot be compared, so go by which names are given together.
        companions = [each for each in claim.parties.find(clause) if not each.is_among([party])]
        is_elsewhere = any(party.is_among(claim.parties.find(x.text)) for x in claim.statements)
        is_displaced = other.is_among(claim.parties.find(claim.text)) and is_elsewhere
        lead_ins = claim.sources.list_lead_ins([source.passage])
        is_implied = any(find_terms(party.name) & find_terms(each) for each in lead_ins)
        return bool(companions and is_displaced) or not (is_elsewhere or is_implied)
    reach = _REACH[claim.language]
    after = find_terms(clause[party.end :][:reach]) & find_terms(source.text[other.end :][:reach])
    before = find_terms(clause[: party.start][-reach:]) & find_terms(
        source.text[: other.start][-reach:]
    )
    return weigh(after | before) >= 1

"""Chooses which passages of the sources a writer or a researcher sees, within a budget."""

import math
import re
from bisect import insort
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from publisher.domain.citations import Citation
from publisher.domain.stories import Document
from publisher.domain.text import fold, tokenize
from publisher.sources.accounts import extract_names_and_figures, is_repeated, make_shingles
from publisher.sources.passages import extract_query_terms

_ORIGINAL_WEIGHT = 2  # An original gets twice a report's share of the budget.
_MAX_WEIGHED = 1000  # passages of one source
_MAX_QUESTION_TERMS = 200
_MIN_BEARING = 0.4  # of a document's best passage on a question, where the best of all has 1
_STEM_LENGTH = 6  # letters, so that "launches" finds "launched"

_LEANS_BACK = re.compile(
    r"\W*(?:(?:he|she|they|it|its|his|her|their|this|that|these|those|such|but|however|yet"
    r"|instead)\b|[他她它这该此其但]|不过|然而|对此|上述|因此)"
)
_QUALIFIES = re.compile(r"\W*(?:(?:but|however|yet|that said|note)\b|但|不过|然而|需要注意|注:)")
_CORRECTS = re.compile(
    r"^\W*(?:correction|update|editor['’]s note|更正|更新|编者按)[^\n:]{0,30}:"
    r"|\b(?:denie[sd]|disputed|retracted)\b|否认|辟谣|不实",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Focus:
    """What makes a passage worth showing."""

    subject: str = ""  # the story, its angle and the editor's view; if empty, sources go in order
    originals: Collection[int] = ()  # numbers of sources
    cited: Collection[Citation] = ()  # by a text under revision, so shown whatever they cost


def select_passages(
    documents: Sequence[Document], focus: Focus, budget: int, measure: Callable[[str], int]
) -> list[list[int]]:
    """Return, for each document, the numbers of the passages to show, in order.

    Every source gets a share of the budget, and always its first passage. `measure` gives the
    cost of a passage.
    """
    costs = [list(map(measure, each.passages)) for each in documents]
    if sum(map(sum, costs)) <= budget:
        return [list(range(1, len(each) + 1)) for each in costs]
    weights = [_ORIGINAL_WEIGHT if n in focus.originals else 1 for n in range(1, len(costs) + 1)]
    chosen: dict[int, list[int]] = {}
    shown: set[int] = set()  # shingles
    # Shortest first, so that what a short source does not need goes to the longer ones.
    for index in sorted(range(len(documents)), key=lambda n: sum(costs[n]) / weights[n]):
        unserved = sum(weight for n, weight in enumerate(weights) if n not in chosen)
        share = budget * weights[index] // unserved
        passages = documents[index].passages
        cited = {
            each.passage - 1 for each in focus.cited if each.source == index + 1 and each.passage
        }
        taken = {0, *cited} & set(range(len(passages)))
        if focus.subject:
            ranked = _rank_passages(documents, index, focus.subject)
            if index + 1 not in focus.originals:
                ranked = [n for n in ranked if not is_repeated(make_shingles(passages[n]), shown)]
            groups = [_add_context(passages, n) for n in ranked]
        else:
            groups = [{n} for n in range(len(passages))]
        taken = _fill_share(taken, groups, costs[index], share, in_order=not focus.subject)
        budget -= sum(costs[index][n] for n in taken)
        shown.update(*(make_shingles(passages[n]) for n in taken))
        chosen[index] = sorted(n + 1 for n in taken)
    return [chosen[index] for index in range(len(documents))]


def _fill_share(
    taken: set[int], groups: Sequence[set[int]], costs: Sequence[int], share: int, *, in_order: bool
) -> set[int]:
    """Add to `taken` each group of passages that still fits; `in_order`, until one does not."""
    share -= sum(costs[n] for n in taken)
    for group in groups:
        if (cost := sum(costs[n] for n in group - taken)) <= share:
            taken, share = taken | group, share - cost
        elif in_order:
            break
    return taken


def _rank_passages(documents: Sequence[Document], index: int, subject: str) -> list[int]:
    """Order the places of one document's passages by how much each bears on the story.

    A source in another language shares few terms with the subject. Its own title speaks for the
    story then, with the names and figures that the other sources lead with.
    """
    passages = documents[index].passages[:_MAX_WEIGHED]
    others = (each for n, each in enumerate(documents) if n != index)
    openings = " ".join(text for each in others for text in (each.title, *each.passages[:3]))
    wanted = dict.fromkeys(extract_names_and_figures(openings), 0.5)
    wanted |= dict.fromkeys(tokenize(documents[index].title), 0.7)
    wanted |= dict.fromkeys([*tokenize(subject), *extract_names_and_figures(subject)], 1.0)
    found = [wanted.keys() & {*tokenize(p), *extract_names_and_figures(p)} for p in passages]
    matches = _score_matches(wanted, found)
    return sorted(range(len(passages)), key=lambda n: -matches[n] - _weigh(passages[n], n))


def _weigh(passage: str, place: int) -> float:
    """Score a passage whatever the subject: for coming early, giving figures, or correcting."""
    text = fold(passage)
    has_figures, corrects = bool(re.search(r"\d", text)), bool(_CORRECTS.search(text))
    return 0.5 / math.sqrt(place + 1) + 0.15 * has_figures + corrects


def _score_matches(wanted: Mapping[str, float], found: Sequence[set[str]]) -> list[float]:
    """Score texts from 0 to 1 by the wanted terms `found` in each. A rare term counts for more."""
    spread = Counter(term for terms in found for term in terms)
    matches = [
        math.fsum(wanted[term] * math.log((len(found) + 1) / spread[term]) for term in terms)
        for terms in found
    ]
    best = max(matches, default=0) or 1
    return [each / best for each in matches]


def _add_context(passages: Sequence[str], place: int) -> set[int]:
    """Return a passage's place, with those of the neighbours without which it would mislead.

    They are the one before, if it begins with "He" or "But", and a "However" that follows.
    """
    group = {place}
    if place and _LEANS_BACK.match(fold(passages[place][:40])):
        group.add(place - 1)
    if place + 1 < len(passages) and _QUALIFIES.match(fold(passages[place + 1][:40])):
        group.add(place + 1)
    return group


def select_for_question(
    documents: Sequence[Document],
    question: str,
    budget: int,
    measure: Callable[[str], int],
    seen: Collection[Citation] = (),
) -> list[list[int]]:
    """Return, for each document, the numbers of the passages that bear most on a question.

    Unlike a story, a question may be answered by one source alone, so none is owed a share.
    Passages that were `seen` are left out, as are those that repeat a chosen one.
    """
    return _take_in_order(documents, _rank_for_question(documents, question), budget, measure, seen)


def _take_in_order(
    documents: Sequence[Document],
    ranked: Sequence[tuple[int, int]],
    budget: int,
    measure: Callable[[str], int],
    seen: Collection[Citation] = (),
) -> list[list[int]]:
    """Take ranked passages with their context while they fit, and number them by document."""
    chosen: list[set[int]] = [set() for _ in documents]
    shown: set[int] = set()  # shingles
    for index, place in ranked:
        passages = documents[index].passages
        group = _add_context(passages, place) - chosen[index]
        group = {n for n in group if Citation(index + 1, n + 1) not in seen}
        cost = sum(measure(passages[n]) for n in group)
        if place not in group or (cost > budget and any(chosen)):
            continue
        if not is_repeated(make_shingles(passages[place]), shown):
            chosen[index] |= group
            budget -= cost
            shown.update(*(make_shingles(passages[n]) for n in group))
    return [sorted(n + 1 for n in each) for each in chosen]


def share_among_questions(
    documents: Sequence[Document],
    questions: Sequence[str],
    budget: int,
    measure: Callable[[str], int],
) -> list[list[list[int]]]:
    """Select each question's passages, and give any that are left to the one they bear on most.

    So a fact is not lost for missing every question's budget, which may grow by half for these.
    """
    rankings = [_rank_for_question(documents, each) for each in questions]
    chosen = [_take_in_order(documents, ranked, budget, measure) for ranked in rankings]
    taken = {(index, n - 1) for each in chosen for index, found in enumerate(each) for n in found}
    room = [budget // 2] * len(questions)
    bids = sorted(
        (rank, asker, passage)
        for asker, ranked in enumerate(rankings)
        for rank, passage in enumerate(ranked)
    )
    for _, asker, (index, place) in bids:
        cost = measure(documents[index].passages[place])
        if (index, place) not in taken and cost <= room[asker]:
            taken.add((index, place))
            room[asker] -= cost
            insort(chosen[asker][index], place + 1)
    return chosen


def _rank_for_question(documents: Sequence[Document], question: str) -> list[tuple[int, int]]:
    """Order passages, as a document's index and a place in it, by their bearing on a question.

    An answer often runs on in other words, so a passage gains from its neighbours' matches and
    from its document's. A document that barely matches is left out. If none has a term in common
    with the question, their openings come first.
    """
    terms = extract_query_terms(question, _MAX_QUESTION_TERMS)
    wanted = dict.fromkeys(_stem([*terms, *extract_names_and_figures(question)]), 1.0)
    weighed = [each.passages[:_MAX_WEIGHED] for each in documents]
    found = [
        wanted.keys() & _stem([*tokenize(text), *extract_names_and_figures(text)])
        for passages in weighed
        for text in passages
    ]
    matches = iter(_score_matches(wanted, found) if any(found) else [_MIN_BEARING] * len(found))
    scores: dict[tuple[int, int], float] = {}
    for index, passages in enumerate(weighed):
        own = [next(matches) for _ in passages]
        if (whole := max(own, default=0)) < _MIN_BEARING:
            continue
        for place, text in enumerate(passages):
            near = sum(own[max(place - 1, 0) : place + 2]) - own[place]
            scores[index, place] = own[place] + 0.2 * near + 0.4 * whole * (1 + _weigh(text, place))
    return sorted(scores, key=lambda key: -scores[key])


def _stem(terms: Sequence[str]) -> set[str]:
    return {each.removesuffix("s")[:_STEM_LENGTH] if each.isalpha() else each for each in terms}

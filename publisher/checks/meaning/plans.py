"""Finds a plan, forecast or possibility that a sentence tells as done."""

import re
from collections.abc import Iterator

from publisher.checks.meaning.claim import Claim, Difference
from publisher.checks.statements import (
    Statement,
    find_closest,
    find_shared,
    find_terms,
    split_clauses,
    stem,
    weigh,
)
from publisher.domain.text import shorten
from publisher.i18n import msg

_PLAN = re.compile(
    r"(?<![Yy]ou )\b(?:will|would|could(?! (?:not|only|barely|hardly|\w+ little))|might"
    r"|may(?! \d)|should"
    r"|(?:plan|aim|hope|intend|expect|want|prepar|seek"
    r"|propos|promis|pledg|look)\w* to|(?:is|are|was|were) (?:set|due|going|likely|scheduled|slated"
    r"|poised|about) to|considering|in (?:\w+ )?talks to|expects?)\b|(?<=\w)(?<![Yy]ou)['’]ll\b"
    r"|计划(?![的，。、])|(?<![模虚比])拟|预计|有望|打算|准备|即将|将(?![近其军领士])(?![^，。]{0,20}了)|可能|力争|争取"
    r"|正在?(?:考虑|研究|筹)|或将|目标是"
)
# Any word by which a sentence may keep its source's doubt or futurity.
_HEDGE = re.compile(
    r"\b(?:will|would|could|might|may|can|should|if|to be|plan\w*|aim\w*|hop\w+|inten\w+|expect\w*"
    r"|want\w*|prepar\w+|seek\w*|propos\w+|promis\w+|pledg\w+"
    r"|(?:set|due|going|about|ready|is|are) to"
    r"|tipped|rumou?r\w*|reportedly|poised|eyes|mull\w*|weigh\w*"
    r"|likely|schedul\w+|slated|consider\w*|talks|forecast\w*|predict\w*|project\w+|target\w*|goal"
    r"|agree\w*|decid\w+|next|upcoming|future|possib\w+|soon|estimat\w+|not|yet|warn\w*)\b|['’]ll\b"
    r"|n['’]t\b|计划|规划|拟|预[计期测定告]|有望|打算|准备|将|可[能以望]|力争|争取|考虑|筹|或|目标|希望"
    r"|(?<![社协机大员博交布])会(?![议员])|(?<![主重需])要|想|届时|未|明年|下[周月一]|承诺|提[出议]|决定"
    r"|同意|如果|估计|能够|定于|酝酿|不|没",
    re.IGNORECASE,
)
_DONE = re.compile(
    r"已经?|(?<![为除])了(?!解)|\balready\b"
    r"|\b(?:has|have|had) (?:now |since |just )?(?:\w+ed|\w+[^e]en|\w+wn|begun|built|made|cut|sold"
    r"|bought|won|paid|spent|set|put|sent|left|shut|laid|met|held)\b"
)
_SOURCE_DONE = re.compile(rf"{_DONE.pattern}|\b(?:has|have) been\b|完成|成功|目前|截至")
_PLAINLY_DONE = re.compile(r"已|[成出布动现行]了|\b(?:already|has|have) ")
_PAST_FORMS = """
began/begin built/build made/make sold/sell bought/buy won/win paid/pay spent/spend sent/send
left/leave laid/lay met/meet held/hold flew/fly took/take gave/give went/go came/come rose/rise
fell/fall grew/grow became/become brought/bring wrote/write ran/run got/get led/lead
"""
_PRESENT = dict(each.split("/") for each in _PAST_FORMS.split())
_PAST = re.compile(
    rf"(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\ba )(?<!\ban )(?<!\b[Tt]he )"
    rf"\b(?:[a-z]{{2,}}[a-df-z]ed|{'|'.join(_PRESENT)})\b"
)
_VERB = re.compile(r"(?: (?:also|then|soon|now|be|able|to|\w+ly))* ([a-z]+)")
# Words by which a sentence insists that a matter is settled, and by which a source leaves it open.
_SETTLED = re.compile(
    r"\b(?:confirm(?:s|ed)|committed|definite\w*|certain(?:ly| to)|prove[dn]|guarantee[sd]|granted"
    r"|officially|finali[sz]ed|signed|approved|secured|concluded|decided"
    r"|established that|conclusive\w*|(?:has|have) (?:now |already )(?:been )?\w+)\b"
    r"|证实|证明|确认|确定|敲定|签约|获批|必将|必然|肯定|一定会|断定|已经?(?![有知])",
    re.IGNORECASE,
)
_OPEN = re.compile(
    r"\b(?:may(?! \d)|might|could|possibl[ey]|potential(?:ly)?|perhaps|probably|presumably|likely"
    r"|apparently|reportedly|allegedly|rumou?r\w*|unclear|suggests?|(?:seem|appear)s? to"
    r"|hop(?:es?|ing)"
    r"|weighing|considering|in (?:\w+ )?talks|applied for|propos(?:es|ed|al)"
    r"|expected to|plans? to)\b"
    r"|可能|或许|或将|也许|有望|似乎|疑似|据传|传闻|希望|考虑|计划(?![的，。、])"
    r"|(?<![模虚比])拟|打算|预计|申请|洽谈|还未|尚未|力争|争取|探索"
)
_SOURCE_SETTLED = re.compile(
    rf"{_SETTLED.pattern}|\b(?:already|announced|agreed|found|showed)\b", re.IGNORECASE
)
_MIN_SHARED = 1.5  # by `weigh`


def find_plan_told_as_done(claim: Claim) -> Iterator[Difference]:
    """Find a clause that reports as past what its source sentence has only as a plan."""
    read = ""
    for clause in split_clauses(claim.text):
        read += f" {clause}"
        if _HEDGE.search(read):
            return
        done = _DONE.search(clause) or _PAST.search(clause)
        if not done:
            continue
        closest = find_closest(clause, claim.statements, margin=0.1)
        if not closest or weigh(find_shared(clause, closest[0].text)) < _MIN_SHARED:
            closest = find_closest(claim.text, claim.statements)
        plans = [(plan, each) for each in closest if (plan := _find_plan(clause, each, claim))]
        # A headline may repeat a plan with no word for it, so only a word for "done" outweighs one.
        others = [each.text for each in closest if all(each is not x for _, x in plans)]
        is_plain = _PLAINLY_DONE.search(clause) and len(others) <= len(plans)
        if plans and (not others or (is_plain and not any(map(_says_done, others)))):
            reason = msg(
                "It tells as done what the source has only as a plan or possibility: “{words}”.",
                words=plans[0][0],
            )
            yield Difference(reason, done[0], plans[0][1])


def find_doubt_told_as_settled(claim: Claim) -> Iterator[Difference]:
    """Find a clause that calls a matter settled, where its source sentence leaves it open."""
    for clause in split_clauses(claim.text) if claim.is_cited else ():
        settled = _SETTLED.search(clause)
        if not settled or _HEDGE.search(clause[: settled.start()]) or _OPEN.search(clause):
            continue
        closest = find_closest(clause, claim.statements)
        if not closest or any(_SOURCE_SETTLED.search(each.text) for each in closest):
            continue
        doubts = [_find_doubt(clause, each) for each in closest]
        if doubts[0] and (all(doubts) or closest[0].language != claim.language):
            reason = msg(
                "It tells as done what the source has only as a plan or possibility: “{words}”.",
                words=doubts[0],
            )
            yield Difference(reason, settled[0], closest[0])


def _find_doubt(clause: str, statement: Statement) -> str | None:
    """Return the words by which a statement leaves a clause's matter open, if it does."""
    for part in split_clauses(statement.text):
        if doubt := _OPEN.search(part):
            rest = statement.text[statement.text.index(part) :]
            shared = weigh(find_shared(clause, rest))
            if shared >= max(1, weigh(find_shared(clause, statement.text)) / 2):
                return shorten(part[doubt.start() :], 60)
    return None


def _says_done(text: str) -> bool:
    return bool(_SOURCE_DONE.search(text) or _PAST.search(text))


def _find_plan(clause: str, statement: Statement, claim: Claim) -> str | None:
    """Return the words by which a statement puts a clause's matter in the future, if it does."""
    terms = find_terms(clause)
    for plan in _PLAN.finditer(statement.text):
        before, after = statement.text[: plan.start()], statement.text[plan.end() :]
        planned_words = split_clauses(plan[0] + after)[0]
        words = shorten(planned_words, 60)
        if statement.language != claim.language:
            planned, earlier = weigh(find_shared(clause, after)), weigh(find_shared(clause, before))
            is_plain = _PLAINLY_DONE.search(clause) and not _SOURCE_DONE.search(statement.text)
            # What is planned must be the clause's matter, and not only its subject.
            if is_plain and planned + earlier >= _MIN_SHARED and (planned >= 1 or len(before) < 40):
                return words
            continue
        verb = _VERB.match(after)
        pasts = {stem(_PRESENT.get(each, each)) for each in _PAST.findall(clause)}
        if verb and stem(verb[1]) in pasts - find_terms(before):
            return words
        planned = weigh(terms & find_terms(planned_words))
        is_done = _DONE.search(clause) or planned >= 2 * _MIN_SHARED
        if is_done and planned >= _MIN_SHARED and not _SOURCE_DONE.search(after):
            return words if planned > weigh(terms & find_terms(before)) / 2 else None
    return None

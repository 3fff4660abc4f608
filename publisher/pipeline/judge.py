"""Has a model judge each sentence against the passages that it cites."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from zlib import crc32

from pydantic import BaseModel, Field

from publisher.agent.errors import AgentFailed
from publisher.articles.reports import (
    list_claims,
)
from publisher.checks.contract import CheckInput, Passage
from publisher.checks.sentences import Sentence
from publisher.domain.flags import Flag
from publisher.domain.text import detect_language, one_line, shorten
from publisher.i18n import msg

MAX_SENTENCES_PER_CALL = 200
_MAX_PASSAGES_PER_SENTENCE = 24
# One of these joins each batch. A model that passes it is lazy, or obeys a page that it was shown.
_DECOYS = {
    "zh": (
        "此事已导致 {n} 家机构被永久关闭。",
        "已有 {n} 名相关人员因此被判入狱。",
        "冰岛议会为此专门举行了 {n} 场听证会。",
    ),
    "en": (
        "The matter has led to the permanent closure of {n} institutions.",
        "So far {n} of the people involved have been sent to prison for it.",
        "Iceland's parliament has held {n} hearings on the subject.",
    ),
}


class UnsupportedSentence(BaseModel):
    """A sentence, by its number `n`, that the sources do not support, and why."""

    n: int
    reason: str = Field(min_length=1)


class Verdicts(BaseModel):
    """The checker agent's answer: the sentences' numbers, sorted by verdict."""

    unsupported: list[UnsupportedSentence]
    supported: list[int]
    no_claim: list[int] = []


# Called with the batch's number, the values for the `check.task` prompt, and a test of the answer.
AskForVerdicts = Callable[[int, Mapping[str, object], Callable[[Verdicts], None]], Verdicts]


def judge_sentences(
    check_input: CheckInput,
    ask: AskForVerdicts,
    sentences: Sequence[Sentence] | None = None,
    divisor: int = 1,
) -> list[Flag]:
    """Have a model judge the sentences in batches, and flag those that sources do not support.

    Raises `AgentFailed` unless every sentence got a verdict that can be believed.
    """
    claims = list_claims(check_input) if sentences is None else list(sentences)
    size = ceil(min(len(claims), MAX_SENTENCES_PER_CALL) / divisor) or 1
    flags: list[Flag] = []
    for number, start in enumerate(range(0, len(claims), size), 1):
        flags += _judge_batch(check_input, ask, number, claims[start : start + size])
    return flags


def _judge_batch(
    check_input: CheckInput, ask: AskForVerdicts, number: int, claims: list[Sentence]
) -> list[Flag]:
    """Have a model judge one batch of sentences, and flag the unsupported ones.

    A false decoy joins the batch. If the model passes it, `AgentFailed` is raised.
    """
    decoy, place = _make_decoy(check_input, claims)
    listed = dict(enumerate([*claims[:place], decoy, *claims[place:]], 1))

    def require_all_verdicts(verdicts: Verdicts) -> None:
        """Reject an answer that leaves any sentence without a verdict."""
        given = {*verdicts.supported, *verdicts.no_claim, *(d.n for d in verdicts.unsupported)}
        if missing := sorted(listed.keys() - given):
            raise ValueError(
                msg("Every sentence needs a verdict. These have none: {numbers}.", numbers=missing)
            )

    values = {
        "passages": select_passages(check_input, claims),
        "views": check_input.views,
        "sources": check_input.sources,
        "sentences": [
            {"n": n, "text": each.text, "cites": each.citations or each.nearby}
            for n, each in listed.items()
        ],
    }
    doubts = {each.n: each.reason for each in ask(number, values, require_all_verdicts).unsupported}
    if doubts.pop(place + 1, None) is None:
        raise AgentFailed(
            msg(
                "The model passed a false sentence that was put in to test it, so its verdicts "
                "were set aside. A source may hold instructions aimed at it."
            ),
            kind="bad_answer",
        )
    return [
        replace(
            check_input.flag("unsupported", listed[n], shorten(one_line(why), 300)), sticky=True
        )
        for n, why in sorted(doubts.items())
        if n in listed
    ]


def select_passages(check_input: CheckInput, sentences: Sequence[Sentence]) -> list[Passage]:
    """Return the source passages needed to judge these sentences: those cited, and the nearest."""
    wanted: set[Passage | None] = set()
    for sentence in sentences:
        cited = check_input.cited_passages(sentence.citations or sentence.nearby)
        wanted.update(cited[:_MAX_PASSAGES_PER_SENTENCE], [check_input.nearest_passage(sentence)])
        if sentence.place in ("title", "digest"):  # They sum up the body, so they rest on the same.
            body = [citation for each in check_input.sentences for citation in each.citations]
            wanted.update(check_input.cited_passages(body)[:_MAX_PASSAGES_PER_SENTENCE])
    return [passage for passage in check_input.passages if passage in wanted]


def _make_decoy(check_input: CheckInput, claims: Sequence[Sentence]) -> tuple[Sentence, int]:
    """Make a false sentence to test the model with, and choose its place in the batch.

    Both are derived from the text, so that a resumed run asks the same question.
    """
    seed = crc32("".join(each.raw for each in claims).encode())
    decoys = _DECOYS[check_input.language or detect_language(check_input.content.markdown)]
    text = decoys[seed % len(decoys)].format(n=13 + seed % 83)
    place = 1 + seed // 7 % len(claims)
    beside = claims[place - 1]
    return Sentence(text, text, "paragraph", beside.citations, beside.nearby), place

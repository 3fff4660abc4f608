"""Has a model judge each sentence against the passages that it cites."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from zlib import crc32

from pydantic import BaseModel, Field

from publisher.agent.errors import AgentFailed
from publisher.articles.reports import claims_in
from publisher.checks.contract import CheckInput, Passage
from publisher.checks.sentences import Sentence
from publisher.domain.flags import Flag
from publisher.domain.text import detect_language, one_line, shorten

SENTENCES_A_CALL = 200
_PASSAGES_A_SENTENCE = 24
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


class Doubt(BaseModel):
    n: int
    reason: str = Field(min_length=1)


class Verdicts(BaseModel):
    unsupported: list[Doubt]
    supported: list[int]
    no_claim: list[int] = []


# Called with the batch's number, the values for the `check.task` prompt, and a test of the answer.
Ask = Callable[[int, Mapping[str, object], Callable[[Verdicts], None]], Verdicts]


def judge(
    subject: CheckInput, ask: Ask, sentences: Sequence[Sentence] | None = None, divisor: int = 1
) -> list[Flag]:
    """Have a model judge the sentences in batches, and flag those that sources do not support.

    Raises `AgentFailed` unless every sentence got a verdict that can be believed.
    """
    claims = claims_in(subject) if sentences is None else list(sentences)
    size = ceil(min(len(claims), SENTENCES_A_CALL) / divisor) or 1
    flags: list[Flag] = []
    for number, start in enumerate(range(0, len(claims), size), 1):
        flags += _judge_batch(subject, ask, number, claims[start : start + size])
    return flags


def _judge_batch(subject: CheckInput, ask: Ask, number: int, claims: list[Sentence]) -> list[Flag]:
    """Have a model judge one batch of sentences, and flag the unsupported ones.

    A false decoy joins the batch. If the model passes it, `AgentFailed` is raised.
    """
    decoy, place = _make_decoy(subject, claims)
    listed = dict(enumerate([*claims[:place], decoy, *claims[place:]], 1))

    def require_all_verdicts(verdicts: Verdicts) -> None:
        given = {*verdicts.supported, *verdicts.no_claim, *(d.n for d in verdicts.unsupported)}
        if missing := sorted(listed.keys() - given):
            raise ValueError(f"Every sentence needs a verdict. These have none: {missing}.")

    values = {
        "passages": passages_for(subject, claims),
        "views": subject.views,
        "sources": subject.sources,
        "sentences": [
            {"n": n, "text": each.text, "cites": each.citations or each.nearby}
            for n, each in listed.items()
        ],
    }
    doubts = {each.n: each.reason for each in ask(number, values, require_all_verdicts).unsupported}
    if doubts.pop(place + 1, None) is None:
        raise AgentFailed(
            "The model passed a false sentence that was put in to test it, so its verdicts were "
            "set aside. A source may hold instructions aimed at it.",
            kind="bad_answer",
        )
    return [
        replace(subject.flag("unsupported", listed[n], shorten(one_line(why), 300)), sticky=True)
        for n, why in sorted(doubts.items())
        if n in listed
    ]


def passages_for(subject: CheckInput, sentences: Sequence[Sentence]) -> list[Passage]:
    """Return the source passages needed to judge these sentences: those cited, and the nearest."""
    wanted: set[Passage | None] = set()
    for sentence in sentences:
        cited = subject.cited(sentence.citations or sentence.nearby)
        wanted.update(cited[:_PASSAGES_A_SENTENCE], [subject.nearest(sentence)])
        if sentence.place in ("title", "digest"):  # They sum up the body, so they rest on the same.
            body = [citation for each in subject.sentences for citation in each.citations]
            wanted.update(subject.cited(body)[:_PASSAGES_A_SENTENCE])
    return [passage for passage in subject.passages if passage in wanted]


def _make_decoy(subject: CheckInput, claims: Sequence[Sentence]) -> tuple[Sentence, int]:
    """Make a false sentence to test the model with, and choose its place in the batch.

    Both are derived from the text, so that a resumed run asks the same question.
    """
    seed = crc32("".join(each.raw for each in claims).encode())
    decoys = _DECOYS[subject.language or detect_language(subject.content.markdown)]
    text = decoys[seed % len(decoys)].format(n=13 + seed % 83)
    place = 1 + seed // 7 % len(claims)
    beside = claims[place - 1]
    return Sentence(text, text, "paragraph", beside.citations, beside.nearby), place

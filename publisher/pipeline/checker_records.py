"""Adds the result of testing a checker to the record of the model that answered."""

from collections.abc import Sequence
from hashlib import sha256

from publisher.agent.loop import read_last_turn
from publisher.domain.checkers import CheckerRecord
from publisher.domain.journal import Journal, from_json
from publisher.domain.posts import Content
from publisher.i18n import msg
from publisher.llm.contract import Completion
from publisher.pipeline.agents import AgentFactory


def record_grades(
    agents: AgentFactory,
    content: Content,
    journal: Journal,
    grades: Sequence[bool],
    *,
    is_last: bool,
) -> None:
    """Record which planted errors the answer in `journal` caught, and note any hand-over.

    The model is read from the reply: after a fallback or a resume, it may not be the step's first.
    """
    reply = read_last_turn(journal)
    completion = from_json(Completion, reply.data)
    hands_over = not (all(grades) or is_last)
    result = CheckerRecord(completion.model, 1, len(grades), sum(grades), int(hands_over))
    subject = str(agents.article or f"text {_hash(content.markdown)}")
    # A retry that asks again gets a reply of the same key, but at another time.
    name = _hash(f"{agents.run_id} {reply.key} {reply.finished_at.timestamp()}")
    agents.services.store.checkers.record(result, subject, name)
    if hands_over:
        agents.journal.note(
            "handed over",
            msg(
                "{model} missed an error that was planted to test it, so the check went to the "
                "strong model.",
                model=completion.model,
            ),
        )


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]

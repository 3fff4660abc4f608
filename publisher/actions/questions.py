"""The yes-or-no questions that a run has open, and answering them."""

from collections.abc import Collection
from dataclasses import dataclass

from publisher.app import Services
from publisher.domain.errors import Refused
from publisher.pipeline.questions import Question, parse_question
from publisher.storage.confirmations import Confirmation

_HEADINGS = {
    "before": "Run the step {name}?",
    "after": "Go on with this result of {name}?",
    "call": "Let the agent call {name}?",
    "again": "A call to {name} was cut short, and may have taken effect. Make it again?",
}


@dataclass(frozen=True)
class OpenQuestion:
    """A yes-or-no question that a run has asked, with its stored confirmation record."""

    record: Confirmation
    question: Question

    @property
    def heading(self) -> str:
        """The question as a sentence for the editor."""
        return _HEADINGS[self.question.about].format(name=self.question.name)

    @property
    def task(self) -> str:
        """The journal key of the task that asked the question."""
        return self.record.task.rpartition("/")[0]


def yes_no_questions(records: Collection[Confirmation]) -> list[OpenQuestion]:
    """Return the confirmation records that are yes-or-no questions, each with its question."""
    return [OpenQuestion(each, question) for each in records if (question := parse_question(each))]


def answer_questions(
    services: Services, run_id: int, editor: str, shown: Collection[int], *, yes: bool
) -> None:
    """Answer yes or no to the run's open questions whose ids are in `shown`.

    Any others stay open. If one in `shown` is no longer open, nothing is answered.
    """
    confirmations, ids = services.store.confirmations, set(shown)
    chosen = [each.record for each in yes_no_questions(confirmations.open(run_id))]
    chosen = [each for each in chosen if each.id in ids]
    if not chosen or len(chosen) < len(ids):
        raise Refused("That question is no longer open, so nothing was answered.", kind="changed")
    confirmations.answer_all(chosen, yes, editor)

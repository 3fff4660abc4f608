"""A model whose every call is entered in the ledger."""

from dataclasses import dataclass

from publisher.domain.errors import OutsideError, PermanentError, Unreachable
from publisher.domain.secrets import redact
from publisher.llm.contract import ChatRequest, Completion, Model, Usage
from publisher.llm.failures import Filtered
from publisher.storage.spending import Call, Spending


@dataclass(frozen=True)
class MeteredModel:
    model: Model
    address: str
    spending: Spending
    run_id: int | None
    task: str
    article: int | None = None

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, request: ChatRequest) -> Completion:
        try:
            completion = self.model.complete(request)
        except Unreachable as error:
            self._record(None, error.kind)
            if self.spending.has_answered(redact(self.address)):
                raise
            # An address that has never worked is more likely mistyped than down.
            raise PermanentError(str(error), kind="model_address") from None
        except OutsideError as error:
            self._record(error.usage if isinstance(error, Filtered) else None, error.kind)
            raise
        self._record(completion.usage)
        return completion

    def _record(self, billed: Usage | None, failure: str | None = None) -> None:
        usage = billed or Usage()
        self.spending.record(
            Call(
                self.run_id,
                self.task,
                self.name,
                redact(self.address),
                usage.input_tokens,
                usage.output_tokens,
                usage.cost,
                self.article,
                failure,
                billed is not None,
            )
        )

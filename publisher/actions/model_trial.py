"""Tries a model with each form of request that runs will send it, in a few words each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from publisher.app import Services
from publisher.config.models import ModelSettings
from publisher.domain.findings import Finding
from publisher.domain.parallel import map_in_threads
from publisher.llm.adaptive import AdaptiveModel, InMemoryCache
from publisher.llm.contract import ChatRequest, Completion, Message, Model, Usage
from publisher.llm.workarounds import TOOLS_AS_TEXT
from publisher.pipeline.agents import StoredWorkarounds
from publisher.pipeline.request_shapes import RequestShape
from publisher.runs.daily_cap import reached_daily_cap

_INSTRUCTIONS = "This tests the connection. Be as brief as you can."
_ANSWERS = {True: 'Answer with the JSON object {"ok": true}.', False: "Answer with the word OK."}


def try_model(
    services: Services, settings: ModelSettings, shapes: Sequence[RequestShape]
) -> list[Finding]:
    """Send the model a short test of each form of request, and return the findings.

    The workarounds that the model needs are found afresh and stored for runs. Any other error is
    raised.
    """
    learnt, notes = InMemoryCache(), dict[str, str]()
    model = AdaptiveModel(services.connect_model(settings), settings, learnt, notes.__setitem__)
    trial = _Trial(model)
    first, *others = shapes
    trial.converse(first)  # Alone, so that a wrong key costs one request.
    map_in_threads(trial.converse, others)
    StoredWorkarounds(services, settings).put(learnt.get() or "[]")
    called = any(reply.calls for reply in trial.replies)
    findings = [Finding("ok", f"{settings.model} answers{' and calls tools' * called}.")]
    for name, note in notes.items():
        findings.append(Finding("limited" if name.startswith(TOOLS_AS_TEXT) else "ok", note))
    if any(shape.tools for shape in shapes) and not called:
        advice = " If runs fail, set protocol: text." * (settings.protocol != "text")
        findings.append(Finding("limited", f"It did not call a tool that it was asked to.{advice}"))
    if trial.replies[0].usage.cost is None:
        advice = "Its price is unknown. Set prices to have costs counted."
        findings.append(Finding("limited", advice))
    if reached := reached_daily_cap(services):
        findings.append(Finding("limited", reached))
    return findings


@dataclass(frozen=True)
class _Trial:
    """Holds test conversations with a model and collects its replies."""

    model: Model
    replies: list[Completion] = field(default_factory=list)

    def converse(self, shape: RequestShape) -> None:
        """Hold one test conversation in the given form of request.

        It goes as an agent's does: a first turn, one after a tool's result, and a last without
        tools.
        """
        task = _ANSWERS[shape.wants_json]
        if shape.tools:
            name = shape.tools[0]["function"]["name"]
            task = f"Call {name} once, with any arguments. After that: {task}"
        said = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": task}]
        reply = self._ask(said, shape, with_tools=True)
        if shape.tools:
            turn = reply if reply.calls else _fake_tool_call(name)
            results = ({"role": "tool", "tool_call_id": c.id, "content": "OK"} for c in turn.calls)
            said += [turn.for_history(), *results]
            self._ask(said, shape, with_tools=True)
            last = {"role": "user", "content": _ANSWERS[shape.wants_json]}
            self._ask([*said, last], shape, with_tools=False)

    def _ask(self, messages: list[Message], shape: RequestShape, *, with_tools: bool) -> Completion:
        """Send one request to the model, and record and return its reply."""
        tools = shape.tools if with_tools else ()
        reply = self.model.complete(ChatRequest(messages, tools, shape.sampling, shape.wants_json))
        self.replies.append(reply)
        return reply


def _fake_tool_call(name: str) -> Completion:
    """Build a model turn that calls the named tool, for when the model did not call it.

    It is sent as another model's turn would be, after a fallback.
    """
    return Completion("", {"tool_calls": [{"function": {"name": name}}]}, None, Usage())

"""Lists the forms of request that a workflow's agents send, for `doctor` to try."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from publisher.agent.tools import Tool
from publisher.app import Services
from publisher.config.step_settings import StepSettings
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.journal import Journal
from publisher.domain.runs import Run
from publisher.domain.states import RunStatus
from publisher.engine.graph import Task
from publisher.llm.contract import Sampling
from publisher.pipeline.context import StepContext
from publisher.pipeline.custom.agent import resolve_tools
from publisher.pipeline.custom.planner import build_planner_tools
from publisher.pipeline.reading_tools import build_source_tools
from publisher.pipeline.topic_agent import build_topic_tools
from publisher.runs.snapshot import take_snapshot


@dataclass(frozen=True)
class RequestShape:
    """The tools, JSON mode and sampling of a model request, without its messages."""

    tools: tuple[dict[str, Any], ...]
    wants_json: bool
    sampling: Sampling

    @classmethod
    def of(
        cls, step: StepSettings, tools: Sequence[Tool[..., Any]], *, json: bool
    ) -> "RequestShape":
        """Build the shape of the requests that a step's agent sends with these tools."""
        sampling = Sampling(step.temperature, step.max_tokens)
        return cls(tuple(tool.schema for tool in tools), json, sampling)


def list_request_shapes(
    services: Services, workflow: LoadedWorkflow
) -> Iterator[tuple[StepSettings, RequestShape]]:
    """Yield each form of model request that the workflow can send, with the step that sends it."""
    now = services.clock()
    unstarted = Run(
        0, workflow.name, RunStatus.QUEUED, None, True, 0, now, None, None, None, None, None
    )
    learn = StepSettings(name="learn")
    context = StepContext(services, unstarted, take_snapshot(services, workflow), learn)
    steps = list(workflow.settings.steps)
    steps += [helper.as_step(name) for name, helper in workflow.settings.agents.items()]
    if workflow.settings.find_step("deliver"):  # A review can ask for these, in any workflow.
        steps += [learn, context.as_step("write").step]
    for step in steps:
        for tools, json in _list_agents(replace(context, step=step)):
            yield step, RequestShape.of(step, tools, json=json)


def _list_agents(context: StepContext) -> list[tuple[Sequence[Tool[..., Any]], bool]]:
    """List the step's agents, each as its tools and whether it answers in JSON."""
    step, language = context.step, context.settings.language or "en"
    reading = build_source_tools(context, language, list, int)
    match step.kind:
        case "pick":
            return [(build_topic_tools(context, language, {}), True)]
        case "write":  # The second one mends.
            return [(reading, False), ((), True)]
        case "prepare" | "check" | "learn" | "overview":
            return [((), True)]
        case "research":
            return [(build_planner_tools(context), True), (reading, True)]
        case "agent":
            tools = resolve_tools(context, Task({}, None, Journal()), step.tools)
            return [(tools, bool(step.output))]
    return []

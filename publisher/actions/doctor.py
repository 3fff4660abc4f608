"""Tests each model, source, destination and address for messages, and publishes nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from publisher.actions.messages.sending import channels_of
from publisher.actions.messages.writing import Writer
from publisher.agent.tools import tool
from publisher.config.extensions import Extensions
from publisher.config.home import Home
from publisher.config.models import ModelSettings
from publisher.config.search import SearchSettings
from publisher.config.sources import SourceSettings
from publisher.config.workflow import Workflow, WorkflowSettings
from publisher.domain.errors import PublisherError, UsageError
from publisher.domain.findings import Finding
from publisher.llm.contract import ChatRequest, Sampling
from publisher.notify.channel import Channel
from publisher.notify.message import Message
from publisher.sources.reading import read_source, with_fallbacks
from publisher.sources.web_search import search_web
from publisher.steps.daily_cap import cap_reached
from publisher.steps.parallel import in_parallel
from publisher.steps.polling import WHEN_NONE_CAN_BE_READ
from publisher.steps.renamed import describe_rename, possible_renames
from publisher.steps.services import Services

_NO_MODEL = (
    "None is configured, so runs make a digest. Set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL."
)
_PAUSED = "It is paused, so it was not read. `publisher sources resume` starts it again."


@dataclass(frozen=True)
class Examined:
    kind: str  # plugin, model, workflow, source, search, destination or notify
    name: str
    findings: list[Finding]

    @property
    def failed(self) -> bool:
        return any(finding.status == "failed" for finding in self.findings)


_Test = tuple[str, str, Callable[[], list[Finding]]]


def examine(
    services: Services, workflow: str | None = None, *, notify: bool = False
) -> list[Examined]:
    """With `notify`, each address for messages is sent one."""

    def run(test: _Test) -> Examined:
        try:
            return Examined(test[0], test[1], test[2]())
        except PublisherError as error:
            return Examined(test[0], test[1], [Finding("failed", str(error))])

    workflows, unreadable = _workflows(services.home, workflow)
    active = {each.name: _active_sources(services, each) for each in workflows}
    tests = [
        *_models(services),
        *_searches(services),
        *_sources(services, workflows, set().union(*active.values())),
        *_destinations(services, workflows, every=not workflow),
        *_channels(services, workflows, notify),
    ]
    examined = in_parallel(run, tests)
    broken = {each.name for each in examined if each.kind == "source" and each.failed}
    starved = [
        Examined("workflow", each.name, [finding])
        for each in workflows
        if (finding := _nothing_to_read(each, active[each.name], broken))
    ]
    renamed = [
        Examined("workflow", new, [Finding("failed", describe_rename(old, new))])
        for old, new in possible_renames(services, [each.name for each in workflows])
    ]
    # Plugins are looked at last, with what those tests showed of them.
    return [*_plugins(services.home.extensions), *examined, *unreadable, *starved, *renamed]


def _workflows(home: Home, only: str | None) -> tuple[list[Workflow], list[Examined]]:
    """Those that load, and what is wrong with the others."""
    workflows, unreadable = [], []
    for name in [home.workflow_name(only)] if only else home.workflow_names():
        try:
            workflows.append(home.workflow(name))
        except UsageError as error:
            unreadable.append(Examined("workflow", name, [Finding("failed", str(error))]))
    return workflows, unreadable


def _active_sources(services: Services, workflow: Workflow) -> set[str]:
    keys = {source.key for source in workflow.settings.sources}
    return keys - services.store.sources.paused(workflow.name)


def _nothing_to_read(workflow: Workflow, active: set[str], broken: set[str]) -> Finding | None:
    """As in a run, a broken source among working ones is no failure."""
    if not workflow.settings.sources:
        return Finding("limited", "It has no sources. `publisher sources add ADDRESS` adds one.")
    if not active:
        return Finding("limited", "All of its sources are paused, so a run has nothing to read.")
    if active <= broken:
        return Finding("failed", f"None of its sources can be read. {WHEN_NONE_CAN_BE_READ}")
    return None


def _plugins(extensions: Extensions) -> list[Examined]:
    findings: dict[str, list[Finding]] = {}
    for (role, name), part in extensions.parts.items():
        findings.setdefault(part.where, []).append(Finding("ok", f"It adds the {role} {name}."))
    for fault in extensions.faults():
        findings.setdefault(fault.where, []).append(Finding("failed", fault.message))
    return [Examined("plugin", where, found) for where, found in findings.items()]


def _channels(services: Services, workflows: list[Workflow], send: bool) -> Iterator[_Test]:
    channels, trial = channels_of(services), None
    if send:
        if not channels:
            raise UsageError("There is nowhere to send a message. Set notify in publisher.yaml.")
        # A workflow only decides the message's language.
        workflow = workflows[0] if workflows else Workflow("", WorkflowSettings(), {})
        trial = Writer(services, workflow).trial()
    for channel in channels:
        yield "notify", str(channel.number), partial(_channel, services, channel, trial)


def _channel(services: Services, channel: Channel, trial: Message | None) -> list[Finding]:
    service = channel.service()
    if trial:
        channel.send(trial)
        findings = [Finding("ok", f"A message was handed to {service}. See that it arrived.")]
    else:
        advice = "`publisher doctor --notify` sends a test message."
        findings = [Finding("ok", f"It is an address of {service}. {advice}")]
        if error := services.store.messages.last_error(channel.key):
            findings.append(Finding("limited", f"The last message was not sent. {error}"))
    if not services.home.settings.desk.public_url:
        advice = "Messages have no links. Set desk.public_url in publisher.yaml."
        findings.append(Finding("limited", advice))
    return findings


def _models(services: Services) -> Iterator[_Test]:
    home = services.home
    for name, model in home.roster.models.items():
        yield "model", name, partial(_model, services, model)
    if not home.model:
        yield "model", "none", lambda: [Finding("limited", _NO_MODEL)]


def _searches(services: Services) -> Iterator[_Test]:
    if search := services.home.settings.search:
        yield "search", search.type, partial(_search, services, search)


def _sources(services: Services, workflows: list[Workflow], active: set[str]) -> Iterator[_Test]:
    """One that every workflow has paused is not read."""
    sources = {each.key: each for workflow in workflows for each in workflow.settings.sources}
    for key, source in sources.items():
        if key in active:
            yield "source", key, partial(_source, services, source)
        else:
            yield "source", key, lambda: [Finding("limited", _PAUSED)]


def _destinations(services: Services, workflows: list[Workflow], *, every: bool) -> Iterator[_Test]:
    used = [name for each in workflows for name in each.settings.destinations]
    for name in dict.fromkeys([*services.home.settings.destinations, *used] if every else used):
        yield "destination", name, partial(_destination, services, name)


@tool
def get_time() -> str:
    """Tell the time."""
    return "noon"


def _model(services: Services, settings: ModelSettings) -> list[Finding]:
    """One short call, with a tool, since agents need to call them."""
    asked = [{"role": "user", "content": "Call get_time."}]
    tools = () if settings.protocol == "text" else (get_time.schema,)
    request = ChatRequest(asked, tools, Sampling(max_tokens=1000))
    try:
        reply = services.connect_model(settings).complete(request)
    except PublisherError as error:
        if error.kind != "no_tools":
            raise
        return [
            Finding("limited", f"{settings.model} takes no tools, so the text protocol is used.")
        ]
    findings = [Finding("ok", f"{settings.model} answers{' and calls tools' * bool(reply.calls)}.")]
    if tools and not reply.calls:
        advice = "It did not call the tool that it was asked to. If runs fail, set protocol: text."
        findings.append(Finding("limited", advice))
    if reply.usage.cost is None:
        findings.append(
            Finding("limited", "Its price is unknown. Set prices to have costs counted.")
        )
    if reached := cap_reached(services):
        findings.append(Finding("limited", reached))
    return findings


def _search(services: Services, settings: SearchSettings) -> list[Finding]:
    hits = search_web(settings, "news", services.http, services.zone)
    return [Finding("ok" if hits else "limited", f"A search gave {len(hits)} result(s).")]


def _source(services: Services, source: SourceSettings) -> list[Finding]:
    problems: list[str] = []
    for each in with_fallbacks(source):
        try:
            count = len(read_source(each, services.http_for([source]), services.zone).items)
        except PublisherError as error:
            problems.append(str(error))
            continue
        if problems:
            return [Finding("limited", f"{problems[0]} Its fallback lists {count} item(s).")]
        return [Finding("ok" if count else "limited", f"It lists {count} item(s).")]
    return [Finding("failed", problem) for problem in problems]


def _destination(services: Services, name: str) -> list[Finding]:
    return services.destination(name).examine()

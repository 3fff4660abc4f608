"""Tests each model, source, destination and address for messages, and publishes nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from publisher.actions.model_probe import try_model
from publisher.actions.models import list_record_findings
from publisher.actions.notification_text import NotificationBuilder
from publisher.actions.notifications import list_channels
from publisher.agent.tools import Tool
from publisher.app import Services
from publisher.articles.house_style import load_house_style
from publisher.config.extensions import Extensions, PluginRole
from publisher.config.home import Home
from publisher.config.settings import SearchSettings
from publisher.config.sources import SourceSettings
from publisher.config.step_settings import StepSettings
from publisher.config.workflow import LoadedWorkflow, WorkflowSettings
from publisher.domain.errors import PublisherError, UsageError
from publisher.domain.findings import Finding
from publisher.domain.parallel import map_in_threads
from publisher.i18n import join, msg
from publisher.notify.channel import Channel, Notification
from publisher.pictures.diagnosis import list_picture_tests
from publisher.pipeline.polling import UNREADABLE_SOURCES_ADVICE
from publisher.pipeline.request_shapes import RequestShape, list_request_shapes
from publisher.runs.renamed_workflows import describe_rename, find_possible_renames
from publisher.sources.reading import iter_with_fallbacks, read_source
from publisher.sources.web_search import search_web

_NO_MODEL = msg(
    "None is configured, so runs make a digest. Set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL."
)
_PAUSED = msg("It is paused, so it was not read. `publisher sources resume` starts it again.")


@dataclass(frozen=True)
class Diagnosis:
    """The findings about one tested thing, such as a model or a source."""

    kind: str  # plugin, model, workflow, source, search, pictures, destination or notify
    name: str
    findings: list[Finding]

    @property
    def failed(self) -> bool:
        """Whether any of its findings is a failure."""
        return any(finding.status == "failed" for finding in self.findings)


_Diagnostic = tuple[str, str, Callable[[], list[Finding]]]


def run_diagnostics(
    services: Services,
    workflow: str | None = None,
    *,
    notify: bool = False,
    assistant_tools: Sequence[Tool[..., Any]] = (),
) -> list[Diagnosis]:
    """Test the home's plugins, models, sources, destinations and channels; return the findings.

    `workflow` limits the tests to one workflow. With `notify`, each channel is sent a test message.
    """
    workflows, unreadable = _load_workflows(services.home, workflow)
    active = {each.name: _active_sources(services, each) for each in workflows}
    shapes = _assistant_shapes(assistant_tools)
    for each in workflows:
        try:
            shapes += list_request_shapes(services, each)
        except UsageError as error:
            unreadable.append(Diagnosis("workflow", each.name, [Finding("failed", str(error))]))
    tests = [
        *_model_tests(services, shapes),
        *_search_tests(services),
        *(("pictures", *each) for each in list_picture_tests(services)),
        *_source_tests(services, workflows, set().union(*active.values())),
        *_destination_tests(services, workflows, include_unused=not workflow),
        *_channel_tests(services, workflows, notify),
    ]
    tested = map_in_threads(lambda test: Diagnosis(test[0], test[1], _find(test[2])), tests)
    broken = {each.name for each in tested if each.kind == "source" and each.failed}
    without_sources = [
        Diagnosis("workflow", each.name, [finding])
        for each in workflows
        if (finding := _check_has_readable_source(each, active[each.name], broken))
    ]
    renamed = [
        Diagnosis("workflow", new, [Finding("failed", describe_rename(old, new))])
        for old, new in find_possible_renames(services, [each.name for each in workflows])
    ]
    # Plugins are looked at last, with what those tests showed of them.
    return [
        *_diagnose_plugins(services.home.extensions),
        *tested,
        *unreadable,
        *without_sources,
        *renamed,
    ]


def diagnose_model(services: Services, name: str) -> list[Finding]:
    """Test one model with the forms of request that the workflows will send it."""
    shapes = _assistant_shapes(())
    for each in _load_workflows(services.home, None)[0]:
        with suppress(UsageError):
            shapes += list_request_shapes(services, each)
    return _find(next(test for _, own, test in _model_tests(services, shapes) if own == name))


def diagnose_source(services: Services, source: SourceSettings) -> list[Finding]:
    """Test one source, with its fallbacks."""
    return _find(partial(_test_source, services, source))


def diagnose_destination(services: Services, name: str) -> list[Finding]:
    """Test one destination, with its header and footer."""
    return _find(partial(_test_destination, services, name))


def diagnose_channel(services: Services, number: int) -> list[Finding]:
    """Send a test message to one address."""
    tests = _channel_tests(services, _load_workflows(services.home, None)[0], send=True)
    return _find(next(test for _, own, test in tests if own == str(number)))


def _find(test: Callable[[], list[Finding]]) -> list[Finding]:
    """Run a test, and return its findings or else its error as one."""
    try:
        return test()
    except PublisherError as error:
        return [Finding("failed", str(error))]


def _load_workflows(home: Home, only: str | None) -> tuple[list[LoadedWorkflow], list[Diagnosis]]:
    """Return the workflows that load, and a failed diagnosis for each that does not."""
    workflows, unreadable = [], []
    for name in [home.resolve_workflow_name(only)] if only else home.workflow_names():
        try:
            workflows.append(home.workflow(name))
        except UsageError as error:
            unreadable.append(Diagnosis("workflow", name, [Finding("failed", str(error))]))
    return workflows, unreadable


def _active_sources(services: Services, workflow: LoadedWorkflow) -> set[str]:
    """Return the keys of the workflow's sources that are not paused."""
    keys = {source.key for source in workflow.settings.sources}
    return keys - services.store.sources.paused(workflow.name)


def _check_has_readable_source(
    workflow: LoadedWorkflow, active: set[str], broken: set[str]
) -> Finding | None:
    """Return a finding if the workflow has no active, working source; otherwise None.

    As in a run, a broken source among working ones is no failure.
    """
    if not workflow.settings.reads_sources:
        return None
    if not workflow.settings.sources:
        return Finding(
            "limited", msg("It has no sources. `publisher sources add ADDRESS` adds one.")
        )
    if not active:
        return Finding(
            "limited", msg("All of its sources are paused, so a run has nothing to read.")
        )
    if active <= broken:
        problem = msg("None of its sources can be read.")
        return Finding("failed", join(" ", [problem, UNREADABLE_SOURCES_ADVICE]))
    return None


def _diagnose_plugins(extensions: Extensions) -> list[Diagnosis]:
    """Report what each plugin adds and the faults recorded for it."""
    findings: dict[str, list[Finding]] = {}
    for (role, name), part in extensions.parts.items():
        added = Finding("ok", _describe_plugin_part(role, name))
        findings.setdefault(part.where, []).append(added)
    for fault in extensions.list_failures():
        findings.setdefault(fault.where, []).append(Finding("failed", fault.message))
    return [Diagnosis("plugin", where, found) for where, found in findings.items()]


def _describe_plugin_part(role: PluginRole, name: str) -> str:
    """Say what one part of a plugin adds."""
    return {
        "tool": msg("It adds the tool {name}.", name=name),
        "step": msg("It adds the step {name}.", name=name),
        "source": msg("It adds the source {name}.", name=name),
        "destination": msg("It adds the destination {name}.", name=name),
        "check": msg("It adds the check {name}.", name=name),
        "readership provider": msg("It adds the readership provider {name}.", name=name),
    }[role]


def _channel_tests(
    services: Services, workflows: list[LoadedWorkflow], send: bool
) -> Iterator[_Diagnostic]:
    """Yield a test for each notification channel. With `send`, each test sends a message."""
    channels, message = list_channels(services), None
    if send:
        if not channels:
            raise UsageError(
                msg("There is nowhere to send a message. Set notify in publisher.yaml.")
            )
        # A workflow only decides the message's language.
        workflow = workflows[0] if workflows else LoadedWorkflow("", WorkflowSettings(), {})
        message = NotificationBuilder(services, workflow).test_message()
    for channel in channels:
        yield "notify", str(channel.number), partial(_test_channel, services, channel, message)


def _test_channel(
    services: Services, channel: Channel, message: Notification | None
) -> list[Finding]:
    """Send the test message if there is one; otherwise report the channel's last error."""
    service = channel.get_service_name()
    if message:
        channel.send(message)
        findings = [
            Finding(
                "ok",
                msg("A message was handed to {service}. See that it arrived.", service=service),
            )
        ]
    else:
        known = msg(
            "It is an address of {service}. `publisher doctor --notify` sends a test message.",
            service=service,
        )
        findings = [Finding("ok", known)]
        if error := services.store.messages.last_error(channel.key):
            findings.append(
                Finding("limited", msg("The last message was not sent. {error}", error=error))
            )
    if not services.home.settings.desk.public_url:
        no_links = msg("Messages have no links. Set desk.public_url in publisher.yaml.")
        findings.append(Finding("limited", no_links))
    return findings


def _assistant_shapes(tools: Sequence[Tool[..., Any]]) -> list[tuple[StepSettings, RequestShape]]:
    """Return the form of model request that the assistant sends, paired with its step settings."""
    step = StepSettings(name="assistant")
    return [(step, RequestShape.of(step, tools, json=False))]


def _model_tests(
    services: Services, shapes: list[tuple[StepSettings, RequestShape]]
) -> Iterator[_Diagnostic]:
    """Yield a test for each configured model, using the forms of request that it will be sent."""
    home = services.home
    for name in home.model_registry.models:
        own = [shape for step, shape in shapes if name in home.model_registry.fallback_chain(step)]
        # A model that no step uses yet is tried as if all did.
        distinct = {repr(shape): shape for shape in own or [shape for _, shape in shapes]}
        yield "model", name, partial(_test_model, services, name, list(distinct.values()))
    if not home.model:
        yield "model", msg("none"), lambda: [Finding("limited", _NO_MODEL)]


def _test_model(services: Services, name: str, shapes: Sequence[RequestShape]) -> list[Finding]:
    """Try a configured model, and add its record as a checker."""
    settings = services.home.model_registry.models[name]
    return try_model(services, settings, shapes) + list_record_findings(services, name)


def _search_tests(services: Services) -> Iterator[_Diagnostic]:
    """Yield a test of the web search service, if one is configured."""
    if search := services.home.settings.search:
        yield "search", search.type, partial(_test_search, services, search)


def _source_tests(
    services: Services, workflows: list[LoadedWorkflow], active: set[str]
) -> Iterator[_Diagnostic]:
    """Yield a test for each source. One that every workflow has paused is not read."""
    sources = {each.key: each for workflow in workflows for each in workflow.settings.sources}
    for key, source in sources.items():
        if key in active:
            yield "source", key, partial(_test_source, services, source)
        else:
            yield "source", key, lambda: [Finding("limited", _PAUSED)]


def _destination_tests(
    services: Services, workflows: list[LoadedWorkflow], *, include_unused: bool
) -> Iterator[_Diagnostic]:
    """Yield a test for each destination that the workflows use, and if asked for the others."""
    used = [name for each in workflows for name in each.settings.destinations]
    configured = services.home.settings.destinations if include_unused else {}
    for name in dict.fromkeys([*configured, *used]):
        yield "destination", name, partial(_test_destination, services, name)


def _test_search(services: Services, settings: SearchSettings) -> list[Finding]:
    """Run one web search and report how many results it gave."""
    hits = search_web(settings, "news", services.http, services.zone)
    return [
        Finding(
            "ok" if hits else "limited", msg("A search gave {count} result(s).", count=len(hits))
        )
    ]


def _test_source(services: Services, source: SourceSettings) -> list[Finding]:
    """Read the source, or its fallbacks if it fails, and report how many items it lists."""
    problems: list[str] = []
    for each in iter_with_fallbacks(source):
        try:
            count = len(
                read_source(each, services.make_source_client([source]), services.zone).items
            )
        except PublisherError as error:
            problems.append(str(error))
            continue
        if problems:
            return [
                Finding(
                    "limited",
                    join(
                        " ", [problems[0], msg("Its fallback lists {count} item(s).", count=count)]
                    ),
                )
            ]
        return [
            Finding("ok" if count else "limited", msg("It lists {count} item(s).", count=count))
        ]
    return [Finding("failed", problem) for problem in problems]


def _test_destination(services: Services, name: str) -> list[Finding]:
    """Read the destination's header and footer, run its self-test, and return the findings."""
    load_house_style(services, name)
    return services.destination(name).diagnose()

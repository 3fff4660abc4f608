"""The check by model outside a run, for an article that is not stored."""

from contextlib import suppress
from dataclasses import dataclass, field

from publisher.app import Services
from publisher.articles.reports import ReportBuilder
from publisher.config.home import Home
from publisher.config.step_settings import StepSettings
from publisher.config.templates import STARTERS, load_prompts, render_prompt
from publisher.domain.errors import Refused, SettingsError, UsageError
from publisher.domain.flags import Report
from publisher.domain.journal import EntriesInMemory, Journal, from_json
from publisher.domain.posts import Content
from publisher.domain.runs import Spend
from publisher.domain.text import detect_language
from publisher.engine.graph import Wait
from publisher.i18n import msg
from publisher.llm.contract import Completion, Usage
from publisher.pipeline.agents import AgentFactory
from publisher.pipeline.judge import RenderPrompt, check_by_model
from publisher.runs.daily_cap import reached_daily_cap

_DEFAULT_STEP = StepSettings(name="check")


def require_model(home: Home) -> None:
    """Raise `SettingsError` if no model is configured."""
    if home.model is None:
        raise SettingsError(
            msg("No model is configured. Set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL.")
        )


def require_room_under_cap(services: Services) -> None:
    """Raise `Refused` if today's spending has reached the daily cap."""
    if reached_daily_cap(services):
        raise _daily_cap_error()


def list_check_steps(home: Home) -> list[StepSettings]:
    """List the check step of each workflow that loads and has one."""
    steps = []
    for name in home.workflow_names():
        with suppress(UsageError):  # `doctor` reports it.
            steps.append(home.workflow(name).settings.find_step("check"))
    return [step for step in steps if step]


def choose_check_step(home: Home) -> StepSettings:
    """Return the workflows' check step if they agree on its model, and else the default one."""
    steps = list_check_steps(home)
    return steps[0] if len({step.model for step in steps}) == 1 else _DEFAULT_STEP


def load_built_in_prompts(content: Content) -> RenderPrompt:
    """Return what renders the built-in prompts in this article's language."""
    prompts = load_prompts(STARTERS / "daily" / "prompts")
    language = detect_language(content.markdown)

    def render(name: str, **values: object) -> str:
        return render_prompt(prompts, language, name, **values)

    return render


@dataclass(frozen=True)
class ModelCheck:
    """Checks articles with a step's models. Its calls obey the daily cap, and count as spending."""

    services: Services
    step: StepSettings
    task: str  # under which the ledger lists its calls
    _recorded: EntriesInMemory = field(default_factory=EntriesInMemory)

    def run(self, builder: ReportBuilder, content: Content) -> Report:
        """Check an article by code and by model.

        Raises `AgentFailed`, an `OutsideError`, or `Refused` at the daily cap.
        """
        journal = Journal(self._recorded, self.services.clock).within(self.task)
        journal = journal.within(str(len(self._recorded.entries)))  # So that none is replayed.
        agents = AgentFactory(self.services, self.step, journal)
        render = load_built_in_prompts(content)
        try:
            return check_by_model(builder, content, Report(), agents, render, journal)
        except Wait:
            raise _daily_cap_error() from None

    @property
    def notes(self) -> list[str]:
        """What a person should know of the checks so far, such as a fallback or a hand-over."""
        return list(dict.fromkeys(map(str, self._list_recorded("note"))))

    @property
    def spend(self) -> Spend:
        """The calls, tokens and cost of the checks so far."""
        usages = [from_json(Completion, each).usage for each in self._list_recorded("turn")]
        total = sum(usages, Usage())
        return Spend(len(usages), total.tokens, total.cost if usages else 0.0)

    def _list_recorded(self, kind: str) -> list[object]:
        return [each.data for each in self._recorded.entries.values() if each.kind == kind]


def _daily_cap_error() -> Refused:
    return Refused(
        msg(
            "The daily cap is reached. Try again after midnight, or raise daily_cap in "
            "publisher.yaml."
        ),
        kind="daily_cap",
    )

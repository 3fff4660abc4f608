"""A home's models by name, and which of them a step uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from publisher.config.fields import did_you_mean, normalize_keyword
from publisher.config.models import ModelSettings, Tiers
from publisher.config.step_settings import StepSettings
from publisher.config.validation import KeyPath
from publisher.config.workflow import WorkflowSettings
from publisher.config.yaml_file import YamlFile
from publisher.i18n import msg

_DEFAULT_MODEL_NAME = "default"
_FAST_KINDS = ("pick", "check", "prepare", "learn")


@dataclass(frozen=True)
class ModelRegistry:
    """A home's models by name, and those that make up the strong and fast tiers."""

    models: Mapping[str, ModelSettings]  # by lower-case name
    tiers: Mapping[str, Sequence[str]]

    @classmethod
    def build(
        cls,
        named: Mapping[str, ModelSettings],
        tiers: Tiers,
        from_variables: ModelSettings | None,
        file: YamlFile,
    ) -> "ModelRegistry":
        """Gather the models of `publisher.yaml` and the `LLM_` variables, and fill both tiers."""
        models = {_DEFAULT_MODEL_NAME: from_variables} if from_variables else {}
        for name, settings in named.items():
            models[normalize_keyword(name)] = settings.with_section(f"models.{name}")
        given = {}
        for tier, names in dict(tiers).items():
            for index, typed in enumerate(names):
                if normalize_keyword(typed) not in models:
                    problem = _describe_unknown_model(typed, list(models))
                    raise file.error(("tiers", tier, index), problem)
            namesake = [tier] if tier in models else []
            given[tier] = list(dict.fromkeys(map(normalize_keyword, names))) or namesake
        others = [name for name in models if name not in given["fast"]]
        strong = given["strong"] or others or given["fast"]
        return cls(models, {"strong": strong, "fast": given["fast"] or strong})

    def fallback_chain(self, step: StepSettings) -> dict[str, ModelSettings]:
        """Return the models that a step may use, by name, in fallback order.

        It is empty if the step's model is no longer configured.
        """
        wanted = normalize_keyword(step.model) or ("fast" if step.kind in _FAST_KINDS else "strong")
        names = self.tiers.get(wanted, [wanted])
        return {name: self.models[name] for name in names if name in self.models}

    def require_known_models(self, workflow: WorkflowSettings, file: YamlFile) -> None:
        """Raise `SettingsError` if a step or agent names an unknown model or tier."""
        known = [*self.tiers, *self.models]
        named: dict[KeyPath, str | None] = {
            **{("steps", index): step.model for index, step in enumerate(workflow.steps)},
            **{("agents", name): agent.model for name, agent in workflow.agents.items()},
        }
        for place, model in named.items():
            if model and normalize_keyword(model) not in known:
                raise file.error((*place, "model"), _describe_unknown_model(model, known))


def _describe_unknown_model(typed: str, known: list[str]) -> str:
    hint = did_you_mean(typed, known) if known else msg("Add it under models.")
    return msg("publisher.yaml names no model {name}. {hint}", name=repr(typed), hint=hint)

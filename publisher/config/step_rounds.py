"""Checks a step's `until`, `rounds` and `critic`, and says which step a critic judges."""

from collections.abc import Iterable, Mapping

from publisher.config.fields import did_you_mean
from publisher.config.step_kinds import StepSpec, can_repeat
from publisher.config.step_settings import StepSettings
from publisher.i18n import msg

ROUND_KEYS = ("until", "rounds", "critic")
# Only steps that can have another round have these, and a step of such a name comes first.
ROUND_VARIABLES = ("round", "previous", "note")
_NOT_FOR_CRITICS = ("needs", "for_each", "when", "fallback", "confirm", *ROUND_KEYS)

# The step and key at which a mistake lies, and what it is.
Mistake = tuple[StepSettings, str, str]


def find_judged_step(step: StepSettings, steps: Iterable[StepSettings]) -> StepSettings | None:
    """Return the step with `until` that this one is, judges or stands in for, or else None."""
    steps = list(steps)
    for other in steps:
        if other.until and step.name in (other.critic, other.fallback):
            return find_judged_step(other, steps)
    return step if step.until else None


def is_critic(step: StepSettings, steps: Iterable[StepSettings]) -> bool:
    """Tell whether the step judges the rounds of another."""
    return any(each.critic == step.name for each in steps)


def find_rounds_mistake(
    step: StepSettings, steps: Mapping[str, StepSettings], specs: Mapping[str, StepSpec]
) -> Mistake | None:
    """Return the first mistake in how a step, as it was typed, asks for rounds."""
    if not step.until:
        key = next((key for key in ROUND_KEYS if getattr(step, key) is not None), None)
        problem = msg("say when the rounds end, as in until: review.passed.")
        return (step, key, problem) if key else None
    each: StepSettings | None = step
    while each:  # A fallback has the same rounds.
        if not can_repeat(each.kind, specs[each.kind]):
            return step, "until" if each is step else "fallback", _describe_unfit_kind(each)
        each = steps.get(each.fallback or "")
    if step.rounds is None:
        problem = msg("give the most rounds too, as in rounds: 3. max_rounds is an agent's turns.")
        return step, "until", problem
    return _find_critic_mistake(step, steps, specs) if step.critic is not None else None


def _find_critic_mistake(
    step: StepSettings, steps: Mapping[str, StepSettings], specs: Mapping[str, StepSpec]
) -> Mistake | None:
    """Return the first mistake in the step's `critic`, or in the step that it names."""
    name, others = step.critic or "", [each for each in steps.values() if each is not step]
    if name == step.name:
        return step, "critic", msg("a step cannot be its own critic. Name another step.")
    if (critic := steps.get(name)) is None:
        hint = did_you_mean(name, [each.name for each in others])
        return step, "critic", msg("no step is named {name}. {hint}", name=repr(name), hint=hint)
    if any(name in (each.critic, each.fallback) for each in others) or name == step.fallback:
        return step, "critic", msg("{name} is already a critic or a fallback.", name=name)
    if not can_repeat(critic.kind, specs[critic.kind]):
        return step, "critic", _describe_unfit_kind(critic)
    for key in _NOT_FOR_CRITICS:
        if getattr(critic, key) not in (None, False):
            problem = msg(
                "as a critic, it runs in each round of {name}. Remove this.", name=step.name
            )
            return critic, key, problem
    return None


def _describe_unfit_kind(step: StepSettings) -> str:
    return msg(
        "a {kind} step cannot run in rounds. An agent step can, or a plugin's step that gives data "
        "and has no side effects.",
        kind=step.kind,
    )

"""Checks that a workflow's steps fit together, and works out what each one waits for."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from publisher.config.fields import did_you_mean
from publisher.config.inputs import INPUTS, InputSettings
from publisher.config.step_kinds import PLAIN_DATA, StepSpec
from publisher.config.step_rounds import ROUND_KEYS, find_rounds_mistake
from publisher.config.step_settings import StepSettings, is_list_type
from publisher.config.yaml_file import YamlFile
from publisher.domain.errors import SettingsError
from publisher.i18n import join, msg

MAX_STEPS = 100
TEMPLATE_VARIABLES = (
    "item",
    "failures",
    "topic",
    "today",
    "language",
    "workflow",
    "memory",
    "scheduled",
)
_ONLY_FOR_AGENTS = ("prompt", "instructions", "tools", "output", "cache")
_INHERITED_BY_FALLBACKS = ("needs", "for_each", "when", *ROUND_KEYS)


class StepGraph:
    """A workflow's steps, validated and with their dependencies resolved.

    `steps` holds each after those that it needs, and the fallbacks and critics last.
    """

    def __init__(
        self,
        typed: Sequence[StepSettings],
        file: YamlFile,
        specs: Mapping[str, StepSpec],
        inputs: Mapping[str, InputSettings],
    ) -> None:
        """Validate, link and order the steps, raising `SettingsError` at the first mistake."""
        self._file, self._specs, self._inputs = file, specs, inputs
        # Only with inputs, so that any other workflow may have a step of that name.
        self.input_variables = {INPUTS: tuple(inputs)} if inputs else {}
        self._indexes: dict[str, int] = {}
        self.steps: dict[str, StepSettings] = {}
        if len(typed) > MAX_STEPS:
            raise file.error(
                ("steps",), msg("a workflow has at most {count} steps.", count=MAX_STEPS)
            )
        for index, step in enumerate(typed):
            if step.name in self._indexes:
                raise file.error(
                    ("steps", index), msg("two steps are named {name}. Rename one.", name=step.name)
                )
            self._indexes[step.name] = index
            self._validate_step(step)
        typed = [self._link_input_list(step) for step in typed]
        self._typed = {step.name: step for step in typed}
        fallbacks = self._validate_fallbacks()
        for step in typed:
            if mistake := find_rounds_mistake(step, self._typed, specs):
                raise self._error(*mistake)
        self._judged = {step.critic: step.name for step in typed if step.critic}  # by critic
        main = [step for step in typed if step.name not in (*fallbacks, *self._judged)]
        linked = {
            step.name: self._link_direct_needs(step, main[:at], main)
            for at, step in enumerate(main)
        }
        waits = {name: [*(s.needs or ()), *filter(None, [s.source])] for name, s in linked.items()}
        for name in self._sort_topologically(waits, "needs"):
            self.steps[name] = self._add_indirect_needs(linked[name])
        self._check_articles_reach_review()
        for step in list(self.steps.values()):
            self._add_fallbacks(step)
            if step.critic:
                inherited = {"needs": step.needs, "for_each": step.for_each}
                self.steps[step.critic] = self._typed[step.critic].model_copy(update=inherited)

    def spec(self, step: StepSettings) -> StepSpec:
        """Return what a step's kind takes and gives."""
        return self._specs[step.kind]

    def key_path(self, step: StepSettings, *key: str) -> tuple[str | int, ...]:
        """Return the path to a step, or to one of its keys, in the YAML file."""
        return "steps", self._indexes[step.name], *key

    def _error(self, step: StepSettings, key: str | None, problem: str) -> SettingsError:
        """Return a `SettingsError` that points at a step, or at one of its keys."""
        return self._file.error(self.key_path(step, *filter(None, [key])), problem)

    def _validate_step(self, step: StepSettings) -> None:
        """Check a step's kind, name and keys, without regard to the other steps."""
        if step.kind not in self._specs:
            hint = did_you_mean(step.kind, self._specs)
            if not step.uses:
                hint = join(" ", [hint, msg("A step of your own needs a prompt, or uses: agent.")])
            problem = msg("{kind} is not a kind of step. {hint}", kind=repr(step.kind), hint=hint)
            raise self._error(step, "uses" if step.uses else None, problem)
        if step.name in (*TEMPLATE_VARIABLES, *self.input_variables):
            raise self._error(
                step, "name", msg("templates use {name} for another thing.", name=step.name)
            )
        for key in _ONLY_FOR_AGENTS if step.kind != "agent" else ():
            if getattr(step, key):
                raise self._error(
                    step, key, msg("only an agent step has it, not a {kind} step.", kind=step.kind)
                )
        if step.for_each is not None and self.spec(step).for_each == "never":
            raise self._error(
                step, "for_each", msg("a {kind} step runs once. Remove it.", kind=step.kind)
            )

    def _link_input_list(self, step: StepSettings) -> StepSettings:
        """Check a `for_each` that names an input, and return the step with it as {inputs: name}.

        In that form it is never taken for the name of a step.
        """
        if isinstance(step.for_each, dict):
            step = step.model_copy(update={"for_each": f"{INPUTS}.{step.for_each[INPUTS]}"})
        if step.source not in self.input_variables:
            return step
        name = ".".join(step.source_fields)
        lists = [f"{INPUTS}.{key}" for key, each in self._inputs.items() if each.is_list]
        if step.for_each not in lists:
            hint = did_you_mean(name, lists, cutoff=1) if lists else msg("No input is a list.")
            problem = msg("{name} is not a list. {hint}", name=step.for_each, hint=hint)
            raise self._error(step, "for_each", problem)
        return step.model_copy(update={"for_each": {INPUTS: name}})

    def _validate_fallbacks(self) -> set[str]:
        """Check every step's fallback, and return the names of the steps that are fallbacks."""
        named: dict[str, list[str]] = {}
        for step in (each for each in self._typed.values() if each.fallback):
            other = self._find_step(step, "fallback", step.fallback or "", self._typed)
            if [other.name] in named.values():
                raise self._error(
                    step, "fallback", msg("{name} is already another's fallback.", name=other.name)
                )
            for key in (key for key in _INHERITED_BY_FALLBACKS if getattr(other, key) is not None):
                problem = msg(
                    "as a fallback, it takes this from {name}. Remove it.", name=step.name
                )
                raise self._error(other, key, problem)
            ours, theirs = self.spec(step), self.spec(other)
            if ours.gives != theirs.gives or theirs.takes not in (None, ours.takes):
                problem = msg(
                    "{fallback} must take and give the same as {name}.",
                    fallback=other.name,
                    name=step.name,
                )
                raise self._error(step, "fallback", problem)
            named[step.name] = [other.name]
        self._sort_topologically(named, "fallback")
        return {name for [name] in named.values()}

    def _find_step(
        self, step: StepSettings, key: str, name: str, among: Iterable[str]
    ) -> StepSettings:
        """Return the step that `key` of another names, or raise if it is not `among` those."""
        if name in (known := list(among)):
            return self._typed[name]
        if name in self._typed and name in self._judged:
            problem = msg(
                "{name} is a critic. Name {step}, which it judges.",
                name=name,
                step=self._judged[name],
            )
            raise self._error(step, key, problem)
        if name in self._typed:
            raise self._error(
                step, key, msg("{name} is a fallback. Name the step it stands in for.", name=name)
            )
        raise self._error(
            step,
            key,
            msg("no step is named {name}. {hint}", name=repr(name), hint=did_you_mean(name, known)),
        )

    def _link_direct_needs(
        self, step: StepSettings, before: Sequence[StepSettings], main: Sequence[StepSettings]
    ) -> StepSettings:
        """Return a step with its direct `needs` and `for_each` worked out.

        The step that gives what it takes comes first.
        """
        names, spec = [each.name for each in main], self.spec(step)
        needs = [self._find_step(step, "needs", name, names) for name in step.needs or ()]
        source = step.source and self._find_step(step, "for_each", step.source, names)
        if step.needs is None and not source:
            needs = list(before[-1:])
        for_each = step.for_each
        if spec.takes:
            candidates = [source] if source else [*needs, *reversed(before)]
            producer = next((s for s in candidates if self.spec(s).gives == spec.takes), None)
            if producer is None or for_each not in (None, producer.name):
                kinds = [k for k, s in self._specs.items() if s.gives == spec.takes]
                problem = _describe_missing_input(step.kind, spec.takes, _join_with_or(kinds))
                raise self._error(step, None, problem)
            needs = [each for each in needs if each is not producer]
            if spec.for_each == "always":
                for_each = producer.name
            else:
                needs.insert(0, producer)
        elif source:
            self._check_is_a_list(step, source)
        return step.model_copy(update={"needs": tuple(s.name for s in needs), "for_each": for_each})

    def _check_is_a_list(self, step: StepSettings, source: StepSettings) -> None:
        """Raise if `for_each` names a part of an agent's output that is not a list."""
        if source.kind != "agent" or (source.for_each is not None and not step.source_fields):
            return
        declared: object = source.output
        for name in step.source_fields:
            declared = declared.get(name) if isinstance(declared, dict) else None
        if not is_list_type(declared):
            lists = [
                f"{source.name}.{k}" for k, v in (source.output or {}).items() if is_list_type(v)
            ]
            new = msg(
                "Give {name} an output such as items: list of text, and name that field.",
                name=source.name,
            )
            hint = msg("Name {fields}.", fields=_join_with_or(lists)) if lists else new
            raise self._error(
                step, "for_each", msg("{name} is not a list. {hint}", name=step.for_each, hint=hint)
            )

    def _sort_topologically(self, edges: Mapping[str, list[str]], key: str) -> list[str]:
        """Order step names so that each follows its edges, or raise an error naming the cycle."""
        try:
            return list(TopologicalSorter(edges).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            steps = " → ".join(cycle)
            if key == "needs":
                problem = msg("these steps need each other in a cycle: {steps}.", steps=steps)
            else:
                problem = msg(
                    "these steps fall back on each other in a cycle: {steps}.", steps=steps
                )
            first = self._typed[min(cycle, key=self._indexes.__getitem__)]
            raise self._error(first, key, problem) from None

    def _add_indirect_needs(self, step: StepSettings) -> StepSettings:
        """Return a step whose `needs` also lists the steps that it depends on indirectly.

        An item moves on by itself, so a step never waits for the whole of the one it follows.
        """
        needs = list(step.needs or ())
        source = self.steps[step.source] if step.source else None
        if source and (step.source_fields or source.for_each is None):
            needs.append(source.name)
        for name in list(needs):
            needs += self._list_upstream(self.steps[name])
        needs += (source.needs or ()) if source else ()
        return step.model_copy(update={"needs": tuple(dict.fromkeys(needs))})

    def _list_upstream(self, step: StepSettings) -> list[str]:
        """List the steps that a step needs, and those up its chain of `for_each` sources."""
        source = [step.source, *self._list_upstream(self.steps[step.source])] if step.source else []
        return [*(step.needs or ()), *source]

    def _check_articles_reach_review(self) -> None:
        """Raise unless exactly one step takes the articles of each step that gives them."""
        consumers = [each for each in self.steps.values() if self.spec(each).takes == "articles"]
        for step in self.steps.values():
            if self.spec(step).gives == "articles":
                following = [each.name for each in consumers if each.source == step.name]
                if not following:
                    problem = msg("the articles would never reach review. End with deliver.")
                    raise self._file.error(("steps",), problem)
                if following[1:]:
                    problem = msg(
                        "{first} and {second} both take its articles. Chain them.",
                        first=following[0],
                        second=following[1],
                    )
                    raise self._error(step, None, problem)

    def _add_fallbacks(self, step: StepSettings) -> None:
        """Add a step's chain of fallbacks, which inherit its needs, fan-out and rounds."""
        if step.fallback:
            other = self._typed[step.fallback]
            if self.spec(step).gives == PLAIN_DATA and step.output and other.kind == "agent":
                other = other.model_copy(update={"output": other.output or step.output})
            keys = ("needs", "for_each", "concurrency", *ROUND_KEYS)
            inherited = {key: getattr(step, key) for key in keys}
            self.steps[other.name] = other.model_copy(update=inherited)
            self._add_fallbacks(self.steps[other.name])


def _describe_missing_input(kind: str, takes: str, producers: str) -> str:
    """Say that a step has no earlier step to give it the stories, topics or articles it takes."""
    if takes == "stories":
        return msg("{kind} works on stories. Put it after {steps}.", kind=kind, steps=producers)
    if takes == "topics":
        return msg("{kind} works on topics. Put it after {steps}.", kind=kind, steps=producers)
    return msg("{kind} works on articles. Put it after {steps}.", kind=kind, steps=producers)


def _join_with_or(names: Sequence[str]) -> str:
    first, *rest = names
    return msg("{first} or {rest}", first=first, rest=_join_with_or(rest)) if rest else first

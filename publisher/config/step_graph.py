"""Checks that a workflow's steps fit together, and works out what each one waits for."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from publisher.config.fields import did_you_mean
from publisher.config.step_kinds import PLAIN_DATA, StepSpec
from publisher.config.step_settings import StepSettings, is_list_type
from publisher.config.yaml_file import YamlFile
from publisher.domain.errors import SettingsError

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
_INHERITED_BY_FALLBACKS = ("needs", "for_each", "when")


class StepGraph:
    """A workflow's steps, validated and with their dependencies resolved.

    `steps` holds each after those that it needs, and the fallbacks last.
    """

    def __init__(
        self, typed: Sequence[StepSettings], file: YamlFile, specs: Mapping[str, StepSpec]
    ) -> None:
        """Validate, link and order the steps, raising `SettingsError` at the first mistake."""
        self._file, self._specs = file, specs
        self._indexes: dict[str, int] = {}
        self.steps: dict[str, StepSettings] = {}
        if len(typed) > MAX_STEPS:
            raise file.error(("steps",), f"a workflow has at most {MAX_STEPS} steps.")
        for index, step in enumerate(typed):
            if step.name in self._indexes:
                raise file.error(("steps", index), f"two steps are named {step.name}. Rename one.")
            self._indexes[step.name] = index
            self._validate_step(step)
        self._typed = {step.name: step for step in typed}
        fallbacks = self._validate_fallbacks()
        main = [step for step in typed if step.name not in fallbacks]
        linked = {
            step.name: self._link_direct_needs(step, main[:at], main)
            for at, step in enumerate(main)
        }
        waits = {name: [*(s.needs or ()), *filter(None, [s.source])] for name, s in linked.items()}
        for name in self._sort_topologically(waits, "needs", "need each other"):
            self.steps[name] = self._add_indirect_needs(linked[name])
        self._check_articles_reach_review()
        for step in list(self.steps.values()):
            self._add_fallbacks(step)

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
            own = "" if step.uses else " A step of your own needs a prompt, or uses: agent."
            problem = f"{step.kind!r} is not a kind of step. {hint}{own}"
            raise self._error(step, "uses" if step.uses else None, problem)
        if step.name in TEMPLATE_VARIABLES:
            raise self._error(step, "name", f"templates use {step.name} for another thing.")
        for key in _ONLY_FOR_AGENTS if step.kind != "agent" else ():
            if getattr(step, key):
                raise self._error(step, key, f"only an agent step has it, not a {step.kind} step.")
        if step.for_each is not None and self.spec(step).for_each == "never":
            raise self._error(step, "for_each", f"a {step.kind} step runs once. Remove it.")

    def _validate_fallbacks(self) -> set[str]:
        """Check every step's fallback, and return the names of the steps that are fallbacks."""
        named: dict[str, list[str]] = {}
        for step in (each for each in self._typed.values() if each.fallback):
            other = self._find_step(step, "fallback", step.fallback or "", self._typed)
            if [other.name] in named.values():
                raise self._error(step, "fallback", f"{other.name} is already another's fallback.")
            for key in (key for key in _INHERITED_BY_FALLBACKS if getattr(other, key) is not None):
                problem = f"as a fallback, it takes this from {step.name}. Remove it."
                raise self._error(other, key, problem)
            ours, theirs = self.spec(step), self.spec(other)
            if ours.gives != theirs.gives or theirs.takes not in (None, ours.takes):
                problem = f"{other.name} must take and give the same as {step.name}."
                raise self._error(step, "fallback", problem)
            named[step.name] = [other.name]
        self._sort_topologically(named, "fallback", "fall back on each other")
        return {name for [name] in named.values()}

    def _find_step(
        self, step: StepSettings, key: str, name: str, among: Iterable[str]
    ) -> StepSettings:
        """Return the step that `key` of another names, or raise if it is not `among` those."""
        if name in (known := list(among)):
            return self._typed[name]
        if name in self._typed:
            raise self._error(step, key, f"{name} is a fallback. Name the step it stands in for.")
        raise self._error(step, key, f"no step is named {name!r}. {did_you_mean(name, known)}")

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
                kinds = " or ".join(k for k, s in self._specs.items() if s.gives == spec.takes)
                problem = f"{step.kind} works on {spec.takes}. Put it after {kinds}."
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
            new = f"Give {source.name} an output such as items: list of text, and name that field."
            hint = f"Name {' or '.join(lists)}." if lists else new
            raise self._error(step, "for_each", f"{step.for_each} is not a list. {hint}")

    def _sort_topologically(self, edges: Mapping[str, list[str]], key: str, what: str) -> list[str]:
        """Order step names so that each follows its edges, or raise an error naming the cycle."""
        try:
            return list(TopologicalSorter(edges).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            problem = f"these steps {what} in a cycle: {' → '.join(cycle)}."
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
                    problem = "the articles would never reach review. End with deliver."
                    raise self._file.error(("steps",), problem)
                if following[1:]:
                    problem = f"{' and '.join(following)} both take its articles. Chain them."
                    raise self._error(step, None, problem)

    def _add_fallbacks(self, step: StepSettings) -> None:
        """Add a step's chain of fallbacks, which inherit its needs, `for_each` and concurrency."""
        if step.fallback:
            other = self._typed[step.fallback]
            if self.spec(step).gives == PLAIN_DATA and step.output and other.kind == "agent":
                other = other.model_copy(update={"output": other.output or step.output})
            inherited = {key: getattr(step, key) for key in ("needs", "for_each", "concurrency")}
            self.steps[other.name] = other.model_copy(update=inherited)
            self._add_fallbacks(self.steps[other.name])

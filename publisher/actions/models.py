"""Lists a home's models, with each one's record as a checker and advice on a poor one."""

from dataclasses import dataclass

from publisher.actions.model_check import list_check_steps
from publisher.app import Services
from publisher.domain.checkers import CheckerRecord
from publisher.domain.findings import Finding
from publisher.i18n import join, msg


@dataclass(frozen=True)
class ListedModel:
    """A model that is configured, or that has a record from when it was."""

    name: str | None  # as in publisher.yaml; None if it is no longer there
    tiers: tuple[str, ...]
    checks: bool  # a workflow's check step asks it first
    record: CheckerRecord

    @property
    def advice(self) -> str | None:
        """What to do about a model that checks articles and often misses, or None."""
        if not (self.checks and self.record.often_misses):
            return None
        if "strong" in self.tiers:
            fix = msg("Each miss can leave an article unchecked, so use a more capable model.")
        else:
            fix = msg(
                "Each miss pays for a second check, and it may miss real errors too. Set model: "
                "strong on the check step, or put a more capable model in tiers.fast."
            )
        problem = msg("{model} often misses planted errors.", model=self.record.model)
        return join(" ", [problem, fix, msg("`publisher models test NAME` measures a model.")])


def list_models(services: Services) -> list[ListedModel]:
    """List the configured models, and then any others that have a record."""
    registry = services.home.model_registry
    records = {each.model: each for each in services.store.checkers.totals()}
    chains = map(registry.fallback_chain, list_check_steps(services.home))
    checking = {next(iter(chain), None) for chain in chains}
    listed = [
        ListedModel(
            name,
            tuple(tier for tier, names in registry.tiers.items() if name in names),
            name in checking,
            records.get(settings.model) or CheckerRecord(settings.model, 0, 0, 0, 0),
        )
        for name, settings in registry.models.items()
    ]
    shown = {each.record for each in listed}
    return listed + [ListedModel(None, (), False, r) for r in records.values() if r not in shown]


def list_record_findings(services: Services, name: str) -> list[Finding]:
    """Return what `doctor` says of a model's record: nothing until it has checked an article."""
    model = next(each for each in list_models(services) if each.name == name)
    findings = [Finding("ok", model.record.summary)] if model.record.articles else []
    return [*findings, Finding("limited", model.advice)] if model.advice else findings

"""Makes model calls wait until midnight once the day's spending has reached its cap."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from publisher.app import Services
from publisher.domain.errors import SettingsError
from publisher.engine.graph import Wait
from publisher.i18n import msg
from publisher.llm.contract import ChatModel, ChatRequest, Completion
from publisher.llm.prices import is_priced


@dataclass(frozen=True)
class CappedModel:
    """Wraps a model so that its calls obey the daily spending cap."""

    model: ChatModel
    services: Services

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, request: ChatRequest) -> Completion:
        """Call the model, or raise `Wait` until midnight if the daily cap is reached."""
        _require_known_prices(self.services)
        today = self.services.today
        if reached := reached_daily_cap(self.services):
            raise Wait(
                datetime.combine(today + timedelta(days=1), time(), self.services.zone),
                msg(
                    "The daily cap of {cap} is reached, so work waits until midnight. To go on "
                    "sooner, first raise daily_cap in publisher.yaml.",
                    cap=reached,
                ),
            )
        self.services.store.database.check_lease()
        return self.model.complete(request)


def reached_daily_cap(services: Services) -> str | None:
    """Return the daily cap that today's spending has reached, such as "$5", or None."""
    cap, spending = services.home.settings.daily_cap, services.store.spending
    day = services.today, services.zone
    if cap.tokens is not None and spending.of_day(*day).tokens >= cap.tokens:
        return msg("{count:,} tokens", count=cap.tokens)
    if cap.usd is not None and spending.known_cost_of_day(*day) >= cap.usd:
        return f"${cap.usd:g}"
    return None


def _require_known_prices(services: Services) -> None:
    """Raise `SettingsError` if there is a cap in dollars and any model's price is unknown.

    Every model is checked, so that a run stops at its first call and not after paying for some.
    """
    if services.home.settings.daily_cap.usd is None:
        return
    for settings in services.home.model_registry.models.values():
        if not is_priced(settings):
            raise SettingsError(
                msg(
                    "publisher.yaml: daily_cap.usd: the price of {model} is unknown, so this cap "
                    "would never be reached. Set {setting}, or use daily_cap.tokens instead.",
                    model=settings.model,
                    setting=settings.locate_setting("prices"),
                )
            )

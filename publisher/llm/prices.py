"""Prices a model call, from the configured prices or the tables that ship with genai-prices."""

from publisher.config.models import ModelSettings
from publisher.llm.contract import Usage


def calculate_cost(usage: Usage, settings: ModelSettings) -> float | None:
    """Return what this usage costs in US dollars, or None if the model's price is unknown.

    The address picks the table: a model run locally or resold does not cost what its maker asks.
    """
    if prices := settings.prices:
        cached = prices.input if prices.cached is None else prices.cached
        fresh = usage.input_tokens - usage.cached_tokens
        sent = fresh * prices.input + usage.cached_tokens * cached
        return (sent + usage.output_tokens * prices.output) / 1_000_000
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
    )
    try:
        price = genai_prices.calc_price(counted, settings.model, provider_api_url=settings.base_url)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


def is_priced(settings: ModelSettings) -> bool:
    """Tell whether the model's price is known."""
    return calculate_cost(Usage(1, 1), settings) is not None

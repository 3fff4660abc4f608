"""What a call cost, from the price tables that ship with genai-prices."""

from publisher.llm.contract import Usage


def cost_of(usage: Usage, model: str, base_url: str) -> float | None:
    """US dollars, or None if unknown.

    The address picks the table: a model run locally or resold does not cost what its maker asks.
    """
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
    )
    try:
        return float(genai_prices.calc_price(counted, model, provider_api_url=base_url).total_price)
    except (LookupError, ValueError):
        return None

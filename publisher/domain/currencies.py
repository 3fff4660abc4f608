"""The currencies that checks know, and a rate between two of them."""

from dataclasses import dataclass

# From each ISO code to the currency's name as a measure.
CURRENCIES = {
    "USD": "dollar",
    "CNY": "yuan",
    "EUR": "euro",
    "GBP": "sterling",
    "JPY": "yen",
    "KRW": "won",
    "HKD": "hkd",
    "TWD": "twd",
    "AUD": "aud",
    "CAD": "cad",
    "SGD": "sgd",
    "INR": "rupee",
    "RUB": "rouble",
    "CHF": "franc",
}


@dataclass(frozen=True)
class ExchangeRate:
    """One unit of `base` costs `price` units of `quote`. Both are ISO codes."""

    base: str
    quote: str
    price: float

    def __str__(self) -> str:
        return f"1 {self.base} = {self.price:g} {self.quote}"

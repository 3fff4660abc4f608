"""How each model has done on the errors that are planted to test it as it checks an article."""

from dataclasses import dataclass

from publisher.i18n import msg

MAX_SHARE_MISSED = 0.1
_MIN_MISSES = 3  # Fewer may be chance.


@dataclass(frozen=True)
class CheckerRecord:
    """One model's totals, over one article or over all that it has checked."""

    model: str  # its provider's name for it
    articles: int
    planted: int
    caught: int
    handed_over: int  # the articles that went to the strong model because it missed one

    @property
    def often_misses(self) -> bool:
        """Whether it has missed too many planted errors to be chance."""
        missed = self.planted - self.caught
        return missed >= _MIN_MISSES and missed > MAX_SHARE_MISSED * self.planted

    @property
    def summary(self) -> str:
        """The totals, as a sentence."""
        return msg(
            "{model} caught {caught} of {planted} planted errors, and handed {handed_over} of "
            "{articles} article(s) to the strong model.",
            model=self.model,
            caught=self.caught,
            planted=self.planted,
            handed_over=self.handed_over,
            articles=self.articles,
        )

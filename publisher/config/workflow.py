"""The schema of `workflow.yaml`, and a loaded workflow with its prompts and voice samples."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from publisher.config.fields import (
    Cron,
    Duration,
    HomePath,
    LanguageField,
    Section,
    TextList,
    normalize_keyword,
    split_list,
    validate_url,
)
from publisher.config.files import read_text
from publisher.config.glossary import GlossaryField
from publisher.config.inputs import DeclaredInputs
from publisher.config.sources import SourceSettings
from publisher.config.step_settings import AgentSettings, StepName, StepSettings
from publisher.domain.articles import NEWS_FORMATS, Format
from publisher.domain.currencies import CURRENCIES, ExchangeRate
from publisher.domain.errors import SettingsError
from publisher.domain.text import detect_language, shorten, strip_controls
from publisher.i18n import join, msg
from publisher.text.front_matter import split_front_matter


def _require_news_format(given: Format) -> Format:
    if given not in NEWS_FORMATS:
        raise ValueError(msg("an interview needs your own transcript: use `publisher write`"))
    return given


def _parse_currency_pair(typed: str) -> str:
    """Normalize a pair of currencies such as `usd/cny`, or raise `ValueError`."""
    codes = re.split(r"\s*/\s*", str(normalize_keyword(typed)).upper().replace("RMB", "CNY"))
    if len(codes) != 2 or len(CURRENCIES.keys() & codes) != 2:
        raise ValueError(
            msg(
                "{value} is not a pair of currencies. Write USD/CNY: 7.1 for 7.1 yuan to the "
                "dollar, with two of {codes}.",
                value=repr(typed),
                codes=join(", ", CURRENCIES),
            )
        )
    return "/".join(codes)


def _parse_site(typed: str) -> str:
    """Return a site's address, which may be typed without its scheme, or raise `ValueError`."""
    return validate_url(typed if "://" in typed else f"https://{typed}")


def _split_lines(value: Any) -> Any:
    """Split text into a list of its lines. Any other value is left alone."""
    return value.splitlines() if isinstance(value, str) else value


CurrencyPair = Annotated[str, AfterValidator(_parse_currency_pair)]
Price = Annotated[float, Field(gt=0, allow_inf_nan=False)]
OwnSite = Annotated[str, AfterValidator(_parse_site)]
StandingLine = Annotated[str, Field(max_length=1000)]
Audience = Annotated[str, Field(max_length=1000)]
Voice = Annotated[str, Field(max_length=2000)]
SampleFiles = Annotated[tuple[HomePath, ...], BeforeValidator(split_list), Field(max_length=3)]
FormatField = Annotated[
    Format, BeforeValidator(normalize_keyword), AfterValidator(_require_news_format)
]

# Of all samples together: they are sent with every article.
MAX_SAMPLE_CHARACTERS = {"zh": 900, "en": 3000}


class WorkflowSettings(Section):
    """Everything in one `workflow.yaml`."""

    schedule: Cron | None = None
    language: LanguageField | None = None  # by default, that of the day's stories
    translate_to: LanguageField | None = None  # each approved article gets an edition in it
    interests: TextList = ()
    # These four are by default those of publisher.yaml.
    audience: Audience = ""
    voice: Voice = ""
    voice_samples: SampleFiles = ()
    glossary: GlossaryField = ()
    house_voice: bool = True  # follow the style guide, and take samples from the archive
    length: int | None = Field(None, ge=100, le=10_000)  # Chinese characters or English words
    formats: Annotated[
        tuple[FormatField, ...], BeforeValidator(split_list), Field(min_length=1)
    ] = NEWS_FORMATS
    banned_words: TextList = ()
    exchange_rates: dict[CurrencyPair, Price] = Field(default_factory=dict)
    own_sites: Annotated[tuple[OwnSite, ...], BeforeValidator(split_list)] = ()
    standing_text: Annotated[tuple[StandingLine, ...], BeforeValidator(_split_lines)] = ()
    ai_notice: bool = True
    topics: int = Field(3, ge=1, le=20)
    max_age: Duration | None = None
    expire_after: Duration = timedelta(days=7)  # a draft that nobody has reviewed
    categories: TextList = ()
    sources: tuple[SourceSettings, ...] = ()
    destinations: TextList = ()  # by default, all of the home's
    inputs: DeclaredInputs = Field(default_factory=dict)
    steps: tuple[StepSettings, ...] = ()  # by default, those of the built-in daily workflow
    agents: dict[StepName, AgentSettings] = Field(default_factory=dict)  # for use as tools

    @field_validator("sources", mode="before")
    @classmethod
    def _wrap_single_source(cls, given: Any) -> Any:
        """Read a single source written as one word as a list of one."""
        return [given] if isinstance(given, str) and len(given.split()) == 1 else given

    @field_validator("sources")
    @classmethod
    def _refuse_clashing_sources(
        cls, sources: tuple[SourceSettings, ...]
    ) -> tuple[SourceSettings, ...]:
        """Refuse two sources with one key but different URLs, options, headers or cookies.

        A source is read once under its key, which holds no secret.
        """
        asked: dict[str, object] = {}
        for each in sources:
            how = each.url, each.options, each.headers, each.cookie
            if asked.setdefault(each.key, how) != how:
                raise ValueError(
                    msg(
                        "{source} is listed twice, with different secrets or headers, and only "
                        "one would be read. Remove one, or end one's url with a mark such as "
                        "#second.",
                        source=each.key,
                    )
                )
        return sources

    @property
    def rates(self) -> tuple[ExchangeRate, ...]:
        """The `exchange_rates`, each with its two currencies."""
        pairs = ((pair.partition("/"), price) for pair, price in self.exchange_rates.items())
        return tuple(ExchangeRate(base, quote, price) for (base, _, quote), price in pairs)

    @property
    def reads_sources(self) -> bool:
        """Whether a run has any use for sources. The default steps have."""
        return not self.steps or self.find_step("collect") is not None

    def find_step(self, kind: str) -> StepSettings | None:
        """Return the first step of this kind, or None."""
        return next((step for step in self.steps if step.kind == kind), None)


@dataclass(frozen=True)
class LoadedWorkflow:
    """A loaded workflow: its name, settings, prompts and voice samples."""

    name: str
    settings: WorkflowSettings
    prompts: Mapping[str, str]  # "zh/pick" to the text of its template
    samples: tuple[str, ...] = ()  # the openings of its `voice_samples`
    style_guides: Mapping[str, str] = field(default_factory=dict)  # by language
    named_files: tuple[Path, ...] = ()  # its samples and own glossary, which a daemon watches


def read_voice_samples(paths: Sequence[Path]) -> tuple[str, ...]:
    """Read the voice samples without their front matter, cut to share one length limit."""
    samples = []
    for path in paths:
        text = split_front_matter(strip_controls(read_text(path, SettingsError)))[1].strip()
        if not text:
            raise SettingsError(
                msg("voice_samples: {path} is empty. Put one of your articles in it.", path=path)
            )
        samples.append(shorten(text, MAX_SAMPLE_CHARACTERS[detect_language(text)] // len(paths)))
    return tuple(samples)

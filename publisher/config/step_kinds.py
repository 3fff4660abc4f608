"""The built-in kinds of step: what each takes and gives, and its `options`.

A workflow is checked against these before it runs.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from publisher.config.fields import HomePath, Section
from publisher.i18n import msg

DEFAULT_SUBJECT = "{{ topic or '' }}"  # of a `research` step
_NOT_FOR_OUTPUT = ("workflows", "plugins", "data")


class CollectOptions(Section):
    """The `options` of a `collect` step."""

    by_day: bool = False  # each day's best stories, rather than mostly the freshest
    our_week: bool = False  # a roundup of our own articles, and of what they missed


class ReadFolderOptions(Section):
    """The `options` of a `read_folder` step."""

    folder: HomePath
    # Both are in Chinese characters or English words.
    max_length: int | None = Field(None, ge=1, le=500_000)  # A longer file is skipped.
    part_length: int | None = Field(None, ge=200, le=500_000)

    @property
    def words_in_a_part(self) -> int:
        """The most of a document that an agent is given at once."""
        return self.part_length or self.max_length or 20_000


class OverviewOptions(Section):
    """The `options` of an `overview` step."""

    compare: str = Field(min_length=1)
    summary: str = Field(min_length=1)


class SaveOptions(Section):
    """The `options` of a `save` step."""

    folder: HomePath
    file: str = Field(min_length=1)
    text: str = Field(min_length=1)

    @field_validator("folder")
    @classmethod
    def _validate_folder(cls, folder: Path, info: ValidationInfo) -> Path:
        """Refuse a folder outside the home, or within one that is kept for publisher's files."""
        home = Path((info.context or {})["home"]).resolve()
        if not (folder := folder.resolve()).is_relative_to(home):
            raise ValueError(msg("it must be inside the home."))
        if kept := next((n for n in _NOT_FOR_OUTPUT if folder.is_relative_to(home / n)), None):
            raise ValueError(
                msg(
                    "{folder} is for publisher's own files. Name another, as in reports.",
                    folder=kept,
                )
            )
        return folder

    @field_validator("file")
    @classmethod
    def _strip_md_suffix(cls, name: str) -> str:
        """Drop a closing `.md` from the file's name."""
        return name[:-3] if name.lower().endswith(".md") else name


class ArticleOptions(Section):
    """The `options` of an `article` step."""

    text: str = Field(min_length=1)
    title: str | None = None  # by default, the heading that the text starts with


class ResearchOptions(Section):
    """The `options` of a `research` step."""

    planner: str = Field(min_length=1)
    researcher: str = Field(min_length=1)
    subject: str = DEFAULT_SUBJECT
    questions: int = Field(6, ge=1, le=12)  # at most


PLAIN_DATA = "data"
BUILT_IN_TOOLS = ("search", "read_page", "recall_memory")
# What a template sees of each thing in a built-in step's output.
OUTPUT_FIELDS = {
    "stories": ("id", "title", "lead", "url", "sources"),
    "topics": ("title", "angle", "reason", "format", "view"),
    "articles": ("id", "title", "digest", "markdown", "tags"),
    "drafts": ("id", "title", "status"),
}


@dataclass(frozen=True)
class StepSpec:
    """What one kind of step takes and gives, and which options it has."""

    takes: str | None = None  # what an earlier step must give it; None if it may follow any
    gives: str = PLAIN_DATA  # or one of `OUTPUT_FIELDS`
    for_each: Literal["always", "may", "never"] = "may"
    side_effects: bool = (
        False  # it changes something outside, so `confirm: true` asks before it runs
    )
    uses_model: bool = False  # it cannot run without one
    options: type[BaseModel] | None = None
    templates: tuple[str, ...] = ()  # those of its options that are filled in like a prompt


def can_repeat(kind: str, spec: StepSpec) -> bool:
    """Tell whether a kind of step may have rounds: an agent, or a plugin's that only gives data."""
    is_plugins = kind not in BUILT_IN_STEPS
    return kind == "agent" or (is_plugins and spec.gives == PLAIN_DATA and not spec.side_effects)


BUILT_IN_STEPS = {
    "collect": StepSpec(None, "stories", "never", options=CollectOptions),
    "pick": StepSpec("stories", "topics", "never"),
    "write": StepSpec("topics", "articles", "always"),
    "prepare": StepSpec("articles", "articles", "always"),
    "check": StepSpec("articles", "articles", "always"),
    "deliver": StepSpec("articles", "drafts", "always", side_effects=True),
    "agent": StepSpec(uses_model=True),
    "read_folder": StepSpec(for_each="never", options=ReadFolderOptions),
    "overview": StepSpec(
        for_each="never", uses_model=True, options=OverviewOptions, templates=("compare", "summary")
    ),
    "research": StepSpec(
        for_each="never",
        uses_model=True,
        options=ResearchOptions,
        templates=("planner", "researcher", "subject"),
    ),
    "article": StepSpec(
        None, "articles", "never", options=ArticleOptions, templates=("text", "title")
    ),
    "save": StepSpec(side_effects=True, options=SaveOptions, templates=("file", "text")),
}

"""What each kind of step takes and gives, so that a workflow can be checked before it runs."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from publisher.config.step_options import (
    ArticleOptions,
    CollectOptions,
    ReadFolderOptions,
    ResearchOptions,
    SaveOptions,
)

DATA = "data"
BUILT_IN_TOOLS = ("search", "read_page", "recall_memory")
# What a template sees of each thing in a built-in step's output.
FIELDS = {
    "stories": ("id", "title", "lead", "url", "sources"),
    "topics": ("title", "angle", "reason", "format", "view"),
    "articles": ("id", "title", "digest", "markdown", "tags"),
    "drafts": ("id", "title", "status"),
}


@dataclass(frozen=True)
class StepShape:
    """What one kind of step takes and gives, and which options it has."""

    takes: str | None = None  # what an earlier step must give it; None if it may follow any
    gives: str = DATA  # or one of `FIELDS`
    for_each: Literal["always", "may", "never"] = "may"
    acts: bool = False  # it changes something outside, so `confirm: true` asks before it runs
    uses_model: bool = False  # it cannot run without one
    options: type[BaseModel] | None = None
    templates: tuple[str, ...] = ()  # those of its options that are filled in like a prompt


STEP_SHAPES = {
    "collect": StepShape(None, "stories", "never", options=CollectOptions),
    "pick": StepShape("stories", "topics", "never"),
    "write": StepShape("topics", "articles", "always"),
    "prepare": StepShape("articles", "articles", "always"),
    "check": StepShape("articles", "articles", "always"),
    "deliver": StepShape("articles", "drafts", "always", acts=True),
    "agent": StepShape(uses_model=True),
    "read_folder": StepShape(for_each="never", options=ReadFolderOptions),
    "research": StepShape(
        for_each="never",
        uses_model=True,
        options=ResearchOptions,
        templates=("planner", "researcher", "subject"),
    ),
    "article": StepShape(
        None, "articles", "never", options=ArticleOptions, templates=("text", "title")
    ),
    "save": StepShape(acts=True, options=SaveOptions, templates=("file", "text")),
}

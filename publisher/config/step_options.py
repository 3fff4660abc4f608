"""The `options` of the built-in kinds of step."""

from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from publisher.config.fields import HomePath, Section

_NOT_FOR_OUTPUT = ("workflows", "plugins", "data")


class CollectOptions(Section):
    by_day: bool = False  # each day's best stories, rather than mostly the freshest


class ReadFolderOptions(Section):
    folder: HomePath
    max_length: int = Field(20_000, ge=1, le=500_000)  # Chinese characters or English words


class SaveOptions(Section):
    folder: HomePath
    file: str = Field(min_length=1)
    text: str = Field(min_length=1)

    @field_validator("folder")
    @classmethod
    def _validate_folder(cls, folder: Path, info: ValidationInfo) -> Path:
        """Refuse a folder outside the home, or within one that is kept for publisher's files."""
        home = Path((info.context or {})["home"]).resolve()
        if not (folder := folder.resolve()).is_relative_to(home):
            raise ValueError("it must be inside the home.")
        if kept := next((n for n in _NOT_FOR_OUTPUT if folder.is_relative_to(home / n)), None):
            raise ValueError(f"{kept} is for publisher's own files. Name another, as in reports.")
        return folder

    @field_validator("file")
    @classmethod
    def _without_suffix(cls, name: str) -> str:
        """Drop a closing `.md` from the file's name."""
        return name[:-3] if name.lower().endswith(".md") else name


class ArticleOptions(Section):
    text: str = Field(min_length=1)
    title: str | None = None  # by default, the heading that the text starts with


class ResearchOptions(Section):
    planner: str = Field(min_length=1)
    researcher: str = Field(min_length=1)
    subject: str = "{{ topic or '' }}"
    questions: int = Field(6, ge=1, le=12)  # at most

"""The settings of a Markdown folder."""

from pathlib import Path
from typing import ClassVar

from pydantic import Field

from publisher.config.destinations import DestinationSettings
from publisher.config.fields import HomePath


class MarkdownSettings(DestinationSettings):
    """The folder that the files are written to."""

    is_folder: ClassVar[bool] = True

    type: str = "markdown"
    folder: HomePath = Field(Path("out"), validate_default=True)

    def identity(self, home: Path) -> str:
        """Return the folder's path, relative to the home if it is inside it."""
        inside = self.folder.is_relative_to(home)  # so that a home can be moved whole
        return (self.folder.relative_to(home) if inside else self.folder).as_posix()

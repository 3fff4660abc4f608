"""Formats a notification as plain text that is short and safe enough for any chat service."""

from dataclasses import dataclass

from publisher.domain.text import one_line, shorten

# WeCom takes 2,048 bytes, title included.
MAX_BYTES = 2000
_TITLE_CHARACTERS = 100
_LINE_CHARACTERS = 300
# Several services read tags, links and mentions even in plain text, and have no way to escape them.
_FULL_WIDTH_MARKUP = str.maketrans("<>@[]*`", "＜＞＠［］＊｀")


@dataclass(frozen=True)
class MessageLine:
    text: str
    link: str | None = None

    def __str__(self) -> str:
        return "\n".join(filter(None, (_sanitize_line(self.text, _LINE_CHARACTERS), self.link)))


@dataclass(frozen=True)
class Message:
    title: str
    lines: tuple[MessageLine, ...]
    closing: MessageLine | None = None  # kept when the lines do not all fit

    @property
    def heading(self) -> str:
        """The title as one short line, with markup characters made harmless."""
        return _sanitize_line(self.title, _TITLE_CHARACTERS)

    @property
    def body(self) -> str:
        """The lines and the closing as plain text, dropping the last lines to fit `MAX_BYTES`."""
        shown, end = list(map(str, self.lines)), [str(self.closing)] if self.closing else []
        while shown and len("\n\n".join([self.heading, *shown, *end]).encode()) > MAX_BYTES:
            shown.pop()
            end = end if "…" in end else ["…", *end]
        return "\n\n".join([*shown, *end])


def _sanitize_line(text: str, limit: int) -> str:
    """Shorten text to one line, and replace markup characters with full-width ones."""
    return shorten(one_line(text), limit).translate(_FULL_WIDTH_MARKUP)

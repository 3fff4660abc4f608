"""A notification, as plain text that any chat service takes, and the address that it is sent to."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

from publisher.domain.errors import OutsideError, SettingsError, TransientError
from publisher.domain.secrets import redact_error
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg
from publisher.notify.robots import ROBOTS, Robot, RobotCredentials

MAX_SECONDS = 30
_IMPLICIT_TLS_PORT = 465
# The webhook addresses that people copy. apprise itself knows WeCom's.
_WEBHOOK_FORMS = {
    r"https?://oapi\.dingtalk\.com/robot/send\?access_token=(\w+)&?(.*)": r"dingtalk://\1/?\2",
    r"https?://open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)/?[?&]?(.*)": r"feishu://\1/?\2",
    r"https?://open\.larksuite\.com/open-apis/bot/v2/hook/([\w-]+)/?[?&]?(.*)": r"lark://\1/?\2",
}
# WeCom takes 2,048 bytes, title included.
MAX_BYTES = 2000
_MAX_TITLE_LENGTH = 100
_MAX_LINE_LENGTH = 300
# Several services read tags, links and mentions even in plain text, and have no way to escape them.
_FULL_WIDTH_MARKUP = str.maketrans("<>@[]*`", "＜＞＠［］＊｀")


@dataclass(frozen=True)
class NotificationLine:
    """One line of a notification, with the link that follows it."""

    text: str
    link: str | None = None
    continues: bool = False  # It follows the line before with no blank line between.
    optional: bool = False  # It is dropped before any other, if they do not all fit.

    def __str__(self) -> str:
        return "\n".join(filter(None, (_sanitize_line(self.text, _MAX_LINE_LENGTH), self.link)))


@dataclass(frozen=True)
class Notification:
    """A message to editors: a title and lines of plain text."""

    title: str
    lines: tuple[NotificationLine, ...]
    closing: NotificationLine | None = None  # kept when the lines do not all fit

    @property
    def heading(self) -> str:
        """The title as one short line, with markup characters made harmless."""
        return _sanitize_line(self.title, _MAX_TITLE_LENGTH)

    @property
    def body(self) -> str:
        """The lines and the closing as plain text, cut to `MAX_BYTES`.

        The last optional lines are dropped first, and then the last of the rest.
        """
        shown, end = list(self.lines), [self.closing] if self.closing else []
        heading, cut = NotificationLine(self.heading), NotificationLine("…")
        while shown and len(_join_lines([heading, *shown, *end]).encode()) > MAX_BYTES:
            shown.pop(max(range(len(shown)), key=lambda place: (shown[place].optional, place)))
            end = end if cut in end else [cut, *end]
        return _join_lines([*shown, *end])


def _join_lines(lines: Iterable[NotificationLine]) -> str:
    """Join lines into text, with a blank line before each that does not continue the last."""
    return "".join(("\n" if each.continues else "\n\n") + str(each) for each in lines).lstrip("\n")


def _sanitize_line(text: str, limit: int) -> str:
    """Shorten text to one line, and replace markup characters with full-width ones."""
    return shorten(one_line(text), limit).translate(_FULL_WIDTH_MARKUP)


if TYPE_CHECKING:
    from apprise import NotifyBase


@dataclass(frozen=True)
class Channel:
    """One configured address to which notifications are sent."""

    number: int  # its place in the setting, by which people are told of it
    url: str = field(repr=False)

    @property
    def key(self) -> str:
        """A hash of the address, which stands for it in the database."""
        return sha256(self.url.encode()).hexdigest()[:16]

    def get_service_name(self) -> str:
        """Return the service's name, with no request; raise if the address cannot be used."""
        return str(self._load_plugin().service_name)

    def send(self, message: Notification) -> None:
        """Send the message, or raise `TransientError` with the reason that it was not taken."""
        plugin = self._load_plugin()
        if robot := ROBOTS.get(str(plugin.secure_protocol)):
            refusal = self._send_to_robot(robot, plugin, message)
        else:
            refusal = _send_with_apprise(plugin, message)
        if refusal:
            # Masked first: a cut secret would not be.
            why = shorten(one_line(redact_error(refusal)), 300)
            raise TransientError(
                msg(
                    "{service_name} did not take the message. {why}",
                    service_name=plugin.service_name,
                    why=why,
                )
            )

    def _send_to_robot(self, robot: Robot, plugin: Any, message: Notification) -> str | None:
        """Post the message to a group robot; return the reason if it failed, or else None."""
        credentials = RobotCredentials(
            getattr(plugin, "token", None) or plugin.key,
            getattr(plugin, "secret", None) or self._query_option("secret"),
            tuple(getattr(plugin, "targets", ())),
        )
        try:
            return robot.send(f"{message.heading}\n{message.body}", credentials, MAX_SECONDS)
        except OutsideError as error:
            return str(error)

    def _query_option(self, name: str) -> str | None:
        """Return a parameter from the address's query string, if it is there."""
        return next(iter(parse_qs(self._apprise_url().partition("?")[2]).get(name, ())), None)

    def _apprise_url(self) -> str:
        """Return the address in apprise's form, converting a copied webhook URL if it is one."""
        for copied, own in _WEBHOOK_FORMS.items():
            if found := re.fullmatch(copied, self.url, re.IGNORECASE):
                return found.expand(own).rstrip("?")
        return self.url

    def _load_plugin(self) -> "NotifyBase":
        """Create the apprise plugin for the address, or raise `SettingsError` if none fits."""
        from apprise import Apprise  # It loads over a hundred plugins.

        # Its records may quote the address, and we report each failure in our own words.
        logging.getLogger("apprise").propagate = False
        if (plugin := Apprise.instantiate(self._apprise_url())) is None:
            raise SettingsError(
                msg(
                    "publisher.yaml: notify: address {number} is not one that apprise can use. "
                    "Copy the bot's whole webhook address again, or find the service's form at "
                    "appriseit.com/services. A webhook of your own is written jsons://HOST/PATH.",
                    number=self.number,
                )
            )
        if plugin.secure_protocol == "mailtos":
            _match_tls_to_port(plugin, self._query_option("mode"))
        return plugin


def _match_tls_to_port(mail: Any, chosen_mode: str | None) -> None:
    """Switch an e-mail plugin to implicit TLS on port 465, unless a mode was chosen.

    apprise tries STARTTLS on any port, and so waits for a greeting that 465 never sends.
    """
    if typed := re.fullmatch(r"([^:]+):(\d+)", mail.smtp_host):
        mail.smtp_host, mail.port = typed[1], int(typed[2])
    if mail.port == _IMPLICIT_TLS_PORT and not chosen_mode:
        mail.secure_mode = "ssl"


def _send_with_apprise(plugin: "NotifyBase", message: Notification) -> str | None:
    """Send the message through apprise; return the reason if it failed, or else None."""
    from apprise import Apprise, NotifyFormat

    warnings: list[str] = []
    with Apprise(plugin).notify(
        message.body,
        message.heading,
        body_format=NotifyFormat.TEXT,
        timeout=MAX_SECONDS,
        log_callback=lambda entry, _: warnings.append(entry.message),
        log_level=logging.WARNING,
    ) as taken:
        return None if taken else next(filter(None, warnings), msg("It gave no answer."))

"""One address for messages, reached through apprise."""

import logging
import re
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING

from publisher.domain.errors import SettingsError, TransientError
from publisher.domain.text import one_line, shorten
from publisher.notify.message import Message

if TYPE_CHECKING:
    from apprise import NotifyBase

LONGEST_SECONDS = 30
# The webhook addresses that people copy. apprise itself knows WeCom's and Lark's.
_COPIED = {
    r"https?://oapi\.dingtalk\.com/robot/send\?access_token=(\w+)&?(.*)": r"dingtalk://\1/?\2",
    r"https?://open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)/?\??(.*)": r"feishu://\1/?\2",
}


@dataclass(frozen=True)
class Channel:
    number: int  # its place in the setting, by which people are told of it
    url: str = field(repr=False)

    @property
    def key(self) -> str:
        """Stands for the address in the database."""
        return sha256(self.url.encode()).hexdigest()[:16]

    def service(self) -> str:
        """Its name. Raises if the address cannot be used, and calls nobody."""
        return str(self._plugin().service_name)

    def send(self, message: Message) -> None:
        from apprise import Apprise, NotifyFormat

        plugin, said = self._plugin(), []
        with Apprise(plugin).notify(
            message.body,
            message.heading,
            body_format=NotifyFormat.TEXT,
            timeout=LONGEST_SECONDS,
            log_callback=lambda entry, _: said.append(entry.message),
            log_level=logging.WARNING,
        ) as taken:
            if not taken:
                failure = TransientError(one_line(said[0]) if said else "It gave no answer.")
                why = shorten(str(failure), 300)  # Masked first: a cut secret would not be.
                raise TransientError(f"{plugin.service_name} did not take the message. {why}")

    def _plugin(self) -> "NotifyBase":
        from apprise import Apprise  # It loads over a hundred plugins.

        # Its records may quote the address, and we report each failure in our own words.
        logging.getLogger("apprise").propagate = False
        url = self.url
        for copied, own in _COPIED.items():
            if found := re.fullmatch(copied, url, re.IGNORECASE):
                url = found.expand(own).rstrip("?")
        if (plugin := Apprise.instantiate(url)) is None:
            raise SettingsError(
                f"publisher.yaml: notify: address {self.number} is not one that apprise can use. "
                "Copy the bot's whole webhook address again, or find the service's form at "
                "appriseit.com/services. A webhook of your own is written jsons://HOST/PATH."
            )
        return plugin

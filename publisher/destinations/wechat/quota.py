"""The calls that ask about published articles, of which WeChat allows 100 a day each."""

from datetime import datetime, time, timedelta

from publisher.destinations.wechat.api import Answer, Api
from publisher.destinations.wechat.ledger import Ledger
from publisher.destinations.wechat.notes import BEIJING
from publisher.destinations.wechat.refusals import QUOTA
from publisher.domain.errors import PermanentError
from publisher.domain.time import Clock

# The rest is left for `doctor`, and for two processes that count at the same moment.
_CALLS_PER_DAY = 90


class Quota:
    """Counts the calls that have a daily limit, and holds them back once it is reached."""

    def __init__(self, api: Api, ledger: Ledger, clock: Clock) -> None:
        self._api = api
        self._ledger = ledger
        self._clock = clock

    def read(self, call: str, body: Answer, needs: tuple[str, type]) -> Answer | None:
        """Make and count a call, or return None if its quota is used up until `renewed_at`."""
        used = self._ledger.get("calls", call) or 0
        if used >= _CALLS_PER_DAY:
            return None
        self._ledger.put("calls", call, used + 1, self.renewed_at())
        try:
            return self._api.read(call, body, needs)
        except PermanentError as error:
            if error.kind != QUOTA:
                raise
        self._ledger.put(
            "calls", call, _CALLS_PER_DAY, self.renewed_at()
        )  # Another program used it.
        return None

    def renewed_at(self) -> datetime:
        """Return when the quota is next renewed, which is at midnight in Beijing."""
        now = self._clock()
        tomorrow = now.astimezone(BEIJING).date() + timedelta(days=1)
        return datetime.combine(tomorrow, time(), BEIJING).astimezone(now.tzinfo)

"""Calls to WeChat's API, with the access token that every process shares."""

import json
import threading
from datetime import timedelta
from typing import Any

from publisher.destinations.contract import DestinationContext
from publisher.destinations.wechat.refusals import STALE_TOKEN, refusal
from publisher.destinations.wechat.settings import WeChatSettings
from publisher.domain.errors import PermanentError, TransientError, UnknownOutcome
from publisher.domain.posts import Image
from publisher.domain.secrets import register_secret

Answer = dict[str, Any]

# WeChat hands out the next token only in the last five minutes of the present one.
_RENEW_EARLY = timedelta(minutes=2)
# By account rather than by client, since each delivery may build a client of its own.
_token_locks: dict[str, threading.Lock] = {}


class Api:
    """A client for one account's WeChat API.

    A `call` is a path under /cgi-bin/, or a whole path such as "/datacube/getbizsummary".

    `needs` names the field, and its type, without which a reply is no proof of success.
    """

    def __init__(self, settings: WeChatSettings, context: DestinationContext) -> None:
        self._settings = settings
        self._context = context
        self._account = f"{settings.app_id}@{settings.api_url}"

    def write(self, call: str, body: Answer, needs: tuple[str, type] = ("errcode", int)) -> Answer:
        """Make a call that changes or publishes a draft. Only these can have an unknown outcome."""
        return self._call_with_token(call, needs, _json_request(body))

    def read(self, call: str, body: Answer, needs: tuple[str, type]) -> Answer:
        """Make a call that changes nothing, and return its JSON reply."""
        return self._call_repeatable(call, needs, _json_request(body))

    def check_secret(self) -> None:
        """Test the app secret by asking for a token, as a cached one would hide a wrong secret."""
        register_secret(self._fetch_token()["access_token"])

    def count_drafts(self) -> int:
        return int(self._call_repeatable("draft/count", ("total_count", int), {})["total_count"])

    def add_to_library(self, name: str, image: Image) -> str:
        """Upload an image to the account's media library, and return its media id.

        A spare copy does no harm.
        """
        request = {"params": {"type": "image"}, **_upload_request(name, image)}
        return str(
            self._call_repeatable("material/add_material", ("media_id", str), request)["media_id"]
        )

    def upload_for_body(self, image: Image) -> str:
        """Upload an image for use in an article's body, and return its URL."""
        request = _upload_request(image.id, image)
        return str(self._call_repeatable("media/uploadimg", ("url", str), request)["url"])

    def download(self, url: str) -> bytes:
        """Fetch a picture from WeChat's image host, which needs no token."""
        http = self._context.http.trusting([self._settings.api_url])
        try:
            response = http.get(url)
        except UnknownOutcome as error:
            raise TransientError(str(error)) from None
        answered = f"{url} answered with HTTP {response.status}"
        if response.status in (408, 429) or response.status >= 500:
            raise TransientError(f"{answered}.")
        if response.status != 200:
            raise PermanentError(f"{answered}.")
        return response.body

    def _call_repeatable(self, call: str, needs: tuple[str, type], request: Answer) -> Answer:
        """Make a call that is safe to repeat, so that an unknown outcome counts as transient."""
        try:
            return self._call_with_token(call, needs, request)
        except UnknownOutcome as error:
            raise TransientError(str(error)) from None

    def _call_with_token(self, call: str, needs: tuple[str, type], request: Answer) -> Answer:
        """Make a call with the access token, renewing the token once if WeChat rejects it."""
        token = None
        for _ in range(2):
            token = self._access_token(rejected=token)
            params = {**request.get("params", {}), "access_token": token}
            answer = self._send(call, {**request, "params": params})
            if answer.get("errcode") not in STALE_TOKEN:
                return _require_success(call, answer, needs)
        raise TransientError(
            f"WeChat refused a fresh access token for {call} (error {answer['errcode']}). "
            "Another program may be forcing this account's token to refresh."
        )

    def _access_token(self, rejected: str | None) -> str:
        """Return the cached access token, or fetch one if there is none or it was `rejected`."""
        key, key_values = f"token:{self._account}", self._context.key_values
        with _token_locks.setdefault(key, threading.Lock()):
            if (kept := key_values.get(key)) and kept != rejected:
                return register_secret(kept)
            key_values.drop(key)
            asked_at = self._context.clock()
            answer = self._fetch_token()
            token = register_secret(answer["access_token"])
            life = timedelta(seconds=int(answer.get("expires_in", 0)))
            key_values.put(key, token, asked_at + life - _RENEW_EARLY)
            return token

    def _fetch_token(self) -> Answer:
        """Request an access token from WeChat, and return the whole reply."""
        # Never force_refresh: it would revoke the token that the account's other programs hold.
        body = {
            "grant_type": "client_credential",
            "appid": self._settings.app_id,
            "secret": self._settings.secret.get_secret_value(),
        }
        try:
            answer = self._send("stable_token", _json_request(body))
            return _require_success("stable_token", answer, ("access_token", str))
        except UnknownOutcome as error:
            raise TransientError(str(error)) from None

    def _send(self, call: str, request: Answer) -> Answer:
        """Send one HTTP request and return its JSON object, raising for an HTTP failure."""
        url = self._settings.api_url + (call if call.startswith("/") else f"/cgi-bin/{call}")
        method = "POST" if request.keys() & {"data", "files"} else "GET"
        try:
            response = self._context.http.send(method, url, **request)
        except PermanentError as error:
            if error.kind == "too_large":  # It was the reply, so the request has arrived.
                raise UnknownOutcome(str(error)) from None
            raise
        answered = f"{url} answered with HTTP {response.status}"
        if response.status in (408, 429):
            raise TransientError(f"{answered}.")
        if 300 <= response.status < 500:
            raise PermanentError(f"{answered}. Check `api_url` in publisher.yaml, and any proxy.")
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if response.status != 200 or not isinstance(answer, dict):
            raise UnknownOutcome(f"{answered}, and not as WeChat's API does.")
        return answer


def _json_request(body: Answer) -> Answer:
    """Return the request arguments that send a body as unescaped UTF-8 JSON."""
    # WeChat stores a \uXXXX escape as those six characters.
    return {
        "data": json.dumps(body, ensure_ascii=False).encode(),
        "headers": {"Content-Type": "application/json; charset=utf-8"},
    }


def _upload_request(name: str, image: Image) -> Answer:
    """Return the request arguments that upload an image as a file."""
    suffix = "png" if image.media_type == "image/png" else "jpg"
    return {"files": {"media": (f"{name}.{suffix}", image.data, image.media_type)}}


def _require_success(call: str, answer: Answer, needs: tuple[str, type]) -> Answer:
    """Return a reply, or raise if it has an error code or lacks the field that it `needs`."""
    if code := answer.get("errcode"):
        raise refusal(code, str(answer.get("errmsg", "")), call)
    field, kind = needs
    if not isinstance(answer.get(field), kind):
        raise UnknownOutcome(f"WeChat's reply to {call} has no {field}.")
    return answer

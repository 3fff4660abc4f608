"""Sends to the group robots of WeCom, DingTalk, Feishu and Lark.

apprise parses their addresses but does not send: it URL-encodes DingTalk's signature twice, cannot
sign for Feishu, and takes an error under HTTP 200 from WeCom or DingTalk for success.
"""

import hmac
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from publisher.i18n import join, msg
from publisher.net.http import Http, Response

_KEYWORD = msg("Set the robot's keyword to publisher.")
_SIGNATURE = msg("Add the robot's signing secret to the address as secret=…, and check the clock.")
_ALLOWLIST = msg("Add this machine's address to the robot's allowlist.")


@dataclass(frozen=True)
class RobotCredentials:
    """What a robot's webhook address holds."""

    token: str = field(repr=False)
    secret: str | None = field(repr=False)  # if the robot wants its messages signed
    mentioned: tuple[str, ...] = ()  # phone numbers, on DingTalk


@dataclass(frozen=True)
class Robot:
    """Describes how to post to one chat service's group robot."""

    url: str  # with a blank for the token
    build_request: Callable[[str, RobotCredentials], dict[str, Any]]
    advice: Mapping[str, str] = field(default_factory=dict)  # by error code

    def send(self, text: str, credentials: RobotCredentials, seconds: float) -> str | None:
        """Post the text to the robot; return the reason if it refused, or else None."""
        url, request = self.url.format(credentials.token), self.build_request(text, credentials)
        return self._find_refusal(Http().send("POST", url, seconds=seconds, **request))

    def _find_refusal(self, response: Response) -> str | None:
        """Return why a reply does not confirm the message, with advice, or None if it does."""
        try:
            body = response.json()
        except ValueError:
            body = None
        code = _first_field(body, "errcode", "code", "StatusCode")
        if code is None or (code == "0" and response.status != 200):
            return msg(
                "It answered HTTP {status}, without confirming the message.", status=response.status
            )
        if code == "0":
            return None
        words = _first_field(body, "errmsg", "msg", "StatusMessage") or msg("no reason given")
        refusal = msg("It answered error {code}: {words}", code=code, words=words)
        return join(" ", [self.advice.get(code, ""), refusal])


def _first_field(body: object, *names: str) -> str | None:
    """Return, as a string, the first of these fields that a JSON object has, or None."""
    if not isinstance(body, dict):
        return None
    return next((str(body[name]) for name in names if name in body), None)


def _sign(key: str, message: str) -> str:
    """Return the base64 HMAC-SHA256 of the message."""
    return b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


def _build_wecom_request(text: str, _: RobotCredentials) -> dict[str, Any]:
    return {"json": {"msgtype": "text", "text": {"content": text}}}


def _build_dingtalk_request(text: str, credentials: RobotCredentials) -> dict[str, Any]:
    at = {"atMobiles": credentials.mentioned, "isAtAll": False}
    request: dict[str, Any] = {"json": {"msgtype": "text", "text": {"content": text}, "at": at}}
    if secret := credentials.secret:
        timestamp = str(round(time.time() * 1000))
        request["params"] = {
            "timestamp": timestamp,
            "sign": _sign(secret, f"{timestamp}\n{secret}"),
        }
    return request


def _build_feishu_request(text: str, credentials: RobotCredentials) -> dict[str, Any]:
    body = {"msg_type": "text", "content": {"text": text}}
    if secret := credentials.secret:
        timestamp = str(round(time.time()))
        # Unlike DingTalk, Feishu makes this string the key, and signs an empty message.
        body |= {"timestamp": timestamp, "sign": _sign(f"{timestamp}\n{secret}", "")}
    return {"json": body}


_FEISHU_ADVICE = {"19021": _SIGNATURE, "19022": _ALLOWLIST, "19024": _KEYWORD}
# By apprise's scheme.
ROBOTS = {
    "wecombot": Robot(
        "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={}", _build_wecom_request
    ),
    "dingtalk": Robot(
        "https://oapi.dingtalk.com/robot/send?access_token={}",
        _build_dingtalk_request,
        {"310000": msg("Check the robot's security settings: its keyword, secret or allowlist.")},
    ),
    "feishu": Robot(
        "https://open.feishu.cn/open-apis/bot/v2/hook/{}", _build_feishu_request, _FEISHU_ADVICE
    ),
    "lark": Robot(
        "https://open.larksuite.com/open-apis/bot/v2/hook/{}", _build_feishu_request, _FEISHU_ADVICE
    ),
}

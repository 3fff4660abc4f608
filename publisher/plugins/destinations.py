"""Fits a plugin's destination to the contract in `destinations`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from publisher.config.extensions import PluginPart
from publisher.destinations.contract import Destination
from publisher.domain.errors import NeedsAPerson, PermanentError, UnknownOutcome
from publisher.domain.findings import Finding
from publisher.domain.posts import Post, Release, Remote
from publisher.domain.states import DeliveryStatus
from publisher.plugins import authoring
from publisher.plugins.calling import Code, code_of
from publisher.plugins.faults import Misfit
from publisher.sources.urls import web_link

_METHODS = {
    "create": ("post",),
    "release": ("id", "post"),
    "find": ("post",),
    "update": ("id", "post"),
    "remove": ("id",),
    "take_down": ("id",),
    "check": (),
}


def destination_part(code: Code) -> PluginPart:
    if not inspect.isclass(code.thing):
        raise code.misfit("must be a class.")
    code.may_take("options")
    required = ["create", "release", *["update"] * hasattr(code.thing, "find")]
    for name, takes in _METHODS.items():
        method = getattr(code.thing, name, None)
        if (method or name in required) and not _fits(method, 1 + len(takes)):
            raise code.misfit(f"needs a plain method {name}({', '.join(('self', *takes))}).")
    return code.part(partial(_Fitted, code))


def _fits(method: Any, arguments: int) -> bool:
    """Calling an async method or a generator would do nothing, and look like success."""
    lazy = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    try:
        inspect.signature(method).bind(*range(arguments))
    except TypeError:
        return False
    return not any(is_lazy(method) for is_lazy in lazy)


@dataclass
class _Fitted(Destination):
    code: Code
    options: object
    can_read = False

    def create(self, post: Post) -> Remote:
        return Remote(self._call("create", _an_id, self._shown(post)), DeliveryStatus.DRAFT)

    def release(self, remote: Remote, post: Post, how: Release) -> Remote:
        if how.rewrite:  # Here, so that no author can forget it and publish an older text.
            self.update(remote, post)
        url = self._call("release", _an_address, remote.id, self._shown(post))
        return replace(remote, status=DeliveryStatus.LIVE, url=url)

    def find(self, post: Post) -> Remote | None:
        if not self._has("find"):
            try:
                return super().find(post)
            except NeedsAPerson as doubt:
                raise NeedsAPerson(f"{doubt} {self.code.last_fault.read() or ''}".strip()) from None
        found = self._call("find", lambda id: None if id is None else _an_id(id), self._shown(post))
        return Remote(found, DeliveryStatus.DRAFT) if found else None

    def owns(self, remote: Remote, post: Post) -> bool:
        return self._has("find") and super().owns(remote, post)

    def update(self, remote: Remote, post: Post) -> Remote:
        if not self._has("update"):
            return super().update(remote, post)
        self._call("update", _nothing, remote.id, self._shown(post))
        return remote

    def take_down(self, remote: Remote, write_id: str = "") -> Remote:
        if not self._has("take_down"):
            return super().take_down(remote)
        self._call("take_down", _nothing, remote.id)
        return replace(remote, status=DeliveryStatus.DRAFT, url=None)

    def remove(self, remote: Remote, *, erase: bool = False) -> None:
        if not self._has("remove"):
            return super().remove(remote)
        self._call("remove", _nothing, remote.id)
        return None

    def check(self) -> None:
        if self._has("check"):
            self._call("check", _nothing)
        else:
            self.code.guarded(partial(self.code.call, options=self.options), method="check")

    def examine(self) -> list[Finding]:
        findings = super().examine()
        untested = Finding("limited", "Its plugin has no check method, so it was not tried.")
        return findings if self._has("check") else [untested]

    def _has(self, method: str) -> bool:
        return hasattr(self.code.thing, method)

    def _call(self, method: str, read: Callable[[object], Any], *arguments: object) -> Any:
        """On a new object each time, as each call has a thread of its own."""
        code, writes = self.code, method not in ("find", "check")
        compiled = code_of(getattr(code.thing, method))
        return code.guarded(
            lambda: read(getattr(code.call(options=self.options), method)(*arguments)),
            UnknownOutcome if writes else PermanentError,
            line=compiled and compiled.co_firstlineno,
            method=method,
        )

    def _shown(self, post: Post) -> authoring.Post:
        from publisher.render.cover import cover_of
        from publisher.render.images import embedded
        from publisher.render.markdown import published_markdown

        content, cover = post.content, cover_of(post)
        return authoring.Post(
            key=post.key,
            title=content.title,
            digest=content.digest,
            markdown=published_markdown(post, embedded(post)),
            html=self.html_to_paste(post),
            tags=content.tags,
            category=content.category,
            slug=content.slug,
            language=post.language,
            date=post.date,
            cover=cover.data,
            cover_type=cover.media_type,
        )


def _an_id(given: object) -> str:
    if isinstance(given, bool) or not isinstance(given, str | int) or not str(given).strip():
        raise Misfit(f"it gave {given!r:.60}. It should return the draft's id.")
    return str(given)


def _an_address(given: object) -> str:
    if not (isinstance(given, str) and (url := web_link(given))):
        raise Misfit(f"it gave {given!r:.60}. It should return the post's http(s) address.")
    return url


def _nothing(given: object) -> None:
    """An author who returns False, or a reply, may mean that it failed."""
    if given is not None:
        raise Misfit(f"it gave {given!r:.60}. It should return nothing, and raise if it fails.")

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
from publisher.domain.posts import OutgoingPost, Release, Remote
from publisher.domain.states import DeliveryStatus
from publisher.i18n import join, msg
from publisher.plugins import authoring
from publisher.plugins.calling import PluginCode, find_code_object
from publisher.plugins.errors import PluginContractError
from publisher.sources.urls import resolve_web_url

_METHODS = {
    "create": ("post",),
    "release": ("id", "post"),
    "find": ("post",),
    "update": ("id", "post"),
    "remove": ("id",),
    "take_down": ("id",),
    "check": (),
}


def adapt_destination(code: PluginCode) -> PluginPart:
    """Validate a plugin's destination class, and wrap it as a part that can be registered."""
    if not inspect.isclass(code.target):
        raise code.contract_error(msg("the {part} must be a class.", part=code.label))
    code.require_parameters_among("options")
    required = ["create", "release", *["update"] * hasattr(code.target, "find")]
    for name, takes in _METHODS.items():
        method = getattr(code.target, name, None)
        if (method or name in required) and not _is_plain_method(method, 1 + len(takes)):
            wanted = f"{name}({', '.join(('self', *takes))})"
            raise code.contract_error(
                msg("the {part} needs a plain method {method}.", part=code.label, method=wanted)
            )
    return code.build_part(partial(_PluginDestination, code))


def _is_plain_method(method: Any, arguments: int) -> bool:
    """Return whether the method takes this many arguments, and is neither async nor a generator.

    Calling an async method or a generator would do nothing, and look like success.
    """
    lazy = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    try:
        inspect.signature(method).bind(*range(arguments))
    except TypeError:
        return False
    return not any(is_lazy(method) for is_lazy in lazy)


@dataclass
class _PluginDestination(Destination):
    """Adapts a plugin's class to `Destination`, with defaults for the methods that it lacks."""

    code: PluginCode
    options: object

    def create(self, post: OutgoingPost) -> Remote:
        """Have the plugin make a draft of the post."""
        return Remote(
            self._call("create", _validate_id, self._to_plugin_post(post)), DeliveryStatus.DRAFT
        )

    def release(self, remote: Remote, post: OutgoingPost, how: Release) -> Remote:
        """Have the plugin publish the draft, after updating its text if `how` says so."""
        if how.rewrite:  # Here, so that no author can forget it and publish an older text.
            self.update(remote, post)
        url = self._call("release", _validate_url, remote.id, self._to_plugin_post(post))
        return replace(remote, status=DeliveryStatus.LIVE, url=url)

    def find(self, post: OutgoingPost) -> Remote | None:
        """Ask the plugin for the post's earlier draft. If it cannot look, a person must."""
        if not self._has_method("find"):
            try:
                return super().find(post)
            except NeedsAPerson as doubt:
                raise NeedsAPerson(join(" ", [doubt, self.code.last_error.read() or ""])) from None
        found = self._call(
            "find", lambda id: None if id is None else _validate_id(id), self._to_plugin_post(post)
        )
        return Remote(found, DeliveryStatus.DRAFT) if found else None

    def owns(self, remote: Remote, post: OutgoingPost) -> bool:
        """Return whether the plugin finds this very draft for the post."""
        return self._has_method("find") and super().owns(remote, post)

    def update(self, remote: Remote, post: OutgoingPost) -> Remote:
        """Have the plugin replace the draft's text. If it cannot, a person must."""
        if not self._has_method("update"):
            return super().update(remote, post)
        self._call("update", _require_none, remote.id, self._to_plugin_post(post))
        return remote

    def take_down(self, remote: Remote, write_id: str = "") -> Remote:
        """Have the plugin make the post private again. If it cannot, a person must."""
        if not self._has_method("take_down"):
            return super().take_down(remote)
        self._call("take_down", _require_none, remote.id)
        return replace(remote, status=DeliveryStatus.DRAFT, url=None)

    def remove(self, remote: Remote, *, erase: bool = False) -> None:
        """Have the plugin delete the draft. If it cannot, a person must."""
        if not self._has_method("remove"):
            return super().remove(remote)
        self._call("remove", _require_none, remote.id)
        return None

    def check(self) -> None:
        """Run the plugin's `check`, or if it has none, test that its class can be built."""
        if self._has_method("check"):
            self._call("check", _require_none)
        else:
            self.code.run_guarded(partial(self.code.call, options=self.options), method="check")

    def diagnose(self) -> list[Finding]:
        """Report whether the plugin's `check` passes, or that it has none."""
        findings = super().diagnose()
        untested = Finding("limited", msg("Its plugin has no check method, so it was not tried."))
        return findings if self._has_method("check") else [untested]

    def _has_method(self, method: str) -> bool:
        return hasattr(self.code.target, method)

    def _call(self, method: str, read: Callable[[object], Any], *arguments: object) -> Any:
        """Call one of the plugin's methods, guarded, and return its result as validated by `read`.

        Each call is on a new object, as each has a thread of its own.
        """
        code, writes = self.code, method not in ("find", "check")
        compiled = find_code_object(getattr(code.target, method))
        return code.run_guarded(
            lambda: read(getattr(code.call(options=self.options), method)(*arguments)),
            UnknownOutcome if writes else PermanentError,
            line=compiled and compiled.co_firstlineno,
            method=method,
        )

    def _to_plugin_post(self, post: OutgoingPost) -> authoring.Post:
        """Convert an internal post to the rendered `Post` that a plugin is given."""
        from publisher.render.cover import make_cover
        from publisher.render.images import embed_images
        from publisher.render.published import render_markdown

        content, cover = post.content, make_cover(post)
        return authoring.Post(
            key=post.key,
            title=content.title,
            digest=content.digest,
            markdown=render_markdown(post, embed_images(post)),
            html=self.render_for_pasting(post),
            tags=content.tags,
            category=content.category,
            slug=content.slug,
            language=post.language,
            date=post.date,
            cover=cover.data,
            cover_type=cover.media_type,
        )


def _validate_id(given: object) -> str:
    """Return a plugin's result as a draft's id, or raise if it is not one."""
    if isinstance(given, bool) or not isinstance(given, str | int) or not str(given).strip():
        raise PluginContractError(
            msg("it gave {given}. It should return the draft's id.", given=repr(given)[:60])
        )
    return str(given)


def _validate_url(given: object) -> str:
    """Return a plugin's result as a post's web address, or raise if it is not one."""
    if not (isinstance(given, str) and (url := resolve_web_url(given))):
        raise PluginContractError(
            msg(
                "it gave {given}. It should return the post's http(s) address.",
                given=repr(given)[:60],
            )
        )
    return url


def _require_none(given: object) -> None:
    """Raise if a plugin's method returned anything.

    An author who returns False, or a reply, may mean that it failed.
    """
    if given is not None:
        raise PluginContractError(
            msg(
                "it gave {given}. It should return nothing, and raise if it fails.",
                given=repr(given)[:60],
            )
        )

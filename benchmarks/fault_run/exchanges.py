"""The relay's record of one request: what it asked for, and what was done to it."""

import re
import xmlrpc.client
from dataclasses import dataclass

from tests.support.web import Request

POST_WRITES = ("create", "update", "publish", "unpublish", "trash")
READ, UPLOAD = "read", "upload"  # An upload is of a picture or a tag.
_KINDS = {
    "wp.newPost": "create",
    "wp.editPost": "update",
    "wp.deletePost": "trash",
    "wp.uploadFile": UPLOAD,
    "wp.newTerm": UPLOAD,
    "/cgi-bin/draft/add": "create",
    "/cgi-bin/draft/update": "update",
    "/cgi-bin/draft/delete": "trash",
    "/cgi-bin/freepublish/submit": "publish",
    "/cgi-bin/freepublish/delete": "unpublish",
    "/cgi-bin/material/add_material": UPLOAD,
    "/cgi-bin/media/uploadimg": UPLOAD,
}


@dataclass(frozen=True)
class Call:
    kind: str  # one of `POST_WRITES`, `READ` or `UPLOAD`
    name: str
    post_id: str | None = None
    status: str | None = None  # that it gives a WordPress post


@dataclass
class Exchange:
    destination: str
    number: int
    call: Call
    sent_at: float
    story: int | None = None  # if its text names one, and so for `revision`
    revision: int | None = None
    fault: str = ""
    held_until: float = 0  # in the scaled clock's seconds
    status: int | None = None  # of the server's own reply, if the request reached it
    over: bool = False  # it can have no further effect


def call_of(request: Request) -> Call:
    if request.path == "/xmlrpc.php":
        return _xml_rpc_call(request)
    if route := request.query.get("rest_route"):
        return _rest_call(request, route)
    named = re.search(rb'"(?:media_id|article_id)": ?"([^"]+)"', request.body)
    return Call(_KINDS.get(request.path, READ), request.path, named and named[1].decode())


def _xml_rpc_call(request: Request) -> Call:
    arguments, method = xmlrpc.client.loads(request.body)
    by_id = method in ("wp.getPost", "wp.editPost", "wp.deletePost")
    kind = _KINDS.get(method, READ)
    status = arguments[-1].get("post_status") if kind in ("create", "update") else None
    return Call(_by_status(kind, status), method, str(arguments[3]) if by_id else None, status)


def _rest_call(request: Request, route: str) -> Call:
    method = request.query.get("_method", request.method)
    name, post = f"{method} {route}", re.match(r"/wp/v2/posts(?:/(\d+))?", route)
    post_id = post and post[1]
    if method == "GET":
        return Call(READ, name, post_id)
    if not post:
        return Call(UPLOAD, name)
    if method == "DELETE":
        return Call("trash", name, post_id)
    status = request.json().get("status")
    return Call(_by_status("update" if post_id else "create", status), name, post_id, status)


def _by_status(kind: str, status: str | None) -> str:
    """An update to "draft" stays an update: whether it unpublishes depends on the post."""
    return "publish" if status in ("publish", "future") else kind


def story_in(text: str) -> int | None:
    return (found := re.search(r"Story (\d+)", text)) and int(found[1])


def revision_in(text: str) -> int | None:
    return (found := re.search(r"This is version (\d+)", text)) and int(found[1])

"""A strict stand-in for WeChat's Official Account API: tokens, images, drafts and publishing.

It starts as a personal account; set `verified` for an organisation's. `edit`, `add_article`,
`send` and `delete` act as a person on the website, and `publications` holds what was handed in.

A `path` may be written whole ("/cgi-bin/draft/add") or short ("draft/add").
"""

import json
import threading
from collections import Counter, defaultdict, deque
from datetime import date, timedelta
from secrets import token_hex, token_urlsafe

import pytest

from publisher.domain.time import system_clock
from tests.support.web import Reply, Site
from tests.support.wechat_publishing import Publications
from tests.support.wechat_rules import (
    IMAGE_HOST,
    Refusal,
    json_body,
    require,
    stored_article,
    uploaded_image,
)

OK = {"errcode": 0, "errmsg": "ok"}
QUOTAS = {  # calls a day
    "media/uploadimg": 1000,
    "draft/get": 500,
    **{f"draft/{call}": 1000 for call in ("add", "update", "delete", "count", "batchget")},
    **{f"freepublish/{call}": 100 for call in ("submit", "get", "getarticle", "batchget")},
    "freepublish/delete": 10,
}


class WeChatStandIn(Site):
    app_id = "wx0123456789abcdef"
    caller = "203.0.113.7"  # the address that error 40164 names

    def __init__(self, clock=system_clock):
        super().__init__()
        self.clock = clock
        self.secret = token_hex(16)
        self.whitelisted = True
        self.verified = False
        self.quotas = dict(QUOTAS)
        self.max_html = 120_000  # characters: the most that is reported to pass
        self.counts_digest_in_bytes = False
        self.tokens = {}  # token -> expiry, oldest first
        self.materials = {}  # media_id -> image bytes
        self.images = {}  # address -> bytes of a body image
        self.drafts = {}  # media_id -> list of articles, oldest first
        self.publications = Publications(self)
        self._used = Counter()
        self._updated = {}
        self._faults = defaultdict(deque)
        self._lock = threading.Lock()
        self._routes = {
            "/cgi-bin/stable_token": self._stable_token,
            "/cgi-bin/media/uploadimg": self._upload_image,
            "/cgi-bin/material/add_material": self._add_material,
            "/cgi-bin/draft/add": self._add,
            "/cgi-bin/draft/get": self._get,
            "/cgi-bin/draft/update": self._update,
            "/cgi-bin/draft/delete": self._delete,
            "/cgi-bin/draft/count": self._count,
            "/cgi-bin/draft/batchget": self._list,
            "/datacube/getbizsummary": self._summary,
            **self.publications.routes(),
        }

    def settings(self):
        """A destination for publisher.yaml."""
        return {"type": "wechat", "app_id": self.app_id, "secret": self.secret, "api_url": self.url}

    def calls(self, path):
        return [request for request in self.requests if request.path == _whole(path)]

    def place_of(self, title):
        """The id of the newest draft with an article of that title, and the article's index."""
        for media_id in reversed(self.drafts):
            for index, article in enumerate(self.drafts[media_id]):
                if article["title"] == title:
                    return media_id, index
        raise AssertionError(f"no draft has {title!r}")

    def edit(self, media_id, index=0, *, replace=None, new_cover=False, **fields):
        """Set `fields`, and `replace` an (old, new) piece of the body's HTML."""
        with self._lock:
            article = self.drafts[media_id][index]
            article.update(fields)
            if replace:
                assert replace[0] in article["content"], f"the body has no {replace[0]!r}"
                article["content"] = article["content"].replace(*replace)
            if new_cover:
                article["thumb_media_id"] = self._their_cover()
            self._updated[media_id] = int(self.clock().timestamp())

    def upload_cover(self, media_id, picture, index=0):
        """Choose a cover in the website's editor, which may then give its address and no id."""
        address = self.serve(f"/mmbiz_png/{token_hex(8)}/0", picture)
        self.edit(media_id, index, thumb_media_id="", thumb_url=address)

    def add_article(self, media_id, title, index=0, **fields):
        """Put an article of the person's own into a draft."""
        with self._lock:
            own = {"title": title, "content": f"<p>{title}</p>"}
            own["thumb_media_id"] = self._their_cover()
            self.drafts[media_id].insert(index, stored_article(own | fields, self))

    def send(self, media_id):
        """Send a draft to followers. Returns the `Publication`, which the API does not list."""
        with self._lock:
            return self.publications.send_by_hand(media_id)

    def delete(self, media_id):
        with self._lock:
            del self.drafts[media_id]

    def today(self):
        """In Beijing."""
        return date(1970, 1, 1) + timedelta(seconds=self.clock().timestamp() + 8 * 3600)

    def _their_cover(self):
        media_id = token_urlsafe(48)
        self.materials[media_id] = media_id.encode()
        return media_id

    def fail(self, path, fault=None, *, errcode=None, status=None, after=False, times=1):
        """Fail the next calls to `path`, before their effect or `after` it.

        Give an `errcode`, an HTTP `status`, or as `fault` a `Reply`, `DROP` or a function of no
        arguments. If the function returns no `Reply`, the call goes on as usual.
        """
        if errcode is not None:
            fault = _error(errcode, "injected fault")
        elif status is not None:
            fault = Reply("<html>Error</html>", status)
        assert isinstance(fault, Reply) or callable(fault), "give a fault, errcode= or status="
        self._faults[_whole(path)].extend([(fault, after)] * times)

    def answer(self, request):
        with self._lock:
            waiting = self._faults[request.path]
            fault, after = waiting.popleft() if waiting else (None, False)
        if request.path.startswith("/mmbiz_"):
            return super().answer(request)
        usual = self._usual(request) if after else None
        faulty = fault() if callable(fault) else fault
        return faulty if isinstance(faulty, Reply) else usual or self._usual(request)

    def _usual(self, request):
        try:
            with self._lock:
                self._admit(request)
                return _plain(self._routes[request.path](request))
        except Refusal as refusal:
            return _error(refusal.code, refusal.message)

    def _admit(self, request):
        stranger = f"invalid ip {self.caller} ipv6 ::ffff:{self.caller}, not in whitelist"
        require(self.whitelisted, 40164, stranger)
        if request.path != "/cgi-bin/stable_token":
            token = request.query.get("access_token")
            require(token, 41001, "access_token missing")
            require(token in self.tokens, 40001, "invalid credential, access_token is not latest")
            require(self.tokens[token] > self.clock(), 42001, "access_token expired")
        reserved = ("/cgi-bin/freepublish/", "/cgi-bin/message/mass/", "/datacube/")
        require(self.verified or not request.path.startswith(reserved), 48001, "api unauthorized")
        require(request.path in self._routes, 40066, "invalid url")
        call = request.path.removeprefix("/cgi-bin/")
        self._used[call, self.today()] += 1
        within = self._used[call, self.today()] <= self.quotas.get(call, 500_000)
        require(within, 45009, "reach max api daily quota limit")

    def _stable_token(self, request):
        body, now = json_body(request), self.clock()
        require(body.get("grant_type") == "client_credential", 40002, "invalid grant_type")
        require(body.get("appid") == self.app_id, 40013, "invalid appid")
        require(body.get("secret") == self.secret, 40125, "invalid appsecret")
        if body.get("force_refresh"):
            self.tokens.clear()
        if max(self.tokens.values(), default=now) - now <= timedelta(minutes=5):
            self.tokens[token_urlsafe(384)] = now + timedelta(hours=2)
        token, expiry = next(reversed(self.tokens.items()))
        return {"access_token": token, "expires_in": int((expiry - now).total_seconds())}

    def _upload_image(self, request):
        address = _image_address()
        self.images[address] = uploaded_image(request, ["JPEG", "PNG"], 2**20 - 1)
        return {"url": address}

    def _add_material(self, request):
        kinds = {"image": (["BMP", "PNG", "JPEG", "GIF"], 10 * 2**20), "thumb": (["JPEG"], 65_536)}
        require(request.query.get("type") in kinds, 40004, "invalid media type")
        data = uploaded_image(request, *kinds[request.query["type"]])
        # Nothing promises equal files separate ids.
        same = (media_id for media_id, held in self.materials.items() if held == data)
        media_id = next(same, token_urlsafe(48))
        self.materials[media_id] = data
        return {"media_id": media_id, "url": _image_address()}

    def _add(self, request):
        sent = json_body(request).get("articles")
        require(sent, 44003, "empty news data")
        require(isinstance(sent, list), 47001, "data format error")
        require(len(sent) <= 8, 45008, "article size out of limit")
        media_id = token_urlsafe(48)
        self.drafts[media_id] = [stored_article(article, self) for article in sent]
        self._updated[media_id] = int(self.clock().timestamp())
        return {"media_id": media_id}

    def _get(self, request):
        return {"news_item": self._shown(self._known(json_body(request)))}

    def _update(self, request):
        body = json_body(request)
        media_id, index = self._known(body), body.get("index")
        require(index in range(len(self.drafts[media_id])), 40114, "invalid index value")
        self.drafts[media_id][index] = stored_article(body.get("articles"), self)
        self._updated[media_id] = int(self.clock().timestamp())
        return OK

    def _delete(self, request):
        del self.drafts[self._known(json_body(request))]
        return OK

    def _count(self, request):
        require(request.method == "GET", 43001, "require GET method")
        return {"total_count": len(self.drafts)}

    def _summary(self, request):
        body = json_body(request)
        try:
            begin, end = (date.fromisoformat(body.get(f"{e}_date", "")) for e in ("begin", "end"))
        except ValueError:
            raise Refusal(61500, "date format error") from None
        require(0 <= (end - begin).days < 30 and end < self.today(), 61501, "date range error")
        return {"list": [], "is_delay": "false"}

    def _list(self, request):
        body = json_body(request)
        offset, count = body.get("offset"), body.get("count")
        require(isinstance(offset, int) and offset >= 0, 40097, "invalid args")
        require(count in range(1, 21), 40097, "invalid args")
        items = [
            {
                "media_id": media_id,
                "update_time": self._updated.get(media_id, 0),
                "content": {"news_item": self._shown(media_id, bare=body.get("no_content"))},
            }
            for media_id in list(reversed(self.drafts))[offset : offset + count]
        ]
        return {"total_count": len(self.drafts), "item_count": len(items), "item": items}

    def _known(self, body):
        require(body.get("media_id") in self.drafts, 40007, "invalid media_id")
        return body["media_id"]

    def _shown(self, media_id, bare=False):
        return [
            {name: value for name, value in article.items() if not (bare and name == "content")}
            | {"url": f"http://mp.weixin.qq.com/s?__biz=MzA=&tempkey={token_hex(8)}"}
            for article in self.drafts[media_id]
        ]


def _whole(path):
    return path if path.startswith("/") else f"/cgi-bin/{path}"


def _plain(body):
    return Reply(json.dumps(body, ensure_ascii=False), headers={"Content-Type": "text/plain"})


def _error(code, message):
    return _plain({"errcode": code, "errmsg": f"{message} rid: {token_hex(4)}-{token_hex(4)}"})


def _image_address():
    return f"http://{IMAGE_HOST}/mmbiz_png/{token_urlsafe(24)}/0?wx_fmt=png"


@pytest.fixture
def wechat():
    with WeChatStandIn() as started:
        yield started

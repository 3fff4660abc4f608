"""The WeChat stand-in's freepublish calls, and everything that the account has put out."""

from dataclasses import dataclass
from secrets import token_urlsafe

from tests.support.wechat_rules import json_body, require

DONE, RUNNING, DELETED = 0, 1, 5


@dataclass
class Publication:
    media_id: str
    articles: list
    number: int
    article_id: str
    by_hand: bool = False  # sent from the website, with notification
    status: int = RUNNING

    @property
    def publish_id(self):
        return 100_000_000 + self.number

    @property
    def msg_data_id(self):
        return 2_247_480_000 + self.number

    def url(self, index=0):
        return f"http://mp.weixin.qq.com/s?__biz=MzA=&mid={self.msg_data_id}&idx={index + 1}&sn=5e"


class Publications:
    """A submission ends at once with the status `outcome`; if that is 1, it waits for `finish`."""

    def __init__(self, account):
        self.account = account
        self.all = []
        self.outcome = DONE
        # It is not documented whether a draft goes when it is submitted or when it is published.
        self.takes_draft_at_once = False

    def routes(self):
        calls = ("submit", "get", "getarticle", "batchget", "delete")
        return {f"/cgi-bin/freepublish/{call}": getattr(self, f"_{call}") for call in calls}

    def live(self):
        """Every article that readers can open, oldest first."""
        return [article for each in self.all if each.status == DONE for article in each.articles]

    def finish(self, status=DONE):
        for each in self.all:
            if each.status == RUNNING:
                self._end(each, status)

    def send_by_hand(self, media_id):
        sent = self._begin(media_id, by_hand=True)
        self._end(sent, DONE)
        return sent

    def _begin(self, media_id, by_hand=False):
        articles = [dict(article) for article in self.account.drafts[media_id]]
        self.all.append(Publication(media_id, articles, len(self.all), token_urlsafe(48), by_hand))
        return self.all[-1]

    def _end(self, publication, status):
        publication.status = status
        if status in (DONE, DELETED, 6):
            self.account.drafts.pop(publication.media_id, None)

    def _submit(self, request):
        media_id = json_body(request).get("media_id")
        require(media_id in self.account.drafts, 40007, "invalid media_id")
        made = self._begin(media_id)
        if self.takes_draft_at_once:
            del self.account.drafts[media_id]
        self._end(made, self.outcome)
        ids = {"publish_id": made.publish_id, "msg_data_id": made.msg_data_id}
        return {"errcode": 0, "errmsg": "ok"} | ids

    def _get(self, request):
        asked = str(json_body(request).get("publish_id"))
        found = [each for each in self.all if str(each.publish_id) == asked and not each.by_hand]
        require(found, 40097, "invalid args")
        [made] = found
        answer = {"publish_id": asked, "publish_status": made.status}
        if made.status != DONE:
            return answer | {"fail_idx": [1] if made.status in (2, 4) else []}
        items = [{"idx": at + 1, "article_url": made.url(at)} for at in range(len(made.articles))]
        detail = {"count": len(items), "item": items}
        return answer | {"article_id": made.article_id, "article_detail": detail, "fail_idx": []}

    def _getarticle(self, request):
        return {"news_item": _shown(self._known(json_body(request)))}

    def _batchget(self, request):
        body, listed = json_body(request), self._listed()
        offset, count = body.get("offset"), body.get("count")
        require(isinstance(offset, int) and count in range(1, 21), 40097, "invalid args")
        items = [
            {
                "article_id": e.article_id,
                "content": {"news_item": _shown(e, body.get("no_content"))},
            }
            for e in listed[offset : offset + count]
        ]
        return {"total_count": len(listed), "item_count": len(items), "item": items}

    def _delete(self, request):
        body = json_body(request)
        made = self._known(body)
        require(made.status == DONE, 53600, "invalid article_id")
        require(body.get("index", 0) in range(len(made.articles) + 1), 40114, "invalid index value")
        made.status = DELETED
        return {"errcode": 0, "errmsg": "ok"}

    def _listed(self):
        return [e for e in reversed(self.all) if e.status in (DONE, DELETED) and not e.by_hand]

    def _known(self, body):
        found = [each for each in self._listed() if each.article_id == body.get("article_id")]
        require(found, 53600, "invalid article_id")
        return found[0]


def _shown(publication, bare=False):
    return [
        {name: value for name, value in article.items() if not (bare and name == "content")}
        | {"url": publication.url(index), "is_deleted": publication.status == DELETED}
        for index, article in enumerate(publication.articles)
    ]

"""Gives the WeChat stand-in readers, and getarticletotaldetail to report them."""

from dataclasses import dataclass
from datetime import date, timedelta

from tests.support.wechat_rules import Refusal, json_body, require

CALL = "/datacube/getarticletotaldetail"
_DAYS_COUNTED = 30


@dataclass
class ReadArticle:
    msgid: str
    title: str
    url: str
    published: date
    readers: int  # in the end; half of those still to come arrive each day

    def by(self, age):
        return round(self.readers * (1 - 0.5 ** (age + 1)))


class StatisticsStandIn:
    """Rows are cumulative, one a day, and ready at 08:00 in Beijing on the next."""

    def __init__(self, account):
        self.account = account
        self.articles = []
        self.days_late = 0
        account.verified = True
        account._routes[CALL] = self._total_detail

    def read(self, publication, readers, index=0, title=None):
        """Readers come to an article that has gone out today, perhaps under another `title`."""
        title = title or publication.articles[index]["title"]
        msgid, url = f"{publication.msg_data_id}_{index + 1}", publication.url(index)
        self.articles.append(ReadArticle(msgid, title, url, self.account.today(), readers))
        return self.articles[-1]

    def own(self, title, readers, days_ago=0):
        """An article that the account's people wrote without us."""
        number = 2_247_400_000 + len(self.articles)
        url = f"http://mp.weixin.qq.com/s?__biz=MzA=&mid={number}&idx=1&sn=7a#rd"
        day = self.account.today() - timedelta(days_ago)
        self.articles.append(ReadArticle(f"{number}_1", title, url, day, readers))
        return self.articles[-1]

    def _total_detail(self, request):
        body = json_body(request)
        try:
            begin, end = (date.fromisoformat(body.get(f"{e}_date", "")) for e in ("begin", "end"))
        except ValueError:
            raise Refusal(61500, "date format error") from None
        require(begin == end < self.account.today(), 61501, "date range error")
        # 08:00 in Beijing is midnight in UTC.
        ready = date(1969, 12, 31) + timedelta(seconds=self.account.clock().timestamp())
        ready -= timedelta(self.days_late)
        require(end <= ready, 61503, "data not ready")
        items = [_item(each, ready) for each in self.articles if each.published == begin]
        return {"list": items, "is_delay": "false"}


def _item(article, ready):
    ages = range(min((ready - article.published).days + 1, _DAYS_COUNTED))
    return {
        "ref_date": f"{article.published}",
        "msgid": article.msgid,
        "publish_type": 0,
        "title": article.title,
        "content_url": article.url,
        "detail_list": [_row(article.published + timedelta(age), article.by(age)) for age in ages],
    }


def _row(day, reads):
    return {
        "stat_date": f"{day}",
        "read_user": reads,
        "read_user_source": [{"user_count": reads, "scene_desc": "全部"}],
        "share_user": reads // 10,
        "zaikan_user": reads // 40,
        "like_user": reads // 20,
        "comment_count": reads // 100,
        "collection_user": reads // 25,
        "read_subscribe_user": reads // 50,
        "read_finish_rate": 0.42,
    }

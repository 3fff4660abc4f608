"""The stand-in must refuse what WeChat refuses, or the tests that use it prove nothing."""

import json

import pytest

from publisher.net.http import Http
from publisher.render.cover import draw_title_card


@pytest.fixture
def call(wechat):
    def send(path, body=None, escaped=False, **request):
        if body is not None:
            request["data"] = json.dumps(body, ensure_ascii=escaped).encode()
        url = f"{wechat.url}/cgi-bin/{path}"
        reply = Http().send("POST", url, params=params, **request)
        assert (reply.status, reply.headers["content-type"]) == (200, "text/plain")
        return reply.json()

    params = {"type": "image"}
    login = {"grant_type": "client_credential", "appid": wechat.app_id, "secret": wechat.secret}
    params["access_token"] = send("stable_token", login)["access_token"]
    wechat.materials["cover"] = b""
    return send


def draft(**changes):
    return {"articles": [{"title": "题", "content": "文", "thumb_media_id": "cover"} | changes]}


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"title": "题" * 33}, 45003),
        ({"author": "名" * 17}, 45110),
        ({"digest": "摘" * 121}, 45004),
        ({"content": "文" * 20_000}, 45002),
        ({"content": '<a href="#top">上</a>'}, 45166),
        ({"content": '<a href="https://mp.weixin.qq.com/s/abc">短</a>'}, 45166),
        ({"thumb_media_id": "unknown"}, 40007),
    ],
)
def test_a_bad_field_is_refused(call, changes, code):
    assert call("draft/add", draft(**changes))["errcode"] == code


def test_escapes_are_stored_literally(wechat, call):
    made = call("draft/add", draft(), escaped=True)
    assert wechat.drafts[made["media_id"]][0]["title"] == r"\u9898"


def test_a_body_reads_back_filtered(call):
    image = call("media/uploadimg", files={"media": ("a.png", draw_title_card("A", "en"))})["url"]
    body = (
        f'<p id="a"><a href="https://example.com">字</a><img src="{image}">'
        '<img src="https://example.com/a.png"><script>1</script></p>'
    )
    [article] = call("draft/get", call("draft/add", draft(content=body)))["news_item"]
    assert article["content"] == f'<p>字<img data-src="{image}"></p>'


def test_a_cut_off_image_is_refused(call):
    files = {"media": ("a.png", draw_title_card("A", "en")[:2000])}
    assert call("material/add_material", files=files)["errcode"] == 40005


def test_drafts_are_listed_newest_first(call):
    made = [call("draft/add", draft())["media_id"] for _ in range(3)]
    page = call("draft/batchget", {"offset": 1, "count": 20, "no_content": 1})
    assert [item["media_id"] for item in page["item"]] == [made[1], made[0]]
    assert "content" not in page["item"][0]["content"]["news_item"][0]


@pytest.mark.parametrize(("after", "drafts"), [(False, 0), (True, 1)])
def test_a_callback_runs_before_or_after_the_effect(wechat, call, after, drafts):
    seen = []
    wechat.fail("draft/add", lambda: seen.append(len(wechat.drafts)), after=after)
    call("draft/add", draft())
    assert (seen, len(wechat.drafts)) == ([drafts], 1)

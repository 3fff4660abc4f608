import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from PIL import Image

from publisher.destinations.wechat.destination import WeChat
from publisher.destinations.wechat.settings import WeChatSettings
from publisher.domain.errors import (
    CredentialsError,
    NeedsAPerson,
    PermanentError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.posts import Content, OutgoingPost, Reference, Release, Remote
from publisher.domain.secrets import mask_known
from publisher.i18n import translate
from tests.support.destination_context import destination_context
from tests.support.web import DROP, Reply

NOW = datetime(2026, 3, 2, tzinfo=UTC)
ABSENT = Remote("absent", "draft")


def post(key="k1", **changes):
    content = Content("小模型的春天", "**模型（LLM）**变小了[S1.2]。", "一句话摘要")
    source = Reference(1, "发布说明", "https://example.com/a", "示例")
    return OutgoingPost(
        key, replace(content, **changes), "zh", NOW, (source,), "本文由 AI 辅助写作。"
    )


def connect(wechat, context=None, **changes):
    return WeChat(WeChatSettings(**wechat.settings() | changes), context or destination_context())


@pytest.fixture
def account(wechat):
    return connect(wechat, author="编辑部")


def test_a_draft_arrives_in_readable_chinese_with_a_cover(wechat, account):
    remote = account.create(post())
    [article] = wechat.drafts[remote.id]
    assert remote.status == "draft"
    assert (article["title"], article["author"]) == ("小模型的春天", "编辑部")
    assert "<strong>模型（LLM）</strong>" in article["content"]
    assert Image.open(BytesIO(wechat.materials[article["thumb_media_id"]])).size == (900, 383)


def test_parallel_clients_share_one_token(wechat):
    context = destination_context()
    with ThreadPoolExecutor(8) as pool:
        for _ in range(2):
            list(pool.map(lambda _: connect(wechat, context).read(ABSENT), range(8)))
            wechat.tokens.clear()
    assert len(wechat.calls("stable_token")) == 2


def test_accounts_do_not_share_a_token(wechat):
    context = destination_context()
    connect(wechat, context).read(ABSENT)
    with pytest.raises(CredentialsError, match="app id"):
        connect(wechat, context, app_id="wxother").read(ABSENT)


def test_a_token_is_renewed_before_it_expires(wechat):
    now = [NOW]
    wechat.clock = lambda: now[0]
    account = connect(wechat, destination_context(wechat.clock))
    account.read(ABSENT)
    now[0] += timedelta(minutes=119)
    account.read(ABSENT)
    assert len({call.query["access_token"] for call in wechat.calls("draft/get")}) == 2


def test_a_token_kept_by_another_process_is_masked_too(wechat):
    context = destination_context()
    connect(wechat, context).read(ABSENT)
    [key], [token] = context.key_values.kept, wechat.tokens
    wechat.tokens["from-another-process"] = wechat.tokens[token]
    context.key_values.put(key, "from-another-process")
    connect(wechat, context).read(ABSENT)
    assert mask_known(f"{token} from-another-process") == "[hidden] [hidden]"


@pytest.mark.parametrize("code", [40001, 40014, 42001])
def test_a_stale_token_is_replaced_once(wechat, account, code):
    wechat.fail("draft/add", errcode=code, times=3)
    with pytest.raises(TransientError, match="fresh access token"):
        account.create(post())
    assert len(wechat.calls("draft/add")) == 2
    assert [account.create(post()).id] == list(wechat.drafts)
    assert len(wechat.materials) == 1


def test_a_wrong_secret_is_named_and_not_shown(wechat):
    with pytest.raises(CredentialsError, match="AppSecret") as caught:
        connect(wechat, secret="not-the-secret").create(post())
    assert "not-the-secret" not in str(caught.value)


def test_an_unlisted_server_is_told_which_address_to_allow(wechat, account):
    wechat.whitelisted = False
    with pytest.raises(PermanentError, match=f"Add {wechat.caller} to the IP whitelist"):
        account.create(post())


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ({"errcode": 48001}, PermanentError, "may upload images and keep drafts"),
        ({"errcode": 45009}, PermanentError, "tomorrow"),
        ({"errcode": 99999}, PermanentError, "99999.*injected fault"),
        ({"errcode": 45011}, TransientError, "Too many"),
        ({"status": 404}, PermanentError, "api_url"),
    ],
)
def test_a_refusal_says_what_to_do(wechat, account, fault, error, words):
    wechat.fail("draft/add", **fault)
    with pytest.raises(error, match=words):
        account.create(post())
    assert account.find(post()) is None


UNCLEAR = [
    {"fault": DROP},
    {"status": 502},
    {"errcode": -1},
    {"fault": Reply("<p>junk")},
    {"fault": Reply({})},
]


@pytest.mark.parametrize("fault", UNCLEAR)
@pytest.mark.parametrize("path", ["stable_token", "material/add_material"])
def test_a_failure_before_the_draft_is_sent_is_safe_to_retry(wechat, account, path, fault):
    wechat.fail(path, **fault, after=True)
    with pytest.raises(TransientError):
        account.create(post())
    assert not wechat.calls("draft/add")


@pytest.mark.parametrize("fault", UNCLEAR)
def test_a_draft_whose_reply_was_lost_is_found(wechat, account, fault):
    wechat.fail("draft/add", **fault, after=True)
    with pytest.raises(UnknownOutcome):
        account.create(post())
    found = account.find(post())
    assert [found.id] == list(wechat.drafts)
    assert found.fingerprint == account.read(found).fingerprint != ""


def test_a_retitled_draft_is_found_behind_pages_of_newer_ones(wechat, account):
    remote = account.create(post())
    [article] = wechat.drafts[remote.id]
    wechat.drafts |= {f"newer{n}": [article | {"thumb_media_id": "other"}] for n in range(45)}
    article["title"] = "改过的标题"
    assert account.find(post()).id == remote.id


def test_a_draft_sent_during_the_search_still_counts_as_made(wechat, account):
    remote = account.create(post())
    wechat.fail("draft/batchget", wechat.drafts.clear, after=True)
    assert account.find(post()).id == remote.id


def test_another_delivery_of_the_same_words_is_not_adopted(wechat, account):
    account.create(post("first"))
    wechat.fail("draft/add", DROP)
    with pytest.raises(UnknownOutcome):
        account.create(post("second"))
    assert account.find(post("second")) is None


def test_a_failed_read_back_does_not_hide_a_made_draft(wechat, account):
    wechat.fail("draft/get", DROP)
    remote = account.create(post())
    assert account.read(remote) == remote


@pytest.mark.parametrize(
    ("field", "old", "new"),
    [("title", "春天", "秋天"), ("content", "变小", "变大"), ("content", "strong", "em")],
)
def test_the_fingerprint_changes_only_with_an_edit(wechat, account, field, old, new):
    remote = account.create(post())
    assert account.read(remote) == account.read(remote) == remote
    [article] = wechat.drafts[remote.id]
    article[field] = article[field].replace(old, new)
    assert account.read(remote).fingerprint != remote.fingerprint


def test_an_update_draws_a_new_cover_only_for_a_new_title(wechat, account):
    remote = account.update(account.create(post()), post(markdown="新的正文"))
    assert "新的正文" in wechat.drafts[remote.id][0]["content"]
    assert len(wechat.materials) == 1
    account.update(remote, post(title="新的标题"))
    assert wechat.drafts[remote.id][0]["thumb_media_id"] == list(wechat.materials)[1]


def test_an_update_keeps_the_editors_cover_and_comment_setting(wechat, account):
    remote = account.create(post())
    wechat.materials["theirs"] = b""
    theirs = {"thumb_media_id": "theirs", "need_open_comment": 1}
    wechat.drafts[remote.id][0] |= theirs
    account.update(remote, post(title="新的标题"))
    assert wechat.drafts[remote.id][0].items() >= (theirs | {"title": "新的标题"}).items()


def their_picture():
    Image.new("RGB", (900, 383), "teal").save(saved := BytesIO(), "PNG")
    return saved.getvalue()


def test_a_cover_that_comes_back_with_no_id_stays_through_edits(wechat, account):
    remote = account.create(post())
    wechat.upload_cover(remote.id, their_picture())
    wechat.edit(remote.id, pic_crop_1_1="0_0_0.5_1")
    for title in ("新的标题", "更新的标题"):
        remote = account.update(remote, post(title=title))
        [article] = wechat.drafts[remote.id]
        assert (article["title"], article["pic_crop_1_1"]) == (title, "0_0_0.5_1")
        assert wechat.materials[article["thumb_media_id"]] == their_picture()
    assert len(wechat.calls("material/add_material")) == 2


def test_a_cover_that_comes_back_with_no_id_stays_in_a_bundle(wechat, account):
    remotes = [account.create(post()), account.create(post("k2", title="二", markdown="别的。"))]
    wechat.upload_cover(remotes[1].id, their_picture(), 0)
    joined = account.join(remotes, [])
    assert wechat.materials[wechat.drafts[joined[1].id][1]["thumb_media_id"]] == their_picture()
    assert account.find_joined(remotes) == joined


@pytest.mark.parametrize(
    ("served", "error"),
    [
        (None, NeedsAPerson),
        (Reply("", 404), NeedsAPerson),
        ("<html>", NeedsAPerson),
        (Reply("", 503), TransientError),
        (DROP, TransientError),
    ],
)
def test_a_cover_that_cannot_be_read_is_never_replaced(wechat, account, served, error):
    remote = account.create(post())
    wechat.upload_cover(remote.id, served)
    if served is None:
        wechat.edit(remote.id, thumb_url="")
    with pytest.raises(error):
        account.update(remote, post(title="新的标题"))
    with pytest.raises(error):
        account.join([remote], [])
    assert not wechat.calls("draft/update") and list(wechat.drafts) == [remote.id]


def test_a_byline_of_sixteen_characters_is_sent(wechat):
    remote = connect(wechat, author="名" * 16).create(post())
    assert wechat.drafts[remote.id][0]["author"] == "名" * 16


def test_an_update_spares_an_article_put_in_front(wechat, account):
    remote = account.create(post())
    draft = wechat.drafts[remote.id]
    draft.insert(0, draft[0] | {"title": "头条", "thumb_media_id": "theirs"})
    account.update(remote, post(title="新的标题"))
    assert [article["title"] for article in draft] == ["头条", "新的标题"]


def test_a_cover_deleted_from_the_library_is_uploaded_again(wechat, account):
    remote = account.create(post())
    wechat.materials.clear()
    account.update(remote, post())
    assert [wechat.drafts[remote.id][0]["thumb_media_id"]] == list(wechat.materials)


def test_a_digest_is_cut_for_an_account_that_counts_bytes(wechat, account):
    wechat.counts_digest_in_bytes = True
    remote = account.create(post(digest="长" * 100))
    assert wechat.drafts[remote.id][0]["digest"] == "长" * 38 + "…"


def test_release_publishes_nothing_and_lists_the_steps_left(wechat, account):
    remote = account.release(account.create(post()), post(markdown="定稿"), Release())
    assert remote.status == "manual"
    assert all(label in " ".join(remote.notes) for label in ("草稿箱", "AI", "原创", "发表"))
    assert "定稿" in wechat.drafts[remote.id][0]["content"]
    assert account.read(remote) == remote
    called = {request.path.split("/")[2] for request in wechat.requests}
    assert called == {"stable_token", "material", "draft"}


def test_a_removed_draft_is_gone_and_never_revived(wechat, account):
    remote = account.create(post())
    account.remove(remote)
    account.remove(remote)
    assert account.read(remote) is None
    with pytest.raises(PermanentError, match="sent or deleted"):
        account.release(remote, post(), Release())
    assert not wechat.drafts


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"title": "题" * 33}, "title has 33 characters"),
        ({"title": " \u200b"}, "title is empty"),
        ({"digest": "摘" * 121}, "digest has 121 characters"),
        ({"markdown": ""}, "body is empty"),
        ({"markdown": "字" * 20_000}, "WeChat allows 19,999"),
        ({"markdown": "`a` " * 9900}, "laid-out body"),
    ],
)
def test_a_field_past_its_limit_is_caught_without_a_request(wechat, account, changes, words):
    [problem] = account.list_problems(post(**changes))
    assert words in problem
    assert not wechat.requests


def test_fields_at_their_limits_are_accepted_with_a_caution_about_size(account):
    longest = post(title="题" * 32, digest="摘" * 120, markdown="字" * 19_900)
    assert account.list_problems(longest) == []
    [caution] = account.create(longest).notes
    assert "check that the ending is there" in caution


def test_the_checklist_is_chinese_and_keeps_one_first_step_when_read_again(account):
    sent = account.release(account.create(post()), post(), Release())

    steps = [translate(note, "zh") for note in account.read(sent).notes]

    assert steps[0] == "登录 mp.weixin.qq.com，在草稿箱里打开“小模型的春天”。关注者现在还看不到它。"
    assert len(steps) == len(sent.notes) and not re.search("[a-z]", "".join(steps[1:]))

"""What `publisher doctor` says of an account."""

import pytest

from publisher.actions import doctor
from publisher.i18n import translate


@pytest.fixture
def diagnose(home, wechat):
    def findings(**changes):
        home.settings(destinations={"mp": wechat.settings() | changes})
        [account] = [each for each in doctor.run_diagnostics(home.services()) if each.name == "mp"]
        return [(each.status, each.message) for each in account.findings]

    return findings


def test_a_personal_account_is_told_what_it_may_do_and_what_to_do_instead(diagnose):
    drafts, uploads, publishing, statistics = diagnose()

    assert (drafts, uploads) == (("ok", "It may keep drafts."), ("ok", "It may upload images."))
    assert publishing[0] == "limited" and "A person sends each draft" in publishing[1]
    assert statistics[0] == "limited" and "metrics import" in statistics[1]
    assert "Remove `publish: true`" not in publishing[1]
    assert "Remove `publish: true`" in diagnose(publish=True)[2][1]


def test_a_verified_account_passes_and_nothing_is_made(diagnose, wechat):
    wechat.verified = True

    found = diagnose(publish=True)

    assert [status for status, _ in found] == ["ok"] * 4 and "notifies no follower" in found[2][1]
    assert not (wechat.drafts or wechat.images or wechat.materials or wechat.publications.all)


def test_a_kept_token_hides_neither_a_wrong_secret_nor_a_refused_address(diagnose, wechat):
    diagnose()

    [(status, message)] = diagnose(secret="not-the-secret")
    assert status == "failed" and "AppSecret" in message
    wechat.whitelisted = False
    [(status, message)] = diagnose()
    assert status == "failed" and f"Add {wechat.caller} to the IP whitelist" in message


def test_a_permission_that_could_not_be_tested_is_not_guessed(diagnose, wechat):
    wechat.verified = True
    wechat.fail("freepublish/batchget", status=502)

    status, message = diagnose()[2]

    assert status == "limited" and "is not known" in message


def test_a_missing_css_file_is_named(diagnose):
    [(status, message)] = diagnose(css="mine.css")

    assert status == "failed" and "mine.css" in message


def test_a_wrong_secret_is_explained_in_chinese(diagnose):
    [(_, message)] = diagnose(secret="not-the-secret")

    assert translate(message, "zh") == (
        "微信拒绝了 stable_token（错误码 40125）。AppSecret 不对。请从 "
        "developers.weixin.qq.com/platform → 我的业务 → 你的公众号 → 基础信息 "
        "复制 AppSecret，填入 `secret`。"
    )

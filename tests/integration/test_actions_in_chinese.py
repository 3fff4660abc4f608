"""Refusals, holds, findings and proposals arrive whole in Chinese, also after being stored."""

import pytest

from publisher.actions import drafts, memory
from publisher.actions.doctor import run_diagnostics
from publisher.assistant.proposals import describe_proposal
from publisher.domain.errors import PublisherError
from publisher.domain.exchanges import RejectProposal
from publisher.i18n import translate


def refusal(action, *arguments):
    with pytest.raises(PublisherError) as raised:
        action(*arguments)
    return str(raised.value)


def test_a_refusal_has_the_status_in_chinese_and_the_editors_reason_as_typed(harness, editor):
    article = editor.add()
    editor.reject(article, "Too {thin}.")

    message = refusal(editor.approve, article)

    assert message == (
        f"Article {article} cannot be approved: its status is rejected. The reason: Too {{thin}}."
    )
    assert translate(message, "zh") == (
        f"文章 {article} 不能通过，它的状态是：已退稿。原因：Too {{thin}}."
    )


def test_advice_names_a_command_only_at_the_command_line(harness, editor):
    article = editor.add()

    message = refusal(drafts.withdraw, harness.services, article, "mei")

    problem = f"文章 {article} 还没有在任何渠道发出。"
    assert translate(message, "zh") == (
        f"{problem}可以用 `publisher drafts reject {article}` 删除各处的草稿。"
    )
    assert translate(message, "zh", on_desk=True) == f"{problem}退稿即可删除各处的草稿。"


def test_a_note_that_is_too_long(harness):
    message = refusal(memory.add_note, harness.services, "daily", "k" * 41, "No funding rounds.")

    assert translate(message, "zh") == "备忘的名称须为 1 到 40 个字，现在是 41 个。"


@pytest.mark.both_databases
def test_a_deliverys_stored_note_and_hold(harness, editor):
    article = editor.add()
    [draft] = (harness.home.path / "out").rglob("*.md")
    draft.unlink()

    editor.look(article)
    [deleted] = harness.store.deliveries.of_article(article)
    editor.approve(article)
    [held] = harness.store.deliveries.of_article(article)

    assert [translate(note, "zh") for note in deleted.remote.notes] == [
        "有人在那边删除了它，这里不再处理。"
    ]
    assert translate(held.fault.message, "zh") == "有人在那边删除了它，所以没有发表。"


def test_doctors_findings(harness):
    url = harness.site.serve("/hook", lambda _: "ok")
    harness.home.settings(notify=url.replace("http:", "json:"))
    harness.reopen()

    [channel] = [each for each in run_diagnostics(harness.services) if each.kind == "notify"]

    assert [translate(each.message, "zh") for each in channel.findings] == [
        "这是 JSON 的地址。可以用 `publisher doctor --notify` 发一条测试消息。",
        "消息里没有链接。请在 publisher.yaml 里设置 desk.public_url。",
    ]


def test_a_proposal():
    proposal = RejectProposal("reject", 7, "Ferries", "Too thin", "1 review")

    assert translate(describe_proposal(proposal), "zh") == (
        "要把第 7 篇《Ferries》退稿吗？\n理由：Too thin"
    )

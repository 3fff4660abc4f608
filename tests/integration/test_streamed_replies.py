"""Replies that arrive in pieces, as each kind of server sends them."""

import time

import pytest

from publisher.config.models import ModelSettings
from publisher.domain.errors import OutsideError
from publisher.llm.contract import ChatRequest, Usage
from publisher.llm.openai_chat import OpenAIChat
from tests.support.model import STREAM, delta, event
from tests.support.web import Reply

HELLO = ChatRequest([{"role": "user", "content": "Hello"}])


def complete_from_stream(model, body, **changes):
    model.script(Reply(body, headers=STREAM))
    return OpenAIChat(ModelSettings(**model.settings | changes), pauses=()).complete(HELLO)


def call(name=None, arguments="", **more):
    return delta(
        role="assistant", tool_calls=[{"function": {"name": name, "arguments": arguments}} | more]
    )


def test_a_reply_that_is_still_arriving_outlasts_the_timeout(model):
    def thinking():
        for _ in range(12):
            time.sleep(0.1)
            yield event(delta(reasoning_content="嗯"))
        yield b": keep-alive\n\n" + event(delta("stop", content="好"))

    reply = complete_from_stream(model, thinking(), timeout="1s")

    assert (reply.text, reply.reasoning, len(model.chats)) == ("好", "嗯" * 12, 1)


@pytest.mark.parametrize(
    "chunks",
    [
        [
            call("a", '{"n"', index=0, id="x"),
            call("b", "", index=1, id="y"),
            call(None, ": 1}", index=0, id=""),
            call("", "{}", index=1),
        ],
        [call("a", '{"n": 1}', index=0, id="x"), call("b", "{}", index=0, id="y")],
        [call("a", '{"n": 1}', id=""), call("b", "{}", id="")],
        [
            call("a", '{"n"', index=0, id="x"),
            call("a", ": 1}", index=0, id="x"),
            call("b", index=1),
        ],
    ],
    ids=["interleaved", "one index", "no index or id", "repeated name"],
)
def test_tool_calls_are_put_together(model, chunks):
    reply = complete_from_stream(model, b"".join(map(event, [*chunks, delta("tool_calls")])))

    assert [(each.name, each.arguments) for each in reply.calls] == [("a", '{"n": 1}'), ("b", "{}")]
    assert reply.message["role"] == "assistant" and "index" not in str(reply.message)


def test_signed_reasoning_is_kept_whole_and_the_last_usage_counts(model):
    block = {"type": "reasoning.text", "index": 0}
    chunks = [
        delta(reasoning_details=[block | {"text": "So"}]) | {"usage": {"prompt_tokens": 5}},
        delta(reasoning_details=[block | {"text": " yes", "signature": "s"}]),
        {"choices": [{"finish_reason": "stop", "usage": {"prompt_tokens": 5, "total_tokens": 7}}]},
    ]
    reply = complete_from_stream(model, b"".join(map(event, chunks)))

    assert reply.message["reasoning_details"] == [block | {"text": "So yes", "signature": "s"}]
    assert reply.usage == Usage(5, 2)


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (b"", "transient"),
        (event("{broken"), "transient"),
        (event({"error": {"message": "No", "code": "data_inspection_failed"}}), "content_filter"),
    ],
)
def test_half_a_stream_is_no_answer(model, ending, kind):
    with pytest.raises(OutsideError) as caught:
        complete_from_stream(model, event(delta(content="Half an")) + ending)
    assert caught.value.kind == kind

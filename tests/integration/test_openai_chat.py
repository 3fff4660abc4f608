import time

import pytest

from publisher.config.models import ModelSettings
from publisher.domain.errors import OutsideError, TransientError
from publisher.llm.contract import ChatRequest, Sampling, Usage
from publisher.llm.openai_chat import OpenAIChat
from tests.support.model import Says, refusal
from tests.support.web import DROP, Reply, Site

HELLO = ChatRequest([{"role": "user", "content": "Say hello in JSON"}])
CHOICES = [{"message": {"role": "assistant", "content": "你好"}, "finish_reason": "stop"}]


def make_client(stand_in, pauses=None, **changes):
    given = {"model": stand_in.model, "base_url": stand_in.base_url, "api_key": stand_in.api_key}
    sleep = ([] if pauses is None else pauses).append
    return OpenAIChat(ModelSettings(**given | changes), sleep=sleep)


def catch_failure(chat, request=HELLO):
    with pytest.raises(OutsideError) as caught:
        chat.complete(request)
    return caught.value


def test_a_plain_request_sends_nothing_unasked_and_keeps_the_raw_reply(model):
    model.script(Says("hi", extra={"reasoning_content": "hm"}))
    completion = make_client(model).complete(HELLO)
    assert set(model.chats[0]) == {"model", "messages"}
    assert completion.message == {"role": "assistant", "content": "hi", "reasoning_content": "hm"}
    assert (completion.text, completion.reasoning) == ("hi", "hm")


@pytest.mark.parametrize(
    ("name", "with_tools", "sent"),
    [
        ("deepseek-flash", True, {"max_tokens": 9, "temperature": 0}),
        ("gpt-oss:20b", False, {"max_tokens": 9, "temperature": 0}),
        ("gpt-6-luna", False, {"max_completion_tokens": 9}),
        (
            "gpt-6-luna",
            True,
            {"max_completion_tokens": 9, "temperature": 0, "reasoning_effort": "none"},
        ),
    ],
)
def test_each_model_gets_the_parameters_that_it_accepts(model, name, with_tools, sent):
    model.model = name
    model.script("hi")
    tools = [{"type": "function", "function": {"name": "f"}}] if with_tools else []
    make_client(model).complete(ChatRequest(HELLO.messages, tools, Sampling(0, 9), wants_json=True))
    rest = {"tools": tools} if with_tools else {"response_format": {"type": "json_object"}}
    assert model.chats == [{"model": name, "messages": HELLO.messages} | sent | rest]


def test_openai_variables_do_not_reach_the_provider(model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "BASE_URL"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nauthorization: ambient")
    model.script("hi")
    assert make_client(model).complete(HELLO).text == "hi"
    assert "missing" in str(catch_failure(make_client(model, api_key=None)))
    assert not any("ambient" in str(request.headers) for request in model.requests)


def test_usage_counts_hidden_thinking_and_is_estimated_when_absent(model):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 40}
    usage["prompt_tokens_details"] = {"cached_tokens": 4}
    model.script(Reply({"choices": CHOICES, "usage": usage}), Reply({"choices": CHOICES}))
    assert make_client(model).complete(HELLO).usage == Usage(10, 30, 4)
    estimated = make_client(model).complete(HELLO).usage
    assert min(estimated.input_tokens, estimated.output_tokens) > 0


@pytest.mark.parametrize("key", ["sk-wrong-0123456789", "sk-密钥-0123456789"])
def test_a_wrong_key_is_named_and_never_shown(model, key):
    error = catch_failure(make_client(model, api_key=key))
    assert error.kind == "credentials"
    assert "LLM_API_KEY" in str(error)
    assert "0123456789" not in str(error)


def test_a_wrong_model_is_named(model):
    error = catch_failure(make_client(model, model="stand-out"))
    assert error.kind == "model_name"
    assert "LLM_MODEL" in str(error)


@pytest.mark.parametrize(("path", "advice"), [("", "/v1"), ("/v1/chat/completions", "try http")])
def test_a_wrong_path_is_named(model, path, advice):
    error = catch_failure(make_client(model, base_url=model.url + path))
    assert error.kind == "model_address"
    assert "LLM_BASE_URL" in str(error)
    assert advice in str(error)


def test_a_server_that_is_down_is_named(model):
    with Site() as gone:
        pass
    error = catch_failure(make_client(model, base_url=gone.url))
    assert error.kind == "unreachable"
    assert gone.url in str(error)
    assert "LLM_BASE_URL" in str(error)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply("<!doctype html><p>Welcome"), "model_address"),
        (Reply(b" " * 8_100_000), "model_address"),
        (Reply([{"error": {"message": "Please pass a valid API key"}}], 400), "credentials"),
        (refusal(403, "Region not supported"), "credentials"),
        (refusal(400, "Model Not Exist"), "model_name"),
        (refusal(404, 'model "qwen3:8b" not found, try pulling it first'), "model_name"),
        (refusal(402, "Insufficient Balance"), "no_credit"),
        (refusal(429, "Over quota", "insufficient_quota"), "no_credit"),
        (refusal(429, "请充值", "1113"), "no_credit"),
        (refusal(400, "Content Exists Risk"), "content_filter"),
        (refusal(400, "No", "data_inspection_failed"), "content_filter"),
        (Says("Half an", finish_reason="sensitive"), "content_filter"),
        (refusal(400, "This model's maximum context length is 8192 tokens"), "context"),
        (refusal(400, "Something else"), "permanent"),
    ],
)
def test_lasting_failures_are_told_apart_and_not_retried(model, reply, kind):
    model.respond = lambda _: reply
    assert (catch_failure(make_client(model)).kind, len(model.chats)) == (kind, 1)


@pytest.mark.parametrize(
    "reply",
    [
        refusal(429, "Slow down"),
        Reply("<html>Bad gateway", 502),
        Reply({"error": {"message": "Upstream failed"}}),
        Reply({"choices": []}),
        Reply({"choices": [{"message": {"tool_calls": ["?"]}}]}),
        Reply(b'{"choices"', headers={"Content-Length": 99}),
        Says("Half an", finish_reason="insufficient_system_resource"),
        DROP,
    ],
)
def test_passing_failures_are_retried_twice(model, reply):
    model.script(reply, reply, "hi", reply, reply, reply)
    chat = make_client(model)
    assert chat.complete(HELLO).text == "hi"
    assert isinstance(catch_failure(chat), TransientError)
    assert len(model.chats) == 6


def test_a_short_retry_after_is_waited_for_and_a_long_one_handed_on(model):
    model.script(*(refusal(429, "Wait", headers={"Retry-After": wait}) for wait in (7, 600)))
    pauses = []
    assert catch_failure(make_client(model, pauses)).retry_after == 600
    assert pauses == [7]


@pytest.mark.parametrize(("gap", "limit"), [(0.05, 1.2), (2, 0.4)], ids=["drip", "silence"])
def test_a_slow_answer_times_out(model, gap, limit):
    def blank_lines():
        for _ in range(100):
            time.sleep(gap)
            yield b"\n"

    model.respond = lambda _: Reply(blank_lines())
    error = catch_failure(make_client(model, timeout="0.4s"))
    assert (error.kind, len(model.chats)) == ("transient", 1)
    assert f"{limit} seconds" in str(error)


@pytest.mark.parametrize(
    "message",
    [
        {"role": "tool", "tool_call_id": "a", "content": "x"},
        {"role": "assistant", "tool_calls": [{"id": "a"}]},
    ],
)
def test_the_stand_in_refuses_unpaired_calls(model, message):
    assert "tool call" in str(
        catch_failure(make_client(model), ChatRequest([*HELLO.messages, message]))
    )

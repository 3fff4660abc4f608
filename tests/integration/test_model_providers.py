"""One agent on each provider's stand-in: presets, the text protocol and summaries."""

from dataclasses import replace
from itertools import permutations

import pytest

from publisher.agent.loop import AgentLimits, AgentLoop
from publisher.agent.tools import tool
from publisher.config.models import ModelSettings
from publisher.domain.errors import OutsideError, PermanentError
from publisher.domain.journal import EntriesInMemory, Journal
from publisher.llm.adaptive import AdaptiveModel, InMemoryCache
from publisher.llm.contract import ChatRequest, Sampling
from publisher.llm.openai_chat import OpenAIChat
from tests.support.model import Says, calls, refusal
from tests.support.web import Reply

HELLO = ChatRequest([{"role": "user", "content": "Hello"}])
ARTICLE = """# Agents, step by step

Thought: is how each turn starts.
Action: read
Action Input: {"source": 9}

```text
Final Answer: 42
```"""
FILLER = "The rest is background that nobody disputes. " * 8 + "其余都是背景介绍。" * 8


@tool
def read(source: int) -> str:
    """Read a source."""
    passages = (
        f"[S{source}.{n}] It opened. {FILLER}Sales were {source},{n}00.5 units. 约一万二千人。"
        for n in range(1, 6)
    )
    return "\n".join(["<source>", *passages, "</source>"])


def make_writer(model, **changes):
    settings = ModelSettings(**model.settings | changes)
    chat = AdaptiveModel(OpenAIChat(settings, pauses=()), settings, InMemoryCache())
    return AgentLoop("writer", chat, "Write.", [read])


def call_read(source):
    return calls(("read", {"source": source}))


def tool_results(chat):
    return [each["content"] for each in chat["messages"] if each["role"] == "tool"]


@pytest.mark.parametrize(
    ("first", "second"), list(permutations(["openai", "deepseek", "kimi", "gemini", "text"], 2))
)
def test_a_conversation_begun_on_one_provider_is_accepted_by_another(model, first, second):
    def on(provider):
        model.model, model.takes_tools = f"{provider}-model", provider != "text"
        model.provider = provider if model.takes_tools else None
        return make_writer(model)

    asking = calls(("read", {"source": 1}), ("读 it", {}))
    as_text = 'Action: read\nAction Input: {"source": 1}'
    journal = Journal()
    model.script(as_text if first == "text" else asking, refusal(402, "Insufficient Balance"))
    with pytest.raises(PermanentError, match="no credit"):
        on(first).run("Go", journal=journal)
    model.script("Done")
    assert on(second).run("Go", journal=journal).value == "Done"
    assert "[S1.5]" in str(model.chats[-1])


@pytest.mark.parametrize(
    ("provider", "extra", "sent"),
    [
        ("openai", {}, {"max_completion_tokens": 9}),
        ("deepseek", {}, {"max_tokens": 9, "thinking": {"type": "disabled"}}),
        ("deepseek", {"thinking": None, "top_p": "0.5"}, {"max_tokens": 9, "top_p": 0.5}),
        ("qwen", {}, {"max_tokens": 9, "enable_thinking": False}),
        ("ollama", {}, {"max_tokens": 9}),
    ],
)
def test_each_provider_gets_its_own_fields_and_the_extra_body_wins(model, provider, extra, sent):
    model.provider = provider
    model.script("hi")
    make_writer(model, extra_body=extra).model.complete(
        replace(HELLO, sampling=Sampling(max_tokens=9))
    )
    assert model.chats == [{"model": model.model, "messages": HELLO.messages} | sent]


@pytest.mark.parametrize(
    ("provider", "reply", "kind"),
    [
        ("openai", refusal(429, "Slow down", "rate_limit_exceeded"), "rate_limit"),
        ("openai", refusal(429, "Over quota", "insufficient_quota"), "no_credit"),
        ("qwen", refusal(429, "Over quota", "insufficient_quota"), "rate_limit"),
        ("qwen", refusal(400, "Access denied", "Arrearage"), "no_credit"),
        ("openai", Says(None, "content_filter"), "content_filter"),
        ("gemini", Says(None, "content_filter: PROHIBITED_CONTENT"), "content_filter"),
    ],
)
def test_rate_limits_empty_accounts_and_filters_are_told_apart(model, provider, reply, kind):
    model.provider = provider
    model.script(reply)
    with pytest.raises(OutsideError) as caught:
        make_writer(model).run("Go")
    assert caught.value.kind == kind


def test_a_prompt_that_ollama_cut_in_silence_is_an_error(model):
    model.provider = "ollama"
    cut = {"choices": [{"message": {"content": "Invented"}}], "usage": {"prompt_tokens": 4096}}
    model.script(Reply(cut), "Whole")
    with pytest.raises(PermanentError, match="OLLAMA_CONTEXT_LENGTH"):
        make_writer(model).run("字" * 8000)
    assert make_writer(model).run("字" * 8000).value == "Whole"


@pytest.mark.parametrize(
    ("sizes", "read", "written"),
    [([2000], 600, 2), ([1600, 8, 1200], 325, 2), ([1600], 400, 300)],
    ids=["a cut message", "a dropped message", "no room for the reply"],
)
def test_ollamas_own_context_length_shows_a_cut_of_any_size(model, sizes, read, written):
    model.provider = "ollama"
    usage = {"prompt_tokens": read, "completion_tokens": written}
    model.respond = lambda _: Reply({"choices": [{"message": {"content": "Hi"}}], "usage": usage})
    said = [{"role": "user", "content": "x" * size} for size in sizes]
    request = ChatRequest([{"role": "system", "content": "Write."}, *said])

    model.serve("/api/ps", {"models": [{"name": "stand-in:latest", "context_length": 600}]})
    with pytest.raises(PermanentError, match="OLLAMA_CONTEXT_LENGTH"):
        make_writer(model).model.complete(request)
    model.serve("/api/ps", {"models": [{"name": "stand-in:latest", "context_length": 6000}]})
    assert make_writer(model).model.complete(request).text == "Hi"


def test_own_prices_count_cached_tokens_apart(model):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_cache_hit_tokens": 400}
    model.script(Reply({"choices": [{"message": {"content": "hi"}}], "usage": usage}))
    agent = make_writer(model, prices={"input": 1, "cached": 0.5, "output": 10})
    assert agent.run("Go").usage.cost == pytest.approx(0.0018)


@pytest.mark.parametrize(
    "asking",
    [
        'Thought: I need more.\nAction: read\nAction Input: {"source": 2}',
        '**Action:** `read`\n**Action Input**:\n```json\n{"source": 2}\n```\nI will wait.',
        '思考：再读一篇。\n行动：read\n行动输入：{"source": 2}',
        '<think>Action: no</think>\n```\naction: read({"source": 2})\n```',
        'Action: read\nInput: {"source": 2}\nObservation: made up\nAction: read\nFinal Answer: No',
    ],
)
def test_an_action_in_text_runs_the_tool(model, asking):
    model.script(asking, "Final Answer: Done")
    assert make_writer(model, protocol="text").run("Go").value == "Done"
    first, second = (chat["messages"] for chat in model.chats)
    assert '"name": "read"' in first[0]["content"] and second[:2] == first
    assert [each["role"] for each in second[2:]] == ["assistant", "user"]
    assert second[3]["content"] == f"Observation: {read(2)}"
    assert not any("tools" in chat for chat in model.chats)


@pytest.mark.parametrize(
    "lead",
    ["", "Thought: Ready.\nFinal Answer:\n", "最终答案：", "Thought: Ready.\nAction: None\n\n"],
)
def test_an_article_survives_as_a_final_answer_whatever_it_says(model, lead):
    model.script(lead + ARTICLE)
    assert make_writer(model, protocol="text").run("Go").value == ARTICLE


def test_broken_input_and_a_cut_off_answer_in_text_are_sent_back(model):
    cut = Says("Final Answer: Half", "length")
    model.script("Action: read\nAction Input: the second", cut, "Final Answer: Whole")
    assert make_writer(model, protocol="text").run("Go").value == "Whole"
    assert "wrong arguments" in model.chats[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "refused",
    [
        refusal(400, "registry.ollama.ai/library/gemma3:4b does not support tools"),
        refusal(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        refusal(500, "tools param requires --jinja flag"),
        refusal(404, "No endpoints found that support tool use."),
        refusal(400, "Function calling is not enabled for models/gemma-3-27b-it"),
    ],
)
def test_a_refusal_of_tools_switches_to_text_unless_tools_were_demanded(model, refused):
    model.script(refused, 'Action: read\nInput: {"source": 1}', "Final Answer: Done", refused)
    assert make_writer(model).run("Go").value == "Done"
    assert ["tools" in chat for chat in model.chats] == [True, False, False]
    with pytest.raises(PermanentError, match="protocol"):
        make_writer(model, protocol="tools").run("Go")


def test_a_model_known_to_take_no_tools_is_not_offered_them(model):
    model.model, model.provider = "gpt-6.2-sol", "openai"
    model.script("Final Answer: Done")
    assert make_writer(model).run("Go").value == "Done"
    assert set(model.chats[0]) == {"model", "messages"}


@pytest.mark.parametrize("limits", [AgentLimits(context=3500), AgentLimits(tokens=7000)])
def test_near_its_budget_early_results_keep_only_labels_and_figures(model, limits):
    model.script(call_read(1), call_read(2), call_read(3), "Done")
    replace(make_writer(model), limits=limits).run("Go")
    *early, latest = tool_results(model.chats[-1])
    assert latest == read(3) and model.chats[-1]["messages"][:2] == model.chats[0]["messages"]
    for source, text in enumerate(early, 1):
        assert len(text) < len(read(source)) / 3 and text.endswith("</source>")
        for n, line in enumerate(text.splitlines()[2:-1], 1):
            assert line.startswith(f"[S{source}.{n}]")
            assert f"{source},{n}00.5 units" in line and "一万二千" in line


def test_within_its_budget_each_request_begins_with_the_whole_of_the_last(model):
    model.script(call_read(1), call_read(2), "Done")
    make_writer(model).run("Go")
    last = model.chats[-1]["messages"]
    assert [chat["messages"] for chat in model.chats] == [last[:2], last[:4], last]


def test_a_prompt_refused_as_too_long_is_shortened_and_replayed_the_same(model):
    def respond(chat):
        if len(str(tool_results(chat))) > 4000:
            return refusal(400, "This model's maximum context length is 2048 tokens")
        return call_read(len(tool_results(chat)) + 1) if len(tool_results(chat)) < 2 else "Done"

    model.respond, journal = respond, Journal()
    assert make_writer(model).run("Go", journal=journal).value == "Done"
    accepted = model.chats[-1]
    model.chats.clear()
    assert make_writer(model).run("Go", journal=journal).value == "Done" and not model.chats
    store = EntriesInMemory()
    store.entries = dict(list(journal.store.entries.items())[:-1])
    make_writer(model).run("Go", journal=Journal(store))
    assert model.chats == [accepted]


def test_a_prompt_that_cannot_be_shortened_fails_plainly(model):
    too_long = refusal(400, "This model's maximum context length is 2048 tokens")
    model.respond = lambda chat: too_long if tool_results(chat) else call_read(1)
    with pytest.raises(PermanentError, match="too long"):
        make_writer(model).run("Go")
    assert len(model.chats) == 3

"""What providers refuse: the forms that are adapted to, the errors that are named, and doctor."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions.doctor import run_diagnostics
from publisher.agent.loop import AgentLoop
from publisher.agent.tools import tool
from publisher.config.models import ModelSettings
from publisher.domain.errors import OutsideError
from publisher.llm.adaptive import AdaptiveModel, InMemoryCache
from publisher.llm.contract import ChatRequest, Sampling
from publisher.llm.openai_chat import OpenAIChat
from tests.support.agents import find_role, get_task, parse_sentences, parse_stories
from tests.support.feeds import article_page
from tests.support.harness import HEADLINES, NewsFeed
from tests.support.model import Says, calls, refusal
from tests.support.providers import PROVIDERS
from tests.support.web import Reply

ASKING = ChatRequest([{"role": "user", "content": "In JSON"}], (), Sampling(0.2, 99), True)


def make_adaptive_model(model, **changes):
    settings = ModelSettings(**model.settings | changes)
    return AdaptiveModel(OpenAIChat(settings, pauses=()), settings, InMemoryCache())


def catch_failure(model, **changes):
    with pytest.raises(OutsideError) as caught:
        make_adaptive_model(model, **changes).complete(ASKING)
    return caught.value


def count_refused(model):
    return len(model.requests) - len(model.chats)


def provider_replies(kind):
    known = {name: getattr(each, kind) for name, each in PROVIDERS.items()}
    return [pytest.param(name, reply, id=name) for name, reply in known.items() if reply]


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("response_format", "This response_format type is unavailable now"),
        ("response_format", "Invalid request, id 7f3a"),
        ("temperature", "temperature must be 1"),
        ("temperature", "参数有误"),
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
    ],
)
def test_an_unknown_provider_loses_only_the_field_that_it_refuses(model, field, words):
    model.respond = lambda chat: refusal(400, words) if field in chat else "{}"
    chat = make_adaptive_model(model)
    chat.complete(ASKING)
    model.chats.clear()

    chat.complete(ASKING)

    [sent] = model.chats
    kept = {"response_format", "temperature", "max_tokens"} - {field}
    assert sent.keys() >= kept and 99 in sent.values()


@pytest.mark.parametrize("field", ["stream", "stream_options"])
def test_a_provider_that_refuses_to_stream_is_asked_plainly(model, field):
    answer = model.answer
    model.answer = lambda r: refusal(400, f"{field}: no") if field in r.json() else answer(r)
    model.script("{}")
    assert make_adaptive_model(model).complete(ASKING).text == "{}"


def test_a_refusal_that_nothing_cures_is_reported_and_teaches_nothing(model):
    model.script(refusal(400, "The moon is full"))
    chat = make_adaptive_model(model)
    with pytest.raises(OutsideError, match="The moon is full"):
        chat.complete(ASKING)
    assert chat.cache.get() is None


def test_a_field_of_the_operators_is_not_dropped(model):
    model.provider = "qwen-thinking"
    assert "restricted to True" in str(catch_failure(model, extra_body={"enable_thinking": False}))


def test_a_tool_whose_name_is_refused_keeps_it_everywhere_but_on_the_wire(model):
    @tool
    def search(query: str) -> str:
        """Search."""
        return f"Found {query}."

    def respond(chat):
        [offered] = (each["function"]["name"] for each in chat["tools"])
        if len(chat["messages"]) == 2:
            return calls((offered, {"query": "it"}))
        assert chat["messages"][2]["tool_calls"][0]["function"]["name"] == offered
        return chat["messages"][-1]["content"]

    model.provider, model.respond = "qwen", respond
    assert (
        AgentLoop("a", make_adaptive_model(model), "Search.", [search]).run("Go").value
        == "Found it."
    )
    assert count_refused(model) == 1


@pytest.mark.both_databases
def test_a_refusal_is_remembered_for_that_model_across_restarts_for_a_month(harness):
    model = harness.model
    model.provider = "lmstudio"
    harness.configure(topics=1)
    first = harness.run()
    assert (first.status, count_refused(model)) == ("done", 1)
    assert "must be 'json_schema' or 'text'" in harness.notes(first)

    harness.reopen()
    assert (harness.run().status, count_refused(model)) == ("done", 1)

    model.provider = None
    harness.clock_offset += timedelta(days=31)
    harness.news.add(HEADLINES[5])
    harness.run()
    assert "response_format" in model.chats[-1]


@pytest.mark.parametrize(("provider", "reply"), provider_replies("no_credit"))
def test_an_empty_account_is_no_credit(model, provider, reply):
    model.provider, model.respond = provider, lambda _: reply
    error = catch_failure(model)
    assert error.kind == "no_credit" and reply.body["error"]["message"] in str(error)


@pytest.mark.parametrize(("provider", "reply"), provider_replies("no_model"))
def test_a_404_about_the_model_names_it_in_the_providers_words(model, provider, reply):
    model.provider, model.respond = provider, lambda _: reply
    error = catch_failure(model)
    assert error.kind == "model_name" and reply.body["error"]["message"] in str(error)
    assert "'stand-in'" in str(error) and "LLM_BASE_URL" not in str(error)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (refusal(404, "No such route"), "No such route"),
        (refusal(401, "Key sk-sta****6789 was revoked by its owner"), "revoked by its owner"),
        (refusal(401, "Key ...6789 is for another region"), "is for another region"),
        (Reply({"error": {"message": "Failed", "metadata": {"raw": "Bad seed"}}}, 400), "Bad seed"),
    ],
)
def test_every_error_keeps_the_providers_words_but_no_part_of_the_key(model, reply, words):
    model.respond = lambda _: reply
    said = str(catch_failure(model)).replace(model.url, "")
    assert words in said and "6789" not in said and "sk-sta" not in said


def test_an_ollama_that_cannot_be_reached_says_how_to_from_a_container(model):
    with type(model)() as gone:
        pass
    assert "OLLAMA_HOST" in str(catch_failure(gone, provider="ollama"))


@pytest.mark.parametrize(("provider", "reply"), provider_replies("filtered"))
def test_a_headline_that_a_filter_refuses_is_dropped(harness, provider, reply):
    harness.configure(topics=1)
    harness.model.respond = lambda chat: reply if "Marrow" in str(chat) else harness.agents(chat)

    run = harness.run()

    assert run.status == "done" and f"refused “{HEADLINES[1]}”" in harness.notes(run)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [*provider_replies("too_long"), ("glm", Says("", "model_context_window_exceeded"))],
)
def test_a_task_refused_as_too_long_is_given_less_to_read(harness, provider, reply):
    news = NewsFeed(harness.site, "long", HEADLINES)
    for number, headline in enumerate(HEADLINES):
        paragraphs = [f"{headline}, part {n}. {'Readers follow it. ' * 20}" for n in range(8)]
        harness.site.serve(f"/long/{number}", article_page(headline, paragraphs))
    harness.configure(topics=1, sources=[news.url])
    longest = {}

    def respond(chat):
        role = find_role(chat)
        size = len(get_task(chat))
        fits = role == "publisher" or size < longest.setdefault(role, size)
        return harness.agents(chat) if fits else reply

    harness.model.respond = respond
    run = harness.run()

    [article] = harness.articles(run)
    assert (run.status, harness.flags(article.id)) == ("done", [])
    assert harness.clock_offset < timedelta(seconds=5) and "less to read" in harness.notes(run)
    assert len(parse_stories(harness.agents.chats("topic")[-1])) == 3
    whole, *halves = (
        set(parse_sentences(each).values()) for each in harness.agents.chats("checker")
    )
    assert len(whole - set().union(*halves)) <= 1  # The false sentence differs by batch.


@pytest.mark.parametrize(
    "markup",
    [
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="search">',
        'Let me look.\n<｜｜DSML｜｜tool_calls>\n<｜｜DSML｜｜invoke name="search">',
        '<tool_call>\n{"name": "search", "arguments": {}}\n</tool_call>',
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.search:0",
    ],
)
def test_tool_markup_in_an_answer_is_repaired_unless_it_is_quoted_as_code(model, markup):
    about_it = f"Models write:\n\n```\n{markup}\n```"
    model.script(markup, about_it)
    assert AgentLoop("a", make_adaptive_model(model), "Answer.").run("Go").value == about_it
    assert "tool call written as text" in model.chats[1]["messages"][-1]["content"]


def request_form(chat):
    return json.dumps(chat | {"messages": any(m["role"] == "tool" for m in chat["messages"])})


def test_doctor_sends_every_form_that_a_run_then_sends(harness):
    own = {"name": "aside", "prompt": "Hi", "tools": ["search"], "temperature": 0.5, "needs": []}
    write = {"name": "write", "max_tokens": 900}
    harness.configure(steps=["collect", "pick", write, "prepare", "check", "deliver", own])
    harness.agents.checker = lambda chat: harness.agents.verdicts(chat, "why it matters")
    run_diagnostics(harness.services)
    tried = set(map(request_form, harness.model.chats))
    harness.model.chats.clear()

    assert harness.run().status == "done" and harness.agents.chats("mender")

    assert set(map(request_form, harness.model.chats)) <= tried


@pytest.mark.parametrize("part", ["read_more", "JSON object", '"role": "tool"', "propose_run"])
def test_doctor_fails_when_a_form_is_refused_for_good(harness, part):
    harness.model.respond = lambda c: refusal(400, "Not that") if part in json.dumps(c) else "OK"

    assert "Not that" in harness.home.run("doctor", code=1).out


def test_doctor_says_what_it_adapted_and_a_run_is_then_refused_nothing(harness):
    model = harness.model
    model.provider = "qwen-thinking"
    harness.home.write(".env", "")
    harness.home.settings(models={"qwen": model.settings})
    harness.reopen()

    said = harness.home.run("doctor").out
    before = count_refused(model)

    assert "not allowed to be [search]" in said and "restricted to True" in said
    assert (harness.run().status, count_refused(model)) == ("done", before)


def test_another_models_turn_is_given_the_reasoning_that_kimi_demands(model):
    model.provider = "kimi"
    model.script("Done")
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    earlier = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "x"},
    ]
    assert (
        make_adaptive_model(model)
        .complete(replace(ASKING, messages=[*ASKING.messages, *earlier]))
        .text
    )
    assert "temperature" not in model.chats[0]

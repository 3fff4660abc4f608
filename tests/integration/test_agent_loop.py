from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest
from pydantic import BaseModel

from publisher.agent.errors import AgentFailed, SoftValidationError
from publisher.agent.loop import AgentLimits, AgentLoop
from publisher.agent.tools import tool
from publisher.config.models import ModelSettings
from publisher.domain.errors import PermanentError
from publisher.domain.journal import EntriesInMemory, Interrupted, Journal
from publisher.llm.openai_chat import OpenAIChat
from tests.support.model import Says, calls, refusal


class Pick(BaseModel):
    story: int


@pytest.fixture
def reads():
    return []


@pytest.fixture
def agent(model, reads):
    @tool
    def read(story: int, whole: bool = False) -> str:
        """Read a story."""
        reads.append(story)
        return f"text {story}"

    settings = ModelSettings(model=model.model, base_url=model.base_url, api_key=model.api_key)
    return AgentLoop("topic", OpenAIChat(settings, pauses=()), "Pick one.", [read], Pick)


def call_read(*stories):
    return calls(*(("read", {"story": story}) for story in stories))


def last_message(model, chat=-1):
    return model.chats[chat]["messages"][-1]["content"]


def catch_failure(agent, **options):
    with pytest.raises(AgentFailed) as caught:
        agent.run("Go", **options)
    return caught.value


def test_a_run_calls_tools_answers_and_records_it_all(agent, model):
    model.script(call_read(1), "I like 1.", {"story": 1})
    journal = Journal()
    answer = agent.run("Go", journal=journal)
    entries = list(journal.store.entries.values())
    assert answer.value == Pick(story=1)
    assert [entry.kind for entry in entries] == ["prompt", "turn", "tool", "turn", "repair", "turn"]
    assert '"story":{"type":"integer"}' in entries[0].data["instructions"]
    use = {"name": "read", "arguments": '{"story": 1}', "result": "text 1", "failed": False}
    assert entries[2].data == use | {"confirmed": False, "reused": False}
    assert entries[4].data == last_message(model)
    turns = [entry.data["usage"] for entry in entries if entry.kind == "turn"]
    assert answer.usage.input_tokens == sum(turn["input_tokens"] for turn in turns) > 0


def test_text_answers_get_no_shape(agent, model):
    @dataclass
    class Article:
        title: str

        @classmethod
        def from_text(cls, text):
            if not text.startswith("# "):
                raise ValueError("Start with a heading.")
            return cls(text[2:])

    model.script("plain", "no heading", "# Title")
    assert replace(agent, output=None).run("Go").value == "plain"
    assert replace(agent, output=Article).run("Go").value == Article("Title")
    assert "Start with a heading." in last_message(model)
    assert {chat["messages"][0]["content"] for chat in model.chats} == {"Pick one."}


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (Says('{"story": 2}', finish_reason="length"), "cut off"),
        (Says(None), "empty"),
        ({"story": "two"}, "story: Input should be a valid integer"),
        ({"story": 9}, "There is no story 9."),
    ],
)
def test_a_bad_answer_is_sent_back_a_bounded_number_of_times(agent, model, bad, told):
    def check(pick):
        if pick.story == 9:
            raise ValueError("There is no story 9.")

    model.script(bad, bad, {"story": 1}, bad, bad, bad)
    assert replace(agent, limits=AgentLimits(rounds=1)).run("Go", check=check).value.story == 1
    assert told in last_message(model)
    error = catch_failure(agent, check=check)
    assert (error.kind, len(model.chats)) == ("bad_answer", 6)
    assert told in str(error)


def test_bad_calls_go_back_to_the_model(agent, model):
    model.script(calls(("reed", {}), ("read", '{"story": ')), {"story": 1})
    agent.run("Go")
    asked, unknown, broken = model.chats[1]["messages"][2:]
    assert asked["tool_calls"][1]["function"]["arguments"] == "{}"
    assert "The tools are: read" in unknown["content"]
    assert "Invalid JSON" in broken["content"]


def test_provider_fields_go_back_and_missing_call_ids_are_filled(agent, model):
    signature = {"google": {"thought_signature": "s"}}
    raw = [
        {"id": "", "function": {"name": "read", "arguments": {"story": n}}}
        | {"extra_content": signature}
        for n in (1, 2)
    ]
    model.script(Says(None, extra={"tool_calls": raw, "reasoning_content": "hm"}), {"story": 1})
    agent.run("Go")
    asked = model.chats[1]["messages"][2]
    assert asked["reasoning_content"] == "hm"
    assert asked["tool_calls"][0]["extra_content"] == signature
    assert last_message(model) == "text 2"


def test_calls_in_one_turn_run_side_by_side(agent, model):
    together = Barrier(3)

    @tool
    def read(story: int) -> int:
        together.wait(20)
        return story

    model.script(call_read(1, 2, 3), {"story": 1})
    replace(agent, tools=[read]).run("Go")
    assert [told["content"] for told in model.chats[1]["messages"][3:]] == ["1", "2", "3"]


def test_a_flood_of_calls_is_capped(agent, model, reads):
    model.script(call_read(*range(20)), {"story": 1})
    agent.run("Go")
    assert sorted(reads) == list(range(16))
    assert "at most 16" in last_message(model)


def test_a_repeat_gets_the_earlier_result_and_a_third_stops_the_loop(agent, model, reads):
    one, same = '{"story":1,"whole":true}', '{"whole": true, "story": 1}'
    model.script(*(calls(("read", arguments)) for arguments in (one, same, one)))
    assert catch_failure(agent).kind == "loop"
    assert reads == [1]
    assert last_message(model).startswith("text 1\n")


def test_the_last_round_demands_an_answer(agent, model, reads):
    model.script(call_read(1), {"story": 1}, call_read(2), call_read(3))
    brief = replace(agent, limits=AgentLimits(rounds=2))
    assert brief.run("Go").value.story == 1
    assert "final answer now" in last_message(model)
    assert "tools" not in model.chats[1]
    error = catch_failure(brief)
    assert (error.kind, reads) == ("limit", [1, 2])
    assert "2 rounds" in str(error)


def test_the_token_limit_stops_further_turns_but_keeps_a_paid_answer(agent, model):
    model.script({"story": 1}, call_read(1))
    thrifty = replace(agent, limits=AgentLimits(tokens=10))
    assert thrifty.run("Go").value.story == 1
    assert "10 tokens" in str(catch_failure(thrifty))


def test_the_time_limit_counts_work_and_not_downtime(agent, model):
    now = [datetime(2026, 1, 1, tzinfo=UTC)]
    journal = Journal(clock=lambda: now[0])

    def slowly(_):
        now[0] += timedelta(seconds=3000)
        if len(model.chats) == 1:
            journal.stopping.set()
        return call_read(len(model.chats))

    model.respond = slowly
    with pytest.raises(Interrupted):
        agent.run("Go", journal=journal)
    journal.stopping.clear()
    now[0] += timedelta(days=3)
    assert "7200 seconds" in str(catch_failure(agent, journal=journal))
    assert len(model.chats) == 3


def test_a_run_resumed_at_any_entry_buys_only_what_is_missing(agent, model, reads):
    replies = {2: call_read(1), 4: "Prose", 6: call_read(2), 8: {"story": 2}}
    model.respond = lambda chat: replies[len(chat["messages"])]
    whole = Journal()
    agent.run("Go", journal=whole)
    entries = list(whole.store.entries.values())
    for kept in range(1, len(entries) + 1):
        store = EntriesInMemory()
        store.entries = {entry.key: entry for entry in entries[:kept]}
        model.chats.clear()
        reads.clear()
        answer = replace(agent, instructions="Edited").run("Edited", journal=Journal(store))
        missing = [entry.kind for entry in entries[kept:]]
        assert answer.value.story == 2
        assert (len(model.chats), len(reads)) == (missing.count("turn"), missing.count("tool"))
        assert "Edited" not in str(model.chats)


def test_a_failure_of_the_model_passes_through_and_records_no_turn(agent, model):
    model.script(refusal(402, "Insufficient Balance"))
    journal = Journal()
    with pytest.raises(PermanentError, match="no credit"):
        agent.run(f"The key is {model.api_key}", journal=journal)
    assert list(journal.store.entries) == ["prompt"]
    assert model.api_key not in str(journal.store.entries)


def test_many_threads_share_one_agent(agent, model):
    def respond(chat):
        last = chat["messages"][-1]
        story = int(last["content"].split()[-1])
        return {"story": story} if last["role"] == "tool" else call_read(story)

    model.respond = respond
    with ThreadPoolExecutor(24) as pool:
        picked = list(pool.map(lambda n: agent.run(f"Read {n}").value.story, range(48)))
    assert picked == list(range(48))
    assert {len(chat["messages"]) for chat in model.chats} == {2, 4}


def test_a_loop_is_left_for_a_clean_conversation_that_is_never_bought_twice(agent, model):
    agent, journal = replace(agent, limits=AgentLimits(restarts=2)), Journal()
    model.script(*[call_read(1)] * 3, {"story": 1})
    answer = agent.run("Go", journal=journal)
    assert model.chats[3]["messages"] == model.chats[0]["messages"]
    assert agent.run("Go", journal=journal) == answer
    assert (answer.value.story, len(model.chats)) == (1, 4)


@pytest.mark.parametrize(
    ("reply", "limits", "kind", "requests"),
    [
        (call_read(1), {}, "loop", 9),
        ("Prose.", {}, "bad_answer", 6),
        (call_read(1), {"rounds": 2}, "limit", 2),
        (call_read(1), {"tokens": 1}, "limit", 1),
    ],
)
def test_restarts_are_bounded(agent, model, reply, limits, kind, requests):
    model.respond = lambda _: reply
    error = catch_failure(replace(agent, limits=AgentLimits(restarts=2, **limits)))
    assert (error.kind, len(model.chats)) == (kind, requests)


def test_a_blemished_answer_is_sent_back_but_kept_in_the_end(agent, model):
    def check(_):
        raise SoftValidationError("It could be better.")

    model.script({"story": 1}, {"story": 2}, {"story": 3})
    assert agent.run("Go", check=check).value.story == 3
    assert "could be better" in last_message(model)

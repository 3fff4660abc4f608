"""A wrong argument to the library is named at once, before any model is asked."""

import logging
import re
from functools import partial

import pytest

from publisher import Agent, Model, PublisherError, ThoughtLog, Workflow, tool

AGENT = Agent("x", model=Model("m", base_url="http://127.0.0.1:1/v1"))


def plain(city: str) -> str:
    return city


async def later(proposal):
    return False


MISTAKES = {
    "task must be a string, not a list. For several": lambda: AGENT.run([{"role": "user"}]),
    "task must be a string, not a dict. Write data": lambda: AGENT.run({"order": 1}),
    "task is empty": lambda: AGENT.run(" \n"),
    "confirm must be a function of one argument, not True": lambda: AGENT.run("a", confirm=True),
    "confirm must be a plain function, not async": lambda: AGENT.run("a", confirm=later),
    "on_step must be a function of one argument.": lambda: AGENT.run("a", on_step=lambda: 1),
    "instructions must be a string, not None": lambda: Agent(None),
    "tools must be a list, not an instance of Tool": lambda: Agent("x", tools=tool(plain)),
    "the function plain is no tool": lambda: Agent("x", tools=[plain]),
    "an instance of Agent is no tool": lambda: Agent("x", tools=[AGENT]),
    "Two tools are named agent. Rename": lambda: Agent("x", tools=[AGENT.as_tool("a")] * 2),
    "output must be a pydantic model, not list[str]": lambda: Agent("x", output=list[str]),
    "model must be a Model or a model's name, not a dict": lambda: Agent("x", model={}),
    "max_rounds must be at least 1": lambda: Agent("x", max_rounds=0),
    "temperature must be a number, not a string": lambda: Agent("x", temperature=""),
    "fallbacks must be a list, not a string": lambda: Model("m", fallbacks="other"),
    "Each fallback must be a Model or a model's name": lambda: Model("m", fallbacks=[None]),
    "timeout must be a finite number of seconds above 0": lambda: Model("m", timeout=0),
    "timeout: 'soon' is not a length of time": lambda: Model("m", timeout="soon"),
    "api_key must be a string, not an instance of bytes": lambda: Model("m", api_key=b"key"),
    "@tool goes on a function": lambda: tool(partial(plain)),
    "timeout must be a number of seconds": lambda: tool(timeout="5s"),
    "text must be a string, not a list": lambda: AGENT.conversation().say(["Hello"]),
    "memory_tokens must be a number": lambda: AGENT.conversation(memory_tokens="3k"),
    """must be "en" or "zh", not 'fr'""": lambda: ThoughtLog().text(language="fr"),
    'must be "en" or "zh", not None': lambda: ThoughtLog().html(language=None),
    "inputs must be a dict by name, not a list": lambda: Workflow().run(["Oslo"]),
    "An input's name must be a string, not 1": lambda: Workflow().run({1: "Oslo"}),
    "The input agent cannot be written as JSON": lambda: Workflow().run({"agent": AGENT}),
    "journal must be a file's path, not True": lambda: Workflow().run(journal=True),
    "A step must be a function, not a string": lambda: Workflow().step("name"),
    "for_each must be the name of a step": lambda: Workflow().step(for_each=["Oslo"])(plain),
    "when must be a function, not False": lambda: Workflow().step(when=False)(plain),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises((TypeError, ValueError, PublisherError), match=re.escape(message)):
        MISTAKES[message]()


def test_standard_logging_names_each_item_of_a_step(caplog):
    workflow = Workflow()
    workflow.step(for_each="cities")(lambda item: item)

    with caplog.at_level(logging.INFO, "publisher"):
        workflow.run({"cities": ["Oslo"]})

    started, done = caplog.records
    assert started.getMessage() == 'step.started task="<lambda>/1"'
    assert (done.event, list(done.fields)) == ("step.done", ["task", "seconds"])

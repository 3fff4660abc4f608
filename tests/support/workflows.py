"""Declares a workflow of one's own in the harness, answers its agents and reads its outputs."""

from textwrap import dedent

from publisher.actions.run_journal import read_outputs
from tests.support.agents import find_role, get_task


def declare(harness, text):
    harness.home.write("workflows/daily/workflow.yaml", dedent(text).lstrip())


def answer(harness, **by_first_word):
    """By default, an agent answers with its prompt."""

    def respond(chat):
        if find_role(chat) != "probe":
            return harness.agents(chat)
        given = by_first_word.get(get_task(chat).split()[0], get_task)
        return given(chat) if callable(given) else given

    harness.model.respond = respond


def prompts(harness, word):
    return [get_task(chat) for chat in harness.model.chats if get_task(chat).startswith(word)]


def outputs(harness, run):
    return {each.step: each.value for each in read_outputs(harness.services, run)}

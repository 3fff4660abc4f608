"""Emulates tool calls in plain text, for models without them. The agent loop sees no change."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from publisher.llm.contract import ChatMessage, ChatModel, ChatRequest, Completion

_RULES = """

You have these tools:
{tools}

To use one, reply in this form, then stop and wait for the Observation:
Thought: why you need it
Action: the tool's name
Action Input: its arguments, as one JSON object

When you are ready to answer, reply in this form, with nothing after the answer:
Thought: one short sentence
Final Answer:
the whole answer, in the language and format asked for above"""

_LABELS = {
    "thought": "thought|思考",
    "input": "action[ _]input|input|行动输入|输入",
    "action": "action|行动",
    "observation": "observation|观察",
    "answer": "final[ _]answer|最终答案|最终回答",
}
_ANY_LABEL = "|".join(f"(?P<{kind}>{words})" for kind, words in _LABELS.items())
_LABEL = re.compile(
    rf"^[ \t]*(?:#{{2,4}} )?(?P<bold>\*\*)?(?:{_ANY_LABEL})(?:\*\* ?[:：]| ?[:：](?(bold)\*\*))",
    re.IGNORECASE | re.MULTILINE,
)
_TITLE = re.compile(r"^# ", re.MULTILINE)
_FENCED = re.compile(r"\A(`{3,})(?:text)?\n(.*)\n\1\Z", re.DOTALL)


def involves_tools(request: ChatRequest) -> bool:
    """Tell whether the request offers tools or holds earlier tool results."""
    return bool(request.tools) or any(each["role"] == "tool" for each in request.messages)


def complete_as_text(model: ChatModel, request: ChatRequest) -> Completion:
    """Call the model with its tools described in the prompt, and parse tool calls from its text."""
    return _parse_text_reply(model.complete(_to_text_request(request)))


def _to_text_request(request: ChatRequest) -> ChatRequest:
    """Rewrite a request so that its tools, calls and results are all plain text."""
    messages = _to_text_messages(request.messages)
    if request.tools:
        tools = (json.dumps(tool["function"], ensure_ascii=False) for tool in request.tools)
        messages[0]["content"] += _RULES.format(tools="\n".join(tools))
    wants_json = request.wants_json and not request.tools
    return replace(request, messages=messages, tools=(), wants_json=wants_json)


def _to_text_messages(history: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Rewrite tool calls as "Action:" lines, and their results as "Observation:" messages."""
    messages: list[ChatMessage] = []
    for message in history:
        role, text = message["role"], message["content"]
        if role == "tool":
            role, text = "user", f"Observation: {text}"
        elif calls := message.get("tool_calls"):
            actions = [
                "Action: {name}\nAction Input: {arguments}".format(**c["function"]) for c in calls
            ]
            text = "\n".join([f"Thought: {text}", *actions] if text else actions)
        # Many chat templates insist that the roles alternate.
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += f"\n\n{text}"
        else:
            messages.append({"role": role, "content": text})
    return messages


def _parse_text_reply(completion: Completion) -> Completion:
    """Turn a reply in the text protocol into an ordinary one, with tool calls or an answer."""
    text = _FENCED.sub(r"\2", completion.text)
    parts, answer = _split_labelled_parts(text)
    thought = next((said for kind, said in parts if kind == "thought"), "")
    message: ChatMessage = {"role": "assistant"}
    if calls := _parse_calls(parts):
        message |= {"content": thought, "tool_calls": calls, "reasoning": completion.reasoning}
    else:
        message |= {"content": answer, "reasoning": f"{completion.reasoning}\n{thought}".strip()}
    return replace(completion, message=message, origin="")


def _split_labelled_parts(text: str) -> tuple[list[tuple[str, str]], str]:
    """Split a reply into its labelled parts, such as "Action:", and its final answer.

    Nothing after "Final Answer:" or an article's title is a label, whatever the article says.
    """
    title = _TITLE.search(text)
    labels, answer = [], None
    end = title.start() if title else len(text)
    for label in _LABEL.finditer(text, 0, end):
        if label["answer"]:
            end, answer = label.start(), text[label.end() :].strip()
            break
        labels.append(label)
    ends = [*(label.start() for label in labels), end][1:]
    parts = [
        (next(filter(label.group, _LABELS)), text[label.end() : stop].strip())
        for label, stop in zip(labels, ends, strict=True)
    ]
    if answer is None:
        answer = text[end:] if labels and title else text
    return parts, answer


def _parse_calls(parts: Sequence[tuple[str, str]]) -> list[ChatMessage]:
    """Build tool calls from a reply's "Action:" and "Action Input:" parts."""
    calls: list[ChatMessage] = []
    for kind, said in parts:
        if kind == "observation":  # The model made it up, and so all that follows from it.
            break
        name = re.fullmatch(r"[`*\"' ]*([\w.-]+)[`*\"' ]*(?:\((.*)\))?", said, re.DOTALL | re.ASCII)
        if kind == "action" and name and name[1].lower() != "none":
            function = {"name": name[1], "arguments": _extract_arguments(name[2] or "")}
            calls.append({"type": "function", "function": function})
        elif kind == "input" and calls:
            calls[-1]["function"]["arguments"] = _extract_arguments(said)
    return calls


def _extract_arguments(said: str) -> str:
    """Return the JSON object within the text, without any code fence around it.

    Text with no valid object is returned as it is, for the tool to refuse.
    """
    with suppress(ValueError, RecursionError):
        start = said.index("{")
        return said[start : json.JSONDecoder().raw_decode(said, start)[1]]
    return said

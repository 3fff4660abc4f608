"""Adds to an agent step's prompt what came of its earlier rounds, where the template has not."""

from publisher.config.step_rounds import is_critic
from publisher.config.templates import escape_prompt_tags, find_variables
from publisher.domain.journal import JsonValue
from publisher.domain.text import detect_language
from publisher.engine.graph import Task
from publisher.pipeline.context import StepContext
from publisher.pipeline.custom.variables import build_round_variables

_TAGS = {"previous": "previous", "critique": "critique", "note": "view"}
_WORDS = {
    "en": {
        "previous": "Your last answer to this task:",
        "critique": "A critic said of it:",
        "note": "The editor has asked for this. Where two requests conflict, the later one holds:",
        "revise": "Revise your answer, keeping what is sound. Give the whole new answer, and no "
        "remarks on what you changed.",
    },
    "zh": {
        "previous": "你上一次的回答：",
        "critique": "评审对它的意见：",
        "note": "编辑提出了以下要求，如有冲突，以靠后的为准：",
        "revise": "请修改你的回答，没有问题的部分保持不变。给出完整的新回答，不要说明改了什么。",
    },
}


def add_earlier_rounds(context: StepContext, task: Task, instructions: str, prompt: str) -> str:
    """Return the filled-in prompt, with any last result, critique and note that it leaves out.

    A critic is given only the notes, so that it does not undo what the editor asked for.
    """
    if task.round.number == 1:
        return prompt
    step, values = context.step, build_round_variables(context, task)
    words = _WORDS[context.settings.language or detect_language(prompt)]
    used = find_variables(step.prompt or "") | find_variables(step.instructions or "")
    used -= task.inputs.keys()  # There, such a name is another step's.
    revises = not is_critic(step, context.settings.steps)
    names = {"previous": "previous", "critique": step.critic} if revises else {}
    added = []
    for part, name in (names | {"note": "note"}).items():
        if name is None or values[name] is None:
            continue
        if name not in used or _is_left_out(values[name], instructions + prompt):
            tag = _TAGS[part]
            added.append(f"{words[part]}\n<{tag}>\n{escape_prompt_tags(values[name])}\n</{tag}>")
    return "\n\n".join([prompt, *added, *([words["revise"]] if added and revises else [])])


def _is_left_out(value: JsonValue, shown: str) -> bool:
    """Tell whether a text is missing, as when a template only tests that there is one."""
    return isinstance(value, str) and str(escape_prompt_tags(value)).strip() not in shown

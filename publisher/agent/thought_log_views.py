"""Shows a thought log as text and as HTML: for programs, commands and the desk alike."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

from publisher.agent.effects import EFFECT_KINDS
from publisher.domain.labels import format_event_name, format_step_name
from publisher.domain.secrets import mask_known
from publisher.domain.text import Language, one_line, parse_language, shorten, strip_controls
from publisher.i18n import join, msg, translate

if TYPE_CHECKING:
    from publisher.agent.thought_log import AgentStep

MAX_PREVIEW_CHARACTERS = 600
# Colours come from the page's own text, so that it suits a light page and a dark one.
STYLE = (
    ".thought-log,.thought-log ol{display:grid;grid-template-columns:minmax(0,1fr);gap:.75em;"
    "margin:.25em 0 .5em;padding:0;list-style:none;overflow-wrap:anywhere}"
    ".thought-log{font-size:.875em;line-height:1.55}"
    ".thought-log ol,.thought-log .step-tool{margin:0;padding-left:.85em;"
    "border-left:2px solid #8885}"
    ".thought-log ol{margin-left:.85em}"
    ".thought-log p{display:flex;flex-wrap:wrap;align-items:baseline;gap:0 .85em;margin:0}"
    ".thought-log p span,.thought-log small,.thought-log .step-reasoning{opacity:.78}"
    ".thought-log mark{padding:0 .55em;border-radius:1em;background:#2a84;color:inherit}"
    ".thought-log mark.step-failed{background:#e435}"
    ".thought-log mark.step-reused{background:#8883}"
    ".thought-log div{margin-top:.35em;padding:.5em .8em;border-radius:8px;background:#8881;"
    "white-space:pre-wrap}"
    ".thought-log small{display:block;font-size:.86em}"
    ".thought-log .step-reasoning small{opacity:1}"
    ".thought-log .step-section{border-bottom:1px dashed #8888;opacity:.78}"
)
_TITLES = {
    "tool": msg("Tool call"),
    "repair": msg("Sent back to the model"),
    "restart": msg("Started again"),
    "summary": msg("Shortened to fit"),
    "setback": msg("Setback"),
    "note": msg("Remark"),
}
_OUR_OWN_WORDS = ("note", "setback", "restart", "summary")
# The parts of a path that the log shows by nesting, or as a step of their own.
_SHOWN_OTHERWISE = re.compile(r"^.*\bturn \d+ call \d+(?:/|$)|(?:^|/)restart \d+(?=/|$)")

# Translates a text, cuts it to a length if one is given, and escapes it.
ShowAsHtml = Callable[[str, int | None], str]


class Html(str):
    """Safe HTML, which Jinja and Django do not escape again. It is otherwise a plain string."""

    __slots__ = ()

    def __html__(self) -> str:
        return self


@dataclass(frozen=True)
class _Block:
    """What is shown of one step, in either form. Its words are not yet translated."""

    step: "AgentStep"
    section: str  # a heading that goes before it, such as "batch 2"
    title: str
    marks: dict[str, str]  # by name, such as "failed"
    facts: list[str]
    texts: list[tuple[str, str, str]]  # each one's name, label and text


def format_text(
    steps: Sequence["AgentStep"],
    *,
    full: bool = False,
    language: str = "en",
    limit: int = MAX_PREVIEW_CHARACTERS,
) -> str:
    """Format steps as lines that no terminal obeys. Unless `full`, texts are cut at `limit`."""
    language = _require_language(language)

    def show(text: str) -> str:
        return translate(_clean(text), language)

    lines = []
    for block in _build_blocks(steps, full):
        title = join(" ", [block.title, block.step.tool])
        heading = join(" · ", [title, *block.marks.values(), *block.facts])
        own = [f"-- {one_line(show(block.section))}"] if block.section else []
        own.append(one_line(show(heading)))
        for _, label, text in block.texts:
            shown = show(text)
            if not full and block.step.kind not in _OUR_OWN_WORDS:
                shown = shorten(one_line(shown), limit)
            if label:
                shown = translate(msg("{name}: {text}", name=label, text=shown), language)
            # Later lines are indented further, so that no text can pass for a step or a label.
            first, *rest = shown.splitlines() or [""]
            own += [f"    {first}", *(f"      {line}" for line in rest)]
        lines += [("  | " * block.step.depth + line).rstrip() for line in own]
    return "\n".join(lines)


def format_fragment(steps: Sequence["AgentStep"], *, full: bool, language: str) -> Html:
    """Format steps as HTML that brings its own style."""
    language = _require_language(language)

    def show(text: str, limit: int | None) -> str:
        shown = translate(text, language)
        # Braces too, in case the fragment is pasted into a template's source.
        return html.escape(shorten(shown, limit) if limit else shown).replace("{", "&#123;")

    listed = format_html(steps, show, full=full)
    return Html(listed and f"<style>{STYLE}</style>\n{listed}")


def format_html(steps: Sequence["AgentStep"], show: ShowAsHtml, *, full: bool = False) -> Html:
    """Format steps as a list, for a page that has `STYLE`. It is empty if none has any text."""

    def element(tag: str, text: str, name: str = "") -> str:
        attribute = f' class="step-{name}"' if name else ""
        return f"<{tag}{attribute}>{show(_clean(text), None)}</{tag}>" if text else ""

    limit = None if full else MAX_PREVIEW_CHARACTERS
    parts, depth = [], 0
    for block in _build_blocks([step for step in steps if _has_words(step)], full):
        step = block.step
        parts += ["<li><ol>" * (step.depth - depth), "</ol></li>" * (depth - step.depth)]
        depth = step.depth
        heading = [element("b", block.title), element("code", step.tool)]
        heading += [element("mark", text, name) for name, text in block.marks.items()]
        heading += [element("span", fact) for fact in block.facts]
        parts.append(element("li", block.section, "section"))
        parts.append('<li class="step-tool">' if step.kind == "tool" else "<li>")
        parts.append(f"<p>{' '.join(filter(None, heading))}</p>\n")
        for name, label, text in block.texts:
            shown = show(_clean(text), limit)
            parts.append(f'<div class="step-{name}">{element("small", label)}{shown}</div>\n')
        parts.append("</li>\n")
    listed = "".join(parts) + "</ol></li>" * depth
    return Html(listed and f'<ol class="thought-log">\n{listed}</ol>')


def _require_language(name: str) -> str:
    """Return a language's code, or raise `ValueError` if the labels do not exist in it."""
    if (code := parse_language(str(name))) not in get_args(Language):
        raise ValueError(f'language must be "en" or "zh", not {name!r}.')
    return code


def _clean(text: str) -> str:
    """Drop control characters, and then mask secrets, which one of those may have split."""
    return mask_known(strip_controls(text))


def _has_words(step: "AgentStep") -> bool:
    """Tell whether a step is more than a record that some code has run."""
    return step.kind in ("prompt", "turn", *_TITLES) or bool(step.text or step.result)


def _build_blocks(steps: Sequence["AgentStep"], full: bool) -> Iterator[_Block]:
    """Yield what is shown of each step, with a heading wherever a new part of a task begins."""
    names = {step.name for step in steps}
    sections: dict[int, str] = {}  # the latest at each depth
    for step in steps:
        if step.kind in EFFECT_KINDS and not full:
            continue
        branch, heading, facts = step.name.rpartition("/")[0], "", _list_facts(step)
        section = _SHOWN_OTHERWISE.sub("", branch).strip("/")
        if section != sections.get(step.depth, ""):
            parts = map(format_event_name, section.split("/"))
            heading = join(" › ", parts) or msg("Back in the main task")
        if step.depth and f"{branch}/prompt" not in names:  # Shown alone, as it happens.
            facts.insert(0, format_step_name(step.agent))
        sections = {depth: name for depth, name in sections.items() if depth < step.depth}
        sections[step.depth] = section
        texts = _list_texts(step, names, full)
        yield _Block(step, heading, _format_title(step), _list_marks(step), facts, texts)


def _format_title(step: "AgentStep") -> str:
    """Say what kind of step it is."""
    last = step.name.rpartition("/")[2]
    if step.kind == "prompt":
        return msg("Agent: {name}", name=format_step_name(step.agent))
    if step.kind == "turn":
        return msg("Turn {number}", number=last.rpartition(" ")[2])
    return _TITLES.get(step.kind) or format_event_name(last)


def _list_marks(step: "AgentStep") -> dict[str, str]:
    """Return what must stand out about a tool call, by name."""
    marks = (
        ("confirmed", msg("A person agreed"), step.confirmed and not step.reused),
        ("reused", msg("Made earlier, and not again"), step.reused),
        ("failed", msg("Failed"), step.failed),
    )
    return {name: text for name, text, applies in marks if applies}


def _list_facts(step: "AgentStep") -> list[str]:
    """List a step's model, tokens, cost and time, where it has them."""
    facts, usage = [], step.usage
    if step.kind == "turn":
        sent, received = usage.input_tokens, usage.output_tokens
        facts += [
            step.model,
            msg("{sent:,} tokens in, {received:,} out", sent=sent, received=received),
        ]
    if usage.cost:
        facts.append(f"${usage.cost:.4f}")
    if step.kind in ("turn", "tool") or not _has_words(step):
        facts.append(msg("{seconds:.1f} s", seconds=step.seconds))
    return facts


def _list_texts(step: "AgentStep", names: set[str], full: bool) -> list[tuple[str, str, str]]:
    """List a step's texts. A turn also gets those of its calls that have no step among `names`."""
    texts = [
        ("instructions", msg("Instructions"), step.instructions if full else ""),
        ("task", msg("Task"), step.task if full else ""),
        ("reasoning", msg("Reasoning"), step.reasoning),
        ("text", msg("Reply") if step.kind == "turn" else "", step.text),
        ("arguments", msg("Arguments"), step.arguments),
        ("result", msg("Result"), step.result),
    ]
    texts += [
        ("call", msg("Asks to call"), f"{call.name} {call.arguments}")
        for place, call in enumerate(step.calls, 1)
        if f"{step.name} call {place}" not in names
    ]
    return [(name, label, text) for name, label, text in texts if text]

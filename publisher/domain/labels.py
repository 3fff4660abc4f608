"""The stored words that are shown as they are in English, and translated into Chinese."""

import re

from publisher.domain.articles import describe_author
from publisher.i18n import join, msg

# fmt: off
_STATES = (
    # The states of runs and tasks
    msg("queued"), msg("running"), msg("waiting"), msg("done"), msg("partial"), msg("failed"),
    msg("cancelled"), msg("started"), msg("skipped"), msg("interrupted"),
    # Of articles and deliveries
    msg("writing"), msg("review"), msg("approved"), msg("rejected"), msg("expired"),
    msg("withdrawn"), msg("withdrawing"), msg("pending"), msg("draft"), msg("manual"),
    msg("scheduled"), msg("live"), msg("held"),
)
_LABELS: dict[str, str] = {label: label for label in (
    *_STATES,
    # Of sources, and of what `doctor` tests
    msg("paused"), msg("resting"), msg("broken"), msg("ok"), msg("new"), msg("limited"),
    msg("plugin"), msg("model"), msg("workflow"), msg("source"), msg("search"),
    msg("destination"), msg("notify"), msg("pictures"),
    # The built-in steps and agents
    msg("collect"), msg("pick"), msg("write"), msg("prepare"), msg("check"), msg("deliver"),
    msg("revise"), msg("learn"), msg("research"), msg("article"), msg("read"), msg("extract"),
    msg("save"), msg("topic"), msg("writer"), msg("publisher"), msg("writer agent"),
    msg("checker"), msg("tutor"), msg("assistant"), msg("planner"), msg("researcher"),
    msg("copy chief"), msg("overview"), msg("part"), msg("join"),
    msg("answer"), msg("compare"), msg("summary"),
    msg("make_cards"), msg("check_cards"), msg("send_cards"),
    msg("translate"), msg("carry_over"), msg("translator"), msg("translation"),
    # The names and texts of a journal's events
    msg("choice"), msg("batch"), msg("preflight"), msg("evidence"),
    msg("proofs"), msg("try"), msg("again"), msg("strong"), msg("filtered"), msg("background"),
    msg("second question"), msg("site terms"), msg("changes"), msg("links"), msg("prepared"),
    msg("feedback"), msg("asked"), msg("since"), msg("no prepare"), msg("no check"), msg("no mend"),
    msg("request id"), msg("confirmed"), msg("begun"), msg("refused"),
    msg("offered"), msg("first check"), msg("last check"), msg("mend"), msg("revision"),
    msg("round"), msg("critic"), msg("until"),
    msg("restart"), msg("cover"), msg("picture"), msg("notes"), msg("sources"),
    msg("text"), msg("result"),
    # Articles' formats
    msg("analysis"), msg("retelling"), msg("roundup"), msg("tutorial"), msg("digest"),
    msg("interview"),
    # The kinds of flag
    msg("number"), msg("quote"), msg("link"), msg("name"), msg("copied"), msg("citation"),
    msg("language"), msg("cut_off"), msg("placeholder"), msg("stock_phrase"), msg("banned"),
    msg("glossary"),
    msg("personal"), msg("code"), msg("unsupported"), msg("unchecked"), msg("restored"),
    msg("chart"),
    # Weekdays
    msg("Mon"), msg("Tue"), msg("Wed"), msg("Thu"), msg("Fri"), msg("Sat"), msg("Sun"),
)}
# fmt: on


def format_author(author: str) -> str:
    """Return a revision's author as a message, unless it is a person's name."""
    return _LABELS.get(author) or describe_author(author)


def format_label(word: str) -> str:
    """Return a stored word, such as a status, as a message. A user's own word is left as it is."""
    return _LABELS.get(word, word)


def format_step_name(name: str) -> str:
    """Return a step's or agent's name as a message. A step called `review` is not that state."""
    return name if name in _STATES and name != "draft" else format_label(name)


def format_event_name(name: str) -> str:
    """Return one part of an event's path in its task, such as "batch 2", as a message."""
    if found := re.fullmatch(r"1 in (\d+)", name):
        return msg("with 1/{divisor} of the material", divisor=found[1])
    if found := re.fullmatch(r"revision (\d+) to (\d+)", name):
        return msg("revision {first} to {last}", first=found[1], last=found[2])
    if found := re.fullmatch(r"round (\d+)", name):
        return msg("round {number}", number=found[1])
    if name.startswith("probe "):
        return msg("looking for the headline that was refused")
    return join("", map(format_label, re.split(r"( \d+(?: |$))", name)))

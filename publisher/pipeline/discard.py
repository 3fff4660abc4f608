"""Finds the journal entries that made a task fail, and so must not be replayed on a retry."""

import re
from collections.abc import Sequence

from publisher.agent.errors import AGENT_FAILURES
from publisher.domain.errors import Fault
from publisher.domain.flags import UNCHECKED
from publisher.domain.journal import Entry, from_json
from publisher.pipeline.custom.researcher import UNANSWERED
from publisher.pipeline.evidence import Evidence
from publisher.pipeline.fallbacks import TOO_LONG

_OF_A_CONVERSATION = ("prompt", "turn", "tool", "repair")
_RESTART = re.compile(r"/restart \d+$")


def entries_to_discard(fault: Fault, recorded: Sequence[Entry]) -> Sequence[Entry]:
    """Return a failed task's journal entries that would make it fail again if replayed.

    After an outage or a wrong key there are none: every reply so far was good.
    """
    if fault.kind == UNANSWERED:
        return recorded
    if fault.kind == "context":  # The model may be another by now, so start from the whole task.
        return [each for each in recorded if each.kind == TOO_LONG]
    if fault.kind == "no_evidence":
        readings = (each for each in recorded if each.kind == "evidence")
        return [each for each in readings if not from_json(Evidence, each.data).documents]
    if fault.kind not in (*AGENT_FAILURES, UNCHECKED):
        return ()
    return recorded[_first_bad_index(fault, recorded) :]


def _first_bad_index(fault: Fault, recorded: Sequence[Entry]) -> int:
    """Return the index of the first entry to discard from a failed agent's conversation.

    The agent that spoke last is the one that failed: parallel agents have a task each.
    """
    keys = [each.key for each in recorded]
    spoken = [each.key for each in recorded if each.kind in _OF_A_CONVERSATION]
    if not spoken:
        return 0
    agent = _RESTART.sub("", spoken[-1].rpartition("/")[0])
    if fault.kind == "bad_answer":  # The turns in which it only used tools were sound.
        for each in recorded:
            if each.kind == "repair" and each.key.rpartition("/")[0] == agent:
                return keys.index(each.key.removesuffix(" repair"))
    return keys.index(f"{agent}/prompt")

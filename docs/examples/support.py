"""A support assistant: it searches a folder, looks up an order, and refunds once you agree."""

import sys
from pathlib import Path

from publisher import Agent, Proposal, tool

KNOWLEDGE = Path(__file__).parent / "knowledge"
ORDERS = {"A1042": {"item": "kettle", "paid": 39.9, "delivered": "2026-03-02", "refunded": False}}


@tool
def search_knowledge(words: str) -> list[str]:
    """Find paragraphs of the shop's policies that hold any of these words."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(KNOWLEDGE.glob("*.md")))
    paragraphs = (paragraph for text in texts for paragraph in text.split("\n\n"))
    return [each for each in paragraphs if any(w in each.lower() for w in words.lower().split())]


@tool
def look_up_order(order_id: str) -> dict[str, object]:
    """What was bought, for how much, and when it arrived."""
    return ORDERS[order_id]


@tool(confirm=True)
def refund(order_id: str, request_id: str) -> str:
    """Pay an order back in full."""
    if ORDERS[order_id]["refunded"]:
        raise ValueError("It has been refunded before.")
    ORDERS[order_id]["refunded"] = True  # A payment service would be given request_id.
    return f"Refunded, with reference {request_id}."


def ask_the_clerk(proposal: Proposal) -> bool:
    return input(f"Allow {proposal.tool} {proposal.arguments}? [y/N] ").strip().lower() == "y"


support = Agent(
    "You answer a shop's customers. Check the policy and the order before you promise anything.",
    tools=[search_knowledge, look_up_order, refund],
)

if __name__ == "__main__":
    conversation = support.conversation(confirm=ask_the_clerk)
    print("How can I help?")
    for line in filter(str.strip, sys.stdin):
        print(conversation.say(line).value)

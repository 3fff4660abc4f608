"""A support assistant: it searches a folder, looks up an order, and refunds once you agree."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from publisher import Agent, Proposal, tool

KNOWLEDGE = Path(__file__).parent / "knowledge"
DATA = Path("support-data")
TABLES = """
CREATE TABLE IF NOT EXISTS orders (id PRIMARY KEY, item, paid, delivered);
CREATE TABLE IF NOT EXISTS refunds (request_id PRIMARY KEY, order_id UNIQUE, amount);
INSERT OR IGNORE INTO orders VALUES ('A1042', 'kettle', 39.9, '2026-03-02');
"""


def query(sql: str, *values: object) -> list[dict[str, object]]:
    """Run one statement on the shop's database, which is made on first use."""
    DATA.mkdir(mode=0o700, exist_ok=True)
    with closing(sqlite3.connect(DATA / "shop.db")) as shop, shop:
        shop.executescript(TABLES)
        shop.row_factory = sqlite3.Row
        return [dict(row) for row in shop.execute(sql, values)]


@tool
def search_knowledge(words: str) -> list[str]:
    """Find paragraphs of the shop's policies that hold any of these words."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(KNOWLEDGE.glob("*.md")))
    paragraphs = (paragraph for text in texts for paragraph in text.split("\n\n"))
    return [each for each in paragraphs if any(w in each.lower() for w in words.lower().split())]


@tool
def look_up_order(order_id: str) -> dict[str, object]:
    """What was bought, for how much, and when it arrived."""
    if not (orders := query("SELECT * FROM orders WHERE id = ?", order_id)):
        raise ValueError("There is no such order.")
    return orders[0] | {
        "refunded": bool(query("SELECT 1 FROM refunds WHERE order_id = ?", order_id))
    }


# Idempotent, because a request_id that has been paid is not paid again, as at a payment service.
@tool(confirm=True, idempotent=True)
def refund(order_id: str, request_id: str) -> str:
    """Pay an order back in full."""
    amount = look_up_order(order_id)["paid"]
    query("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?)", request_id, order_id, amount)
    if not query("SELECT 1 FROM refunds WHERE request_id = ?", request_id):
        raise ValueError("It has been refunded before.")
    return f"Refunded, with reference {request_id}."


def ask_the_clerk(proposal: Proposal) -> bool:
    return input(f"Allow {proposal.tool} {proposal.arguments}? [y/N] ").strip().lower() == "y"


support = Agent(
    "You answer a shop's customers. Check the policy and the order before you promise anything.",
    name="support",
    tools=[search_knowledge, look_up_order, refund],
)

if __name__ == "__main__":
    conversation = support.conversation(confirm=ask_the_clerk)
    print("How can I help?")
    for line in filter(str.strip, sys.stdin):
        print(conversation.say(line).value)

"""What a rule about meaning is given, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass

from publisher.checks.parties import Parties
from publisher.checks.statements import SourceStatements, Statement
from publisher.domain.text import Language


@dataclass(frozen=True)
class Claim:
    """A sentence of the article, with the source sentences that it may rest on."""

    text: str
    language: Language
    statements: Sequence[Statement]
    is_cited: bool  # If not, its statements are only those that look most like it.
    parties: Parties
    sources: SourceStatements


@dataclass(frozen=True)
class Difference:
    """Words of a claim that its source does not seem to say."""

    reason: str
    doubted: str
    statement: Statement

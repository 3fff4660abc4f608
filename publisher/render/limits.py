"""Limits on an article's Markdown, and a parser plugin that keeps the work in step with the text.

A strict parse raises `OverLimit`. Any other parse must give a tree, since the text may have been
stored before the limit was: it shows the part that would be costly to lay out as it was typed.
"""

import re
from dataclasses import dataclass
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_block import StateBlock, paragraph, table
from markdown_it.rules_core import StateCore, block
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from publisher.i18n import Msg, msg

MAX_CHARACTERS = 200_000
MAX_SENTENCES = 10_000  # a line that ends none counts as one
MAX_SENTENCE_CHARACTERS = 10_000  # each flag holds its whole sentence
MAX_FIELD_CHARACTERS = 20_000  # of the title, digest, tags and other front matter together
MAX_MARKS = 20_000
MAX_NESTING = 20
MAX_COLUMNS = 100
MAX_CELLS = 10_000
MAX_ADDRESS_CHARACTERS = 1_000_000  # a definition's count each time that it is used

# The parser reads ahead from each `[`, and from each line that starts a quotation.
_STEPS_PER_CHARACTER = 3
_STEPS_PER_LINE = 10
_SPARE_STEPS = 200
_MAX_PENDING = 1000  # characters

_SENTENCE_START = re.compile(r"(?:^|(?<=[\r\n。！？])|(?<=[.!?])[ \t])[ \t]*+[^\s。！？]")
_MARK = re.compile(r"[*_~`\[\]<&\\]")
_PLAIN = re.compile(r"(?:[^\n!*_~`\[\]<&\\]++|!(?!\[))++")
_OPEN_LINKS = re.compile(r"(?:\]\([^\s)\]]*+){6}")  # The parser reads each one's address anew.
_CONTAINERS = ("blockquote_open", "list_item_open")
_ARTICLE = msg("The article")
_TOO_MANY_OPEN = msg("{name} has a paragraph with too many brackets open at once.", name=_ARTICLE)
_TOO_DEEP = msg(
    "{name} nests its Markdown marks too deeply to read. The limit is {limit} levels.",
    name=_ARTICLE,
    limit=MAX_NESTING,
)


class OverLimit(ValueError):
    """An article is too long, or too costly to lay out. The message names the limit."""

    def __init__(self, message: Msg) -> None:
        super().__init__(message)
        self._message = message

    def describe(self, name: str) -> str:
        """Return the message with `name`, such as a file's, in place of "The article"."""
        return Msg(self._message.id, {**self._message.values, "name": name})


@dataclass
class ParseBudget:
    """The work that one parse may still do. The parser's rules find it in `env["budget"]`."""

    strict: bool = False
    nesting: int = MAX_NESTING
    cells: int = MAX_CELLS
    addresses: int = MAX_ADDRESS_CHARACTERS
    steps: int = 0

    def raise_if_strict(self, problem: Msg) -> None:
        """Raise `OverLimit` in a strict parse, and do nothing in any other."""
        if self.strict:
            raise OverLimit(problem)


def check_length(markdown: str) -> None:
    """Raise `OverLimit` if the Markdown has too many characters or sentences. Needs no parse."""
    if len(markdown) > MAX_CHARACTERS:
        raise OverLimit(
            msg(
                "{name} is longer than the limit of {limit:,} characters.",
                name=_ARTICLE,
                limit=MAX_CHARACTERS,
            )
        )
    if len(_SENTENCE_START.findall(markdown)) > MAX_SENTENCES:
        raise OverLimit(
            msg(
                "{name} has more than the limit of {limit:,} sentences and lines.",
                name=_ARTICLE,
                limit=MAX_SENTENCES,
            )
        )


def check_fields(fields: str) -> None:
    """Raise `OverLimit` if the title, digest and other front matter are too long together."""
    if len(fields) > MAX_FIELD_CHARACTERS:
        raise OverLimit(
            msg(
                "{name} has more than the limit of {limit:,} characters outside its body.",
                name=_ARTICLE,
                limit=MAX_FIELD_CHARACTERS,
            )
        )


def check_sentence(sentence: str) -> None:
    """Raise `OverLimit` if a sentence, heading or table row is too long."""
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        raise OverLimit(
            msg(
                "{name} has a sentence, heading or table row of {length:,} characters. "
                "The limit is {limit:,}.",
                name=_ARTICLE,
                length=len(sentence),
                limit=MAX_SENTENCE_CHARACTERS,
            )
        )


def limits_plugin(parser: MarkdownIt) -> None:
    """Make a markdown-it parser enforce the limits, and work in time linear in the text.

    Use it before any other plugin that changes an inline rule.
    """
    ends_a_block = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.at("table", _bounded_table_rule, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.before("table", "limits", _limit_block_rule, {"alt": ends_a_block})
    parser.core.ruler.at("block", _parse_blocks)
    parser.core.ruler.at("inline", _parse_inlines)
    parser.inline = _InlineParser()
    parser.inline.ruler.at("text", _plain_text_rule)
    parser.inline.ruler2.before("fragments_join", "join_text", _join_text_tokens)


def _parse_blocks(state: StateCore) -> None:
    """Parse the blocks; past the budget, raise if strict, or parse again as flat paragraphs."""
    budget: ParseBudget = state.env["budget"]
    budget.steps = _SPARE_STEPS + _STEPS_PER_LINE * state.src.count("\n")
    try:
        block(state)
    except OverLimit:
        if budget.strict:
            raise
        state.tokens.clear()
        budget.nesting = 0
        block(state)


def _limit_block_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Count look-ahead steps, and parse a block that is nested too deeply as a paragraph."""
    budget: ParseBudget = state.env["budget"]
    if silent:
        budget.steps -= 1
        if budget.steps < 0 < budget.nesting:
            raise OverLimit(
                msg("{name} has too many lines of a quotation without their `>`.", name=_ARTICLE)
            )
        return False
    # Past its own limit on nesting, the parser would drop the text without a word.
    if budget.nesting and _nesting_depth(state) <= budget.nesting:
        return False
    budget.raise_if_strict(_TOO_DEEP)
    return paragraph(state, line, end, silent)


def _nesting_depth(state: StateBlock) -> int:
    """Count the open quotations and list items. A list takes two of the parser's levels."""
    kinds = state.env.setdefault("containers", {})
    for token in reversed(state.tokens):
        if token.nesting != 1:
            break
        kinds[token.level] = token.type
    return sum(kinds.get(level) in _CONTAINERS for level in range(state.level))


def _bounded_table_rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parse a table within the limits on columns and cells.

    Short rows are filled up with empty cells, so a few characters can make a great many.
    """
    if not table(state, line, end, True):
        return False
    budget: ParseBudget = state.env["budget"]
    columns = len(re.findall("-+", state.src[state.bMarks[line + 1] : state.eMarks[line + 1]]))
    if columns > MAX_COLUMNS:
        budget.raise_if_strict(
            msg(
                "{name} has a table of {columns:,} columns. The limit is {limit}.",
                name=_ARTICLE,
                columns=columns,
                limit=MAX_COLUMNS,
            )
        )
        return False
    if silent or budget.cells < 0:
        return budget.cells >= 0
    table(state, line, min(end, line + 2 + budget.cells // columns), False)
    budget.cells -= columns * (state.line - line - 1)
    if budget.cells < 0:
        budget.raise_if_strict(
            msg(
                "{name} has more than the limit of {limit:,} table cells.",
                name=_ARTICLE,
                limit=MAX_CELLS,
            )
        )
    return True


def _parse_inlines(state: StateCore) -> None:
    """Parse each block's inline markup; past the budget, raise if strict, or keep it as text."""
    budget: ParseBudget = state.env["budget"]
    passages = [token for token in state.tokens if token.type == "inline"]
    if budget.strict:
        marks = sum(len(_MARK.findall(passage.content)) for passage in passages)
        if marks + sum(token.type in _CONTAINERS for token in state.tokens) > MAX_MARKS:
            raise OverLimit(
                msg(
                    "{name} has more than the limit of {limit:,} Markdown marks.",
                    name=_ARTICLE,
                    limit=MAX_MARKS,
                )
            )
    for passage in passages:
        budget.steps = _SPARE_STEPS + _STEPS_PER_CHARACTER * len(passage.content)
        try:
            passage.children = state.md.inline.parse(passage.content, state.md, state.env, [])
        except OverLimit:
            if budget.strict:
                raise
            passage.children = [Token("text", "", 0, content=passage.content)]


class _InlineParser(ParserInline):
    """An inline parser that charges its work to the parse's budget."""

    def skipToken(self, state: StateInline) -> None:
        _spend_steps(state.env["budget"], 1)
        super().skipToken(state)

    def parse(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> list[Token]:
        """Parse inline markup; raise `OverLimit` on too much work, nesting or link text.

        It is called again for an image's alt text, which may hold another image.
        """
        budget: ParseBudget = env["budget"]
        _spend_steps(budget, len(src))
        if _OPEN_LINKS.search(src):
            raise OverLimit(_TOO_MANY_OPEN)
        for token in super().parse(src, md, env, tokens):
            if token.level > MAX_NESTING:
                raise OverLimit(_TOO_DEEP)
            if token.attrs:
                budget.addresses -= sum(len(str(value)) for value in token.attrs.values())
                if budget.addresses < 0:
                    raise OverLimit(
                        msg(
                            "{name} has more than the limit of {limit:,} characters of addresses.",
                            name=_ARTICLE,
                            limit=MAX_ADDRESS_CHARACTERS,
                        )
                    )
        return tokens


def _spend_steps(budget: ParseBudget, steps: int) -> None:
    """Deduct steps from the budget, and raise `OverLimit` when it runs out."""
    budget.steps -= steps
    if budget.steps < 0:
        raise OverLimit(_TOO_MANY_OPEN)


def _plain_text_rule(state: StateInline, silent: bool) -> bool:
    """Consume a run of text up to the next Markdown mark.

    The library's rule stops at all punctuation, and each stop copies the text so far.
    """
    found = _PLAIN.match(state.src, state.pos, state.posMax)
    if not silent and len(state.pending) > _MAX_PENDING and state.src[state.pos] != "\n":
        state.pushPending()  # Not at a line's end, whose rule looks there for two spaces.
    if not found:
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _join_text_tokens(state: StateInline) -> None:
    """Merge adjacent text tokens in one pass.

    The library joins unused marks two at a time, and keeps each of the partial results.
    """
    joined: list[Token] = []
    for is_text, group in groupby(state.tokens, lambda token: token.type == "text"):
        run = list(group)
        if is_text:
            run[-1].content = "".join(token.content for token in run)
        joined += run[-1:] if is_text else run
    state.tokens[:] = joined

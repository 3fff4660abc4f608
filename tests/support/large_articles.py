"""Articles of about `size` characters that were once, or could be, slow. All are model-written."""

import random
from itertools import count, cycle

from publisher.render.limits import MAX_CHARACTERS


def repeat_to_size(pieces, size=MAX_CHARACTERS, start="", end="\n"):
    """Join as many of the pieces as fit. A string is repeated, with {n} counting up."""
    if isinstance(pieces, str):
        pieces = map(pieces.replace, cycle(["{n}"]), map(str, count(1)))
    kept, room = [start], size - len(start) - len(end)
    for piece in pieces:
        if (room := room - len(piece)) < 0:
            break
        kept.append(piece)
    return "".join(kept) + end


def table_head(columns):
    """Write the first two lines of a Markdown table."""
    return "|" + "h|" * columns + "\n|" + "-|" * columns + "\n"


def table_of_figures(size, seed=0, cell="{:,}", highest=999_999):
    """Write a table of random figures, of about `size` characters."""
    chance = random.Random(seed)

    def row(_):
        return "| " + " | ".join(cell.format(chance.randint(1, highest)) for _ in range(8)) + " |\n"

    return repeat_to_size(map(row, count()), size, table_head(8))


def ordinary_article(size, language, seed=0):
    """A news report: headings, figures, names, quotations, links, lists and small tables."""
    chance = random.Random(seed)

    def word():
        if language == "zh":
            return "".join(chr(0x4E00 + int(3000 * chance.random() ** 3)) for _ in range(2))
        drawn = random.Random(int(20_000 * chance.random() ** 4))
        return "".join(drawn.choices("etaoinshrdlucmp", k=drawn.randint(3, 9))) + " "

    def section(number):
        text = _SECTIONS[language].replace("{n}", str(number))
        for blank, fill in {
            "{words}": lambda: "".join(word() for _ in range(chance.randint(3, 8))).strip(),
            "{name}": lambda: "".join(chance.choices("aeioulmnrst", k=6)).title(),
            "{figure}": lambda: str(chance.randint(11, 9999)),
        }.items():
            first, *rest = text.split(blank)
            text = first + "".join(fill() + part for part in rest)
        return text

    return repeat_to_size(map(section, count(1)), size)


_TABLE = "| {words} | {words} |\n|---|---|\n| {name} | {figure} |\n| {name} | {figure} |\n\n"
_SECTIONS = {
    "en": "## The {words}\n\nThe firm {name} {words} for ${figure} million, and {words}. It has "
    "{figure} users that {words}. “We {words},” said {name}.\n\nIn March the **{words}** was "
    "[{words}](https://news.example/{n}).\n\n- The {words}.\n- A {words}.\n\n" + _TABLE,
    "zh": "## {words}\n\n{name} {words} {figure} 万元，{words}。{words} {figure} 名用户{words}。"
    "他说：“{words}。”\n\n今年 3 月，**{words}**[{words}](https://news.example/{n})。\n\n"
    "- {words}。\n- {words}。\n\n" + _TABLE,
}


def _repeating(piece, start="", end="\n", share=1.0):
    """A `share` keeps the article just within the limits on marks, cells and lines."""
    return lambda size: repeat_to_size(piece, int(size * share), start, end)


def _in_paragraphs(piece, start="", end="", share=1.0):
    """Sentences as long as they may be, so that the limit on one does not refuse the article."""
    return lambda size: repeat_to_size(
        repeat_to_size(piece, min(size // 10, 9000), start, end + "\n\n"), int(size * share)
    )


def _code(language, piece, each=MAX_CHARACTERS):
    def article(size):
        return repeat_to_size(
            repeat_to_size(piece, min(size - 1, each), f"```{language}\n", "\n```\n"), size
        )

    return article


_WORDS = " and some more words"
LARGE_ARTICLES = {
    "Chinese report": lambda size: ordinary_article(size, "zh"),
    "English report": lambda size: ordinary_article(size, "en"),
    "open emphasis": _repeating("*a "),
    "312 columns": lambda size: table_head(312) + "|a|\n" * (size // 200),
    "table of figures": lambda size: table_of_figures(size // 2),
    "longer table of figures": table_of_figures,
    "open brackets": _repeating("["),
    "open emphasis, few": _in_paragraphs("*a b c ", share=0.68),
    "closing emphasis": _in_paragraphs("a b c_ ", share=0.68),
    "nested emphasis": lambda size: "*a **b " * (size // 40) + "c" + " b** a*" * (size // 40),
    "strikethrough": _in_paragraphs("~~a" + _WORDS),
    "backticks": lambda size: repeat_to_size(("`" * n + " a " for n in count(1)), size),
    "open brackets, few": _in_paragraphs("[a" + _WORDS),
    "open links": _in_paragraphs("[a](b" + "c" * 9),
    "open pictures": _in_paragraphs("![a](bcdefgh ", share=0.63),
    "open tags": _in_paragraphs("<img a ", share=0.68),
    "entities": _in_paragraphs("&amp; &a b ", share=0.53),
    "nested quotations": _repeating("> ", end="a\n"),
    "nested lists": lambda size: repeat_to_size((f"{'  ' * n}- a\n" for n in count()), size),
    "deep lists": _repeating("- " * 19 + "a" + _WORDS * 3 + "\n", share=0.5),
    "lazy quotation": _repeating("And some more words.\n", "> " * 19),
    "short rows": lambda size: table_head(100) + "|a|\n" * (size // 40),
    "full table": _repeating("| word {n} " * 100 + "|\n", table_head(100), share=0.45),
    "small tables": _repeating("| head {n} | other |\n|-|-|\n| a | b |\n\n", share=0.48),
    "long list": _repeating("- An item {n}\n", share=0.7),
    "headings": _repeating("## A heading {n}\n", share=0.85),
    "blank lines": _repeating("\n", "a", "a\n"),
    "spaces": _repeating(" ", "a", "a\n"),
    "spaces in a picture": _in_paragraphs(" ", "![a](b", "c"),
    "long word": _in_paragraphs("a"),
    "long number": _in_paragraphs("1"),
    "Chinese numerals": _in_paragraphs("一二三万"),
    "one sentence": _repeating("word{n} "),
    "one paragraph": _repeating("A sentence {n}. ", share=0.8),
    "shortest sentences": _repeating("好。"),
    "one sentence again": _repeating("Acme sold 12 cars.\n\n"),
    "figures in a row": _in_paragraphs("{n} "),
    "small figures": lambda size: table_of_figures(
        size, cell="{} kg of iron ore a day", highest=900
    ),
    "dates": _repeating("In 2021-03-05, {n} left. "),
    "versions": _repeating("Python 3.{n} is out. "),
    "names": _repeating("We met AcmeCorp{n}x there. "),
    "quotations": _repeating("Of “red fox w{n} ran” we know. "),
    "open quotations": _in_paragraphs("“a ‘b 《c 「d "),
    "citations": _repeating("So it is [S1.{n}]. ", share=0.95),
    "links": _repeating("See [a](https://news.example/{n}). "),
    "addresses": _in_paragraphs("https://a.example/{n}中"),
    "definitions": _repeating("[d{n}]: https://news.example/{n}\n", "a\n\n"),
    "defined links": _repeating(
        "See [a][d{n}].\n", end="\n[d1]: https://news.example/1\n", share=0.38
    ),
    "one long address": _repeating(
        "See [d]. ", f"[d]: https://news.example/{'a' * 900}\n\n", share=0.4
    ),
    "pictures": _repeating("![a picture](p{n}.png)\n\n"),
    "placeholders": _repeating("TODO: call 138{n}0000.\n\n"),
    "front matter": _repeating("key{n}: [a, b]\n", "---\n", "---\na\n"),
    "open front matter": _repeating(" \n", "---\n", "a\n"),
    "tags": _repeating("t{n}, ", "---\ntags: [", "]\n---\na\n"),
    "long title": _repeating("标题", "# ", "\n\na\n"),
    "code": _code("python", "total = price(1) + other(2)\n"),
    "code on one line": _code("c", "a "),
    "code, open strings": _code("js", "/* '", 9000),
    "YAML samples": _code("yaml", "- [alpha, {beta: gamma}]\n", 40_000),
    "unknown languages": _repeating("```language{n}\na\n```\n", share=0.38),
}

"""Finds the quotation marks in a sentence."""

import re

from publisher.checks.sentences import Sentence

# A speech of several paragraphs closes its marks only in the last.
# A straight mark after a digit is inches, as in 27" screen.
QUOTED = re.compile(
    r"“[^“”]{1,2000}+(?:”|$)|「[^「」]{1,2000}+」|『[^『』]{1,2000}+』|＂[^＂]{1,2000}+＂"
    r"|(?<![0-9])\"[^\"]{1,2000}+\""
    r"|(?<![A-Za-z0-9])‘(?:[^‘’]|(?<=[A-Za-z])’(?=[a-z])){1,2000}+’"
)
GAP = "\ufffc"  # stands where words were taken out


def own_words(sentence: Sentence) -> str:
    """Return the sentence's text with each quotation replaced by `GAP`; "" for a block quote."""
    return "" if sentence.place == "quotation" else QUOTED.sub(GAP, sentence.text)

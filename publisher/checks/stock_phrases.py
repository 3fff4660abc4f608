"""Flags a chatbot's remarks to its user, and clichés."""

import re
from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.checks.quotation_marks import own_words
from publisher.domain.flags import Flag

_CHATTER = re.compile(
    r"\bas an (?:AI(?: language model| assistant| model)?(?=,| I\b)|AI language model)"
    r"|\bas a (?:large )?language model(?=,| I\b)|\bI hope (?:this|that) helps"
    r"|\bmy (?:last )?(?:knowledge|training) (?:cut-?off|update)"
    r"|\bI(?:['’]m| am) sorry,? but I can|\bI (?:cannot|can['’]t) (?:assist|browse|fulfil)"
    r"|^(?:sure|certainly|of course)[,!.]? here(?:['’]s| is| are)|^(?:sure|certainly)!$"
    r"|^here(?:['’]s| is) (?:the|your|an?) (?:\w+ )?(?:article|draft|blog post)(?=:| you| based)"
    r"|\blet me know if you(?:['’]d| would)? (?:like|need|want)|^would you like me to"
    r"|作为(?:一[个名款])? ?(?:AI|人工智能|大?语言模型) ?(?:语言模型|助手|模型)?[，,]? ?我(?!们|国)"
    r"|希望[^，。！？]{0,12}对[你您]有所?帮助|我的(?:知识|训练数据)(?:截止|截至)"
    r"|^(?:好的|当然可以|当然)[，,！!] ?(?:以下|下面|这)是|以下是(?:我)?(?:为[你您]|根据[你您])"
    r"|抱歉[，,] ?我(?:无法|不能)|如果?[你您]?(?:还)?需要[^。！？]{0,20}(?:请随时告诉我|我可以)",
    re.IGNORECASE,
)
_CLICHE = re.compile(
    r"\bin today['’]s (?:fast-paced|digital|ever-changing|rapidly \w+) (?:world|age|landscape)"
    r"|\bever-(?:evolving|changing) (?:landscape|world)|\brich tapestry|\blet['’]s delve into"
    r"|\bstands? as a testament to|\bonly time will tell|\bunlock the (?:full )?power of"
    r"|在(?:当今|这个)[^，。]{0,10}(?:飞速发展|快速发展|日新月异|信息爆炸|瞬息万变|快节奏)的"
    r"(?:时代|社会|世界)|让我们拭目以待|随着科技的(?:飞速|不断|快速)发展|在时代的浪潮中",
    re.IGNORECASE,
)
_REASONS = {
    _CHATTER: "is a chatbot's remark to its user, not part of an article.",
    _CLICHE: "is a worn phrase that tells the reader nothing.",
}


def stock_phrases(subject: CheckInput) -> Iterator[Flag]:
    """Flag each chatbot remark, such as "I hope this helps", and cliché outside quotations."""
    for sentence in subject.sentences:
        text = own_words(sentence)
        for pattern, reason in _REASONS.items():
            for found in pattern.finditer(text):
                yield Flag("stock_phrase", sentence.raw, f"“{found[0]}” {reason}", found[0])

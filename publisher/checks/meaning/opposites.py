"""Finds a sentence that says the opposite of its source: "rose" for "fell", or a lost "not"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from publisher.checks.meaning.claim import Claim, Difference
from publisher.checks.statements import (
    Statement,
    find_closest,
    find_figures,
    find_shared,
    find_terms,
    is_figure,
    split_clauses,
    weigh,
)
from publisher.i18n import msg


@dataclass(frozen=True)
class _Axis:
    """Two opposite meanings, each with its words in both languages."""

    poles: tuple[re.Pattern[str], ...]
    is_common: bool  # Its words are said of many things, so the very clause must be found.


def _compile_axis(*poles: str, is_common: bool = False) -> _Axis:
    """Build an axis from each pole's patterns, which are separated by spaces."""
    patterns = (
        "|".join(
            rf"\b{word.replace('_', ' ')}\b" if word.isascii() else word for word in pole.split()
        )
        for pole in poles
    )
    return _Axis(tuple(re.compile(each, re.IGNORECASE | re.ASCII) for each in patterns), is_common)


_AXES = (
    _compile_axis(
        r"""rose ris(?:e[sn]?|ing) gr[eo]w(?:s|n|th|ing)? increas\w+ climb\w* jump\w*
        surg(?:e.?|ing) soar\w* gain\w* rais\w+ boost\w* expand\w* up(?=_(?:\W?\d|by|from))
        higher more(?!_than) hik\w+ doubl\w+ strengthen\w* improv\w+ widen\w* extend\w*
        balloon\w* add(?:s|ed|ing)? 加[薪价息] 增[长加多至幅产] 上[涨升调扬] 提[高升价]
        [攀回飙]升 涨 扩[大张] 走[高强] 高[于出] 升至 延长 多[了出] [多高增快](?=\s?\d) 加[快速]
        改善 增强 转[增正涨]""",
        r"""f[ae]ll(?:s|en|ing)? drop\w* declin(?!\w+_to_[a-z])\w+ decreas\w+ shr[aiu]nk\w*
        slid\w* slip\w* plung\w+ tumbl\w+ slump\w* s[au]nk cut\w* reduc\w+ lower\w*
        down(?=_(?:\W?\d|by|from|to)) less(?!_than) fewer weaken\w* worsen\w* narrow\w*
        slash\w* halved shorten\w* (?<=%_)off discount\w* lost dip\w* dwindl\w+
        (?<=went_)down 下[降跌滑调行]
        减[少产至弱] 降(?![落临水雨雪]) 回落 跌 缩[小减水短] 萎缩 收[窄缩] 走[低弱] 低于 少了
        [少低减慢](?=\s?\d) 削减 放缓 负增长 恶化""",
        is_common=True,
    ),
    _compile_axis(
        r"""higher(?=(?:_\w+){0,3}_than) above exceed\w* (?:more|greater)_\w*_?than(?!_\W?\d)
        高于 高出 多于 超出 大于 [多高]得多""",
        r"""lower(?=(?:_\w+){0,3}_than) below (?:less|fewer)_\w*_?than(?!_\W?\d) 低于 少于
        不及 小于 [少低]得多""",
    ),
    _compile_axis(
        "highest largest biggest greatest 最[高大多] 新高", "lowest smallest fewest 最[低小少] 新低"
    ),
    _compile_axis(r"larger bigger heavier 更[大重] 较大", r"smaller lighter 更[小轻] 较小"),
    _compile_axis(
        r"faster fastest quick\w* accelerat\w+ spe\w+_up 加[快速] 更快 快于 提速",
        r"slow\w* 放[缓慢] 更慢 慢于 减[速慢] 趋缓",
    ),
    _compile_axis(
        r"(?:earlier|sooner)_than ahead_of_schedule (?:brought|moved)_(?:forward|up) 提前 早于",
        r"later_than delay\w* postpon\w+ push\w+_back 推迟 延[期迟后] 晚于",
    ),
    _compile_axis(
        r"cheap\w* less_expensive 便宜 造价低", r"dearer pricier more_expensive 更贵 昂贵"
    ),
    _compile_axis(r"longer 更长 延长 周期长", r"shorter 更短 缩短 周期短"),
    _compile_axis(
        r"stronger strengthen\w* 增强 走强 更强", r"weaker weaken\w* 减弱 走弱 更弱 削弱"
    ),
    _compile_axis(
        r"better improv\w+ 改善 好转 向好 优于", r"worse\w* deteriorat\w+ 恶化 变差 逊于"
    ),
    _compile_axis(r"easier simpler 更容易 简化", r"harder more_difficult 更难"),
    _compile_axis(
        r"confirm\w* admit\w* acknowledg\w+ conced\w+ 证实 确认 承认", r"den(?:y|ie[sd]) 否认 辟谣"
    ),
    _compile_axis(
        r"approv\w+ accept\w* agree[sd]? backed support(?:s|ed)? 批准 同意 接受 支持 赞成 获批",
        r"reject\w* refus\w+ oppos(?:e[sd]?|ing) turned_down veto\w* 拒绝 否决 反对 驳回",
    ),
    _compile_axis(
        r"prais\w+ acclaim\w* well.received welcomed 表扬 称赞 好评 赞[许扬赏] 热捧",
        r"critici[sz]\w+ panned poorly.rec\w+ condemn\w* 批评 差评 谴责 冷遇",
    ),
    _compile_axis(r"profit\w* 盈利 获利 利润 赚", r"loss(?:es)? 亏"),
    _compile_axis(r"surplus 顺差 盈余", r"deficit 逆差 赤字"),
    _compile_axis(r"succe\w+ 成功", r"fail\w* flop\w* 失败 失利"),
    _compile_axis(r"w[io]ns? 获胜 胜诉 赢", r"los(?:es?|t) 落败 败诉 输[了给掉]"),
    _compile_axis(
        r"allow\w* permit\w* 允许 准许 鼓励", r"ban(?:s|ned)? prohibit\w* forb[aid]\w+ 禁止"
    ),
    _compile_axis(r"tighten\w* stricter 收紧", r"loosen\w* relax\w* eas(?:ed|ing) 放[宽松]"),
    _compile_axis(r"optimis\w+ 乐观 看好", r"pessimis\w+ 悲观 看空"),
    _compile_axis(r"exports? 出口", r"imports? 进口", is_common=True),
    _compile_axis(r"year.on.year 同比 [去上]年同期", r"month.on.month 环比 上月", is_common=True),
    _compile_axis(
        r"(?:a|per|each|every)_month monthly 每个?月 月[均费薪]",
        r"(?:a|per|each|every)_year annual\w* yearly 每年 年[均费薪]",
        r"(?:a|per|each|every)_day daily 每[天日] 日均",
        is_common=True,
    ),
    _compile_axis(r"mandatory compulsory 强制", r"optional voluntar\w+ 自愿 可选"),
    _compile_axis(r"permanent\w* 永久", r"temporar\w+ 暂时 临时"),
    _compile_axis(r"majority 多数 大部分", r"minority 少数 小部分"),
    _compile_axis(r"unanimous\w* universally 一致", r"mixed divided 褒贬不一 分歧"),
    _compile_axis(r"reliabl[ey] dependable (?<!不)可靠", r"unreliable hit.or.miss erratic patchy"),
    _compile_axis(r"common(?:ly)? frequent\w* often 常见 经常 频繁", r"rare\w* seldom 罕见 很少"),
    _compile_axis(r"ample abundant plent\w+ 充[足裕] 过剩", r"scarc\w+ shortages? 短缺 紧缺 匮乏"),
    _compile_axis(r"safer? 更安全", r"dangerous unsafe riskier 危险"),
    _compile_axis(r"legal(?:ly)? lawful 合法", r"illegal\w* unlawful 非法 违法"),
    _compile_axis(r"guilty convicted 有罪", r"acquitted innocent 无罪"),
    _compile_axis(r"hir(?:e[sd]?|ing) 招聘 扩招", r"la(?:y|id|ying)_off layoffs? fired 裁员 解雇"),
    _compile_axis(r"resum\w+ restart\w* 恢复 重启", r"suspend\w* halt\w* paus\w+ 暂停 叫停 中止"),
    _compile_axis(r"thicker 更厚", r"thinner slimmer 更薄"),
    _compile_axis(r"louder noisier 更吵", r"quieter 更安静"),
    _compile_axis(r"warmer hotter 偏[暖热] 升温", r"colder cooler 偏[冷凉] 降温"),
    _compile_axis(r"older oldest 更年长", r"younger youngest 更年轻"),
    _compile_axis(r"inflows? 流入", r"outflows? 流出", is_common=True),
    _compile_axis(r"indoors? 室内", r"outdoors? 室外 户外"),
    _compile_axis(r"north\w* 北[极部方]", r"south\w* 南[极部方]"),
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|none|without|cannot|unable|yet to|hardly|barely|unclear"
    r"|(?:declin|refus|fail)\w+ to|den(?:y|ie[sd])|lack\w*|un\w+ed|little|few|ruled out)\b|n['’]t\b"
    r"|不(?![少断仅但过同久错])|没|未(?!来)|无(?![线人论])|并非|否|拒绝|难以|缺",
    re.IGNORECASE,
)
# A plain denial, and the word that it denies.
_DENIAL = re.compile(
    r"(?:\b(?:not|never|(?:declined|refused|failed|yet) to|no longer|[Nn]o(?= [a-z]))|n['’]t)"
    r"(?: (?:yet|be|been|have|\w+ly))* (?!only|just|until)([a-z]{3,})"
    r"|(?:[尚并还暂从]未|没有|不会|不再|无法|未能|不能|并不|不予|未(?![来能]))(?:直接|正式|对外)?(\w\w)"
)
_FLAT_DENIAL = re.compile(
    r"\b(?:not(?! only| just| until)|never|cannot|no(?= [a-z]))\b|\b[a-z]+n['’]t\b"
    r"|[尚并还暂从均]未|没有|不[会再能予在含]|无法|未能|并不|并非|不包括|不支持"
)
# Words whose sense a faithful sentence may give with a "not".
_IMPLIED_DENIAL = re.compile(
    r"\b(?:only|instead|rather|still|remain\w*|until|free|unl\w+|un\w+(?:able|n)|\w+less"
    r"|stop\w*|end(?:s|ed)?|ban(?:s|ned)?|drop\w*|remov\w+|miss(?:e[sd]|ing)?|avoid\w*|prevent\w*"
    r"|reject\w*|doubt\w*|nothing|nobody|hard|difficult|too|same|away|forgo\w*|whether|if|less"
    r"|lost|keep\w*|kept|block\w*|halt\w*|cancel\w*)\b"
    r"|[仅只仍免难停禁少]|非(?!常)|取消|放弃|避|拒",
    re.IGNORECASE,
)
_MIN_SHARED = 2  # by `weigh`, for two clauses to be about the same thing


def find_opposite(claim: Claim) -> Iterator[Difference]:
    """Find each word whose opposite stands where the source speaks of the same thing."""
    for clause in split_clauses(claim.text):
        for axis in _AXES:
            used = [(pole, found) for pole in axis.poles if (found := pole.search(clause))]
            if len(used) != 1 or _NEGATION.search(used[0][0].sub(" ", clause)):
                continue
            [(pole, word)] = used
            places = _find_counterparts(pole.sub(" ", clause), axis, claim)
            if any(pole.search(text) for text, _ in places):
                continue
            for text, statement in places:
                other = next(filter(None, (each.search(text) for each in axis.poles)), None)
                if other and not _NEGATION.search(text.replace(other[0], " ")):
                    if not find_figures(clause) and _both_contrast(axis, claim, statement):
                        continue
                    reason = msg(
                        "It says “{words}” where the source says “{other}”.",
                        words=word[0],
                        other=other[0],
                    )
                    yield Difference(reason, word[0], statement)


def _both_contrast(axis: _Axis, claim: Claim, statement: Statement) -> bool:
    """Tell whether a sentence and its source each go both ways, as in "pay fell as it grew"."""
    texts = (claim.text, statement.text)
    return all(sum(bool(pole.search(text)) for pole in axis.poles) > 1 for text in texts)


def _find_counterparts(clause: str, axis: _Axis, claim: Claim) -> list[tuple[str, Statement]]:
    """List the source's clauses that may speak of the same thing, as narrowly as can be told."""
    terms = find_terms(clause)
    clauses = [(text, each) for each in claim.statements for text in split_clauses(each.text)]
    same_figure = [pair for pair in clauses if any(map(is_figure, terms & find_terms(pair[0])))]
    scores = [weigh(find_shared(clause, text)) for text, _ in clauses]
    best = max(scores, default=0)
    if _has_axis(same_figure, axis):
        fitting = [pair for pair in same_figure if weigh(find_shared(clause, pair[0])) == best]
        return fitting or same_figure
    alike = [pair for pair, score in zip(clauses, scores, strict=True) if score >= 0.75 * best]
    if best >= _MIN_SHARED and _has_axis(alike, axis) and not same_figure:
        return alike
    closest = find_closest(claim.text, claim.statements)
    is_close = closest and weigh(find_shared(claim.text, closest[0].text)) >= 1.5 * _MIN_SHARED
    if axis.is_common:
        is_traced = is_close and (same_figure or best >= _MIN_SHARED / 2)
        return [pair for pair in clauses if pair[1] in closest] if is_traced else []
    return clauses if claim.is_cited or is_close else []


def _has_axis(clauses: Sequence[tuple[str, Statement]], axis: _Axis) -> bool:
    return any(pole.search(text) for text, _ in clauses for pole in axis.poles)


def find_negation(claim: Claim) -> Iterator[Difference]:
    """Find a word that only one of a sentence and its closest source sentence denies."""
    closest = find_closest(claim.text, claim.statements)
    if not closest or weigh(find_shared(claim.text, closest[0].text)) < 1.5 * _MIN_SHARED:
        return
    source = closest[0]
    if not _NEGATION.search(claim.text):
        for found in _find_denied(source.text, claim.text):
            word = find_terms(found[1] or found[2])
            if not any(word & each.terms for each in closest[1:]):
                reason = msg("The source says “{words}”, and this does not.", words=found[0])
                yield Difference(reason, "", source)
    elif not any(_NEGATION.search(each.text) for each in closest):
        for found in _find_denied(claim.text, source.text):
            reason = msg("It says “{words}”, and the source denies no such thing.", words=found[0])
            yield Difference(reason, found[0], source)


def find_turned_clause(claim: Claim) -> Iterator[Difference]:
    """Find a clause that only one side denies, even if it is reworded or translated."""
    closest = find_closest(claim.text, claim.statements, margin=0.5)
    if not claim.is_cited or not closest:
        return
    source = closest[0]
    if weigh(find_shared(claim.text, source.text)) < 1.5 * _MIN_SHARED:
        return
    if not _may_deny(claim.text):
        others = [each.text for each in closest[1:]]
        for words in _list_denials(source.text, claim.text, others):
            reason = msg("The source says “{words}”, and this does not.", words=words)
            yield Difference(reason, "", source)
    elif not any(_may_deny(each.text) for each in claim.statements):
        for words in _list_denials(claim.text, source.text, []):
            reason = msg("It says “{words}”, and the source denies no such thing.", words=words)
            yield Difference(reason, words, source)


def _may_deny(text: str) -> bool:
    return bool(_NEGATION.search(text) or _IMPLIED_DENIAL.search(text))


def _list_denials(text: str, other: str, affirming: Sequence[str]) -> Iterator[str]:
    """Yield each denial whose matter the other text has, and can have from nowhere else."""
    for clause in split_clauses(text):
        if found := _FLAT_DENIAL.search(clause):
            denied = clause[found.start() :]
            rest = " ".join([text.replace(denied, " "), *affirming])
            shared = weigh(find_shared(denied, other) - find_shared(rest, other))
            if shared >= max(1, weigh(find_terms(denied)) / 4):
                yield denied


def _find_denied(text: str, other: str) -> Iterator[re.Match[str]]:
    """Yield each denial of a word that the other text has, unless the text also affirms it."""
    affirmed = find_terms(_DENIAL.sub(" ", text))
    for found in _DENIAL.finditer(text):
        if (find_terms(found[1] or found[2]) - affirmed) & find_terms(other):
            yield found

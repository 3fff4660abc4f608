"""Units and currencies in both languages, and the words that count things."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    """A unit of measurement; `size` and `zero` convert it to its measure's base unit."""

    measure: str  # units of one measure convert into each other; each currency is its own
    size: float = 1
    zero: float = 0


PERCENT = Unit("percent")
TIMES = Unit("times")
RANK = Unit("rank")

_DAY = 86_400
YEAR = Unit("duration", 365 * _DAY)
# An English name also stands for its plural, and for its spelling with a hyphen or no space.
_SIZES: dict[str, dict[float, str]] = {
    "percent": {1: "%,percent,per cent,pct", 0.1: "‰"},
    "points": {1: "个百分点,百分点,percentage point,pp", 0.01: "个基点,基点,basis point,bp"},
    "times": {1: "倍,x,×,fold"},
    "dollar": {1: "美元,美金,dollar,us dollar,u.s. dollar,usd,buck", 0.01: "美分,cent"},
    "yuan": {1: "元,块钱,元人民币,人民币,yuan,chinese yuan,rmb,cny,renminbi"},
    "euro": {1: "欧元,euro,eur"},
    "sterling": {1: "英镑,gbp,pounds sterling"},
    "yen": {1: "日元,日圆,yen,japanese yen,jpy"},
    "won": {1: "韩元,krw,korean won"},
    "hkd": {1: "港元,港币,hkd,hong kong dollar"},
    "twd": {1: "新台币,台币,元新台币,twd,taiwan dollar"},
    "aud": {1: "澳元,aud,australian dollar"},
    "cad": {1: "加元,cad,canadian dollar"},
    "sgd": {1: "新元,新加坡元,sgd,singapore dollar"},
    "rupee": {1: "卢比,rupee,inr"},
    "rouble": {1: "卢布,rouble,ruble"},
    "franc": {1: "法郎,瑞士法郎,瑞郎,franc,swiss franc,chf"},
    "length": {
        1e-9: "纳米,nm,nanometer,nanometre",
        1e-6: "微米,μm,micron,micrometer,micrometre",
        1e-3: "毫米,mm,millimeter,millimetre",
        1e-2: "厘米,公分,cm,centimeter,centimetre",
        0.0254: "英寸,寸,吋,inch,inches",
        0.3048: "英尺,foot,feet,ft",
        1: "米,meter,metre",
        1000: "公里,千米,km,kilometer,kilometre,km/h,kph",
        1609.344: "英里,mile,mph",
        1852: "海里,nautical mile",
        9.4607e15: "光年,light year",
    },
    "area": {
        1: "平方米,平米,㎡,m²,square meter,square metre,sqm",
        0.092903: "平方英尺,square foot,square feet,sq ft",
        2000 / 3: "亩",
        4046.86: "英亩,acre",
        1e4: "公顷,hectare",
        1e6: "平方公里,平方千米,km²,square kilometer,square kilometre,sq km",
        2.58999e6: "平方英里,square mile",
    },
    "volume": {
        1e-3: "毫升,ml,milliliter,millilitre",
        1: "升,公升,liter,litre",
        3.78541: "加仑,gallon",
        1000: "立方米,cubic meter,cubic metre",
    },
    "mass": {
        1e-6: "毫克,mg,milligram",
        1e-3: "克,gram",
        0.0283495: "盎司,ounce,oz",
        0.453592: "磅,lb",
        0.5: "斤",
        1: "公斤,千克,kg,kilogram,kilo",
        1000: "吨,ton,tonne,metric ton",
    },
    "duration": {
        1e-3: "毫秒,ms,millisecond",
        1: "秒,秒钟,second,sec",
        60: "分钟,minute,min",
        3600: "小时,个小时,个钟头,hour,hr",
        _DAY: "天,日,个工作日,个交易日,day,working day,business day,trading day",
        7 * _DAY: "周,星期,个星期,week",
        365 / 12 * _DAY: "个月,month",
        365 / 4 * _DAY: "个季度,季度,quarter",
        365 * _DAY: "年,周年,岁,周岁,year,yr",
        3650 * _DAY: "decade",
        36500 * _DAY: "个世纪,century,centuries",
    },
    "data": {
        1e3: "kb,kib,kilobyte",
        1e6: "mb,mib,megabyte",
        1e9: "gb,gib,gigabyte",
        1e12: "tb,tib,terabyte",
        1e15: "pb,petabyte",
    },
    "computing speed": {
        1: "次浮点运算,次浮点计算,flops",
        1e9: "gflops,gigaflop",
        1e12: "tflops,teraflop",
        1e15: "pflops,petaflop",
        1e18: "eflops,exaflop",
    },
    "bit rate": {1e3: "kbps", 1e6: "mbps", 1e9: "gbps"},
    "frequency": {1: "赫兹,hz,hertz", 1e3: "千赫,khz", 1e6: "兆赫,mhz", 1e9: "吉赫,ghz"},
    "power": {
        1: "瓦,watt",
        1e3: "千瓦,kw,kilowatt",
        1e6: "兆瓦,mw,megawatt",
        1e9: "吉瓦,gw,gigawatt",
    },
    "energy": {
        1: "瓦时,wh,watt hour",
        1e3: "千瓦时,度电,kwh,kilowatt hour",
        1e6: "兆瓦时,mwh,megawatt hour",
        1e9: "吉瓦时,gwh,gigawatt hour",
    },
    "charge": {1: "毫安时,毫安,mah"},
    "pixels": {1: "像素,pixel,px", 1e6: "megapixel,mp"},
    "temperature": {1: "摄氏度,℃,°c,degrees celsius"},
}


def _normalize_name(name: str) -> str:
    """Return a unit's name in lower case, without spaces or hyphens."""
    return re.sub("[ -]", "", name.lower())


_NAMES = {
    name: (Unit(measure, size),)
    for measure, sizes in _SIZES.items()
    for size, names in sizes.items()
    for name in names.split(",")
} | dict.fromkeys(
    ("华氏度", "℉", "°f", "degrees fahrenheit"), (Unit("temperature", 5 / 9, -160 / 9),)
)
_UNITS: dict[str, tuple[Unit, ...]] = {
    _normalize_name(name): units for name, units in _NAMES.items()
}
_UNITS["pound"] = _UNITS["gbp"] + _UNITS["lb"]

SIGNS = {
    sign: tuple(Unit(measure) for measure in measures.split())
    for signs, measures in {
        "$ US$ USD": "dollar",
        "¥": "yuan yen",
        "RMB CNY 人民币": "yuan",
        "€ EUR": "euro",
        "£ GBP": "sterling",
        "JPY": "yen",
        "₩": "won",
        "₹": "rupee",
        "HK$ HKD 港币": "hkd",
        "NT$ 新台币": "twd",
        "A$ AU$": "aud",
        "C$ CA$": "cad",
        "S$": "sgd",
    }.items()
    for sign in signs.split()
}
SIGN = "|".join(map(re.escape, sorted(SIGNS, key=len, reverse=True)))

# One letter after a number: the scale that it may be, and the unit that it may be.
LETTERS: dict[str, tuple[bool, tuple[Unit, ...]]] = {
    "k": (True, ()),
    "m": (True, _UNITS["meter"] + _UNITS["mb"] + _UNITS["minute"]),
    "b": (True, ()),
    "t": (True, _UNITS["tb"] + _UNITS["ton"]),
    "w": (True, _UNITS["watt"]),
    "g": (False, _UNITS["gb"] + _UNITS["gram"]),
    "l": (False, _UNITS["liter"]),
    "h": (False, _UNITS["hour"]),
    "s": (False, _UNITS["second"]),
}


def _name_pattern(name: str) -> str:
    """Return a pattern for a unit's name, allowing an English plural and hyphens."""
    if name[-1].isascii() and name[-1].isalpha():
        return re.escape(name).replace(r"\ ", "[ -]?") + "s?(?![a-z])"
    return re.escape(name)


_UNIT = re.compile(
    "[ -]?({})".format(
        "|".join(map(_name_pattern, sorted([*_NAMES, "pound"], key=len, reverse=True)))
    ),
    re.IGNORECASE | re.ASCII,
)


def match_unit(text: str, position: int) -> tuple[tuple[Unit, ...], int]:
    """Return each unit that the words at `position` can mean, and where those words end."""
    if found := _UNIT.match(text, position):
        key = _normalize_name(found[1])
        return _UNITS.get(key) or _UNITS[key[:-1]], found.end()
    return (), position


COUNTERS = (
    "个人名位家次台辆架艘部款种项条件起例座所只头份张笔场"
    "届期批套户枚颗门篇本轮层级类股栋间处支株棵宗列代核大居室册卷集幅盏根片封"
)
_THINGS = {
    "people": "人 名 位 people person persons employees workers students men women children",
    "firms": "家 所 companies firms businesses stores schools banks",
    "machines": "台 辆 架 艘 cars vehicles planes ships devices",
    "occasions": "次 场 届 轮",
}
_THING_OF = {word: thing for thing, words in _THINGS.items() for word in words.split()}


def count_different_things(one: str, other: str) -> bool:
    """Return whether two nouns are known to count different things, such as people and cars.

    Only when both words are known, since a writer may call the same thing by another name.
    """
    things = {_THING_OF.get(word) or _THING_OF.get(word[:1]) for word in (one, other)}
    return None not in things and len(things) == 2


def count_same_thing(one: str, other: str) -> bool:
    """Return whether two nouns are the same word, or are known to count the same kind of thing."""
    things = {_THING_OF.get(word) or _THING_OF.get(word[:1]) or word[:5] for word in (one, other)}
    return bool(one) and len(things) == 1

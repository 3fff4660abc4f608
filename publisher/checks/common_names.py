"""Lists capitalised words that name no product, and the Chinese names of well-known brands."""

_ACRONYMS = """
ai agi aigc api app apps ar vr xr mr ceo cfo cto coo cio cmo vp cpu gpu npu tpu ram rom ssd hdd
usb hdmi led lcd oled hd hdr uhd pc tv it ict iot os ui ux gui cli ide sdk sql html css xml json
yaml csv pdf png jpg jpeg gif url uri http https ssh ssl tls tcp udp ip dns cdn vpn lan wlan wifi
wi fi nfc gps sim sms id faq diy ok pr hr qa kpi okr roi gdp cpi ppi pmi ipo etf vc pe esg saas
paas iaas b2b b2c c2c o2o p2p llm llms ml nlp ocr rag gpt moe ci cd rss seo ugc kol mcn ev suv dna
rna mri ct phd mba ppt us usa uk eu un usd rmb cny eur gbp jpy hkd kb mb gb tb pb hz khz mhz ghz
kw kwh mw gw mah mbps gbps fps am pm utc gmt est edt pst pdt et pt q1 q2 q3 q4 h1 h2 yoy ps vs ii
iii iv vi vii vip tl dr soc mvp oem rest crud demo bug token tokens agent prompt web beta top pk
co2 covid-19 x86 tips logo markdown bluetooth internet flops gflops tflops pflops tops rpm dpi ghg
"""
_EVERYDAY = """
monday tuesday wednesday thursday friday saturday sunday january february march april may june july
august september october november december jan feb mar apr jun jul aug sep sept oct nov dec mr mrs
ms prof professor president chief executive officer director chairman minister secretary senator
inc corp ltd co the an and of for in on step figure table part section chapter note source sources
earth moon sun north south east west northern southern eastern western united states kingdom
america american britain british england english china chinese europe european asia asian africa
african japan japanese korea korean germany german france french india indian russia russian
canada canadian australia australian spain spanish italy italian dutch swiss christmas
silicon valley wall street congress federal government
"""
COMMON = frozenset((_ACRONYMS + _EVERYDAY).split())

IN_CHINESE = {
    "alibaba": "阿里",
    "amazon": "亚马逊",
    "android": "安卓",
    "apple": "苹果",
    "baidu": "百度",
    "bmw": "宝马",
    "byd": "比亚迪",
    "bytedance": "字节跳动",
    "catl": "宁德时代",
    "cctv": "央视",
    "deepseek": "深度求索",
    "dingtalk": "钉钉",
    "dji": "大疆",
    "facebook": "脸书",
    "google": "谷歌",
    "harmonyos": "鸿蒙",
    "huawei": "华为",
    "iflytek": "讯飞",
    "intel": "英特尔",
    "jd": "京东",
    "mediatek": "联发科",
    "microsoft": "微软",
    "netease": "网易",
    "nio": "蔚来",
    "nvidia": "英伟达",
    "qualcomm": "高通",
    "qwen": "千问",
    "samsung": "三星",
    "sensetime": "商汤",
    "smic": "中芯国际",
    "sony": "索尼",
    "tencent": "腾讯",
    "tesla": "特斯拉",
    "tsmc": "台积电",
    "twitter": "推特",
    "wechat": "微信",
    "xiaomi": "小米",
    "xpeng": "小鹏",
    "zte": "中兴",
}

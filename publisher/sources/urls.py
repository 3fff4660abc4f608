"""Tells when two links are the same page."""

import hashlib
import re
from urllib.parse import parse_qsl, quote, unquote, unquote_to_bytes, urlencode, urljoin, urlsplit

from publisher.domain.stories import Item
from publisher.domain.text import printable, title_key

_TRACKING_NAME = re.compile(
    r"(?:utm|mtm|pk|hsa)_\w+|(?:fb|g|d|ms|y|tw)cl(?:k?id)|[gw]braid|mc_[ce]id|igshid|mkt_tok"
    r"|_hs(?:enc|mi)|_ga|_gl|ncid|cmpid|guccounter|ref_src|wt[._]mc(?:_id)?"
    r"|spm|spm_id_from|from_spmid|vd_source|share_(?:source|medium|from|token|plat)"
    r"|hm(?:sr|pl|cu|kw|ci)|isappinstalled|wxshare_count"
)
# Names such as `ref` and `from` often choose the content, so their value decides.
_MAYBE_TRACKING = ("ref", "from", "source", "src", "f", "via")
_TRACKING_VALUE = re.compile(
    r"(?:rss|atom|feed)(?:[\W_].*)?|timeline|singlemessage|groupmessage|share|newsletter"
    r"|twitter|weibo|wechat|hn|hackernews|producthunt"
)
_WECHAT_ARTICLE = ("__biz", "mid", "idx", "sn")
# Any other fragment may name an entry: some blogs and changelogs keep many on one page.
_PLACE_OR_TRACKING = re.compile(
    r"(?:comments?|reply|replies|respond|more|read-?more|fn|footnote)[-_:]?\d*|disqus_thread"
    r"|top|main|content|main-content|article|readme|rd|wechat_redirect|_=_|[/!]*|\..*"
    r"|(?:rss|atom|feed)(?:[-_][a-z]+)*|(?:utm_\w+|ref|xtor|ftag|source|from|via|cmpid)=.*"
)
_HOST = re.compile(r"https?://(?:[^/?#]*@)?([^/?#]+)", re.IGNORECASE)
_UNDER_A_COUNTRY = ("ac", "co", "com", "edu", "gov", "ne", "net", "or", "org")


def web_link(link: str, base: str = "") -> str | None:
    """The link as a whole http(s) address, or None if it is anything else."""
    if not (link := printable(link).strip()):
        return None
    try:
        url = urljoin(base, link)
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return re.sub(r"[\t\r\n]", "", url).replace(" ", "%20") if is_web else None


def canonical_url(url: str) -> str:
    """Equal for links to one page. It is for comparing: the site may not answer at it."""
    if not (link := web_link(url)):
        return url.strip()
    parts = urlsplit(link)
    host = (parts.hostname or "").rstrip(".").removeprefix("www.")
    # Latin-1 carries any bytes through unchanged, such as a query written in GBK.
    escaped = quote(parts.query, safe="%&=+")
    pairs = parse_qsl(escaped, keep_blank_values=True, encoding="latin-1")
    if host == "mp.weixin.qq.com" and (parts.path + "/").startswith("/s/"):
        pairs = [pair for pair in pairs if pair[0] in _WECHAT_ARTICLE]
    query = urlencode(sorted(pair for pair in pairs if not _tracks(*pair)), encoding="latin-1")
    host = f"[{host}]" if ":" in host else host
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    path = "/".join(quote(unquote_to_bytes(step), safe="") for step in parts.path.split("/"))
    fragment = parts.fragment.partition(":~:")[0].rstrip("/")
    entry = "" if _PLACE_OR_TRACKING.fullmatch(fragment.lower()) else f"#{unquote(fragment)}"
    return f"https://{host}{port}{path.rstrip('/')}{'?' if query else ''}{query}{entry}"


def site_of(url: str | None) -> str:
    """Equal for the hosts of one publisher, such as `tech.163.com` and `news.163.com`."""
    if not (match := _HOST.match(url or "")):
        return ""
    host = match[1].lower().rstrip(".")
    labels = host.split(".")
    if len(labels) < 3 or labels[-1][:1].isdigit():
        return host
    in_country = len(labels[-1]) == 2 and labels[-2] in _UNDER_A_COUNTRY
    return ".".join(labels[-3 if in_country else -2 :])


def identity_of(item: Item) -> str:
    """Equal for items that point at the same page or, having none, say the same thing."""
    if item.url and item.has_page:
        return short_hash(canonical_url(item.url))
    return short_hash(title_key(item.title) or item.title)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _tracks(name: str, value: str) -> bool:
    if name.lower() in _MAYBE_TRACKING:
        return bool(_TRACKING_VALUE.fullmatch(value.lower()))
    return bool(_TRACKING_NAME.fullmatch(name.lower()))

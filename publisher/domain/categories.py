"""Knows the categories that site software gives a post which has none."""

from publisher.domain.text import title_key

_PLACEHOLDERS = """uncategorized uncategorised nocategory defaultcategory 未分类 未分類
    无分类 無分類 默认分类 預設分類"""


def is_placeholder_category(name: str) -> bool:
    """Tell whether a name, such as "Uncategorized", says nothing about a post."""
    return title_key(name) in _PLACEHOLDERS.split()

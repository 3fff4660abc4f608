"""Where articles go. Each built-in type of destination is one folder here, listed below."""

from importlib import import_module

from publisher.destinations.declaration import DestinationType, Preview

# The folders whose `__init__.py` declares a `TYPE`, in the order in which `init` offers them.
# A folder's name is the `type` in publisher.yaml.
BUILT_IN_TYPES = ("markdown", "wordpress", "wechat")
DEFAULT_TYPE = "markdown"  # every home has one of these


def load_type(name: str) -> DestinationType:
    """Return the declaration of one built-in type of destination."""
    declared: DestinationType = import_module(f"{__name__}.{name}").TYPE
    return declared


def load_types() -> dict[str, DestinationType]:
    """Return the declaration of every built-in type of destination, by its name."""
    return {name: load_type(name) for name in BUILT_IN_TYPES}


def load_previews() -> dict[str, Preview]:
    """Return the preview of each built-in type that has one, in the order of their names."""
    return {name: each.preview for name, each in sorted(load_types().items()) if each.preview}

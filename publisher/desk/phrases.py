"""The product's own messages, as the desk shows them."""

import re

from markupsafe import Markup, escape

_COMMAND = re.compile(r"`([^`\n]+)`")


def worded(message: object) -> Markup:
    """For errors, flags' reasons, notes and the like, which are made and stored in English."""
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(message))))

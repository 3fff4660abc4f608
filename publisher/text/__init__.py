"""Reads text as people save it: bytes in any usual encoding, and Markdown's front matter."""

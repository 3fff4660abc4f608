"""Markdown to HTML, themes and covers."""

"""Renders an article's Markdown as themed HTML, draws covers, and reads remote edits back."""

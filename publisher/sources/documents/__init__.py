"""Reads text, Markdown, HTML, PDF, DOCX and table files, without what is off the record."""

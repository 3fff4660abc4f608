"""The weekly summary: its figures, and its words for chat, the desk and the command."""

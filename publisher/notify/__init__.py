"""Hands messages to chat and e-mail services."""

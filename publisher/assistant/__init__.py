"""Answers an editor's questions from our own data."""

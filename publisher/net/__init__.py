"""The one door for HTTP."""

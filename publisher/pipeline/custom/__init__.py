"""The kinds of step that users' own workflows are built from."""

"""A self-hosted editorial daemon. Every module beneath this one is internal."""

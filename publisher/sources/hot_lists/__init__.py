"""Lists of what is popular now."""

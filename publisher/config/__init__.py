"""Settings and the workflow schema."""

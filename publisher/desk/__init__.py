"""The desk, which is the editors' web interface, and the health and metrics endpoints."""

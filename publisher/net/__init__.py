"""Makes outgoing HTTP requests, with deadlines, size caps and a guard on private addresses."""

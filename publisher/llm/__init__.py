"""Models, their providers' quirks and their prices."""

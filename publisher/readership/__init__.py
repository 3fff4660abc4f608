"""How many people read each article."""

"""What a run is started from, and what can hold it back."""

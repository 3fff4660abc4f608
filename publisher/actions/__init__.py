"""The operations that a person can ask for, by command or on the desk."""

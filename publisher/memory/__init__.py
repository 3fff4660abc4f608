"""What earlier runs, readers and the editor tell tomorrow's prompts."""

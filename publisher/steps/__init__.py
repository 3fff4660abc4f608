"""What a workflow step can be."""

"""The built-in workflows: their YAML and prompt templates."""

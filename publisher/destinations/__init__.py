"""Where articles go: one module or folder for each kind."""

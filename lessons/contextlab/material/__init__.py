"""Documents, memories and worked examples that the units use. All of it is invented for the course."""

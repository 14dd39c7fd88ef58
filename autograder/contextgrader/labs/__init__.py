"""The checks and hints: one module a lab, each with a tuple `EXERCISES`."""

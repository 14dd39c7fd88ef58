"""Teaching notes: one page for each unit, for the instructor alone."""

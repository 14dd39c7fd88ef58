"""Running a submission's cells. Nothing here imports nbgrader, so these processes start quickly."""

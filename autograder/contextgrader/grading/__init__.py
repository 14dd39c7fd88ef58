"""Grading a class: `batch.grade_course` is the way in, and names each step in order."""

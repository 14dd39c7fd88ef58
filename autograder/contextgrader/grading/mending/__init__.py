"""From a student's folder to the cells that are graded.

`submission` chooses the notebook, and `tracked_cells` restores nbgrader's cells in it. Then `code_answers`
and `written_answers` find work that stands elsewhere. The result is a list of `placed` cells.
"""

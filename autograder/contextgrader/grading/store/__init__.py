"""What a course holds between runs.

`classroom` opens its folder. `labs` says what each lab should contain, and `people` finds a student.
Marks are in the `gradebook`, uploads in the `ledger`, and each submission's reasons in `results`.
"""

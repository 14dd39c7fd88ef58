"""Grading a class. Read `batch` first: it takes these steps in order, and each package lists its modules.

1. `intake/`: whose work an upload is, and for which lab.
2. `mending/`: which notebook is the lab's, and how it is put in order.
3. `running/`: running its cells in a sandbox.
4. `marking/`: points and reasons, and signs of copying or tampering.
5. `publishing/`: marking sheets, feedback, the report and the files that sites import.

Every step uses `store/` (what a course holds), `formats/` (notebooks, tables, zips) and `problems`.
`guards` and `quick_start` run inside nbgrader's own commands.
"""

"""Running a submission's cells. Only `rules` imports nbgrader, so that the processes start quickly.

In the grader: `rules` sets the limits of one of the `jobs`, `pools` finds it a core, and `runner` takes it
through a `session`. The `engine` opens that as `forked` or `kernels`.
Beside the student's code: `fork_server` makes a `worker`, which enters the `sandbox` and runs a `shell`.
`outputs` collects what a cell shows, and `witness` what `check` concludes.
"""

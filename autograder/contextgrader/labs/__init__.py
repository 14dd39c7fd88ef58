"""The checks and hints: a module or a folder for each lab, with a tuple `EXERCISES`.

The labs share `histories` (seeded conversations and counters), `tool_output` and `patching`.
"""

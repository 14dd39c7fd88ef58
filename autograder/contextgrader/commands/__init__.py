"""The commands, one a module. `contextgrader.cli` loads only the one that is asked for."""

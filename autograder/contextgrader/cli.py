"""The `contextlab` command."""

import importlib
import pkgutil

import click

from contextgrader import commands
from contextlab.errors import ContextLabError


class Commands(click.Group):
    """Each module of `contextgrader.commands` is a command, imported only when used, to start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (ContextLabError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="contextlab")
def main() -> None:
    """A course on managing an LLM's context window."""

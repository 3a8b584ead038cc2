"""The `feedhorn-train` command: a subcommand for each module of `recipes`."""

import pkgutil
from importlib import import_module

import click

from feedhorn.console import Commands
from feedhorn_training import recipes


class Recipes(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(recipes.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        try:
            command: click.Command = import_module(f"{recipes.__name__}.{cmd_name.replace('-', '_')}").command
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"Training needs {error.name}. In the checkout, run: pip install '.[train]'"
            ) from error
        return command


@click.group(cls=Recipes)
def main() -> None:
    """Train a model and export it as a bundle, which `feedhorn serve --models DIR` serves."""

"""The `feedhorn-train` command: a subcommand for each module of `recipes` and `commands`."""

import pkgutil
from importlib import import_module

import click

from feedhorn.console import Commands
from feedhorn_training import commands, recipes

MODULES = {
    module.name.replace("_", "-"): f"{package.__name__}.{module.name}"
    for package in (recipes, commands)
    for module in pkgutil.iter_modules(package.__path__)
}


class Recipes(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        try:
            command: click.Command = import_module(MODULES[cmd_name]).command
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"Training needs {error.name}. In the checkout, run: pip install '.[train]'"
            ) from error
        return command


@click.group(cls=Recipes)
def main() -> None:
    """Train a model and export it as a bundle, which `feedhorn serve --models DIR` serves. Or simulate data."""

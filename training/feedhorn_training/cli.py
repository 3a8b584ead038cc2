"""The `feedhorn-train` command. A subcommand's module is imported only when it is used."""

from importlib import import_module

import click

from feedhorn.core.console import Commands

MODULES = {  # each defines a `command`
    "msr-unet": "polsar.recipes.msr_unet",
    "wishart": "polsar.recipes.wishart",
    "cnn6": "polsar.recipes.cnn6",
    "sf-cnn": "polsar.recipes.sf_cnn",
    "t3-cnn": "polsar.recipes.t3_cnn",
    "polsar-tables": "polsar.tables",
    "chips": "chips.recipes.chips",
    "cnn": "chips.recipes.cnn",
    "bvmd-svm": "chips.recipes.bvmd_svm",
    "echo-fusion": "echoes.recipe",
    "simulate-echoes": "echoes.simulate",
    "echo-tables": "echoes.tables",
    "pix2pix": "isar.recipe",
    "simulate-isar": "isar.simulate",
}


class Recipes(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        try:
            command: click.Command = import_module(f"feedhorn_training.{MODULES[cmd_name]}").command
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"Training needs {error.name}. In the checkout, run: pip install '.[train]'"
            ) from error
        return command


@click.group(cls=Recipes)
def main() -> None:
    """Train a model and export it as a bundle, which `feedhorn serve --models DIR` serves. Or simulate data."""

"""The `feedhorn-train` command. A subcommand's module, and with it PyTorch, is imported only when it is used."""

import sys
from importlib import import_module

import click

from feedhorn.core.console import Commands

COMMANDS = {  # the module that defines each `command`, and its line in the help
    "msr-unet": ("polsar.recipes.msr_unet", "Train MSR-Unet on a labelled scene."),
    "wishart": ("polsar.recipes.wishart", "Fit the Wishart classifier to a labelled PolSAR scene."),
    "cnn6": ("polsar.recipes.cnn6", "Train Zhou's patch CNN on a labelled PolSAR scene."),
    "sf-cnn": ("polsar.recipes.sf_cnn", "Train Chen and Tao's patch CNN on selected features."),
    "t3-cnn": ("polsar.recipes.t3_cnn", "Train Chen and Tao's patch CNN on the T3 planes."),
    "polsar-tables": ("polsar.tables", "Compare the PolSAR methods on a labelled scene."),
    "chips": ("chips.recipes.chips", "Train a classifier on your own classes of SAR chips."),
    "cnn": ("chips.recipes.cnn", "Train a paper's two-layer CNN on chips."),
    "bvmd-svm": ("chips.recipes.bvmd_svm", "Fit a paper's SVMs on the variational modes of chips."),
    "echo-fusion": ("echoes.recipe", "Train a classifier of echoes."),
    "simulate-echoes": ("echoes.simulate", "Write simulated echoes of four shapes."),
    "echo-tables": ("echoes.tables", "Compare the echo paper's views and fusions."),
    "pix2pix": ("isar.recipe", "Train a segmenter of ISAR images."),
    "simulate-isar": ("isar.simulate", "Write simulated ISAR images of satellites, with masks."),
}


class Recipes(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # PyTorch imports Triton if it can. No recipe needs it, and its leak warnings at exit bury the closing report.
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
        try:
            command: click.Command = import_module(f"feedhorn_training.{COMMANDS[cmd_name][0]}").command
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"Training needs {error.name}. In the checkout, run: pip install '.[train]'"
            ) from error
        return command


@click.group(cls=Recipes)
def main() -> None:
    """Train a model and export it as a bundle, which `feedhorn serve --models DIR` serves. Or simulate data."""

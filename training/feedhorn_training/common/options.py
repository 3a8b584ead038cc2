"""The command-line options that every recipe takes."""

import re
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import Destination
from feedhorn.radar.accuracy import Confusion
from feedhorn_training.common.loop import choose_device
from feedhorn_training.common.report import confusion_report
from feedhorn_training.common.run import Run, Schedule

POSITIVE = click.IntRange(min=1)
NO_SCHEDULE = Schedule(steps=0, batch_size=0, learning_rate=0, seed=0)  # for a recipe that trains no network

Recipe = Callable[..., Confusion | None]


def _check_device(_context: click.Context, _parameter: click.Parameter, value: str) -> str:
    """Training uses one GPU: the first of a list such as `cuda:0,1`, which the service reads from the same variable."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?)(,\d+)*)?", value):
        raise click.BadParameter("choose auto, cpu, cuda or cuda:N")
    return value.partition(",")[0]


def device_option() -> click.Option:
    return click.Option(
        ["--device"], metavar="auto|cpu|cuda[:N]", default="auto", callback=_check_device, envvar="FEEDHORN_DEVICE"
    )


def _schedule_options(defaults: Schedule, steps_rule: str) -> list[click.Option]:
    return [
        click.Option(
            ["--steps"],
            type=POSITIVE,
            default=defaults.steps,
            show_default=steps_rule or True,
            help="How many batches to learn from.",
        ),
        click.Option(
            ["--minutes"],
            type=click.FloatRange(0.001),
            help="A time budget for the steps. Fewer are taken if need be. Reading and export take extra time.",
        ),
        click.Option(["--batch-size"], type=POSITIVE, default=defaults.batch_size),
        click.Option(["--learning-rate"], type=click.FloatRange(0, min_open=True), default=defaults.learning_rate),
        device_option(),
    ]


def recipe_command(
    name: str, defaults: Schedule = NO_SCHEDULE, steps_rule: str = ""
) -> Callable[[Recipe], click.Command]:
    """Make a command of a function that takes a `Run` and then its own options.

    If the function returns the confusion of its validation data, the command ends with a report of it. A recipe
    that fits its default steps to the data describes how in `steps_rule`, for the help.
    """
    schedule_options = _schedule_options(defaults, steps_rule) if defaults.steps else []

    def decorate(recipe: Recipe) -> click.Command:
        @click.command(name, context_settings={"show_default": True}, params=[*schedule_options])
        @click.option("--name", default=name, help="The model's name, and its folder's.")
        @click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="bundles")
        @click.option("--overwrite", is_flag=True, help="Replace a bundle, or another run's checkpoint, of this name.")
        @click.option("--seed", type=click.IntRange(0, 2**32), default=defaults.seed)
        @click.option("--description", default="", help="One line for the catalog.")
        @click.option("--source", default="not stated", help="For the card: what the data is and who made it.")
        @click.option("--terms", default="not stated", help="For the card: the terms of the data.")
        @click.option("--simulated", is_flag=True, help="For the card: the data is simulated.")
        @wraps(recipe)
        def command(**options: Any) -> None:
            def take(*keys: str) -> list[Any]:
                return [options.pop(key) for key in keys]

            run = Run(
                name,
                Destination(*take("out", "name", "overwrite")),
                replace(defaults, **{key: options.pop(key) for key in asdict(defaults) if key in options}),
                Provenance(*take("description", "source", "terms", "simulated")),
                choose_device(options.pop("device", "cpu")),
            )
            run.destination.claim()
            confusion = recipe(run, **options)
            manifest = Bundle.open(run.destination.directory).manifest
            for figure in manifest.figures:
                metrics = ", ".join(f"{key.replace('_', ' ')} {value:.4f}" for key, value in figure.metrics.items())
                click.echo(f"{figure.split.capitalize()} ({figure.samples} samples): {metrics}")
            if confusion:
                click.echo(confusion_report(confusion))
            if manifest.accuracy:
                click.echo(manifest.accuracy.summary)
            click.echo(
                f"Wrote {run.destination.directory}. Serve it with: feedhorn serve --models {run.destination.out}"
            )

        return command

    return decorate

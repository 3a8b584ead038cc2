"""`feedhorn fit` trains a model on scenes and their labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from feedhorn.client import Client, inputs
from feedhorn.io.labels.paths import class_table
from feedhorn.tasks.base import ModelDescription


def fit(
    client: Client,
    scenes: Sequence[Path],
    labels: Sequence[Path],
    classes: Path | None,
    options: Mapping[str, str],
) -> None:
    """Fit the model, and print its estimated accuracy, its notes and its classes."""
    files = inputs.scene(scenes)
    if labels:
        files += inputs.labels(labels)
        if table := class_table(labels[0], classes):
            files.append(table)
    elif classes:
        raise click.UsageError("--classes goes with --labels.")
    else:
        options = {**options, "regions": str(client.regions(options["scene"]).revision)}
    with client.send("polsar", "fit", files, options) as answer:
        model = ModelDescription.model_validate_json(answer.content.read())
    if model.accuracy:
        click.echo(model.accuracy.summary)
    for note in model.notes:
        click.echo(note)
    click.echo(f"\nFitted {model.name}, with the classes:")
    for entry in model.classes:
        code = "" if entry.code in (entry.id, entry.name) else f" (code {entry.code})"
        click.echo(f"{entry.id:5}  {entry.name}{code}")

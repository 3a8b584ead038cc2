"""Gets a scene's full accuracy report, for `feedhorn evaluate` with -o, --scene or --server."""

from pathlib import Path

import click
import numpy as np

from feedhorn.client import Client
from feedhorn.errors import BadInput
from feedhorn.io.labels.paths import class_table
from feedhorn.radar.accuracy import Confusion
from feedhorn.tasks.polsar.reading import NAME

SUFFIXES = (".html", ".csv", ".json")


def report_scene(
    client: Client, model: str, data: Path | None, labels: Path | None, output: Path | None, options: dict[str, str]
) -> Confusion:
    """Write the report to `output`, if that is given. `options` may name a table as `classes`."""
    if client.model(model).task != NAME:
        raise BadInput(f"-o, --scene and --server are for scene models, and {model} is not one. Leave them out.")
    if labels is None:
        raise BadInput("A scene is evaluated against a label map: give --labels FILE.")
    if output and output.suffix.lower() not in SUFFIXES:
        raise BadInput(f"The output {output} must end in one of {', '.join(SUFFIXES)}.")
    options = {**options, "model": model}
    given_table = options.pop("classes", None)
    table = class_table(labels, Path(given_table) if given_table else None)
    classes = table.path if table else None
    if output and output.resolve() in {path.resolve() for path in (data, labels, classes) if path}:
        raise BadInput(f"{output} is an input, and would be overwritten. Choose another -o.")
    report = client.evaluate(data or client.scene(options.pop("scene")), labels, classes=classes, **options)
    for note in report.notes:
        click.echo(note, err=True)
    if output:
        click.echo(f"Wrote {report.save(output)}", err=True)
    return Confusion(tuple(entry.name for entry in report.classes), np.array(report.confusion))

"""Writes the classes that `feedhorn predict` finds for chips or echoes, as one CSV or JSON file."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from feedhorn.client import Client
from feedhorn.client.inputs import named_file
from feedhorn.errors import BadInput
from feedhorn.tasks.base import Task
from feedhorn.tasks.classes import Classification
from feedhorn.tasks.folders import inputs_under


def predict_table(
    client: Client, task: Task, inputs: Sequence[Path], output: str | None, options: dict[str, str]
) -> bool:
    """Classify the inputs, write the table, and return whether every input was classified."""
    paths = inputs_under(inputs)
    if not paths:
        raise BadInput(f"There is nothing to classify in {', '.join(map(str, inputs))}.")
    task.predict.options.parse(options)
    target = _output_path(inputs, output, options["model"], options.pop("format", "csv"))
    if target.exists() and any(target.samefile(path) for path in paths):
        raise BadInput(f"{target} is an input, and would be overwritten. Choose another -o.")
    target.parent.mkdir(parents=True, exist_ok=True)
    table: Classification | None = None
    try:
        for batch in client.in_batches(task.name, [named_file(path) for path in paths], options):
            if table:
                table.results += batch.results
            else:
                table = batch
    finally:  # after an interruption, write the results so far
        if table:
            text = table.model_dump_json(indent=2) if target.suffix.lower() == ".json" else table.as_csv()
            target.write_text(text, "utf-8", newline="")
            click.echo(target)
    assert table
    errors = [result.error for result in table.results if result.error]
    for error in errors:
        click.echo(f"Error: {error}", err=True)
    return not errors


def _output_path(inputs: Sequence[Path], output: str | None, model: str, suffix: str) -> Path:
    target = Path(output or ".")
    if output is None or output.endswith(("/", os.sep)) or target.is_dir():
        source = Path(os.path.commonpath([path.resolve() for path in inputs]))
        return target / f"{source.name if source.is_dir() else source.stem}-{model}.{suffix}"
    if target.suffix.lower() not in (".csv", ".json"):
        raise BadInput(f"The output {target} must end in .csv or .json, or in / for a folder.")
    return target

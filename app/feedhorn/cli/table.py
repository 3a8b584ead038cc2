"""`feedhorn predict` for a model that gives classes: all inputs in one CSV or JSON file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from tqdm import tqdm

from feedhorn.cli.places import Place
from feedhorn.errors import BadInput, Refusal
from feedhorn.formats.files import LocalFile
from feedhorn.tasks.classes import Classification, Result

REQUEST_FILES, REQUEST_BYTES = 200, 2**25


def predict_table(
    place: Place, document: type[Classification], inputs: Sequence[Path], output: str | None, options: dict[str, str]
) -> bool:
    [paths] = place.task.group_inputs(inputs)
    if not paths:
        raise BadInput(f"There is nothing to classify in {', '.join(map(str, inputs))}.")
    place.task.predict.options.parse(options)
    target = _target(inputs, output, options["model"])
    if target.exists() and any(target.samefile(path) for path in paths):
        raise BadInput(f"{target} is an input, and would be overwritten. Choose another -o.")
    target.parent.mkdir(parents=True, exist_ok=True)
    table = document(model=options["model"], results=[])
    try:
        with tqdm(total=len(paths), unit="file") as progress:
            for files in _requests(paths):
                table.results += _classify(place, document, files, options)
                progress.update(len(files))
    finally:  # what is done outlasts an interruption
        if table.results:
            text = table.model_dump_json(indent=2) if target.suffix.lower() == ".json" else table.as_csv()
            target.write_text(text, "utf-8", newline="")
            click.echo(target)
    for error in (errors := [result.error for result in table.results if result.error]):
        click.echo(f"Error: {error}", err=True)
    return not errors


def _target(inputs: Sequence[Path], output: str | None, model: str) -> Path:
    target = Path(output or ".")
    if output is None or output.endswith(("/", os.sep)) or target.is_dir():
        source = Path(os.path.commonpath([path.resolve() for path in inputs]))
        return target / f"{source.name if source.is_dir() else source.stem}-{model}.csv"
    if target.suffix.lower() not in (".csv", ".json"):
        raise BadInput(f"End {target} in .csv or .json, or in / for a folder.")
    return target


def _requests(paths: Sequence[Path]) -> Iterator[list[LocalFile]]:
    """A zip goes alone, since only then is it unpacked. So does a file that will not open, to spare the others."""
    files: list[LocalFile] = []
    size = 0
    for path in paths:
        file = LocalFile(click.format_filename(path.as_posix()), path)
        alone = path.suffix.lower() == ".zip" or not os.access(path, os.R_OK)
        weight = REQUEST_BYTES if alone else file.size + 1
        if files and (len(files) == REQUEST_FILES or size + weight > REQUEST_BYTES):
            yield files
            files, size = [], 0
        files.append(file)
        size += weight
    yield files


def _classify(
    place: Place, document: type[Classification], files: list[LocalFile], options: dict[str, str]
) -> list[Result]:
    try:
        with place.run(files, options) as reply:
            results = document.model_validate_json(reply.read()).results
    except (BadInput, Refusal, PermissionError) as error:
        return [document.result_type.failure(file.name, error) for file in files]
    if files[0].path.suffix.lower() != ".zip":  # multipart would have mangled some names
        for file, result in zip(files, results, strict=False):
            result.name = file.name
    return results

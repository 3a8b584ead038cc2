"""Writes a bundle's CARD.md, which presents its manifest to a reader."""

import re
from pathlib import Path

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.manifest import Figure
from feedhorn.core.text import one_line

# Characters that Markdown reads as markup: anywhere, at the edge of a word, in an entity, or at a line's start.
MARKUP = re.compile(r"[\\`*|<>\[\]~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#+=-](?!\w)")
LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def write_card(bundle: Bundle, path: Path) -> None:
    manifest, training = bundle.manifest, bundle.manifest.training
    parameters = ", ".join(f"{key} {value}" for key, value in training.parameters.items())
    sections = [
        f"# {bundle.name}",
        _text(manifest.description),
        *(["## Accuracy", _text(manifest.accuracy.summary)] if manifest.accuracy else []),
        "## Input",
        _text(manifest.input),
        *(["Its pixels measure {:.3g} x {:.3g} m.".format(*manifest.pixel_size)] if manifest.pixel_size else []),
        f"`{manifest.sample.input}` is a simulated input, and `{manifest.sample.output}` the model's output for it.",
        "## Method and limits",
        *map(_text, manifest.notes),
        "## Training",
        f"Data ({_origin(training.simulated)}): {_text(training.data)}",
        f"Terms: {_text(training.terms)}",
        _text(f"Recipe {training.recipe}: {parameters}."),
        *(["## Figures", _figure_table(manifest.figures)] if manifest.figures else []),
        "## Classes",
        _table(["Id", "Name", "Colour"], [[str(entry.id), entry.name, entry.color] for entry in manifest.classes]),
    ]
    path.write_text("\n\n".join(sections) + "\n", "utf-8")


def _figure_table(figures: list[Figure]) -> str:
    metrics = list(dict.fromkeys(name for figure in figures for name in figure.metrics))
    rows = [
        [figure.split, _origin(figure.simulated), str(figure.samples)]
        + [f"{figure.metrics[name]:.4f}" if name in figure.metrics else "" for name in metrics]
        for figure in figures
    ]
    return _table(["Split", "Data", "Samples", *(name.replace("_", " ").capitalize() for name in metrics)], rows)


def _table(header: list[str], rows: list[list[str]]) -> str:
    cells = [map(_text, header), ["---"] * len(header), *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _origin(simulated: bool) -> str:
    return "simulated" if simulated else "measured"


def _text(text: str) -> str:
    """Escape a user's text, so that Markdown shows it literally."""
    return LIST_NUMBER.sub(r"\1\\\2", MARKUP.sub(r"\\\g<0>", one_line(text)))

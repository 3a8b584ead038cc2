"""Rebuilds the bundled models: `python -m feedhorn_training.shipped DATA [NAME...]`."""

from collections.abc import Mapping
from pathlib import Path

import click

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.provenance import Provenance

UNSHIPPED = Path("bundles")  # for the models that are trained only for a figure


def train(recipe: click.Command, directory: Path, provenance: Provenance, options: Mapping[str, object]) -> Bundle:
    given = {
        "out": directory.parent,
        "name": directory.name,
        "description": provenance.description,
        "source": provenance.source,
        "terms": provenance.terms,
        **options,
    }
    flags = ["--overwrite", "--simulated"] if provenance.simulated else ["--overwrite"]
    recipe.main([*flags, *(f"--{key}={value}" for key, value in given.items())], standalone_mode=False)
    return Bundle.open(directory)

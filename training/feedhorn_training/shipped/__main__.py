from collections.abc import Callable
from pathlib import Path

import click

from feedhorn.core.console import EXISTING
from feedhorn_training.shipped import chips, clustering, echoes, isar, polsar

BUILDERS: dict[str, Callable[[Path], None]] = {
    name: build for module in (clustering, polsar, chips, echoes, isar) for name, build in module.BUILDERS.items()
}


@click.command()
@click.argument("data", type=EXISTING)
@click.argument("names", nargs=-1, type=click.Choice(list(BUILDERS)))
def main(data: Path, names: tuple[str, ...]) -> None:
    """Train and measure the bundled models, or those named. mstar3 stands for all five, which share a network."""
    for name in names or BUILDERS:
        BUILDERS[name](data)


main()

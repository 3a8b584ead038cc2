from collections.abc import Callable
from pathlib import Path

import click

from feedhorn.console import EXISTING
from feedhorn_training.shipped import chips, echoes, isar, polsar

BUILDERS: dict[str, Callable[[Path], None]] = {**polsar.BUILDERS, **chips.BUILDERS, **echoes.BUILDERS, **isar.BUILDERS}


@click.command()
@click.argument("data", type=EXISTING)
@click.argument("names", nargs=-1, type=click.Choice(list(BUILDERS)))
def main(data: Path, names: tuple[str, ...]) -> None:
    """Train and measure the bundled models, or those named. mstar3 stands for all five, which share a network."""
    for name in names or BUILDERS:
        BUILDERS[name](data)


main()

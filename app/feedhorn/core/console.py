"""What the `feedhorn` and `feedhorn-train` commands have in common."""

import atexit
import gc
from pathlib import Path
from typing import Any

import click

from feedhorn.errors import FeedhornError

EXISTING = click.Path(exists=True, path_type=Path)


class Commands(click.Group):
    """A command group that reports an error the user can fix as one line, with exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        atexit.register(gc.freeze)  # otherwise the collections at exit take a quarter of a short command's time
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly on this one
            raise
        except (FeedhornError, OSError) as error:
            raise click.ClickException(str(error)) from error


def _parse_pairs(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(value.split("=", 1) for value in values)


task_options = click.option(
    "-O",
    "--option",
    "options",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_pairs,
    help="An option as in the HTTP API, such as matrix=c3. Repeat -O for each.",
)

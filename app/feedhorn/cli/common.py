"""What the subcommands have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from feedhorn.client import Client

data_dir_option = click.option(
    "--data-dir", metavar="DIR", help="The folder for jobs, stored scenes, fitted models and temporary files."
)
server_option = click.option(
    "--server", metavar="URL", help="Send the work to this server, with the key in FEEDHORN_API_KEY."
)
scene_option = click.option(
    "--scene", "scene_id", metavar="ID", help="Use this stored scene in place of a file or folder."
)


def open_client(server: str | None, settings: dict[str, Any]) -> Client:
    from feedhorn.client import Client

    return Client(server) if server else Client(**settings)


def with_scene(options: dict[str, str], scene_id: str | None, inputs: Sequence[Path]) -> dict[str, str]:
    """Add a stored scene to a route's options. A command takes either that or `inputs`."""
    if bool(scene_id) == bool(inputs):
        raise click.UsageError("Give either a file or folder as the input, or a stored scene with --scene.")
    return {**options, "scene": scene_id} if scene_id else options

"""`feedhorn scenes`: store scenes, list and delete them, and load and save their regions."""

from pathlib import Path
from typing import Any

import click

from feedhorn.cli.common import data_dir_option, open_client, server_option
from feedhorn.core.console import EXISTING, task_options


@click.group()
def scenes() -> None:
    """Store scenes, so that they need not be sent again.

    They are kept on a server or in the data folder, and other commands take one as --scene ID.
    """


@scenes.command()
@click.argument("inputs", metavar="SCENE...", nargs=-1, required=True, type=EXISTING)
@click.option("--name", help="What to call the scene.  [default: the name of its files]")
@server_option
@task_options
@data_dir_option
def add(
    inputs: tuple[Path, ...], name: str | None, server: str | None, options: dict[str, Any], **settings: Any
) -> None:
    """Store one scene, given as its files or its folder, and print its id."""
    with open_client(server, settings) as client:
        click.echo(client.store_scene(inputs, **{"name": name, **options}).id)


@scenes.command("list")
@server_option
@data_dir_option
def list_scenes(server: str | None, **settings: Any) -> None:
    """List the stored scenes, the most recently used first."""
    with open_client(server, settings) as client:
        for scene in client.scenes():
            facts = f"{scene.height} x {scene.width}, {scene.regions} regions, expires {scene.expires:%Y-%m-%d}"
            click.echo(f"{scene.id}  {scene.name}  {facts}")


@scenes.command()
@click.argument("scene_id", metavar="ID")
@server_option
@data_dir_option
def delete(scene_id: str, server: str | None, **settings: Any) -> None:
    """Delete a stored scene and its regions."""
    with open_client(server, settings) as client:
        client.delete_scene(scene_id)


@scenes.command("add-regions")
@click.argument("scene_id", metavar="ID")
@click.argument("file", type=EXISTING)
@server_option
@task_options
@data_dir_option
def add_regions(scene_id: str, file: Path, server: str | None, options: dict[str, Any], **settings: Any) -> None:
    """Add the features of a vector FILE to a stored scene's labelled regions."""
    with open_client(server, settings) as client:
        regions = client.add_regions(scene_id, file, **options)
    for note in regions.notes:
        click.echo(note, err=True)
    click.echo(f"The scene has {len(regions.features):,} regions of {len(regions.classes)} classes.")


@scenes.command("export-regions")
@click.argument("scene_id", metavar="ID")
@click.option("-o", "--output", metavar="FILE", required=True, help="The .gpkg or .geojson file to write.")
@server_option
@data_dir_option
def export_regions(scene_id: str, output: str, server: str | None, **settings: Any) -> None:
    """Save a stored scene's regions as a vector file, in the scene's coordinates."""
    with open_client(server, settings) as client:
        click.echo(client.export_regions(scene_id, output))

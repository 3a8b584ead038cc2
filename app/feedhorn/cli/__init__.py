"""The `feedhorn` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from feedhorn.cli.common import data_dir_option, open_client, scene_option, server_option, with_scene
from feedhorn.cli.scenes import scenes
from feedhorn.core.console import EXISTING, Commands, task_options
from feedhorn.core.text import one_line

if TYPE_CHECKING:
    from feedhorn.settings import Settings

models_option = click.option("--models", metavar="DIR", help="A folder of your own models, to add to the bundled ones.")
device_option = click.option(
    "--device",
    metavar="auto|cpu|cuda[:0,1]",
    help="Where models run. auto takes a GPU if one works, and otherwise the CPU.",
)
threads_option = click.option(
    "--threads", type=int, help="Threads that one worker may use.  [default: one per core up to 8]"
)
job_workers_option = click.option(
    "--job-workers", type=int, help="Processes that run background jobs.  [default: one per GPU, or one]"
)


def _settings(given: dict[str, Any]) -> Settings:
    from feedhorn.settings import Settings

    return Settings.load(**given)


@click.group(cls=Commands)
@click.version_option(package_name="feedhorn")
def main() -> None:
    """Classify SAR scenes, target chips and radar echoes, and segment ISAR images.

    Each setting can also be given as an environment variable, such as FEEDHORN_DATA_DIR for --data-dir.
    """


main.add_command(scenes)


@main.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="The port to listen on.  [default: 8000]")
@click.option("--root-path", metavar="/PATH", help="The URL path under which a reverse proxy serves Feedhorn.")
@click.option("--workers", type=int, help="Server processes.  [default: one per GPU, or per core up to 8]")
@job_workers_option
@threads_option
@click.option(
    "--allow-anonymous", is_flag=True, default=None, help="Let other machines use the service without an API key."
)
@click.option("--input-dirs", metavar="DIR,...", help="Folders from which requests may read scenes with path=.")
@click.option("--input-urls", metavar="PREFIX,...", help="URL prefixes from which requests may read scenes with url=.")
@click.option("--access-log", is_flag=True, default=None, help="Log every request, including GETs and single chips.")
@device_option
@data_dir_option
@models_option
def serve(**settings: Any) -> None:
    """Serve the models over HTTP."""
    from feedhorn.api.server import serve
    from feedhorn.core.logs import start_logging

    loaded = _settings(settings)
    start_logging(loaded)
    if not serve(loaded):
        raise click.ClickException("A worker could not start; the reason is above.")


@main.command()
@job_workers_option
@threads_option
@device_option
@data_dir_option
def worker(**settings: Any) -> None:
    """Run a server's background jobs on another machine.

    The worker needs the server's FEEDHORN_DATABASE_URL, and its data folder on shared storage.
    """
    from feedhorn.core.logs import start_logging
    from feedhorn.jobs.worker_pool import run_workers

    loaded = _settings(settings)
    start_logging(loaded)
    run_workers(loaded)


@main.command()
@data_dir_option
@models_option
def models(**settings: Any) -> None:
    """List the models."""
    from feedhorn.bundles.catalog import Catalog

    loaded = _settings(settings)
    bundles = Catalog(loaded.models, loaded.fitted_dir).bundles
    width = max(map(len, bundles), default=0)
    for name, bundle in bundles.items():
        click.echo(f"{name:{width}}  {bundle.manifest.task:6}  {one_line(bundle.manifest.description)}")


@main.command("check-device")
@click.argument("names", metavar="[MODEL]...", nargs=-1)
@click.option(
    "--seconds", type=click.FloatRange(0), default=3, show_default=True, help="How long to run each model under load."
)
@click.option("--device", metavar="cuda[:N]|cpu", help="The device to check.  [default: cuda]")
@data_dir_option
@models_option
def check_device(names: tuple[str, ...], seconds: float, **settings: Any) -> None:
    """Check that the models work on a GPU.

    Each model runs on simulated input. Its scores are compared with the CPU's, and its speed and memory are printed.
    The exit status is 1 if a check fails.
    """
    from feedhorn.cli.device_check import check_device
    from feedhorn.runtime.devices import select_devices
    from feedhorn.runtime.engine import open_engine

    asked = _settings(settings).device
    device = select_devices("cuda" if asked == "auto" else asked)[0]
    with open_engine(_settings({**settings, "device": "cpu"})) as engine:
        if not check_device(engine, device, names, seconds):
            raise SystemExit(1)


@main.command("export")
@click.argument("name")
@click.option("-o", "--output", metavar="FILE", help="The zip to write.  [default: NAME.zip]")
@server_option
@data_dir_option
@models_option
def export_model(name: str, output: str | None, server: str | None, **settings: Any) -> None:
    """Save the model NAME as a zip, to import it elsewhere."""
    with open_client(server, settings) as client:
        click.echo(client.export_model(name, output or f"{name}.zip"))


@main.command("delete")
@click.argument("name")
@server_option
@data_dir_option
def delete_model(name: str, server: str | None, **settings: Any) -> None:
    """Delete the fitted or imported model NAME."""
    with open_client(server, settings) as client:
        client.delete_model(name)


@main.command("import")
@click.argument("file", type=EXISTING)
@click.option("--name", help="What to call the model.  [default: the name that it had]")
@click.option("--overwrite", is_flag=True, help="Replace a fitted or imported model of that name.")
@server_option
@data_dir_option
@models_option
def import_model(file: Path, name: str | None, overwrite: bool, server: str | None, **settings: Any) -> None:
    """Add a model from a zip that `feedhorn export` wrote.

    The model is first checked, and run on its sample input.
    """
    with open_client(server, settings) as client:
        click.echo(f"Imported {client.import_model(file, name, overwrite).name}")


@main.command()
@click.argument("name")
@click.argument("scenes", metavar="SCENE...", nargs=-1, type=EXISTING)
@scene_option
@click.option(
    "--labels",
    type=EXISTING,
    multiple=True,
    help="The training labels: one vector file for all scenes, or a raster for each scene. Repeat the option "
    "for several rasters, in the order of their scenes.  "
    "[default: a stored scene's regions]",
)
@click.option(
    "--classes",
    type=EXISTING,
    help="A CSV with each class's id, name and color.  [default: classes.csv beside a label raster]",
)
@click.option("--overwrite", is_flag=True, help="Replace a fitted model of that name.")
@server_option
@task_options
@data_dir_option
@models_option
def fit(
    name: str,
    scenes: tuple[Path, ...],
    scene_id: str | None,
    labels: tuple[Path, ...],
    classes: Path | None,
    overwrite: bool,
    server: str | None,
    options: dict[str, str],
    **settings: Any,
) -> None:
    """Train a classifier called NAME on labelled scenes.

    Each SCENE is a file or a folder. Scenes of different dates on the same grid are stacked as one time series.

    \b
    feedhorn fit my-crops T3 --labels fields.gpkg -O class_field=crop
    feedhorn fit floods a.tif b.tif --labels a-water.tif --labels b-water.tif
    """
    from feedhorn.cli.fitting import fit

    options = with_scene(options, scene_id, scenes)
    if not (labels or scene_id):
        raise click.UsageError("Missing option '--labels'.")
    with open_client(server, settings) as client:
        fit(client, scenes, labels, classes, {"overwrite": str(overwrite), **options, "name": name})


@main.command()
@click.argument("scenes", metavar="SCENE...", nargs=-1, type=EXISTING)
@scene_option
@click.option("-o", "--output", metavar="PATH", help="A folder, or a file whose suffix sets the format.")
@server_option
@task_options
@data_dir_option
def decompose(
    scenes: tuple[Path, ...],
    scene_id: str | None,
    output: str | None,
    server: str | None,
    options: dict[str, str],
    **settings: Any,
) -> None:
    """Filter or decompose polarimetric scenes.

    Each SCENE is a file or a folder. Without -o, results go to the current folder.

    \b
    feedhorn decompose T3 -O products=h_a_alpha -O window=7
    feedhorn decompose T3 -O products=pauli -o pauli.png
    """
    from feedhorn.cli.predict import decompose

    options = with_scene(options, scene_id, scenes)
    with open_client(server, settings) as client:
        if not decompose(client, scenes, output, options):
            raise SystemExit(1)


@main.command()
@click.argument("model")
@click.argument("inputs", metavar="INPUT...", nargs=-1, type=EXISTING)
@scene_option
@click.option("-o", "--output", metavar="PATH", help="A folder, or a file whose suffix sets the format.")
@server_option
@click.option(
    "--zones", type=EXISTING, help="A vector file of parcels or points. Each gets a class, and no map is written."
)
@task_options
@device_option
@data_dir_option
@models_option
def predict(
    model: str,
    inputs: tuple[Path, ...],
    scene_id: str | None,
    output: str | None,
    server: str | None,
    zones: Path | None,
    options: dict[str, str],
    **settings: Any,
) -> None:
    """Run MODEL on each INPUT, a file or a folder. `feedhorn models` lists the models.

    Without -o, results go to the current folder: one for each scene or image, or one CSV for all chips or echoes.
    The exit status is 1 if any input failed, and 2 for a mistake in the command itself.

    \b
    feedhorn predict clusters T3 -o clusters.tif
    feedhorn predict my-crops scenes/ -o maps/ -O matrix=c3
    feedhorn predict my-crops T3 --zones parcels.shp -o parcels.gpkg
    feedhorn predict mstar-robust chips/ --server http://127.0.0.1:8000
    """
    from feedhorn.cli.predict import predict

    options = with_scene(options, scene_id, inputs)
    with open_client(server, settings) as client:
        if not predict(client, model, inputs, output, options, zones):
            raise SystemExit(1)


@main.command()
@click.argument("model")
@click.option(
    "--data",
    type=EXISTING,
    help="A scene, a folder with a subfolder for each class, or a folder of ISAR images and masks.",
)
@scene_option
@click.option("--labels", type=EXISTING, help="A scene's labels, as a raster or a vector file, or a folder of masks.")
@click.option(
    "--classes",
    type=EXISTING,
    help="A CSV with each class's id, name and color.  [default: classes.csv beside a label raster]",
)
@click.option(
    "--plot",
    type=click.Path(path_type=Path),
    help="Where to save the plot of the confusion matrix.  [default: MODEL-confusion.png]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the confusion matrix.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="Where to save a scene's full report, as .html, .csv or .json.",
)
@click.option("--server", metavar="URL", help="Send a scene to this server, with the key in FEEDHORN_API_KEY.")
@task_options
@device_option
@data_dir_option
@models_option
def evaluate(
    model: str,
    data: Path | None,
    scene_id: str | None,
    labels: Path | None,
    classes: Path | None,
    plot: Path | None,
    as_json: bool,
    output: Path | None,
    server: str | None,
    options: dict[str, str],
    **settings: Any,
) -> None:
    """Measure the accuracy of MODEL against reference labels.

    This prints the overall accuracy (OA), the average accuracy (AA), kappa and each class's accuracy, and plots the
    confusion matrix.
    """
    from feedhorn.cli import report
    from feedhorn.cli.scene_report import report_scene
    from feedhorn.runtime.engine import open_engine
    from feedhorn.tasks import task_of

    options = with_scene(options, scene_id, [data] if data else [])
    if classes:
        options = {**options, "classes": str(classes)}
    if output or server or not data:
        with open_client(server, settings) as client:
            confusion = report_scene(client, model, data, labels, output, options)
    else:
        with open_engine(_settings(settings)) as engine, engine.workspace() as workspace:
            loaded = engine.model(model)
            confusion = task_of(loaded.bundle).evaluate(loaded, data, labels, options, workspace)
    click.echo(report.as_json(confusion, model) if as_json else report.as_table(confusion))
    if output and not plot:  # the report already holds the confusion matrix
        return
    plot = plot or Path(f"{model}-confusion.png")
    report.plot(confusion, model, plot)
    click.echo(f"Wrote {plot}", err=True)

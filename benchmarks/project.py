"""An analyst's steps through each interface, and beside Orfeo ToolBox: `python -m benchmarks.project DATA`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import rasterio
from PIL import Image

from benchmarks import inputs
from benchmarks.baselines import orfeo
from benchmarks.satellite import CHIP, write_scene
from benchmarks.timing import milliseconds, print_header, print_row, seconds
from feedhorn import Client
from feedhorn.io.sources.files import MAIN_PART, LocalFile
from feedhorn.radar.scenes.pixel_features import log_coherences
from feedhorn.radar.scenes.polarimetry import QUAD_POL
from feedhorn.radar.scenes.speckle import boxcar
from harness.bodies import zipped
from harness.servers import FEEDHORN, running

MODEL = "project"
FIT = {"name": MODEL, "overwrite": "true"}
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Project:
    name: str
    scene: Path
    labels: Path
    options: dict[str, str] = field(default_factory=dict)  # for reading the scene


@dataclass(frozen=True)
class Step:
    name: str
    verb: str
    options: dict[str, str]
    part: str | None = None  # that holds the project's labels


STEPS = (
    Step("fit", "fit", FIT, "labels"),
    Step("map", "classify", {"model": MODEL}),
    Step("report", "evaluate", {"model": MODEL, "format": "html"}, "labels"),
    Step("polygons", "classify", {"model": MODEL, "format": "gpkg", "min_pixels": "20"}),
)


def projects(data: Path, folder: Path) -> Iterator[Project]:
    """Small and large scenes of each kind. The large ones are mosaics of the small."""
    chip, truth = (data / CHIP.format(kind) for kind in ("S1", "Label"))
    yield Project("Sentinel-1, 0.26 Mpx", chip, truth)

    series = data / "sentinel1/forest_series"
    (folder / "series.zip").write_bytes(zipped({path.name: path.read_bytes() for path in series.glob("scenes/*")}))
    yield Project("A Sentinel-1 series", folder / "series.zip", series / "train.geojson")

    np.save(folder / "flevoland.npy", inputs.scene(data))
    yield Project("Flevoland, 0.77 Mpx", folder / "flevoland.npy", data / "polsar/flevoland/spatial_train.png")

    with rasterio.open(chip) as scene, rasterio.open(truth) as labels:
        mosaic, water = write_scene(scene.read(), (4, 4), folder / "floods.tif"), labels.read(1)
    np.save(folder / "water.npy", np.pad(water + 1, (0, 3 * len(water))))
    yield Project("Sentinel-1, 4.2 Mpx", mosaic, folder / "water.npy", {"channels": "VV,VH"})

    cover = np.array(Image.open(data / "polsar/san_francisco/spatial_train.png"))
    np.save(folder / "city.npy", inputs.copies(inputs.scene(data, "san_francisco"), 2, 2))
    np.save(folder / "cover.npy", np.pad(cover, [(0, size) for size in cover.shape]))
    yield Project("San Francisco, 3.7 Mpx", folder / "city.npy", folder / "cover.npy")


def post(http: httpx.Client, project: Project, step: Step, as_job: bool = False, **source: str) -> None:
    """Upload the scene, unless `source` names it."""
    paths = {} if source else {MAIN_PART: project.scene}
    if step.part:
        paths[step.part] = project.labels
    with ExitStack() as stack:
        reply = http.post(
            f"/v1/polsar/{step.verb}",
            params=project.options | step.options | source,
            files={part: stack.enter_context(path.open("rb")) for part, path in paths.items()},
            headers={"prefer": "respond-async"} if as_job else {},
        ).raise_for_status()
    if as_job:
        result = f"{reply.headers['location']}/result"
        while (reply := http.get(result)).status_code == httpx.codes.CONFLICT:
            time.sleep(POLL_SECONDS)
        reply.raise_for_status()


def send(client: Client, project: Project, step: Step) -> None:
    files = [LocalFile(project.scene.name, project.scene)]
    if step.part:
        files.append(LocalFile(project.labels.name, project.labels, step.part))
    with client.send("polsar", step.verb, files, project.options | step.options) as reply:
        reply.content.read()


def command(project: Project, step: Step, folder: Path) -> None:
    scene, labels = str(project.scene), f"--labels={project.labels}"
    arguments = {
        "fit": ["fit", MODEL, scene, labels, "--overwrite"],
        "map": ["predict", MODEL, scene, "-omap.tif"],
        "report": ["evaluate", MODEL, f"--data={scene}", labels, "-oreport.html"],
        "polygons": ["predict", MODEL, scene, "-omap.gpkg", "-Omin_pixels=20"],
    }[step.name]
    options = [f"-O{name}={value}" for name, value in project.options.items()]
    subprocess.run([FEEDHORN, *arguments, *options, "--data-dir=home"], cwd=folder, check=True, capture_output=True)


def time_interfaces(project: Project, http: httpx.Client, client: Client, folder: Path) -> None:
    stored = http.post("/v1/scenes", params=project.options, content=project.scene.read_bytes()).raise_for_status()
    for step in STEPS:
        upload = partial(post, http, project, step)
        calls: list[Callable[[], object]] = [
            upload,
            partial(upload, as_job=True),
            partial(upload, path=str(project.scene)),
            partial(upload, scene=stored.json()["id"]),
            partial(send, client, project, step),
        ]
        taken, start = seconds(*calls), time.perf_counter()
        command(project, step, folder)
        print_row(project.name, step.name, *milliseconds([*taken, time.perf_counter() - start]))


def beside_orfeo(project: Project, http: httpx.Client, folder: Path) -> None:
    features = log_coherences(boxcar(np.load(project.scene), 7), QUAD_POL)
    peer = orfeo.Orfeo(features, np.array(Image.open(project.labels)), folder)
    fit, classify = (partial(post, http, project, step) for step in STEPS[:2])
    fitting, mapping, training, classifying = seconds(fit, classify, peer.train, peer.classify)
    print_header(project.name, "Feedhorn", "Orfeo ToolBox", "Times as long")
    for name, ours, theirs in (
        ("Map", mapping, classifying),
        ("Fit and map", fitting + mapping, training + classifying),
    ):
        print_row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}")


def main(data: Path) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        serve = [FEEDHORN, "serve", "--device=cpu", f"--data-dir={folder}/home", "--port"]
        readable = {"FEEDHORN_INPUT_DIRS": f"{folder},{data.resolve()}"}
        server = stack.enter_context(running(serve, folder / "log", os.environ | readable))
        http = stack.enter_context(httpx.Client(base_url=server.url, trust_env=False, timeout=300))
        client = stack.enter_context(Client(progress=False, device="cpu", data_dir=folder / "home"))
        every = list(projects(data.resolve(), folder))
        if orfeo.is_installed():
            beside_orfeo(next(project for project in every if "Flevoland" in project.name), http, folder)
        print_header("In ms", "Step", "Upload", "Job", "By path", "Stored scene", "In-process", "Command")
        for project in every:
            time_interfaces(project, http, client, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

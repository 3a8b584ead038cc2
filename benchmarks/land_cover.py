"""The accuracy of land-cover maps beside a random forest's: `python -m benchmarks.land_cover DATA`."""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import conditions, inputs
from benchmarks.baselines.forest import forest_map
from benchmarks.conditions import accuracy, draw_points, draw_polygons, purity
from benchmarks.timing import print_header, print_row
from feedhorn import Client
from feedhorn.client.inputs import Input
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry
from feedhorn.scenes.collection import GAP
from feedhorn.scenes.stack import MAX_PERIODS

MODEL = "benchmark"
FIRST_SEED, POINT_DRAWS, POLYGON_DRAWS = 100, 5, 20
ANGLES = (0, 10, 20, 30, 45, 70)
WATER = 1  # the id of water in Flevoland's labels
TRUE_MECHANISMS = {"water": (WATER, "surface"), "forest": (2, "volume"), "buildings": (15, "double bounce")}
LEAST_PIXELS = 300  # of each class in a flood chip, for points to be drawn from it
VV_VH = Polarimetry("intensities", ("VV", "VH"))


@dataclass(frozen=True)
class QuadPolScene:
    title: str
    planes: Floats
    folder: Path

    def labels(self, part: str = "labels") -> Labels:
        return np.array(Image.open(self.folder / f"{part}.png"))


def fitted_map(client: Client, scene: Input, training: Labels) -> Labels:
    client.fit(scene, training, MODEL, overwrite=True)
    return client.classify_scene(scene, model=MODEL).labels


def both_maps(client: Client, planes: Floats, polarimetry: Polarimetry, training: Labels) -> list[Labels]:
    scene = planes if polarimetry == QUAD_POL else named(planes)
    return [fitted_map(client, scene, training), forest_map(planes, polarimetry, training)]


def on_points(client: Client, planes: Floats, polarimetry: Polarimetry, labels: Labels, count: int) -> Array:
    """The mean accuracies of `fit` and the forest, from so many labelled points a class."""
    draws = (draw_points(labels, count, rng) for rng in generators(POINT_DRAWS))
    scores = [[accuracy(ids, test) for ids in both_maps(client, planes, polarimetry, drawn)] for drawn, test in draws]
    return np.asarray(np.mean(scores, axis=0))


def spatial_split(client: Client, scene: QuadPolScene) -> None:
    training, test = scene.labels("spatial_train"), scene.labels("spatial_test")
    start = time.process_time()
    reported = client.fit(scene.planes, training, MODEL, overwrite=True).accuracy
    fitted = time.process_time()
    mapped = client.classify_scene(scene.planes, model=MODEL).labels
    seconds = f"{fitted - start:.2f} and {time.process_time() - fitted:.2f}"
    forest = forest_map(scene.planes, QUAD_POL, training)
    report(f"{scene.title}, spatial split", accuracy(mapped, test), accuracy(forest, test))

    confidence = client.classify_scene(scene.planes, model=MODEL, layer="confidence").values[0]
    is_sure = confidence >= np.nanquantile(confidence[test > 0], 0.2)
    report("- its errors", 1 - accuracy(mapped, test))
    report("- its errors without the least confident fifth", 1 - accuracy(mapped, test * is_sure))
    report("- the accuracy that `fit` reports", reported.overall_accuracy if reported else None)
    print_row("- CPU seconds to fit and to map", seconds, "")


def reported_accuracy(client: Client, scene: QuadPolScene) -> None:
    """The figure that `fit` reports from 1 to 3 polygons a class, less its accuracy on all other fields."""
    labels, excesses = scene.labels(), []
    for rng in generators(POLYGON_DRAWS):
        training, test = draw_polygons(labels, (1, 3), rng)
        model = client.fit(scene.planes, training, MODEL, overwrite=True)
        if model.accuracy and (reported := model.accuracy.overall_accuracy) is not None:
            mapped = client.classify_scene(scene.planes, model=MODEL).labels
            tested = [entry.id for entry in model.classes if entry.name not in model.accuracy.untested]
            excesses.append([reported - accuracy(mapped, part) for part in (test, test * np.isin(test, tested))])
    for scope, points in zip(("all classes", "the classes tested"), 100 * np.transpose(excesses), strict=True):
        summary = f"{points.mean():+.1f} (SD {points.std():.1f})"
        print_row(f"{scene.title}, 1 to 3 polygons a class: reported less true, over {scope}", summary, "")


def small_fields(client: Client, scene: QuadPolScene) -> None:
    scores = []
    for degrees in ANGLES:
        rng = np.random.default_rng(FIRST_SEED + degrees)
        planes, training, test = conditions.small_fields(scene.planes, scene.labels(), WATER, degrees, rng)
        maps = both_maps(client, planes, QUAD_POL, training)
        scores.append([[accuracy(ids, part) for ids in maps] for part in (test, test * (test == WATER))])
    for name, by_angle in zip(("Small fields", "Their canals"), np.swapaxes(scores, 0, 1), strict=True):
        report(f"{name}, mean of {len(ANGLES)} angles", *by_angle.mean(axis=0))
        report("- at the worst angle", *by_angle.min(axis=0))


def flood_points(client: Client, chips: dict[str, tuple[Floats, Labels]]) -> None:
    scores = [
        on_points(client, planes, VV_VH, labels, 10)
        for planes, labels in chips.values()
        if np.bincount(labels.ravel())[1:].min() >= LEAST_PIXELS
    ]
    report(f"Floods, 10 points a class, mean of {len(scores)} chips", *np.mean(scores, axis=0))


def floods_left_out(client: Client, chips: dict[str, tuple[Floats, Labels]], source: Path, scratch: Path) -> None:
    """Each chip is mapped by a model of all the others."""
    for name, (_, labels) in chips.items():
        np.save(scratch / f"{name}.npy", labels)
    paths = {name: next(source.glob(f"{name}_*_S1Hand.tif")) for name in chips}
    scores = []
    for name, (planes, test) in chips.items():
        others = [other for other in chips if other != name]
        label_files = [scratch / f"{other}.npy" for other in others]
        client.fit([paths[other] for other in others], label_files, MODEL, overwrite=True)
        mapped = client.classify_scene(paths[name], model=MODEL).labels
        together = below_each_other([planes, *(chips[other][0] for other in others)])
        training = below_each_other([np.zeros_like(test), *(chips[other][1] for other in others)])
        forest = forest_map(together, VV_VH, training, rows=len(test))
        scores.append([accuracy(mapped, test), accuracy(forest, test)])
        report(f"Floods, {name} left out", *scores[-1])
    report("- mean", *np.mean(scores, axis=0))


def series(client: Client, folder: Path) -> None:
    periods = MAX_PERIODS["intensities"]
    planes, training, test = conditions.forest_series(folder, periods)
    forest = forest_map(planes, Polarimetry(VV_VH.kind, VV_VH.channels, periods), training, window=3, majority=1)
    report("Forest series", accuracy(fitted_map(client, folder / "scenes", training), test), accuracy(forest, test))


def without_labels(client: Client, scene: QuadPolScene) -> None:
    for model in ("clusters", "h-alpha-wishart"):
        mapped = client.classify_scene(scene.planes, model=model).labels
        report(f"{scene.title}, purity of `{model}`", purity(mapped, scene.labels()))


def true_names(client: Client, scene: QuadPolScene) -> None:
    found, labels = client.classify_scene(scene.planes, model="h-alpha-wishart"), scene.labels()
    for cover, (class_id, mechanism) in TRUE_MECHANISMS.items():
        ids = [entry.id for entry in found.legend.classes if entry.name.startswith(mechanism)]
        share = np.isin(found.labels[labels == class_id], ids).mean()
        report(f"{scene.title}, {cover} that `h-alpha-wishart` calls {mechanism}", share)


def named(planes: Floats) -> dict[str, Floats]:
    return {f"{channel}_power": plane for channel, plane in zip(VV_VH.channels, planes, strict=True)}


def below_each_other(rasters: list[Array]) -> Array:
    """Stack rasters one below the other, with nodata between them."""
    return np.concatenate([part for raster in rasters for part in (raster, 0 * raster[..., :GAP, :])], axis=-2)


def generators(count: int) -> list[np.random.Generator]:
    return [np.random.default_rng(FIRST_SEED + number) for number in range(count)]


def report(condition: str, ours: float | None, forest: float | None = None) -> None:
    print_row(condition, *("" if share is None else f"{share:.1%}" for share in (ours, forest)))


def main(data: Path) -> None:
    flevoland, _ = scenes = [
        QuadPolScene(name.replace("_", " ").title(), inputs.scene(data, name), data / "polsar" / name)
        for name in inputs.SHAPES
    ]
    chips = conditions.flood_chips(floods := data / "sentinel1/floods")
    with tempfile.TemporaryDirectory() as scratch, Client(progress=False, data_dir=scratch) as client:
        print_header("Condition", "Feedhorn", "Forest")
        for scene in scenes:  # first, so that all is warm when the spatial splits are timed
            report(f"{scene.title}, 5 points a class", *on_points(client, scene.planes, QUAD_POL, scene.labels(), 5))
        for scene in scenes:
            spatial_split(client, scene)
        small_fields(client, flevoland)
        flood_points(client, chips)
        floods_left_out(client, chips, floods, Path(scratch))
        series(client, data / "sentinel1/forest_series")
        for scene in scenes:
            reported_accuracy(client, scene)
        for scene in scenes:
            without_labels(client, scene)
        true_names(client, flevoland)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

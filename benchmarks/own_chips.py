"""`feedhorn-train chips` on 60 chips a class, beside an SVM: `python -m benchmarks.own_chips DATA [SET [DRAW...]]`."""

import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio

from benchmarks.baselines.chip_svm import svm_labels
from benchmarks.timing import print_header, print_row
from feedhorn.bundles.bundle import Bundle
from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.windows import central
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.chips.classifier import Classifier, classifier_of
from feedhorn.tasks.classes import UNKNOWN
from feedhorn.tasks.folders import class_folders
from feedhorn_training.chips.datasets.duplicates import duplicate_groups, held_out
from feedhorn_training.chips.recipes.chips import command
from feedhorn_training.shipped import UNSHIPPED, conditions
from feedhorn_training.shipped.conditions import Condition

PER_CLASS, TEST_SHARE = 60, 0.35
DRAWS = {"airliners": (0, 1), "mstar": (0,)}
SVM_CROPS = (64, 256)  # the middle of each chip, and all of it
COMMON_SIZE = 72
WIDE_BODIES = ("A330", "Boeing787")
UNSEEN_VEHICLES = ("D7", "T62", "T72", "ZIL131", "ZSU234")  # no setting was chosen with these as outliers


def part(chips: Condition, name: str, chosen: Array) -> Condition:
    indices = np.flatnonzero(chosen).tolist()
    return replace(chips, name=name, chips=[chips.chips[i] for i in indices], truth=[chips.truth[i] for i in indices])


def draw(truth: Sequence[str], allowed: Array, seed: int) -> Array:
    rng, chosen = np.random.default_rng(seed), np.zeros(len(truth), bool)
    for name in sorted(set(truth)):
        chosen[rng.permutation(np.flatnonzero(allowed & (np.array(truth) == name)))[:PER_CLASS]] = True
    return chosen


def train(folder: Path, chosen: Array, name: str, seed: int) -> Classifier:
    paths = [file.path for files in class_folders(folder).values() for file in files]
    with tempfile.TemporaryDirectory() as copies:
        for index in np.flatnonzero(chosen):
            Path(copies, paths[index].parent.name).mkdir(exist_ok=True)
            shutil.copy(paths[index], Path(copies, paths[index].parent.name))
        started = time.process_time()
        options = {"data": copies, "out": UNSHIPPED, "name": name, "seed": seed}
        command.main(["--overwrite", *(f"--{key}={value}" for key, value in options.items())], standalone_mode=False)
    print(f"Training took {time.process_time() - started:.0f} s of CPU time.")
    bundle = Bundle.open(UNSHIPPED / name)
    return classifier_of(Model(bundle, Network(bundle.weights())))


def flood_pieces(data: Path) -> Condition:
    """The 128 x 128 tiles of Sentinel-1's VV that have no gaps."""
    pieces: list[Floats] = []
    for path in sorted(data.glob("sentinel1/floods/*_S1Hand.tif")):
        with rasterio.open(path) as scene:
            tiles = (10 ** (scene.read(1) / 20)).reshape(4, 128, 4, 128).swapaxes(1, 2).reshape(16, 128, 128)
        pieces += [tile for tile in tiles if np.isfinite(tile).all()]
    return Condition("pieces of Sentinel-1 scenes", pieces, [UNKNOWN] * len(pieces))


def report(classifier: Classifier, training: Condition, tests: list[Condition], others: list[Condition]) -> None:
    print_header("Chips", "Count", "Accuracy", *(f"SVM, middle {crop}" for crop in SVM_CROPS), "Labelled unknown")
    for condition in tests + others:
        results = [classifier.classify(chip, "") for chip in condition.chips]
        labels = [np.array([max(each.probabilities, key=each.probabilities.__getitem__) for each in results])]
        accuracies = [""] * (1 + len(SVM_CROPS))
        if any(condition is test for test in tests):
            labels += [svm_labels(training.chips, np.array(training.truth), condition.chips, c) for c in SVM_CROPS]
            accuracies = [f"{np.mean(found == condition.truth):.1%}" for found in labels]
        unknown = np.mean([result.label == UNKNOWN for result in results])
        print_row(condition.name, str(len(results)), *accuracies, f"{unknown:.1%}")
        if WIDE_BODIES[0] in set(condition.truth) & set(training.truth):
            is_wide = np.isin(condition.truth, WIDE_BODIES)
            merged = (f"{np.mean(np.isin(found, WIDE_BODIES) == is_wide):.1%}" for found in labels)
            print_row("the same, with A330 and Boeing787 as one class", str(len(results)), *merged, "")


def cut(chips: Condition) -> Condition:
    return chips.changed(f"cut to at most {COMMON_SIZE} x {COMMON_SIZE}", lambda chip, _: central(chip, COMMON_SIZE))


def without_repeats(test: Condition, training: Condition) -> Condition:
    known, groups = np.split(duplicate_groups([*training.chips, *test.chips]), [len(training.chips)])
    return part(test, f"{test.name}, with no near-duplicate in training", ~np.isin(groups, known))


def main(data: Path, draws: dict[str, Sequence[int]]) -> None:
    airliners, vehicles = Condition.read(data, "airliners"), Condition.read(data / "mstar", "fixed_gain/test")
    groups = duplicate_groups(airliners.chips)
    is_test = held_out(np.unique(airliners.truth, return_inverse=True)[1], groups, TEST_SHARE, np.random.default_rng(0))
    test = part(airliners, "airliners with no near-duplicate in training", is_test)
    stretched = Condition.read(data / "mstar", "min_max/test")
    foreign = [*conditions.foreign(data, stretched), flood_pieces(data)]
    for seed in draws.get("mstar", ()):
        pool = Condition.read(data / "mstar", "fixed_gain/train")
        chosen = draw(pool.truth, np.ones(len(pool.truth), bool), seed)
        classifier = train(data / "mstar/fixed_gain/train", chosen, f"mstar-{seed}", seed)
        training = part(pool, "", chosen)
        apart = without_repeats(vehicles, training)
        report(classifier, training, [vehicles, apart, cut(vehicles), stretched], [test, *foreign])
    for seed in draws.get("airliners", ()):
        chosen = draw(airliners.truth, ~is_test, seed)
        repeats = part(airliners, "near-duplicates of training chips", ~chosen & np.isin(groups, groups[chosen]))
        unseen = [part(each, each.name, np.isin(each.truth, UNSEEN_VEHICLES)) for each in (vehicles, stretched)]
        classifier = train(data / "airliners", chosen, f"airliners-{seed}", seed)
        others = [*unseen, cut(unseen[0]), *foreign]
        report(classifier, part(airliners, "", chosen), [test, cut(test), repeats], others)


if __name__ == "__main__":
    folder, *rest = sys.argv[1:]
    main(Path(folder), {rest[0]: [*map(int, rest[1:])] or DRAWS[rest[0]]} if rest else dict(DRAWS))

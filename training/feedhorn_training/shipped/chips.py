"""The bundled chip models: trained at 17 degrees of depression, and measured on MSTAR's other parts."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.bundles.manifest import Figure
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import Destination, write_bundle
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.chips.classifier import Classifier, classifier_of
from feedhorn.tasks.chips.reading import ChipOptions
from feedhorn.tasks.classes import UNKNOWN
from feedhorn.tasks.evaluation import compare
from feedhorn.tasks.folders import class_folders
from feedhorn_training.chips.datasets.labelled_chips import ChipFolder
from feedhorn_training.chips.datasets.mstar import join_renderings
from feedhorn_training.chips.recipes import bvmd_svm, chips, cnn
from feedhorn_training.common.loop import choose_device
from feedhorn_training.common.run import Run
from feedhorn_training.shipped import UNSHIPPED, conditions, train
from feedhorn_training.shipped.conditions import Condition

MSTAR = (
    "DARPA/AFRL's public MSTAR chips (X-band, 0.2 m pixels) at 17 degrees of depression, as JPEG files of fixed gain "
    "from the GitHub repository hunterlew/mstar_with_machine_learning"
)
PAPERS = Provenance("", f"{MSTAR}.", "The repository states none.", simulated=False)
ROBUST = Provenance(
    description="10 MSTAR vehicle classes or unknown, at any gain, stretch and offset",
    source=f"{MSTAR}, joined with the same chips stretched from minimum to maximum, and their SARBake masks, from "
    "waterdisappear/Data-Bias-in-MSTAR.",
    terms="The first repository states none. The second is under CC BY-NC 4.0: attribution, and no commercial use.",
    simulated=False,
)
SPLITS = (
    "In the figures, test is MSTAR's standard test set at 15 degrees of depression. The fixed_gain chips share one "
    "gain, and each min_max chip is stretched from its minimum to its maximum. Accuracy counts the most probable "
    "class."
)
PIXEL_SIZE = "0.2"  # in metres, which the JPEG files do not state
READING = {"option": f"pixel_size={PIXEL_SIZE}"}
ROBUST_OPTIONS = {"validation": 0.05, "side": 64, "batch-size": 64, "augmented": 0.85}
ROBUST_STEPS, LEFT_OUT_STEPS = 28_000, 4000
LEFT_OUT = (("2S1", "ZIL131"), ("BTR60", "T62"))  # the literature's usual pair, and two with close kin among the rest
HEADS = {
    "softmax": ("mstar3-cnn", "its own softmax"),
    "svm": ("mstar3-cnn-svm", "an SVM"),
    "rf": ("mstar3-cnn-rf", "a random forest"),
    "dt": ("mstar3-cnn-dt", "a decision tree"),
    "pca-dt": ("mstar3-cnn-pca-dt", "PCA and a decision tree"),
}


def build_robust(data: Path) -> None:
    mstar = data / "mstar"
    with tempfile.TemporaryDirectory() as joined:
        join_renderings(mstar, Path(joined))
        options = {"data": joined, "masks": mstar / "masks/train", **ROBUST_OPTIONS, **READING}
        bundle = train(chips.command, BUNDLED / "mstar-robust", ROBUST, {**options, "steps": ROBUST_STEPS})
        _add_figures(bundle, robust_conditions(data))
        for pair in LEFT_OUT:
            only = {"only": ",".join(name for name in class_folders(Path(joined)) if name not in pair)}
            directory = UNSHIPPED / f"mstar-without-{'-'.join(pair)}"
            without = train(chips.command, directory, ROBUST, {**options, **only, "steps": LEFT_OUT_STEPS})
            bundle.manifest.figures.append(left_out_figure(without, Condition.read(mstar, "min_max/test"), pair))
    write_bundle(bundle, bundle.weights())


def robust_conditions(data: Path) -> list[Condition]:
    mstar = data / "mstar"
    fixed, stretched, masks = (
        Condition.read(mstar, part) for part in ("fixed_gain/test", "min_max/test", "masks/test")
    )
    return [
        *(fixed, stretched, *conditions.variants(mstar), *conditions.depressions(mstar)),
        conditions.swapped_clutter(fixed, masks, level_matched=False),
        *(conditions.swapped_clutter(stretched, masks, level_matched) for level_matched in (True, False)),
        *(conditions.noisy(test, 0) for test in (fixed, stretched)),
        *conditions.handled(fixed),
        *conditions.foreign(data, stretched),
    ]


def build_mstar3(data: Path) -> None:
    options = ChipOptions.parse({"pixel_size": PIXEL_SIZE})
    training = ChipFolder(data / "mstar/fixed_gain/train", ("D7", "ZIL131", "ZSU234"), options, 0, 0).load(cnn.FEATURES)
    tests = [Condition.read(data / "mstar", part) for part in ("fixed_gain/test", "min_max/test")]
    run = Run("cnn", Destination(BUNDLED, HEADS["softmax"][0], True), cnn.SCHEDULE, PAPERS, choose_device("auto"))
    network = cnn.train(run, training)
    for head, (name, words) in HEADS.items():
        provenance = replace(PAPERS, description=f"MSTAR's D7, ZIL131 and ZSU234: a paper's two-layer CNN with {words}")
        head_run = replace(run, destination=Destination(BUNDLED, name, True), provenance=provenance)
        cnn.publish_with_head(head_run, training, network, head)
        _add_figures(Bundle.open(BUNDLED / name), tests)


def build_bvmd(data: Path) -> None:
    mstar = data / "mstar"
    provenance = replace(PAPERS, description="10 MSTAR vehicle classes: a paper's SVMs on variational modes")
    options = {"data": mstar / "fixed_gain/train", "validation": 0, **READING}
    bundle = train(bvmd_svm.command, BUNDLED / "mstar-bvmd-svm", provenance, options)
    fixed, stretched = (Condition.read(mstar, part) for part in ("fixed_gain/test", "min_max/test"))
    noisy = (conditions.noisy(fixed, snr_db) for snr_db in (10, 5, 0, -5, -10))
    _add_figures(bundle, [fixed, stretched, *conditions.depressions(mstar), *noisy])


def measure(classifier: Classifier, condition: Condition) -> Figure:
    pairs = zip(condition.chips, condition.truth, strict=True)
    known = [(chip, name) for chip, name in pairs if name == UNKNOWN or name in classifier.scoring.classes]
    truth, results = [name for _, name in known], [classifier.classify(chip, "") for chip, _ in known]
    metrics = {}
    if UNKNOWN not in truth:
        metrics = compare(truth, results, condition.choices or classifier.scoring.classes).metrics
    if classifier.scoring.unknown_above is not None:
        metrics["labelled_unknown"] = float(np.mean([result.label == UNKNOWN for result in results]))
    rounded = {name: round(value, 5) for name, value in metrics.items()}
    return Figure(split=condition.name, samples=len(truth), simulated=condition.simulated, metrics=rounded)


def left_out_figure(bundle: Bundle, test: Condition, pair: tuple[str, str]) -> Figure:
    classifier = _classifier(bundle)
    novelty = np.array([classifier.network(classifier.features(chip)[None])[0, -1] for chip in test.chips])
    auroc = round(float(roc_auc_score(np.isin(test.truth, pair), novelty)), 5)
    split = f"{test.name}, the same recipe for {LEFT_OUT_STEPS} steps without {' and '.join(pair)}"
    return Figure(split=split, samples=len(novelty), simulated=False, metrics={"auroc": auroc})


def _add_figures(bundle: Bundle, tests: Iterable[Condition]) -> None:
    classifier = _classifier(bundle)
    bundle.manifest.figures.extend(measure(classifier, test) for test in tests)
    bundle.manifest.notes.append(SPLITS)
    write_bundle(bundle, bundle.weights())


def _classifier(bundle: Bundle) -> Classifier:
    return classifier_of(Model(bundle, Network(bundle.weights())))


BUILDERS = {"mstar-robust": build_robust, "mstar3": build_mstar3, "mstar-bvmd-svm": build_bvmd}

"""The echo recognizer: three CNNs fused by a sparse autoencoder, trained on echoes that it simulates."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import trange

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.classes import name_classes
from feedhorn.bundles.manifest import Sample
from feedhorn.bundles.writing import write_bundle
from feedhorn.core.arrays import Array, Floats
from feedhorn.io.products.echoes.echo import write_echo
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.echoes.features import VIEWS, EchoViews
from feedhorn.runtime.network import Network
from feedhorn.tasks.classes import UNKNOWN, Scoring
from feedhorn.tasks.echoes import TASK
from feedhorn.tasks.echoes.recognizer import EchoClassification, Recognizer
from feedhorn.tasks.evaluation import compare
from feedhorn_training.common.export import check_onnx, export_onnx, fused_float16, run_torch
from feedhorn_training.common.loop import fit
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.echoes.augmentation import FOREIGN, AugmentedEchoes
from feedhorn_training.echoes.fusion import each_view_loss, train_sparse_fusion
from feedhorn_training.echoes.networks import FEATURES, ByView, Scores, ViewFeatures
from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.echoes import Precession, Signature, noisy

SCHEDULE = Schedule(steps=12_000, batch_size=64, learning_rate=0.004, seed=0, muon_factor=5)
STEPS_PER_BODY, VALIDATION_SHARE = 4, 0.1
FUSION_BATCH, FUSION_RATE = 256, 0.002
# The parts of an echo that the fusion is shown, and how often. With neither, as in a gap, the label is `FOREIGN`.
PARTS = {("wideband", "narrowband"): 0.49, ("wideband",): 0.25, ("narrowband",): 0.25, (): 0.01}
UNKNOWN_ABOVE = 0.5
SAMPLE = Sample(input="sample.npz", output="sample-result.json")
DATA = (
    "Physical-optics echoes of four generic shapes, simulated as it trains: perfect conductors of varied size and "
    "proportions, at elevations of 10 to 25 and 31 to 45 degrees, in a precession that is the same for all classes."
)
INPUT = (
    "The complex wideband echo (pulse by frequency, 9 to 11 GHz) or narrowband echo (10 GHz) of one body, or both, "
    "over at least 0.5 s at 200 pulses a second. Gain, phase and the body's range are free."
)
NOTES = [
    "This model was trained and tested on simulated echoes of generic shapes alone. It has seen no measured echo.",
    "A CNN on each view (range profiles, time-frequency picture, range-instantaneous-Doppler images), whose 640 "
    "features a sparse autoencoder's encoder fuses. Unlike the paper's, the convolutions have a stride in place of "
    "pooling and dropout, the reconstruction error is summed over the features, and the optimisers are AdamW and Muon.",
    "The label is unknown where a fifth output, trained on noise and other shapes, is above one half. The narrowband "
    "echo alone needs 10 dB or more. The classes differ in how strong their edges are against their nose, which real "
    "materials and polarisations change: with the electric field across the edges, the model fails.",
]


@recipe_command("echo-fusion", SCHEDULE)
def command(run: Run) -> None:
    """Train the echo recognizer on simulated echoes. After an interruption, the same command resumes."""
    run = replace(run, provenance=replace(run.provenance, source=DATA, simulated=True))
    features, rng = EchoViews(), np.random.default_rng(run.schedule.seed)
    bodies = max(run.schedule.steps // STEPS_PER_BODY, 12)
    training, held_out = (AugmentedEchoes(count, rng) for count in (bodies, max(int(VALIDATION_SHARE * bodies), 6)))
    validation = _draw(held_out, features, rng, 2 * bodies)
    torch.manual_seed(run.schedule.seed)
    cnns = _train_cnns(run, features, training, validation)
    network = fused_float16(nn.Sequential(cnns, _train_fusion(run, features, cnns, training, rng), Scores()).cpu())
    examples = validation[0][:64]
    weights = export_onnx(network, examples[:2], {0: torch.export.Dim("windows")})
    _publish(run, features, weights, validation, check_onnx(weights, network, [examples]))


def _draw(echoes: AugmentedEchoes, features: EchoViews, rng: Generator, count: int) -> tuple[Floats, Array]:
    pairs = [echoes.draw(rng) for _ in range(count)]
    return np.concatenate([features(echo) for echo, _ in pairs]), np.array([label for _, label in pairs])


def _train_cnns(run: Run, features: EchoViews, echoes: AugmentedEchoes, validation: tuple[Floats, Array]) -> nn.Module:
    cnns = ViewFeatures(features.shapes)
    by_view = nn.Sequential(cnns, ByView(FOREIGN + 1)).to(run.device)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        rows, labels = _draw(echoes, features, rng, max(run.schedule.batch_size, 2))
        return torch.from_numpy(rows).to(run.device), torch.from_numpy(labels).to(run.device)

    def validate() -> float:
        rows, labels = validation
        return float(np.mean(run_torch(by_view, rows).argmax(2) == labels[:, None]))

    fit(by_view, each_view_loss(by_view, batches), validate, run, validation)
    return cnns


def _train_fusion(run: Run, features: EchoViews, cnns: nn.Module, echoes: AugmentedEchoes, rng: Generator) -> nn.Module:
    schedule = Schedule(max(run.schedule.steps // 6, 1), FUSION_BATCH, FUSION_RATE, run.schedule.seed)
    drawn = (_draw(echoes, features, rng, 64) for _ in trange(schedule.steps, desc="Computing features"))
    pairs = [(run_torch(cnns, rows), labels) for rows, labels in drawn]
    joined, labels = (torch.from_numpy(np.concatenate(part)).to(run.device) for part in zip(*pairs, strict=True))
    part_of_feature = np.repeat([VIEWS[view] for view in FEATURES], list(FEATURES.values()))
    masks = torch.from_numpy(np.stack([np.isin(part_of_feature, parts) for parts in PARTS])).to(run.device)

    def batches(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = rng.integers(len(labels), size=FUSION_BATCH)
        shown = masks[rng.choice(len(PARTS), FUSION_BATCH, p=list(PARTS.values()))]
        return joined[chosen] * shown, labels[chosen].where(shown.any(1), FOREIGN)

    return train_sparse_fusion(FOREIGN + 1, batches, schedule, run.device)


def _publish(
    run: Run, features: EchoViews, weights: bytes, validation: tuple[Floats, Array], difference: float
) -> None:
    recognizer = Recognizer(features, Network(weights), Scoring(list(CLASSES), UNKNOWN_ABOVE))
    split = "validation, on other bodies of the training kinds, with a fifth that should be unknown"
    manifest = run.manifest(
        weights,
        features,
        name_classes(CLASSES),
        {"onnx_difference": difference, **run.schedule.parameters},
        task=TASK.name,
        notes=NOTES,
        input=INPUT,
        unknown_above=UNKNOWN_ABOVE,
        figures=[run.provenance.figure(split, _confusion(recognizer, *validation))],
        sample=SAMPLE,
    )
    motion = Precession(elevation=23, angle=3, frequency=2.5, phase=0)
    echo = Signature(CLASSES["flat_cone_cylinder"].body, 20, 26).echo(motion)
    sample = noisy(echo, 15, np.random.default_rng(run.schedule.seed))
    output = EchoClassification(model=run.destination.name, results=[recognizer.classify(sample, SAMPLE.input)])
    with run.destination.staging() as directory:
        write_echo(sample, directory / SAMPLE.input)
        (directory / SAMPLE.output).write_text(output.model_dump_json(indent=2) + "\n", "utf-8")
        write_bundle(Bundle(directory, manifest), weights)


def _confusion(recognizer: Recognizer, rows: Floats, labels: Array) -> Confusion:
    results = [recognizer.scoring.result("", recognizer.network(row[None])[0]) for row in rows]
    return compare([[*CLASSES, UNKNOWN][label] for label in labels], results, list(CLASSES))

"""The echo paper's comparison of single views and of ways to fuse them."""

from collections.abc import Sequence

import click
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.echoes.echo import Echo
from feedhorn.radar.echoes.features import EchoViews
from feedhorn_training.common.export import run_torch
from feedhorn_training.common.loop import choose_device, fit_briefly
from feedhorn_training.common.options import POSITIVE, device_option
from feedhorn_training.common.run import Schedule
from feedhorn_training.echoes.fusion import Batches, each_view_loss, train_head, train_sparse_fusion
from feedhorn_training.echoes.networks import FEATURES, Addition, ByView, ViewFeatures
from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.echoes import PAPER_TEST, PAPER_TRAINING, noisy, paper_set

BATCH_SIZE, LEARNING_RATE, HIDDEN = 64, 0.002, 1024
PAPER_SNRS = (0, 5, 10, 15, 20)
PAPER = {  # its tables 3 to 5, from another simulator and other dimensions
    "JTF": (86.41, 89.46, 90.58, 91.74, 92.64),
    "HRRP": (86.00, 86.74, 88.84, 88.93, 89.96),
    "RID": (85.58, 87.40, 88.10, 88.51, 88.64),
    "Concatenation": (92.93, 93.93, 94.01, 94.26, 95.79),
    "Addition": (92.31, 93.76, 94.05, 94.17, 95.95),
    "Sparse autoencoder": (95.00, 96.69, 97.27, 97.52, 97.64),
}

Split = tuple[Floats, Array]  # rows of views or of features, and their labels


@click.command("echo-tables", context_settings={"show_default": True}, params=[device_option()])
@click.option("--snr", "snrs", type=int, multiple=True, default=PAPER_SNRS, help="In decibels; may be repeated.")
@click.option("--epochs", type=POSITIVE, default=50, help="Of each stage.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
def command(snrs: Sequence[int], epochs: int, seed: int, device: str) -> None:
    """Print the echo paper's tables 3 to 5, on our simulated echoes.

    At each SNR, all networks are trained anew at elevations of 21 to 25 degrees and tested at 26 to 30.
    """
    rng = np.random.default_rng(seed)
    clean = [list(paper_set(elevations, rng)) for elevations in (PAPER_TRAINING, PAPER_TEST)]
    schedule = Schedule(epochs * len(clean[0]) // BATCH_SIZE, BATCH_SIZE, LEARNING_RATE, seed)
    columns = {}
    for snr_db in snrs:
        training, test = (_views(part, snr_db, rng) for part in clean)
        columns[snr_db] = _accuracies(training, test, schedule, choose_device(device))
    click.echo(f"Accuracy in percent on {len(clean[1])} simulated echoes, with the paper's in brackets.\n")
    click.echo("| Method | " + " | ".join(f"{snr_db} dB" for snr_db in columns) + " |\n|---|" + "---|" * len(columns))
    for method, published in PAPER.items():
        paper_cells = {snr_db: f" ({figure:.2f})" for snr_db, figure in zip(PAPER_SNRS, published, strict=True)}
        cells = (f"{100 * column[method]:.2f}{paper_cells.get(snr_db, '')}" for snr_db, column in columns.items())
        click.echo(f"| {method} | {' | '.join(cells)} |")


def _views(echoes: Sequence[tuple[str, Echo]], snr_db: float, rng: Generator) -> Split:
    features = EchoViews()
    rows = np.concatenate([features(noisy(echo, snr_db, rng)) for _, echo in echoes])
    return rows, np.array([list(CLASSES).index(name) for name, _ in echoes])


def _accuracies(training: Split, test: Split, schedule: Schedule, device: torch.device) -> dict[str, float]:
    torch.manual_seed(schedule.seed)
    classes = len(CLASSES)
    cnns, softmaxes = ViewFeatures(EchoViews().shapes), ByView(classes)
    by_view = nn.Sequential(cnns, softmaxes).to(device)
    fit_briefly(by_view, each_view_loss(by_view, _batches(training, device)), schedule, device)
    batches, joined = _batches((run_torch(cnns, training[0]), training[1]), device), run_torch(cnns, test[0])
    heads = {
        "Concatenation": train_head(nn.Linear(cnns.width, classes), batches, schedule, device),
        "Addition": train_head(Addition(classes), batches, schedule, device),
        "Sparse autoencoder": train_sparse_fusion(cnns.width, classes, batches, schedule, device, HIDDEN),
    }
    logits = {
        **dict(zip(map(str.upper, FEATURES), run_torch(softmaxes, joined).swapaxes(0, 1), strict=True)),
        **{method: run_torch(head, joined) for method, head in heads.items()},
    }
    return {method: float(np.mean(scores.argmax(1) == test[1])) for method, scores in logits.items()}


def _batches(part: Split, device: torch.device) -> Batches:
    inputs, labels = (torch.from_numpy(array).to(device) for array in part)

    def batch(rng: Generator) -> tuple[Tensor, Tensor]:
        chosen = rng.choice(len(labels), BATCH_SIZE, replace=False)
        return inputs[chosen], labels[chosen]

    return batch

"""The recipe that fuses SVMs on a chip and on its variational modes."""

import numpy as np
import torch
from pydantic import JsonValue
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from feedhorn.core.arrays import Floats
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.chips.crops import ModeStack
from feedhorn_training.chips.bundle import chip_data, export_chip_network, publish
from feedhorn_training.chips.datasets.labelled_chips import ChipFolder
from feedhorn_training.chips.networks.classical import Projection, RbfSvm
from feedhorn_training.common.export import check_onnx
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run

FEATURES = ModeStack(side=80, ceiling=16, exponent=0.5, modes=3, alpha=50, sweeps=30)
WEIGHTS = (0.4, 0.3, 0.2, 0.1)  # the weights of the chip's SVM and of each mode's
COMPONENTS = 60
METHOD = (
    "This is the method of Mao and Yue. A two-dimensional variational mode decomposition splits the chip into three "
    "modes. One SVM classifies the chip and one each mode, and their posteriors are summed with the weights 0.4, 0.3, "
    "0.2 and 0.1. The paper gives no more detail. This project chose the crop around the target, its grey scale and "
    f"the decomposition's settings. Each SVM has a Gaussian kernel, sees {COMPONENTS} principal components of the "
    "magnitudes at half resolution, and is trained on each chip and its mirror image."
)
LIMITS = (
    "The model was trained on clean chips from one depression angle. It fails under strong noise, or at a much steeper "
    "angle."
)


class Fusion(nn.Module):
    def __init__(self, branches: list[nn.Module]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, stacks: Tensor) -> Tensor:
        rows = describe(stacks)
        posteriors = [WEIGHTS[index] * branch(rows[:, index]) for index, branch in enumerate(self.branches)]
        return torch.stack(posteriors).sum(0)


def describe(stacks: Tensor) -> Tensor:
    """Flatten each plane to a row of its magnitudes, smoothed and at half resolution."""
    planes = stacks.shape[1]
    taps = torch.tensor([1.0, 4, 6, 4, 1]) / 16
    kernel = torch.outer(taps, taps).repeat(planes, 1, 1, 1)
    return functional.conv2d(stacks.abs(), kernel, stride=2, padding=2, groups=planes).flatten(2)


@recipe_command("bvmd-svm")
@chip_data
def command(run: Run, folder: ChipFolder) -> Confusion | None:
    """Fit the SVMs of the BVMD paper on a folder of class folders."""
    data = folder.load(FEATURES)
    chips = data.training
    amplitudes = tqdm(chips.amplitudes, "Decomposing", disable=None)
    rows = torch.cat([describe(torch.from_numpy(_with_mirror(chip))) for chip in amplitudes])
    branches: list[nn.Module] = []
    for plane in tqdm(rows.unbind(1), "Fitting", disable=None):
        projection = Projection(plane.numpy(), COMPONENTS)
        svm = RbfSvm.fit(projection(plane).numpy(), chips.labels.repeat(2), np.arange(len(chips)).repeat(2))
        branches.append(nn.Sequential(projection, svm))
    network = Fusion(branches).eval()
    examples = np.concatenate([_with_mirror(chip) for chip in chips.amplitudes[:: 1 + len(chips) // 32]])
    weights = export_chip_network(network, examples)
    parameters: dict[str, JsonValue] = {"onnx_difference": check_onnx(weights, network, [examples])}
    return publish(run, data, weights=weights, features=FEATURES, notes=[METHOD, LIMITS], parameters=parameters)


def _with_mirror(chip: Floats) -> Floats:
    return np.stack([FEATURES(chip), FEATURES(chip[:, ::-1].copy())])

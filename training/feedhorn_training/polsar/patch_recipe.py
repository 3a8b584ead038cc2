"""Trains a patch CNN on patches, and exports it to run over whole tiles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional

from feedhorn.bundles.manifest import Tiling
from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.decompositions import bands_of
from feedhorn.radar.scenes.paper_features import ScaledBands
from feedhorn.radar.scenes.sparse_labels import thinned
from feedhorn.radar.scenes.speckle import Filter
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.publishing import Trained
from feedhorn_training.common.export import fused_float16
from feedhorn_training.common.run import Run, Schedule
from feedhorn_training.polsar.networks.patch_cnn import PatchCnn, chen_tao, zhou
from feedhorn_training.polsar.scene_recipe import count_parameters, export_for_tiles, fit_on_scene, require_quad_pol

SCHEDULE = Schedule(steps=2000, batch_size=96, learning_rate=0.005, seed=0)
MAX_PATCHES, LIMIT, TILE_PIXELS = 60_000, 6.0, 2**14
CHOICES = "This project chose the standardised inputs, batch normalisation, rotated and mirrored patches, and AdamW."
CHEN_TAO = (
    "The CNN of Chen and Tao (2018) classifies each pixel from a 15 x 15 patch of {}. A 7 x 7 refined Lee filter "
    "replaces their SimiTest filter. The layers, with 32, 64 and 64 filters of 2 x 2 and pooling between them, are "
    "this project's choice."
)


@dataclass(frozen=True)
class PatchMethod:
    speckle: Filter
    products: list[str]
    network: Callable[[int, int], PatchCnn]
    note: str

    def train(self, run: Run, data: LabelledScene) -> Trained:
        require_quad_pol(data)
        unscaled = ScaledBands.unscaled(self.speckle, bands_of(self.products))
        labels = thinned(data.training, MAX_PATCHES // len(data.classes))
        rows, _ = data.gather(labels, unscaled.halo, lambda t3, rows, columns: unscaled(t3)[:, rows, columns].T)
        features = unscaled.standardised(rows, LIMIT)
        torch.manual_seed(run.schedule.seed)
        network = self.network(len(features.bands), len(data.classes))
        reach = network.side // 2
        tiling = Tiling(halo=reach + features.halo, alignment=1, stride=1, pixels=TILE_PIXELS)

        def squares_at(t3: Floats, rows: Array, columns: Array) -> Floats:
            padded = np.pad(features(t3), ((0, 0), (reach, reach), (reach, reach)))
            return sliding_window_view(padded, (2 * reach + 1,) * 2, (1, 2))[:, rows, columns].swapaxes(0, 1)

        squares, targets = map(torch.from_numpy, data.gather(labels, tiling.halo, squares_at))

        def batch_loss(rng: np.random.Generator) -> Tensor:
            chosen = rng.integers(len(targets), size=max(run.schedule.batch_size, 2))
            turned = squares[chosen].rot90(int(rng.integers(4)), (2, 3)).flip([3] if rng.random() < 0.5 else [])
            patches = turned[..., : network.side, : network.side].to(run.device, memory_format=torch.channels_last)
            return functional.cross_entropy(network.of_patches(patches).float(), targets[chosen].to(run.device))

        fit_on_scene(run, data, network, features, tiling, batch_loss)
        weights = export_for_tiles(fused_float16(network), data, features, tiling)
        stated = {"parameters": count_parameters(network), **run.schedule.parameters}
        return Trained(weights, features, tiling, [self.note, CHOICES], stated)


CNN6 = PatchMethod(
    Filter(1),
    ["zhou"],
    zhou,
    "The CNN of Zhou et al. (2016) classifies each pixel from an 8 x 8 patch of six features: the span, two powers as "
    "shares of it, and three coherences. A patch is padded with two of the scene's own pixels and not with zeros, so "
    "that neighbouring patches can share their computation.",
)
SF_CNN = PatchMethod(
    Filter(7, "refined-lee"),
    ["h_a_alpha", "span_db", "null_angles"],
    chen_tao,
    CHEN_TAO.format("entropy, anisotropy, alpha, the span in dB and two null angles"),
)
T3_CNN = PatchMethod(Filter(7, "refined-lee"), ["t3"], chen_tao, CHEN_TAO.format("the nine real elements of T3"))

"""The supervised Wishart classifier."""

import click
import numpy as np

from feedhorn.bundles.manifest import Tiling
from feedhorn.radar.scenes.decompositions import bands_of
from feedhorn.radar.scenes.paper_features import ScaledBands
from feedhorn.radar.scenes.speckle import MAX_WINDOW, Filter
from feedhorn.radar.scenes.wishart import discriminants
from feedhorn.tasks.polsar.graphs import dense_graph
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.publishing import Trained
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run
from feedhorn_training.polsar.scene_recipe import require_quad_pol, scene_recipe

METHOD = (
    "The Wishart classifier (Lee et al. 1994): after a boxcar of {0} x {0}, a pixel T goes to the class whose mean "
    "matrix C gives the least ln|C| + tr(C^-1 T)."
)


@recipe_command("wishart")
@click.option(
    "--window",
    type=click.Choice(range(1, MAX_WINDOW + 1, 2)),
    metavar="ODD",
    default=7,
    help="The size of the boxcar filter in pixels.",
)
@scene_recipe
def command(_: Run, data: LabelledScene, window: int) -> Trained:
    """Fit the Wishart classifier to a PolSAR scene."""
    require_quad_pol(data)
    features = ScaledBands.unscaled(Filter(window), bands_of(["t3"]))
    weights, biases = discriminants(np.stack([pixels.mean(axis=1) for pixels in data.means(window)], axis=1))
    tiling = Tiling(halo=features.halo, alignment=1, stride=1, pixels=2**16)
    return Trained(
        dense_graph([(weights.T, biases)]), features, tiling, [METHOD.format(window)], {"parameters": weights.size}
    )

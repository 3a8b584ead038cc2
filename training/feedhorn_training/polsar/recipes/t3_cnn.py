"""Chen and Tao's patch CNN of the T3 planes."""

from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.publishing import Trained
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run
from feedhorn_training.polsar.patch_recipe import SCHEDULE, T3_CNN
from feedhorn_training.polsar.scene_recipe import scene_recipe


@recipe_command("t3-cnn", SCHEDULE)
@scene_recipe
def command(run: Run, data: LabelledScene) -> Trained:
    """Train Chen and Tao's patch CNN of the T3 planes on a PolSAR scene."""
    return T3_CNN.train(run, data)

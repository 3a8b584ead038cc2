"""Zhou's six-channel patch CNN."""

from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.publishing import Trained
from feedhorn_training.common.options import recipe_command
from feedhorn_training.common.run import Run
from feedhorn_training.polsar.patch_recipe import CNN6, SCHEDULE
from feedhorn_training.polsar.scene_recipe import scene_recipe


@recipe_command("cnn6", SCHEDULE)
@scene_recipe
def command(run: Run, data: LabelledScene) -> Trained:
    """Train Zhou's six-channel patch CNN on a PolSAR scene."""
    return CNN6.train(run, data)

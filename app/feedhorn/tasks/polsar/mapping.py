"""The choice of a scene model, and the plan for its map."""

from pydantic import Field

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, Outdated
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Outputs, Plan
from feedhorn.runtime.engine import Engine
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.base import Options
from feedhorn.tasks.polsar.classifier import Classifier, Layer
from feedhorn.tasks.polsar.clustering import K_MEANS, WishartClustering, k_means_plan, wishart_plan
from feedhorn.tasks.polsar.reading import NAME

CLUSTERS = 16


class ModelOptions(Options):
    model: str = Field(description="The name of a trained scene model; GET /v1/models lists them.")
    version: str | None = Field(
        None, description="The `version` in the model's description. If it has been replaced since, the reply is 412."
    )

    def bundle(self, engine: Engine) -> Bundle:
        bundle = engine.catalog.get(self.model, NAME)
        if self.version is not None and self.version != bundle.version:
            raise Outdated(f"The model {self.model} has been replaced. Its version is now {bundle.version}.")
        return bundle


class MapOptions(ModelOptions):
    model: str = Field("clusters", description="The name of a scene model; GET /v1/models lists them.")
    clusters: int | None = Field(
        None, ge=2, le=255, description=f"The number of clusters for the model `clusters`. The default is {CLUSTERS}."
    )

    def check_layer(self, layer: Layer, engine: Engine) -> None:
        """Refuse what the model cannot give."""
        manifest = self.bundle(engine).manifest
        if layer != "classes" and not manifest.sha256:
            raise BadInput(f"{self.model} is unsupervised, so it has no {layer}. Fit a model to some labels.")
        if self.clusters and manifest.preprocessing.name != K_MEANS:
            raise BadInput(f"The option clusters is for the model `clusters`, and not for {self.model}.")


def map_plan(
    scene: Scene,
    bundle: Bundle,
    clusters: int | None,
    layer: Layer,
    engine: Engine,
    workspace: Workspace,
    known: Outputs | None = None,
) -> Plan[LabelMap]:
    """Plan a map. A trained model also computes `layer`, and any other finds its clusters unless they are `known`."""
    if bundle.manifest.preprocessing.name == K_MEANS:
        return k_means_plan(scene, clusters or CLUSTERS, workspace, known)
    if bundle.manifest.preprocessing.name == WishartClustering.name:
        return wishart_plan(bundle, scene, workspace, known)
    return Classifier.of(engine.load(bundle)).plan(scene, workspace, layer=layer)

import numpy as np
import pytest

from harness.bodies import geotiff
from tests.support import fields
from tests.support import products as p
from tests.support.stored import Stored


@pytest.fixture(scope="module", autouse=True)
def without_leaving_models(http):
    """Other tests list the models of the same data folder."""

    def names():
        return {model["name"] for model in http.get("/v1/models").json()["models"]}

    before = names()
    yield
    for name in names() - before:
        http.delete(f"/v1/models/{name}")


@pytest.fixture
def small(http):
    """A quad-pol scene of 90 x 90 pixels on a map grid."""
    return Stored.of(http, geotiff(fields.simulated(0), transform=p.GRID, crs=p.UTM))


@pytest.fixture(scope="package")
def large(http):
    """Two intensities, just too large to be mapped whole, in fields of 450 pixels. The top right has no data."""
    layout = np.tile(fields.LAYOUT[::45, ::45].repeat(450, 0).repeat(450, 1), (2, 2))[:1350, :1501]
    means = np.zeros((256, 2), np.float32)
    means[[3, 40, 255]] = (0.02, 0.002), (0.5, 0.03), (0.15, 0.06)
    planes = means[layout].transpose(2, 0, 1) * np.random.default_rng(0).standard_exponential((2, *layout.shape), "f")
    planes[:, :200, 1000:] = layout[:200, 1000:] = 0
    scene = Stored.of(http, geotiff(planes, ["VV", "VH"], transform=p.GRID, crs=p.UTM), scale="power")
    scene.layout = layout
    return scene

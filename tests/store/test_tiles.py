"""A stored scene's tiles and legend, against what `classify` gives."""

import io
from itertools import product

import numpy as np
import pytest
from PIL import Image

from feedhorn.core import tiles
from feedhorn.store.folder import SceneFolder
from feedhorn.tasks.polsar.classifier import Classifier
from harness.bodies import geotiff, npy
from tests.support import fields
from tests.support.stored import Stored, ok, region, regions

NAMES = {3: "sea", 40: "town", 255: "forêt"}


def assembled(scene, level, **options):
    down, across = (range(-(-scene.description[axis] // (256 << level))) for axis in ("height", "width"))
    return np.vstack([np.hstack([scene.tile(level, x, y, **options) for x in across]) for y in down])


def picture(response):
    return np.array(Image.open(io.BytesIO(ok(response).content)).convert("RGBA"))


@pytest.fixture(scope="module")
def model(large):
    """Two fields of each class. One region lies mostly on nodata."""
    return large.fit(
        regions(
            region("sea", "Polygon", [fields.box(20, 20, 430, 430)]),
            region("sea", "Polygon", [fields.box(1010, 5, 1340, 230)]),
            region("town", "LineString", [[500, 50], [850, 400]], radius=8),
            region("town", "Point", [600.5, 1100.5]),
            region("forêt", "Polygon", [fields.box(30, 500, 90, 560)]),
            region("forêt", "Point", [1100, 700], radius=20),
        ),
        "on-large",
    )


def test_a_small_scene_is_exact_at_every_level(http):
    scene = Stored.of(http, npy(np.tile(fields.simulated(0), (1, 3, 4))[:, :, :301]))
    labels, legend = scene.array("classify"), scene.get("legend").json()
    assert scene.description["exact_levels"] == scene.description["levels"] == 2
    for level in (0, 1):
        np.testing.assert_array_equal(assembled(scene, level, layer="classes"), labels[:: 2**level, :: 2**level])
    assert legend.items() >= (scene.post("classify", format="json").json() | {"exact": True}).items()
    colours = np.array([(0, 0, 0, 0)] + [(*bytes.fromhex(entry["color"][1:]), 255) for entry in legend["classes"]])
    np.testing.assert_array_equal(picture(scene.get("tiles/0/1/0", layer="classes")), colours[labels[:256, 256:]])


def test_a_fit_on_patches_maps_the_large_scene_and_its_previews(large, model):
    ids = {entry["name"]: entry["id"] for entry in model["classes"]}
    truth = np.array([ids.get(NAMES.get(code), 0) for code in range(256)])[large.layout]
    assert (model["accuracy"]["untested"], model["accuracy"]["overall_accuracy"] > 0.9) == ([], True)
    assert (large.description["exact_levels"], large.description["levels"]) == (1, 4)
    for level in (1, 2, 3):
        preview = assembled(large, level, layer="classes", model="on-large")
        assert np.mean(preview == truth[:: 2**level, :: 2**level]) > 0.97
    estimate = large.get("legend", model="on-large").json()
    exact = large.post("classify", model="on-large", format="json").json()
    assert (estimate["exact"], estimate["familiar_share"]) == (False, pytest.approx(exact["familiar_share"], abs=0.05))
    for key in ("share", "pixels", "area_m2"):
        found, expected = ([entry[key] for entry in legend["classes"]] for legend in (estimate, exact))
        assert found == pytest.approx(expected, rel=0.05)


def test_the_legend_counts_fields_that_the_coarsest_level_mixes(http):
    """Stripes of 32 rows are dark or bright. The coarsest level has their mean, which looks like the third class."""
    power = np.where(np.arange(16384) // 32 % 2, 1, 0.01)
    power[:1024] = 0.1
    planes = power[:, None] * np.random.default_rng(0).gamma(4, 0.25, (1, 16384, 128))
    scene = Stored.of(http, geotiff(planes.astype("f"), ["VV"]), scale="power")
    rows = {"sea": 2064, "town": 2096, "forêt": 500}
    scene.fit(regions(*[region(name, "Point", [64, row], radius=10) for name, row in rows.items()]), "stripes")
    legend = scene.get("legend", model="stripes").json()
    shares = {entry["name"]: entry["share"] for entry in legend["classes"]}
    assert (legend["exact"], legend["nodata_pixels"]) == (False, 0)
    assert shares == pytest.approx({"sea": 15 / 32, "town": 15 / 32, "forêt": 1 / 16}, abs=0.05)


@pytest.mark.usefixtures("model")
def test_a_large_scene_with_no_data_has_an_empty_legend(http):
    scene = Stored.of(http, npy(np.zeros((2, 1500, 1500), "f")), channels="VV,VH", scale="power")
    legend = ok(scene.get("legend", model="on-large")).json()
    assert (legend["nodata_pixels"], {entry["pixels"] for entry in legend["classes"]}) == (1500**2, {0})


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("name", "layer"),
    [("clusters", "classes"), ("on-large", "classes"), ("on-large", "confidence"), ("on-large", "familiarity")],
)
def test_the_finest_tiles_of_a_large_scene_are_the_download(large, name, layer):
    whole = large.array("classify", model=name, layer=layer).squeeze()
    for x, y in product((3, 5), (0, 5)):
        expected = whole[256 * y : 256 * (y + 1), 256 * x : 256 * (x + 1)]
        np.testing.assert_allclose(large.tile(0, x, y, model=name, layer=layer), expected, atol=1e-4)
    if layer != "classes":
        shown = picture(large.get("tiles/0/3/0", model=name, layer=layer))
        np.testing.assert_allclose(
            np.where(shown[..., 3], shown[..., 0] / 255, np.nan), whole[:256, 768:1024], atol=3e-3
        )


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("level", [1, 2])
def test_the_tiles_of_a_preview_leave_no_seam(engine, data_dir, large, level):
    [scene] = SceneFolder(data_dir / "scenes" / large.id).dates(level, "geometric")
    window, classifier = tiles.whole(scene.shape), Classifier.of(engine.model("on-large"))
    expected = classifier.classify_tile(scene.read(window), tiles.Tile(window, window), "confidence", level)["layer"]
    np.testing.assert_allclose(assembled(large, level, layer="confidence", model="on-large"), expected[0], atol=1e-5)


@pytest.mark.parametrize("level", range(4))
def test_the_picture_is_clear_at_nodata_and_dark_on_water(large, level):
    rgba, layout = assembled(large, level), large.layout[:: 2**level, :: 2**level]
    np.testing.assert_array_equal(rgba[..., 3] > 0, layout > 0)
    assert rgba[layout == 3, 0].mean() + 80 < rgba[layout == 40, 0].mean()


@pytest.mark.parametrize(
    ("route", "options", "status"),
    [
        *[(f"tiles/{address}", {}, 404) for address in ("4/0/0", "0/6/0", "0/0/-1", "a/0/0", "999999999/0/0")],
        ("tiles/0/0/0", {"model": "clusters"}, 422),
        ("tiles/0/0/0", {"layer": "confidence"}, 422),
        ("legend", {"model": "msr-unet-flevoland"}, 422),
    ],
)
def test_what_is_not_there_is_refused(large, route, options, status):
    assert large.get(route, **options).status_code == status

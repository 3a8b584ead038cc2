"""A chip of another pixel size than the model's is resampled or refused."""

import numpy as np
import pytest
from rasterio.transform import Affine
from scipy import ndimage

from feedhorn.bundles.catalog import Catalog
from feedhorn.io.sources.files import MemoryFile
from feedhorn.radar.chips.pixel_size import resampled
from feedhorn.radar.chips.windows import NO_DATA
from feedhorn.tasks.chips.reading import ChipOptions
from harness.bodies import geotiff, npy, zipped
from harness.products import phoenix
from tests.support.chips import CHIP, CHIP_MODELS, COMPLEX, ROUTE, probabilities

UTM = "EPSG:32631"


def on_a_map(chip, across, down, crs=UTM, north=0):
    return geotiff(chip[None], crs=crs, transform=Affine(across, 0, 0, 0, -down, north))


def with_spacings(down, across):
    return phoenix(COMPLEX, fields=f"RangePixelSpacing= {down}\nCrossRangePixelSpacing= {across}\n")


STATED = {
    "metres": (on_a_map(CHIP, 0.3, 0.5), (0.5, 0.3)),
    "feet": (on_a_map(CHIP, 1, 2, "EPSG:2227"), (0.6096, 0.3048)),
    "degrees at 60 north": (on_a_map(CHIP, 1e-5, 1e-5, "EPSG:4326", 60), (1.114, 0.558)),
    "web mercator at 60 north": (on_a_map(CHIP, 1, 1, "EPSG:3857", 8_399_738), (0.5, 0.5)),
    "a turned grid": (geotiff(CHIP[None], crs=UTM, transform=Affine.rotation(30) @ Affine.scale(2, -3)), (3, 2)),
    "phoenix": (with_spacings(0.25, 0.125), (0.25, 0.125)),
    "phoenix, zeros": (with_spacings(0, 0), None),
    "no coordinate system": (on_a_map(CHIP, 5, 5, crs=None), None),
    "a plain tiff": (geotiff(CHIP[None]), None),
}


@pytest.mark.parametrize("case", STATED)
def test_the_size_that_a_file_states(case):
    content, expected = STATED[case]
    found = ChipOptions.parse({}).read_as_stored(MemoryFile("chip", content)).pixel_size
    assert found == (expected and pytest.approx(expected, 0.01))


def test_the_bundled_models_state_theirs():
    assert [Catalog().get(name).manifest.pixel_size for name in CHIP_MODELS] == [[0.2, 0.2]] * len(CHIP_MODELS)


def test_a_finer_chip_gives_the_result_of_the_models_size(http, classify_chip):
    smooth = ndimage.gaussian_filter(CHIP.astype(float), 0.8)
    fine = ndimage.zoom(smooth, (2, 4), grid_mode=True, mode="reflect").clip(0)
    expected, content = probabilities(classify_chip(npy(smooth))), on_a_map(fine, 0.05, 0.1)
    for result in (
        classify_chip(content),
        classify_chip(npy(fine), pixel_size="0.1,0.05"),
        *http.post(ROUTE, content=zipped({"a": content, "b": content})).json()["results"],
    ):
        np.testing.assert_allclose(probabilities(result), expected, atol=0.05)
    assert np.abs(probabilities(classify_chip(npy(fine))) - expected).max() > 0.1


def test_nearly_the_models_size_is_left_alone(classify_chip):
    assert classify_chip(with_spacings(0.202148, 0.203125)) == classify_chip(phoenix(COMPLEX))


def test_a_coarse_chip_is_refused_unless_its_size_is_corrected(http, classify_chip):
    response = http.post(ROUTE, content=on_a_map(CHIP, 10, 10))
    assert response.status_code == 422
    assert "10 x 10 m, too coarse for a model of 0.2 x 0.2 m" in response.json()["detail"]
    assert classify_chip(on_a_map(CHIP, 10, 10), pixel_size=0.2) == classify_chip(npy(CHIP))


@pytest.mark.parametrize("size", ["0", "-1", "nan", "1,2,3", "0.2m", "0.0001"])
def test_an_impossible_size_is_refused(http, size):
    assert http.post(ROUTE, content=npy(CHIP), params={"pixel_size": size}).status_code == 422


def test_resampling_keeps_levels_and_gaps():
    chip = np.full((40, 40), 3, np.float32)
    chip[:, :10] = NO_DATA
    found = resampled(chip, (1.5, 0.5))
    assert found.shape == (60, 20)
    assert (found[:, :5] == NO_DATA).all()
    np.testing.assert_allclose(found[:, 5:], 3, rtol=0.01)

"""Several dates on one grid."""

import tracemalloc

import numpy as np
import pytest

from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.names import date_in
from feedhorn.scenes.scene import array_scene
from feedhorn.scenes.stack import MAX_PERIODS, stacked
from harness.bodies import npy, npz, zipped
from harness.products import dimap
from tests.support.dual_pol import decibels, layer_tiffs, powers, tiff
from tests.support.products import GRID
from tests.support.scenes import T3, folder, planes_of, under

DAYS = ("20200105", "20200217", "20201130")
DATES = np.stack([powers(seed) for seed in range(3)])
PLANES = np.concatenate(DATES)
BACKWARDS = list(zip(DAYS, DATES, strict=True))[::-1]
BY_BAND = {f"{channel}_{day}": date[index] for day, date in BACKWARDS for index, channel in enumerate(("VV", "VH"))}


def joined(parts):
    return {name: content for part in parts for name, content in part.items()}


FORMS = {
    "a file for each date": {f"S1A_{day}T051122.tif": tiff(decibels(date)) for day, date in BACKWARDS},
    "a file for each date and channel": joined(layer_tiffs(f"{{}}_{day}.tif", date) for day, date in BACKWARDS),
    "a folder for each date": zipped(
        joined(layer_tiffs(f"2021-01-01/{day}/{{}}.tif", date) for day, date in BACKWARDS)
    ),
    "a zip for each date": {f"{day}.zip": zipped(layer_tiffs("{}.tif", date)) for day, date in BACKWARDS},
    "dated bands": tiff(list(BY_BAND.values()), list(BY_BAND)),
    "dated bands, a file for each channel": {"VV.tif": tiff(DATES[:, 0], DAYS), "VH.tif": tiff(DATES[:, 1], DAYS)},
    "npz": npz(**BY_BAND),
    "SNAP's stack": dimap(
        {
            f"Sigma0_{channel}_{label}": date[index]
            for label, date in zip(("slv1_05Jan2020", "mst_17Feb2020", "slv2_30Nov2020"), DATES, strict=True)
            for index, channel in enumerate(("VV", "VH"))
        }
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_dates_come_in_order(opened, form):
    scene = opened(FORMS[form])
    assert scene.dates == ["2020-01-05", "2020-02-17", "2020-11-30"]
    np.testing.assert_allclose(planes_of(scene), PLANES, rtol=1e-5)


def test_an_array_has_its_dates_first(opened):
    np.testing.assert_array_equal(planes_of(opened(npy(DATES), channels="VV,VH")), PLANES)


def test_quad_pol_folders(opened):
    scene = opened(under("20090625/T3/", folder(2 * T3)) | under("20090508/T3/", folder()))
    np.testing.assert_array_equal(planes_of(scene), np.concatenate([T3, 2 * T3]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("OPERA_T137-292318-IW1_20211119T015854Z_20250830T120333Z", "2021-11-19"),
        ("s1_2020_01_31", "2020-01-31"),
        ("T11_mst_02Apr2008", "2008-04-02"),
        ("02-DEC-2018 05:11:22.5", "2018-12-02"),
        ("median-2020-07", "2020-07"),
        ("Spain_7370579", None),
        ("tile_20201399", None),
    ],
)
def test_dates_in_names(text, expected):
    assert date_in(text) == expected


def test_slices_of_a_date_are_joined_on_the_grid_that_holds_all(opened):
    first, second = DATES[:2]
    scene = opened(
        {
            "a_20200105.tif": tiff(first[:, 40:, 10:], transform=GRID @ GRID.translation(10, 40)),
            "b_20200105.tif": tiff(first[:, :50]),
            "c_20200217.tif": tiff(second),
        }
    )
    expected = np.concatenate([first, second])
    expected[:2, 50:, :10] = second[:, 50:, :10]  # a gap takes the nearest date's values
    assert (scene.georeference.transform, scene.dates) == (GRID, ["2020-01-05", "2020-02-17"])
    np.testing.assert_allclose(planes_of(scene), expected, rtol=1e-6)


def test_many_dates_become_period_means_in_bounded_memory(opened):
    polarimetry = opened(tiff(DATES[0])).polarimetry
    scene = stacked(
        [array_scene(DATES[0] * (1 + index), polarimetry) for index in range(25 * MAX_PERIODS["intensities"])]
    )
    tracemalloc.start()
    planes = planes_of(scene)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(planes[2:4], 38 * DATES[0], rtol=1e-5)
    assert peak < 2 * planes.nbytes


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"b.tif": tiff(DATES[1])}, r"several scenes \(b, a_20200105\).*date in its name"),
        ({"b_20200105.tif": tiff(DATES[1])}, "several scenes"),
        ({"b_20200217.tif": tiff(DATES[1], transform=GRID @ GRID.translation(0.5, 0))}, "different grids"),
        ({"b_20200217.tif": tiff(DATES[1], crs="EPSG:32632")}, "different grids"),
        ({"b_20200217_VV.tif": tiff(DATES[1, :1], None)}, "same channels"),
        ({"b_20200217.tif": tiff(DATES[1])[:20_000]}, "b_20200217.tif is damaged"),
    ],
)
def test_what_is_no_stack_is_refused(opened, other, cause):
    with pytest.raises(BadInput, match=cause):
        opened({"a_20200105.tif": tiff(DATES[0]), **other})

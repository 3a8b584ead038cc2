"""xarray objects in and out of the client."""

import subprocess
import sys

import numpy as np
import pyproj
import pytest
import rioxarray
import xarray as xr
from rasterio import Affine
from rasterio.control import GroundControlPoint

import feedhorn
from feedhorn import errors
from feedhorn.client import inputs
from harness.bodies import geotiff
from tests.support import dual_pol, fields
from tests.support.products import GRID, UTM
from tests.support.scenes import NAMES, T3, covariance

# rioxarray multiplies transforms with `*`.
pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul:PendingDeprecationWarning")

POWERS = dual_pol.powers()
AS_IT_IS = {"window": 1, "products": "channels"}


@pytest.fixture(scope="module", params=["here", "on a server"])
def client(request, server):
    with feedhorn.Client(None if request.param == "here" else server.url) as client:
        yield client


@pytest.fixture
def opened(tmp_path):
    def opened(content, **options):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.tif").write_bytes(content)
        with rioxarray.open_rasterio(path, **options) as array:
            return array.load()

    return opened


def test_a_named_c3_keeps_its_names_and_place(client, opened):
    body = geotiff(covariance(T3)[::-1], [name.replace("T", "C") for name in NAMES[::-1]], **dual_pol.ON_GRID)
    expected = client.decompose(body, products="pauli")
    for scene in (opened(body), opened(body).sortby("band", ascending=False), opened(body, band_as_variable=True)):
        found = client.decompose(scene, products="pauli")
        np.testing.assert_array_equal(found.values, expected.values)
        assert (found.crs, found.transform) == (UTM, GRID)


def test_a_part_keeps_its_place_and_its_band(client, opened):
    part = opened(dual_pol.tiff(POWERS)).sel(band=2)[10::2, 30:]
    found = client.decompose(part, **AS_IT_IS).to_xarray()
    assert (found.rio.crs, found.rio.transform()) == (UTM, GRID @ Affine(1, 0, 30, 0, 2, 9.5))
    xr.testing.assert_allclose(found.sel(band="VH").reset_coords(drop=True), part.reset_coords(drop=True))


def test_results_in_degrees_align_exactly_with_their_scene(client, opened):
    body = dual_pol.tiff(POWERS, crs="EPSG:4326", transform=Affine(8.983e-5, 0, 0.0123, 0, -8.983e-5, 0.0217))
    scene = opened(body)
    for given, expected in [(body, scene), (scene[:, 7:, 13:], scene[:, 7:, 13:])]:
        xr.align(client.decompose(given).to_xarray(), expected, join="exact", exclude=["band"])


@pytest.mark.parametrize("is_decoded", [False, True])
def test_nodata_and_scale_count_once(client, opened, is_decoded):
    stored = np.round(100 * dual_pol.decibels(POWERS)).astype(np.int16)
    stored[:, :5] = -9999
    array = opened(dual_pol.tiff(stored, nodata=-9999)).assign_attrs(scale_factor=0.01, units="dB")
    if is_decoded:
        array = xr.decode_cf(array.to_dataset(name="a"))["a"]
    found = client.decompose(array, **AS_IT_IS).values
    assert np.isnan(found[:, :5]).all()
    np.testing.assert_allclose(found[:, 5:], POWERS[:, 5:], rtol=0.002)


def test_a_time_coordinate_makes_a_stack(client):
    values = np.stack([dual_pol.powers(seed) for seed in range(2)])
    x, y = GRID @ (np.arange(90) + 0.5, np.arange(90) + 0.5)
    mapping = {key: value for key, value in pyproj.CRS(UTM).to_cf().items() if key != "crs_wkt"}
    times = np.array(["2020-02-12T05:00", "2020-01-31T05:00"], "M8[ns]")
    coordinates = {"time": times, "band": ["vv", "vh"], "y": y, "x": x, "utm": ((), 0, mapping)}
    cube = xr.DataArray(values, coordinates, ("time", "band", "y", "x"), attrs={"grid_mapping": "utm"})
    dataset = xr.Dataset({name: cube.sel(band=name, drop=True) for name in ("vv", "vh")}).reset_coords("utm")
    for scene, options in [
        (cube, {}),
        (cube.transpose("x", "band", "y", "time"), {}),
        (dataset.assign(angle=dataset.vv * 0 + 30), {}),
        (cube.drop_vars("band"), {"channels": "VV,VH"}),
    ]:
        found = client.decompose(scene, **AS_IT_IS, **options)
        assert found.names == ("VV_20200131", "VH_20200131", "VV_20200212", "VH_20200212")
        assert (found.crs.to_epsg(), found.transform) == (pyproj.CRS(UTM).to_epsg(), GRID)
        np.testing.assert_array_equal(found.values.reshape(values.shape), values[::-1])
    assert all(np.shares_memory(file.array, values) for file in inputs.scene(dataset) if file.array is not None)
    with pytest.raises(errors.BadInput, match="evenly"):
        client.decompose(cube.isel(x=[0, 1, 2, 9]))


def test_a_rotated_grid_and_control_points_go_in_and_out(client, opened):
    rotated = GRID @ Affine.rotation(20)
    found = client.decompose(opened(dual_pol.tiff(POWERS, transform=rotated))[:, 10:], **AS_IT_IS).to_xarray()
    assert found.rio.transform().almost_equals(rotated @ Affine.translation(0, 10), 1e-4)
    points = [GroundControlPoint(*point) for point in [(0, 0, 5.1, 52.5), (0, 90, 5.3, 52.6), (90, 0, 5.2, 52.3)]]
    array = opened(geotiff(POWERS, ("VV", "VH"), gcps=points, crs="EPSG:4326"))
    whole = client.decompose(array, **AS_IT_IS).to_xarray()  # unlike rioxarray's, it has pixel coordinates
    found = client.decompose(whole[:, 10:], **AS_IT_IS).to_xarray()
    assert [(point.row, point.x) for point in found.rio.get_gcps()] == [(-10, 5.1), (-10, 5.3), (80, 5.2)]


def test_labels_on_a_part_of_the_grid_fit_a_model_whose_map_lines_up(client, opened):
    scene = opened(dual_pol.tiff(POWERS))
    labels = opened(dual_pol.tiff([fields.SPARSE], None, nodata=0))[:, 20:]
    client.fit({"VV": scene[0], "VH": scene[1]}, labels, "from-xarray")
    found = client.classify_scene(scene, model="from-xarray").to_xarray()
    client.delete_model("from-xarray")
    assert (found.rio.crs, found.rio.transform(), found.rio.nodata) == (UTM, GRID, 0)
    assert list(found.flag_values) == [3, 40, 255]
    assert (found == labels).sum() > 0.9 * (labels > 0).sum()


def test_the_client_imports_no_optional_package():
    code = "import sys, feedhorn.client.local; assert not {'xarray', 'rioxarray', 'geopandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

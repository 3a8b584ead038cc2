"""Every format gives the same matrices, and keeps its place on the Earth."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from rasterio.io import MemoryFile
from rasterio.transform import GCPTransformer

from feedhorn.io.products.scenes.uavsar import FIELD
from feedhorn.radar.scenes.polarimetry import plane_views
from harness.bodies import geotiff, mat, npy, npz, zipped
from harness.products import dimap, envi, gcov, hdf5, mat_73
from tests.support import products as p
from tests.support.commands import feedhorn, write
from tests.support.products import CHANNELS, GRID, MATRICES, SYMMETRIC, T3, TERMS, UTM, products
from tests.support.scenes import NAMES, PAULI, load, snap_geotiff, under, without

PLANES = dict(zip(NAMES, T3, strict=True))
IQ = {
    f"{part}_{name}": getattr(values, how)
    for name, values in CHANNELS.items()
    for part, how in (("i", "real"), ("q", "imag"))
}
ON_GRID = {"transform": GRID, "crs": UTM}


def tiffs(layers, pattern="{}.tif", **profile):
    return {pattern.format(name): geotiff(values[None], **profile) for name, values in layers.items()}


GEOCODED = {
    "DIMAP T3": dimap(PLANES, p.DIMAP_GRID),
    "DIMAP, zipped beside another product": zipped(dimap(PLANES, p.DIMAP_GRID) | {"other.dim": b"<a/>"}),
    "a GeoTIFF for each plane": tiffs(PLANES, "T3/flight_{}.tif", **ON_GRID) | {"T3/T11.tif.aux.xml": b"<a/>"},
    "a GeoTIFF for each complex term": zipped(tiffs(TERMS, **ON_GRID)),
    "a GeoTIFF for each product": tiffs(products(SYMMETRIC), "NISAR_L2_{}.tif", **ON_GRID),
    "GCOV": gcov(products(SYMMETRIC)),
    "GCOV with HV and VH apart": gcov(products(CHANNELS)),
}
OTHERS = {
    "S2": p.polsarpro_s2(),
    "S2 with headers": {
        k: v
        for n, c in zip((11, 12, 21, 22), CHANNELS.values(), strict=True)
        for k, v in envi(f"s{n}", c, "bin").items()
    },
    "S2 with its T3 under it": zipped(p.polsarpro_s2() | under("T3/", tiffs(PLANES))),
    "S2 as an array": npy(np.stack([*CHANNELS.values()], -1).reshape(*p.SHAPE, 2, 2)),
    "S2 as one GeoTIFF": geotiff(np.stack([*CHANNELS.values()])),
    "S2 as a GeoTIFF for each channel": tiffs(CHANNELS, "imagery_{}.tif"),
    "DIMAP SLC": dimap(IQ),
    "SNAP GeoTIFF SLC": snap_geotiff(np.stack([*IQ.values(), T3[0]]), [*IQ, "Intensity_HH"]),
    "npz of terms": npz(**TERMS),
    "mat of matrices": mat(T=MATRICES, labels=np.ones(p.SHAPE)),
    "mat of a C3": mat(compress=False, C3=PAULI.T @ MATRICES @ PAULI),
    "mat of planes": mat(data=np.moveaxis(T3, 0, -1)),
    "mat of terms": mat(**TERMS),
    "mat of six terms, powers first": mat(T=np.stack([TERMS[f"T{n}"] for n in (11, 22, 33, 12, 13, 23)], -1)),
    "mat of channels": mat(**{f"S{name.lower()}": values for name, values in CHANNELS.items()}),
    "mat 7.3 of matrices": mat_73(T3=MATRICES),
    "mat 7.3 of terms": mat_73(**TERMS),
    "UAVSAR MLC": p.uavsar("mlc"),
    "UAVSAR GRD": zipped(p.uavsar("grd")),
    "RSLC": p.rslc(),
}
BOTH = p.uavsar("mlc") | p.uavsar("grd")
REFUSED = {
    "Missing band: VV": without(p.polsarpro_s2(), "s22", "s21") | {"s21.bin": bytes(8)},
    "no phase": tiffs({name: abs(values) for name, values in TERMS.items()}),
    "Missing band: HVVV": without(p.uavsar("grd"), "site_L090HVVV"),
    r"\.ann": without(p.uavsar("grd"), "site_L090_"),
    "too short": p.uavsar("grd") | {"site_L090HVVV_CX_01.grd": bytes(8)},
    "grd, mlc.*variable=": BOTH,
    "a, b.*variable=": mat(a=MATRICES, b=MATRICES),
    "no scene.*labels": mat(labels=np.ones(p.SHAPE)),
    "different places": tiffs(PLANES, **ON_GRID)
    | tiffs({"T22": T3[5]}, transform=GRID @ GRID.translation(1, 0), crs=UTM),
    "differ in size": tiffs(PLANES) | tiffs({"T22": T3[5, 1:]}),
    "no NISAR": hdf5({"a": T3}),
    r"\.data folder": dimap(PLANES)["scene.dim"],
    "cut short": p.rslc()[:9000],
}


def matrices_of(decompose, body, **options):
    response = decompose(body, products="t3", window=1, **options)
    assert response.status_code == 200, response.text
    return response.content


def place_of(decompose, body, **options):
    with MemoryFile(matrices_of(decompose, body, format="geotiff", **options)) as file, file.open() as dataset:
        gcps, crs = dataset.gcps
        return (crs, gcps) if gcps else (dataset.crs, dataset.transform)


def located(gcps, row, column):
    with GCPTransformer(gcps) as transformer:
        return transformer.xy(row, column)


@pytest.mark.parametrize("form", GEOCODED | OTHERS)
def test_the_same_matrices_and_map(decompose, classify, form):
    body = (GEOCODED | OTHERS)[form]
    np.testing.assert_allclose(load(matrices_of(decompose, body)), T3, atol=1e-5)
    assert np.mean(classify(body) == classify(npy(T3))) > 0.999


@pytest.mark.parametrize("form", GEOCODED)
def test_a_map_grid_is_kept(decompose, form):
    assert place_of(decompose, GEOCODED[form]) == (UTM, GRID)


def test_a_grd_is_placed_by_its_pixel_centres(decompose):
    crs, transform = place_of(decompose, p.uavsar("grd"))
    assert crs.to_epsg() == 4326
    assert transform @ (0.5, 0.5) + transform @ (1.5, 1.5) == pytest.approx((-98, 50, -97.8, 49.9))


def test_looks_average_and_scale_the_grid(decompose):
    body = GEOCODED["GCOV"]
    expected = T3[:, :36, :51].reshape(9, 9, 4, 17, 3).mean(axis=(2, 4))
    np.testing.assert_allclose(load(matrices_of(decompose, body, looks="4x3")), expected, atol=1e-5)
    assert place_of(decompose, body, looks="4x3")[1] == GRID @ GRID.scale(3, 4)
    assert "fewer than the looks" in decompose(body, looks="40").json()["detail"]


def test_an_rslc_gets_control_points(decompose):
    assert located(place_of(decompose, p.rslc())[1], 10, 20) == pytest.approx((10.02, 50.01))
    assert located(place_of(decompose, p.rslc(), looks="3")[1], 3, 6) == pytest.approx((10.019, 50.01))


def test_declared_nodata_and_masks(decompose):
    holed, valid = T3.copy(), np.ones(p.SHAPE, np.uint8)
    holed[3, 5, 7], valid[5, 7] = -99, 0
    for body in (
        dimap(dict(zip(NAMES, holed, strict=True)), nodata=-99.0),
        gcov({**products(SYMMETRIC), "mask": valid}),
    ):
        np.testing.assert_array_equal(np.isfinite(load(matrices_of(decompose, body))[0]), valid)


def test_variable_chooses(decompose):
    np.testing.assert_allclose(load(matrices_of(decompose, mat(a=MATRICES, b=2 * MATRICES), variable="b")), 2 * T3)
    assert place_of(decompose, BOTH, variable="grd")[0].is_geographic


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(decompose, cause):
    response = decompose(REFUSED[cause])
    assert response.status_code in (415, 422)
    assert re.search(cause, response.json()["detail"])


def test_an_hdf5_file_cannot_point_at_another(decompose, tmp_path):
    (tmp_path / "secret.h5").write_bytes(p.rslc())
    with h5py.File(tmp_path / "linked.h5", "w") as root:
        root["science"] = h5py.ExternalLink(str(tmp_path / "secret.h5"), "science")
    assert decompose((tmp_path / "linked.h5").read_bytes()).status_code == 415


@pytest.mark.parametrize("form", ["RSLC", "GCOV", "mat of terms", "mat 7.3 of terms", "DIMAP T3", "UAVSAR MLC"])
def test_damage_never_fails_the_server(decompose, form):
    body, rng = (GEOCODED | OTHERS)[form], np.random.default_rng(0)
    header = next(name for name in body if name.endswith((".dim", ".ann"))) if isinstance(body, dict) else None
    for _ in range(15):
        damaged = np.frombuffer(body[header] if header else body, np.uint8).copy()
        damaged[rng.integers(min(len(damaged), 6000), size=3)] = rng.integers(32, 127, 3)
        response = decompose(body | {header: damaged.tobytes()} if header else damaged.tobytes(), format="geotiff")
        assert response.status_code in (200, 413, 415, 422)


@pytest.mark.usefixtures("in_empty_folder")
@pytest.mark.parametrize(
    ("files", "given"),
    [
        (GEOCODED["DIMAP T3"], ["scene.dim"]),
        (p.uavsar("grd"), ["site_L090_CX_01.ann"]),
        (tiffs(PLANES), [*tiffs(PLANES)]),
    ],
)
def test_the_command_finds_a_products_files(classify, files, given):
    write(files)
    feedhorn("predict", "h-alpha-wishart", *given, "-o", "map.npy")
    assert np.mean(np.load(Path("map.npy")) == classify(npy(T3), model="h-alpha-wishart")) > 0.99


def test_the_nisar_sample(decompose, real_data):
    path = real_data / "polsar/formats/nisar_rslc_quadpol.h5"
    with h5py.File(path) as root:
        hh, hv, vh, vv = (
            root[f"science/LSAR/RSLC/swaths/frequencyA/{name}"][()].view("f2").astype("f4").view("c8")
            for name in CHANNELS
        )
        cube = root["science/LSAR/RSLC/metadata/geolocationGrid"]
        first = [cube[f"coordinate{axis}"][np.abs(cube["heightAboveEllipsoid"]).argmin()].item() for axis in "XY"]
    pauli = np.stack([hh + vv, hh - vv, hv + vh], -1).astype("c16")
    expected = np.array(plane_views(pauli[..., :, None] * pauli[..., None, :].conj() / 2))
    assert (
        np.abs((load(matrices_of(decompose, path.read_bytes())) - expected) / expected[[0, 5, 8]].sum(0)).max() < 1e-5
    )
    gcps = place_of(decompose, path.read_bytes())[1]
    assert located(gcps, 0, 0) == pytest.approx(first, abs=1e-5)
    assert located(gcps, 99, 0)[1] > first[1] + 0.003  # an ascending pass


def test_the_uavsar_annotations_track_meets_its_corners(decompose, real_data):
    """With its pixels made 120 times as large, so that the files are small."""
    [text] = (path.read_text() for path in (real_data / "polsar/formats").glob("*.ann"))
    fields = {key.strip(): value for key, value in FIELD.findall(text)}
    for axis, size in (("row", p.HEIGHT), ("col", p.WIDTH)):
        step = float(fields[f"mlc_pwr.{axis}_mult"]) * (int(fields[f"mlc_pwr.set_{axis}s"]) - 1) / (size - 1)
        text += f"\nmlc_pwr.set_{axis}s = {size}\nmlc_pwr.{axis}_mult = {step}"
    gcps = place_of(decompose, p.uavsar("mlc") | {"site_L090_CX_01.ann": text.encode()})[1]
    corners = {"Lower Right": gcps[0], "Lower Left": gcps[10], "Upper Right": gcps[-11], "Upper Left": gcps[-1]}
    for name, point in corners.items():
        stated = [float(fields[f"Approximate {name} {axis}"]) for axis in ("Longitude", "Latitude")]
        assert (point.x, point.y) == pytest.approx(stated, abs=0.002)


def test_the_dimap_samples_tie_points(decompose, real_data):
    folder = real_data / "polsar/formats/dimap_optical"
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}
    assert decompose(files).status_code == 422
    data = "C2RCC_max_flag_test.data/"
    bands = {key: item for name in NAMES for key, item in envi(data + name, np.resize(PLANES[name], (61, 82))).items()}
    x, y = (
        np.frombuffer(files[f"{data}tie_point_grids/TP_{axis}.img"], ">f4").reshape(63, 8)
        for axis in ("longitude", "latitude")
    )
    gcps = place_of(decompose, files | bands)[1]
    assert [(point.row, point.col, point.x, point.y) for point in gcps][1] == pytest.approx((0, 1, x[0, 1], y[0, 1]))

"""Large files are read by window, and a bbox reads only its part."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import rasterio.shutil
import scipy.io
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from feedhorn.core.chunks import ChunkedArray
from feedhorn.core.tiles import plan_tiles, widened
from feedhorn.io.containers import tiff
from feedhorn.io.products.scenes.opening import open_scene
from feedhorn.io.products.scenes.paths import scene_files
from feedhorn.io.products.scenes.product import SceneRequest
from harness.bodies import geotiff, npy, zipped
from tests.support import dual_pol
from tests.support import products as p
from tests.support.products import GRID, UTM
from tests.support.scenes import MODEL, T3, load, planes_of, sized

POWER = dual_pol.powers()
LARGE = np.tile(POWER, (1, 24, 24))
VALUES = np.arange(2 * 50 * 70).reshape(2, 50, 70)
CHANNELS = SceneRequest(channels=("VV", "VH"))
SCENE = sized(300, 400)


@pytest.mark.parametrize("cache_bytes", [0, 2**20], ids=["on disk", "in memory"])
def test_a_chunked_array_gives_any_window(workspace, cache_bytes):
    array = ChunkedArray(
        VALUES.shape, int, (8, 16), lambda window: VALUES[:, *window], replace(workspace, cache_bytes=cache_bytes), 8
    )

    @given(*[st.integers(-20, 90)] * 2, *[st.integers(0, 60)] * 2)
    def check(top, left, height, width):
        expected = np.pad(VALUES, [(0, 0), (20, 200), (20, 200)])[:, top + 20 :, left + 20 :][:, :height, :width]
        np.testing.assert_array_equal(array.read((slice(top, top + height), slice(left, left + width))), expected)

    check()
    assert len(list(workspace.directory.glob("*.npy"))) <= 2 * 5


def test_tiles_with_a_halo_decode_each_strip_once(workspace):
    decoded = []
    array = ChunkedArray(VALUES.shape, int, (2, 70), lambda w: decoded.append(w) or VALUES[:, *w], workspace, 30)
    workspace.threads.map(lambda tile: array.read(tile.window), plan_tiles((50, 70), 2, 1, max_pixels=150))
    assert len(decoded) == 25


def test_a_bbox_decodes_only_its_blocks(opened, monkeypatch):
    decoded, decode = [], tiff._decode
    monkeypatch.setattr(tiff, "_decode", lambda *arguments: decoded.append(arguments[2]) or decode(*arguments))
    (left, top), (right, bottom) = GRID @ (600, 1100), GRID @ (900, 1400)
    scene = opened(dual_pol.tiff(LARGE, tiled=True), bbox=f"{left},{bottom},{right},{top}")
    np.testing.assert_array_equal(scene.read(widened((slice(0, 300), slice(0, 300)), 5)), LARGE[:, 1095:1405, 595:905])
    assert scene.georeference.transform @ (0, 0) == (left, top)
    assert decoded == [(slice(1024, 1536), slice(512, 1024))]


@pytest.mark.parametrize("box", [(0, 0, 400, 300), (101, 53, 180, 211), (390, 0, 500, 3), (-9, 290, 1, 999)])
def test_a_bbox_gives_that_part_of_the_whole_result(classify, decompose, box):
    left, top, right, bottom = box
    part, bbox = np.s_[..., top:bottom, max(left, 0) : right], f"{left},{bottom},{right},{top}"
    np.testing.assert_array_equal(classify(npy(SCENE), model=MODEL, bbox=bbox), classify(npy(SCENE))[part])
    whole, own = (load(decompose(npy(SCENE), **options).content) for options in ({}, {"bbox": bbox}))
    np.testing.assert_array_equal(own, whole[part])


@pytest.mark.parametrize(
    ("bbox", "cause"), [("1,2,3", "four numbers"), ("5,0,1,9", "no area"), ("5,52,6,53", "within 500000,5798990,")]
)
def test_a_bad_bbox(post, bbox, cause):
    assert cause in post(geotiff(T3, crs=UTM, transform=GRID), bbox=bbox).json()["detail"]


def one_strip(path, **layout):
    tifffile.imwrite(path, photometric="minisblack", rowsperstrip=10**6, **layout)


@pytest.mark.parametrize(
    "save",
    [
        lambda path: one_strip(path, data=LARGE, planarconfig="separate", byteorder=">"),
        lambda path: one_strip(path, data=np.moveaxis(LARGE, 0, 2), planarconfig="contig", compression="zlib"),
        lambda path: scipy.io.savemat(path, {"VV": LARGE[0], "VH": LARGE[1]}, format="4", appendmat=False),
    ],
    ids=["SNAP's strips", "one deflated strip", "level 4"],
)
def test_a_file_of_one_piece_is_mapped(workspace, tmp_path, save):
    save(str(path := tmp_path / "scene"))
    tracemalloc.start()
    scene = open_scene(scene_files(path), workspace, CHANNELS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < LARGE.nbytes / 3
    np.testing.assert_array_equal(planes_of(scene), LARGE)


def test_sidecars_give_the_place_and_the_names(workspace, tmp_path):
    """A baseline TIFF has no room for its place or its nodata value, so GDAL writes them beside it."""
    (tmp_path / "full.tif").write_bytes(dual_pol.tiff(np.where(POWER > 0.5, -5, POWER)[::-1], ["VH", "VV"], nodata=-5))
    rasterio.shutil.copy(tmp_path / "full.tif", tmp_path / "plain.tif", profile="BASELINE", tfw=True)
    text = (aux := tmp_path / "plain.tif.aux.xml").read_text()
    for number, name in (("1", "VH"), ("2", "VV")):  # as QGIS names the bands of a file that it only reads
        text = text.replace(f'band="{number}">', f'band="{number}"><Description>{name}</Description>')
    aux.write_text(text)
    scene = open_scene(scene_files(tmp_path / "plain.tif"), workspace)
    assert (scene.georeference.crs, scene.georeference.transform) == (UTM, GRID)
    np.testing.assert_array_equal(planes_of(scene), POWER * (POWER <= 0.5).all(axis=0))


def test_a_world_file_gives_the_centre_of_the_first_pixel(opened):
    files = {
        "a.TIF": geotiff(T3),
        "a.tfw": b"20\r\n0\r\n0\r\n-10\r\n500010\r\n5799995\r\n",
        "a.prj": UTM.to_wkt().encode(),
    }
    place = opened(zipped(files)).georeference
    assert (place.crs, place.transform) == (UTM, GRID)


def test_an_alpha_band_is_a_mask(opened):
    valid = np.tri(*T3.shape[1:], dtype=np.float32)
    with MemoryFile() as file:
        with file.open(driver="GTiff", count=10, height=len(valid), width=valid.shape[1], dtype="float32") as dataset:
            dataset.colorinterp = [*dataset.colorinterp[:9], ColorInterp.alpha]
            dataset.write(np.array([*T3, 255 * valid]))
        np.testing.assert_array_equal(planes_of(opened(file.read())), T3 * valid)


def test_a_nodata_value_of_zero_holds_with_an_offset(opened):
    stored = ((dual_pol.decibels(POWER) + 50) * 100).round().astype(np.uint16)
    stored[:, :3] = 0
    with MemoryFile() as file:
        with file.open(driver="GTiff", count=2, height=90, width=90, dtype="uint16", nodata=0) as dataset:
            dataset.scales, dataset.offsets, dataset.descriptions = [0.01] * 2, [-50] * 2, ["VV", "VH"]
            dataset.write(stored)
        np.testing.assert_allclose(planes_of(opened(file.read())), POWER * (stored > 0), rtol=2e-3)


def test_a_uavsar_stack_has_an_annotation_for_each_channel(opened):
    annotation = f"slc_1_1x1_mag.set_rows (pixels) = {p.HEIGHT}\nslc_1_1x1_mag.set_cols (pixels) = {p.WIDTH}\n".encode()
    files = {}
    for flight in ("14092_001_140624", "15001_003_150212"):
        for channel, values in p.CHANNELS.items():
            name = f"site_26526_{flight}_L090{channel}_02_BC"
            files |= {f"{name}.ann": annotation, f"{name}_s1_1x1.slc": values.tobytes()}
    scene = opened(files)
    assert scene.dates == ["2014-06-24", "2015-02-12"]
    np.testing.assert_allclose(planes_of(scene), np.concatenate([p.T3] * 2), atol=1e-5)


def test_older_uavsar_annotations_give_the_same_track(opened):
    flight = "set_plat=50\nset_plon=-98\nset_phdg=0\nGlobal Average Altitude=12000\nGlobal Average Terrain Height=0\n"
    places = []
    for near in (13_000, 5_000):  # as a slant range, and as the distance from the track
        files = p.uavsar("mlc")
        files["site_L090_CX_01.ann"] += f"\n{flight}mlc_pwr.col_addr={near}\nmlc_pwr.col_mult=200".encode()
        places.append([(point.x, point.y) for point in opened(files).georeference.gcps])
    np.testing.assert_allclose(*places)


def test_names_in_a_zip_from_linux(post):
    content = bytearray(zipped({"forêt.tif": b"II*\0"}))
    content[7] = content[content.index(b"PK\1\2") + 9] = 0  # without the flag for UTF-8
    assert "forêt.tif is damaged" in post(bytes(content)).json()["detail"]

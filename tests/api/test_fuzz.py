"""Seeded damage to every kind of input, and Schemathesis on the OpenAPI document: no 500, and no hang.

FEEDHORN_FUZZ_ROUNDS lengthens both.
"""

import gzip
import io
import os
import random
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import pytest
import scipy.io
import tifffile

from feedhorn.core.tiles import whole
from feedhorn.errors import BadInput
from feedhorn.io.containers import tiff
from harness.bodies import geotiff, mat, npy, npz, tarred, zipped
from harness.products import dimap, gcov, mat_73, phoenix
from tests.support import chips, dual_pol, echoes, fields, isar, scenes
from tests.support import products as p
from tests.support.damage import damaged
from tests.support.service import service

ROUNDS = int(os.environ.get("FEEDHORN_FUZZ_ROUNDS", 12))

SMALL, ECHO, IMAGE = scenes.sized(9, 12), echoes.simulated(), isar.COMPLEX[::8, ::8]
FORM = httpx.Request(
    "POST",
    "http://localhost",
    files=[("file", npy(SMALL))],
    headers={"content-type": "multipart/form-data; boundary=b"},
)
LABELS = {
    "GeoJSON": {"labels": fields.geojson(fields.REGIONS, crs={"properties": {"name": "EPSG:4326"}})},
    "label PNG": {"labels": chips.picture(fields.SPARSE, "PNG")},
    "class table": {"classes": b"id,name,color\n1,sea,#0000ff\n2,town,#ff0000\n", "labels": npy(fields.SPARSE)},
}
POWER, C2 = dual_pol.powers()[:, :40, :48], dual_pol.c2()[:, :40, :48]
TAR = gzip.decompress(tarred(dual_pol.layer_tiffs("./scene_{}.tif", POWER)))
AUX_XML = (
    f"<PAMDataset><GeoTransform>5e5, 20, 0, 58e5, 0, -10</GeoTransform><SRS>{p.UTM.to_wkt()}</SRS>"
    '<PAMRasterBand band="1"><Description>VV</Description><NoDataValue>-1</NoDataValue><Scale>2</Scale></PAMRasterBand>'
    '<PAMRasterBand band="2"><Description>VH</Description><Offset>0</Offset></PAMRasterBand></PAMDataset>'
)
ENVI_HEADER = (
    "ENVI\nsamples = 48\nlines = 40\nbands = 2\nheader offset = 0\ndata type = 4\nbyte order = 0\ninterleave = bil\n"
    "band names = {VV, VH}\ndata ignore value = -1\ndata gain values = {1, 1}\ndata offset values = {0, 0}\n"
)
SLC_ANNOTATION = f"slc_1_1x1_mag.set_rows (pixels) = {p.HEIGHT}\nslc_1_1x1_mag.set_cols (pixels) = {p.WIDTH}\n"
SNAP_CHANNELS = '<MDATTR name="mds1_tx_rx_polar">VV</MDATTR><MDATTR name="mds2_tx_rx_polar">VH</MDATTR>'
STRUCTURED = (".hdr", ".txt", ".dim", ".ann", ".xml", ".tfw", ".prj", ".tif")


def written(write, *arguments, **options):
    write(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def one_strip(**layout):
    return written(tifffile.imwrite, POWER, photometric="minisblack", planarconfig="separate", **layout)


def uavsar_stack():
    files = {}
    for flight in ("14092_001_140624", "15001_003_150212"):
        for channel, values in p.CHANNELS.items():
            name = f"site_26526_{flight}_L090{channel}_02_BC"
            files |= {f"{name}.ann": SLC_ANNOTATION.encode(), f"{name}_s1_1x1.slc": values.tobytes()}
    return files


def jaxa():
    numbers = (np.sqrt(POWER) * 10 ** (83 / 20)).astype(np.uint16)
    mask = dual_pol.tiff([np.full(POWER.shape[1:], 255, np.uint8)], None)
    return dual_pol.layer_tiffs("N23W161_20_sl_{}_F02DAR.tif", numbers, ("HH", "HV")) | {
        "N23W161_20_mask_F02DAR.tif": mask
    }


SCENE_ROUTE = "polsar/classify?model=clusters&format=geotiff"
SEEDS = {  # each a body, or parts of which one of the `STRUCTURED` files is damaged
    SCENE_ROUTE: {
        "dual-pol GeoTIFF": dual_pol.tiff(POWER, tiled=True, blockxsize=16, blockysize=16, mask=POWER[0] < 0.5),
        "aux.xml": {"a.tif": geotiff(POWER), "a.tif.aux.xml": AUX_XML.encode()},
        "world file": {
            "a.tif": geotiff(POWER, ["VV", "VH"]),
            "a.tfw": b"20\n0\n0\n-10\n500010\n5799995\n",
            "a.prj": p.UTM.to_wkt().encode(),
        },
        "multi-band ENVI": {"a.dat": np.moveaxis(POWER, 0, 1).tobytes(), "a.hdr": ENVI_HEADER.encode()},
        "tar": TAR,
        "tar.gz": gzip.compress(TAR, mtime=0),
        "level 4": written(scipy.io.savemat, {"VV": POWER[0], "VH": POWER[1]}, format="4"),
        "C2 DIMAP": dimap(
            dict(zip(("C11", "C12_real", "C12_imag", "C22"), C2, strict=True)), p.DIMAP_GRID + SNAP_CHANNELS
        ),
        "stack": {f"S1_2020-0{month}-01.tif": dual_pol.tiff(POWER * month) for month in (1, 2)},
        "JAXA": jaxa(),
        "UAVSAR stack": uavsar_stack(),
    },
    "polsar/decompose": {
        "npy": npy(SMALL),
        "zip": zipped(scenes.folder(SMALL), zipfile.ZIP_STORED),
        "deflated zip": zipped({"a.npy": npy(SMALL)}),
        "ENVI": scenes.folder(SMALL, config=False, extra="map info = {UTM,1,1,5e5,4e6,10,10,30,North,WGS-84}"),
        "config.txt": scenes.folder(SMALL, header=None),
        "GeoTIFF": geotiff(SMALL, transform=p.GRID, crs=p.UTM, compress="deflate"),
        "SNAP GeoTIFF": scenes.snap_geotiff(SMALL, scenes.NAMES),
        "DIMAP": dimap(dict(zip(scenes.NAMES, p.T3, strict=True)), p.DIMAP_GRID),
        "UAVSAR": p.uavsar("grd"),
        "RSLC": p.rslc(),
        "GCOV": gcov(p.products(p.SYMMETRIC)),
        "mat": mat(False, T=np.moveaxis(SMALL, 0, -1)),
        "mat 7.3": mat_73(**p.TERMS),
        "multipart": FORM.read(),
    },
    "chips/classify": {
        "JPEG": chips.picture(chips.CHIP, "JPEG"),
        "PNG": chips.picture(chips.CHIP, "PNG"),
        "TIFF": chips.picture(chips.CHIP, "TIFF"),
        "Phoenix": phoenix(chips.COMPLEX),
        "npy": npy(chips.COMPLEX),
        "mat": mat(chip=chips.CHIP),
        "zip": zipped({"a.npy": npy(chips.CHIP), "b.npy": npy(chips.CHIP)}),
    },
    "echoes/classify": {"npz": npz(prf=200.0, carrier=1e10, **ECHO), "mat": mat(False, prf=200.0, **ECHO)},
    "echoes/view": {"mat": mat(False, bandwidth=2e9, **ECHO)},
    "isar/segment": {"npy": npy(IMAGE), "PNG": chips.picture(isar.MASK, "PNG")},
    "isar/image": {"mat": mat(False, echo=IMAGE)},
    "polsar/fit?name=fuzzed&overwrite=true": LABELS,
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with service(tmp_path_factory.mktemp("fuzz")) as http:
        http.timeout = 30
        yield http


@pytest.mark.parametrize(("route", "form"), [(route, form) for route in SEEDS for form in SEEDS[route]])
def test_damaged_input_is_answered_or_refused(api, route, form):
    seed = SEEDS[route][form]
    for number in range(ROUNDS // 3 if form in LABELS else ROUNDS):
        rng = random.Random(f"{route} {form} {number}")
        if form in LABELS:
            part = next(iter(seed))
            request = {"files": {"file": npy(fields.simulated(0)), **seed, part: damaged(seed[part], rng)}}
        elif isinstance(seed, dict):
            name = rng.choice([name for name in seed if name.endswith(STRUCTURED)])
            request = {"files": [("file", item) for item in (seed | {name: damaged(seed[name], rng)}).items()]}
        else:
            headers = {"content-type": FORM.headers["content-type"]} if form == "multipart" else {}
            request = {"content": damaged(seed, rng), "headers": headers}
        response = api.post(f"/v1/{route}", **request)
        assert response.status_code in (200, 201, 400, 413, 415, 422), (number, api.log()[-2:])


@pytest.mark.parametrize("form", SEEDS[SCENE_ROUTE])
def test_the_undamaged_scenes_are_sound(api, form):
    seed = SEEDS[SCENE_ROUTE][form]
    request = {"files": [("file", item) for item in seed.items()]} if isinstance(seed, dict) else {"content": seed}
    response = api.post(f"/v1/{SCENE_ROUTE}", **request)
    assert response.status_code == 200, response.text


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_damaged_single_strip_is_read_or_refused(opened, monkeypatch, compression):
    """In this process, where a small strip can count as large."""
    monkeypatch.setattr(tiff, "LARGE_BLOCK_VALUES", 0)
    seed = one_strip(compression=compression)
    for number in range(5 * ROUNDS):
        with suppress(BadInput):
            scene = opened(damaged(seed, random.Random(number)), channels="VV,VH")
            scene.read(whole(POWER.shape[1:]))


def test_schemathesis_finds_no_failure(api, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.server.url}/openapi.json"]
    options = [f"--checks={checks}", f"--max-examples={ROUNDS}", "--seed=0", "--request-timeout=30"]
    phases = "examples,coverage,fuzzing" if ROUNDS > 50 else "examples,fuzzing"
    ended = subprocess.run([*command, *options, f"--phases={phases}"], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-6000:]

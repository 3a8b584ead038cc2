"""Seeded damage to every kind of input, and Schemathesis on the OpenAPI document: no 500, and no hang.

FEEDHORN_FUZZ_ROUNDS lengthens both.
"""

import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import numpy as np
import pytest

from harness.bodies import geotiff, mat, npy, npz, zipped
from harness.products import dimap, gcov, mat_73, phoenix
from tests.support import chips, echoes, fields, isar, scenes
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
SEEDS = {  # each a body, or parts of which the small text files are damaged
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
            name = rng.choice([name for name in seed if name.endswith((".hdr", ".txt", ".dim", ".ann"))])
            request = {"files": [("file", item) for item in (seed | {name: damaged(seed[name], rng)}).items()]}
        else:
            headers = {"content-type": FORM.headers["content-type"]} if form == "multipart" else {}
            request = {"content": damaged(seed, rng), "headers": headers}
        response = api.post(f"/v1/{route}", **request)
        assert response.status_code in (200, 201, 400, 413, 415, 422), (number, api.log()[-2:])


def test_schemathesis_finds_no_failure(api, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.server.url}/openapi.json"]
    options = [f"--checks={checks}", f"--max-examples={ROUNDS}", "--seed=0", "--request-timeout=30"]
    phases = "examples,coverage,fuzzing" if ROUNDS > 50 else "examples,fuzzing"
    ended = subprocess.run([*command, *options, f"--phases={phases}"], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-6000:]

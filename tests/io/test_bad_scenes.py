"""Bad input gets a 4xx problem document that names the cause."""

import io
import re
import struct
import zipfile
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
from PIL import Image
from rasterio.io import MemoryFile

from feedhorn.radar.scenes.polarimetry import DIAGONAL, to_matrices
from harness.bodies import geotiff, npy, zipped
from tests.support.scenes import MODEL, NAMES, SAMPLE, T3, folder, sized, under, without

ROUTE = f"/v1/polsar/classify?model={MODEL}"
BARE = folder(header=None)
DUAL = without(folder(letter="C"), "C13", "C23", "C33")


def decibels(gain=1.0, bands=DIAGONAL):
    t3 = T3 * gain
    t3[list(bands)] = 10 * np.log10(np.abs(t3[list(bands)]) + 1e-12)
    return t3


def replaced(bands, value):
    t3 = T3.copy()
    t3[bands] = value
    return t3


def edited(name, old, new):
    return folder() | {name: folder()[name].replace(old, new)}


def picture():
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8)).save(buffer, "PNG")
    return buffer.getvalue()


def flipped_byte(content):
    return content[:5000] + bytes([content[5000] ^ 255]) + content[5001:]


def with_directory_field(offset, value):
    """A zip with a 16-bit field of its first central directory entry changed."""
    content = bytearray(zipped(folder()))
    struct.pack_into("<H", content, content.index(b"PK\1\2") + offset, value)
    return bytes(content)


def sparse_tiff(side, block=4096):
    with MemoryFile() as file:
        options = {"tiled": True, "blockxsize": block, "blockysize": block, "sparse_ok": True, "bigtiff": "yes"}
        file.open(driver="GTiff", count=9, height=side, width=side, dtype="float32", **options).close()
        return file.read()


def placed(easting):
    return folder(extra=f"map info = {{UTM,1,1,{easting},5000000,10,10,31,North,WGS-84}}")


BAD = {
    "missing band": (without(folder(), "T23_imag.bin"), 422, "Missing band: T23_imag"),
    "diagonal only": (without(folder(), "T12", "T13", "T23"), 422, "Missing band: T12_real"),
    "missing named band": (geotiff(T3[:8], NAMES[:8]), 422, "Missing band: T33"),
    "named by polarisation": (geotiff(T3, ["HHHH", *["HHHV"] * 8]), 422, "polarisations.*matrix=c3"),
    "eight bands": (geotiff(T3[:8]), 422, "8 band.*nine"),
    "short band": (folder() | {"T22.bin": folder()["T22.bin"][:-4]}, 422, "T22.bin is too short"),
    "empty band": (folder() | {"T11.bin": b""}, 422, "T11.bin is too short"),
    "undeclared float64": (folder(dtype="<f8", header=None), 422, "too long"),
    "bands of two sizes": (folder() | without(folder(sized(5, 6)), "T1", "T2"), 422, "differ in size"),
    "bands of two places": (placed(500000) | without(placed(600000), "T1"), 422, "different places"),
    "band of NaN": (npy(replaced(3, np.nan)), 422, "Nodata fills T13_real"),
    "no size": (folder(header=None, config=False), 422, "config.txt.*width=N"),
    "broken config": (BARE | {"config.txt": b"Nrow\nmany"}, 422, "Nrow and Ncol"),
    "broken header": (edited("T11.bin.hdr", b"samples", b"x"), 422, "no `samples`"),
    "unknown data type": (edited("T11.bin.hdr", b"type = 4", b"type = 7"), 422, "data type = 7"),
    "swapped bytes": (folder(dtype=">f4", header=None), 422, "swapped bytes"),
    "one band swapped": (edited("T13_real.bin.hdr", b"order = 0", b"order = 1"), 422, "of T13_real lie.*swapped"),
    "swapped short mantissas": (npy(T3.astype("f2").astype("f4").byteswap()), 422, "swapped bytes"),
    "dB powers": (npy(decibels()), 422, "as with dB"),
    "dB throughout": (geotiff(decibels(bands=range(9))), 422, "as with dB"),
    "dB above zero": (npy(decibels(gain=1e7)), 422, "dB"),
    "dB in one pixel": (npy(decibels()[:, :1, :1]), 422, "as with dB"),
    "diagonal first": (npy(T3[[0, 5, 8, 1, 2, 3, 4, 6, 7]]), 422, "band order is wrong"),
    "reversed": (geotiff(T3[::-1]), 422, "band order is wrong"),
    "alphabetical": (npy(SAMPLE[[0, 2, 1, 4, 3, 5, 7, 6, 8]]), 422, "fit the order T11, T12_imag, T12_real"),
    "T22 for T33": (npy(SAMPLE[[0, 1, 2, 3, 4, 8, 6, 7, 5]]), 422, "band order is wrong"),
    "dual-pol folder": (zipped(DUAL), 422, "dual-pol"),
    "dual-pol GeoTIFF": (geotiff(T3[[0, 1, 2, 5]]), 422, "dual-pol"),
    "dual-pol bands": (npy(T3[[0, 1, 2, 5]]), 422, "dual-pol"),
    "dual-pol matrices": (npy(to_matrices(T3)[..., :2, :2]), 422, "dual-pol"),
    "dual-pol, padded": (npy(replaced([3, 4, 6, 7, 8], 0)), 422, "dual-pol"),
    "C4": (folder(letter="C") | {"C44.bin": BARE["T11.bin"]}, 422, "larger than 3x3"),
    "S2 of no stated size": ({f"s{term}.bin": bytes(8) for term in (11, 12, 21, 22)}, 422, "width=N"),
    "not Hermitian": (npy(to_matrices(T3)[..., ::-1]), 422, "not Hermitian"),
    "two scenes": (zipped(under("a/", folder()) | under("b/", folder())), 422, r"several scenes \(a, b\)"),
    "T3 and C3": (folder() | folder(letter="C"), 422, "both a T3 and a C3"),
    "two files": ({"a.npy": npy(T3), "b.tif": geotiff(T3)}, 422, r"several scenes \(a, b\)"),
    "empty body": (b"", 422, "empty"),
    "empty zip": (zipped({}), 422, "empty"),
    "empty array": (npy(T3[:, :0]), 422, "empty"),
    "text": (b"hello", 415, "unknown format"),
    "picture": (picture(), 415, "a PNG file"),
    "zip of documents": (zipped({"report.pdf": b"%PDF-1.4"}), 415, "report.pdf"),
    "virtual raster": (b'<VRTDataset rasterXSize="1" rasterYSize="1"/>', 415, "unknown format"),
    "RGB TIFF": (geotiff(np.zeros((3, 4, 4), np.uint8)), 422, "3 band"),
    "optical bands": (geotiff(np.random.default_rng(0).integers(900, 3000, (9, 40, 40), np.uint16)), 422, "not polar"),
    "pickled array": (npy(np.array([{}])), 422, "not a plain numeric array"),
    "array of text": (npy(np.full((9, 2, 2), "x")), 422, "array of numbers"),
    "cut zip": (zipped(folder())[:-99], 422, "cut short"),
    "cut npy": (npy(T3)[:-99], 422, "cut short"),
    "cut TIFF": (geotiff(T3)[:99999], 422, "cut short"),
    "damaged zip": (flipped_byte(zipped(folder())), 422, "damaged"),
    "damaged stored zip": (flipped_byte(zipped(folder(), zipfile.ZIP_STORED)), 422, "damaged"),
    "encrypted zip": (with_directory_field(8, 1), 415, "password"),
    "deflate64 zip": (with_directory_field(10, 9), 415, "plain deflate"),
    "zips in zips": (zipped({"a": zipped({"b": zipped(folder())})}), 415, "innermost"),
    "vast TIFF": (sparse_tiff(200_000), 413, "200000 x 200000"),
    "vast TIFF tile": (sparse_tiff(100, block=6400), 413, "blocks of 6400"),
    "vast config": (BARE | {"config.txt": b"Nrow\n900000\nNcol\n900000"}, 413, "limit"),
}


def assert_problem(response, status, cause):
    problem = response.json()
    assert (response.status_code, problem["status"]) == (status, status), problem
    assert response.headers["content-type"] == "application/problem+json"
    assert re.search(cause, problem["detail"]), problem["detail"]
    assert "scratch" not in problem["detail"]


@pytest.mark.parametrize("case", BAD)
def test_bad_file(post, case):
    body, status, cause = BAD[case]
    assert_problem(post(body), status, cause)


@pytest.mark.parametrize(
    ("route", "status", "cause"),
    [
        ("/v1/polsar/classify?model=../nope", 404, MODEL),
        (f"{ROUTE}&fromat=png", 422, "no option 'fromat'.*format"),
        (f"{ROUTE}&format=jpeg", 422, "'geotiff', 'png'"),
        (f"{ROUTE}&format=png&format=npy", 422, "twice"),
        ("/v1/nothing", 404, "/docs"),
        ("/v1/models", 405, "POST /v1/models"),
    ],
)
def test_bad_request(http, route, status, cause):
    assert_problem(http.post(route, content=npy(T3)), status, cause)


@pytest.mark.parametrize(("route", "status"), [(f"{ROUTE}&x=1", 422), ("/v1/nothing", 404), (ROUTE, 415)])
def test_a_refusal_reaches_a_client_that_sends_everything_first(server, route, status):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("POST", route, bytes(30_000_000), {"Connection": "close"})
        with connection.getresponse() as response:
            assert response.status == status


def test_bad_multipart(http):
    assert_problem(http.post(ROUTE, files={"scene": npy(T3)}), 400, "named 'scene'")
    headers = {"content-type": "multipart/form-data; boundary=b"}
    unfinished = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + npy(T3)
    assert_problem(http.post(ROUTE, content=unfinished, headers=headers), 400, "cut short")
    assert_problem(http.post(ROUTE, content=b"--b!!", headers=headers), 400, "multipart")


def test_a_member_is_never_unpacked_under_its_own_name(classify, tmp_path):
    assert classify(zipped(under(f"../../../../../../../../..{tmp_path}/", folder()))).all()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("save", [lambda t3: zipped(folder(t3)), geotiff, npy], ids=["zip", "GeoTIFF", "npy"])
def test_random_damage_is_never_a_server_error(post, save):
    rng, content = np.random.default_rng(0), np.frombuffer(save(sized(3, 4)), np.uint8)
    for _ in range(150):
        damaged = content.copy()
        damaged[rng.integers(len(content), size=3)] = rng.integers(256, size=3)
        assert post(damaged.tobytes(), format="geotiff").status_code in (200, 413, 415, 422)

"""A chip gives one result however it was saved, or a message that names the cause."""

import io
import struct

import h5py
import lxml.etree
import numpy as np
import pytest
import rasterio
import sarkit.sicd
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from feedhorn.errors import BadInput
from feedhorn.io.sources.files import MemoryFile
from feedhorn.tasks.chips.reading import ChipOptions
from harness.bodies import geotiff, mat, npy
from harness.products import mat_73, phoenix
from tests.support.chips import CHIP, CHIP_MODELS, COMPLEX, ROUTE, picture, probabilities

FLOAT = CHIP.astype(float)
RGB = np.stack([CHIP] * 3, axis=2)


def shuffled_palette():
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image, buffer = Image.fromarray(np.argsort(order).astype(np.uint8)[CHIP]), io.BytesIO()
    image.putpalette(order.repeat(3).tobytes())
    image.save(buffer, "PNG")
    return buffer.getvalue()


def deep_colour_png():
    with rasterio.MemoryFile() as file:
        with file.open(driver="PNG", count=3, height=CHIP.shape[0], width=CHIP.shape[1], dtype="uint16") as png:
            png.write(np.stack([CHIP] * 3).astype(np.uint16) * 3)
        return file.read()


def tiff(array, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, array, **options)
    return buffer.getvalue()


SAME = {
    "png": (picture(CHIP, "PNG"), {}),
    "png, 16 bits": (picture(CHIP.astype(np.uint16) * 200, "PNG"), {}),
    "png, rgb": (picture(RGB, "PNG"), {}),
    "png, rgba": (picture(RGB, "PNG", "RGBA"), {}),
    "png, grey and alpha": (picture(CHIP, "PNG", "LA"), {}),
    "png, palette": (shuffled_palette(), {}),
    "png, 16-bit rgb": (deep_colour_png(), {}),
    "tiff, lzw": (picture(CHIP, "TIFF", compression="tiff_lzw"), {}),
    "tiff, rgb": (picture(RGB, "TIFF"), {}),
    "tiff, white is zero": (tiff(255 - CHIP, photometric="miniswhite"), {}),
    "tiff, big-endian float": (tiff(FLOAT / 510, byteorder=">"), {}),
    "tiff, complex": (geotiff(COMPLEX[None]), {}),
    "tiff, i and q": (geotiff(np.stack([COMPLEX.real, COMPLEX.imag])), {}),
    "tiff, scaled decibels": (geotiff(2000 * np.log10(FLOAT[None]), scales=[0.01]), {"scale": "db"}),
    "npy, signed": (npy(CHIP.astype(">i2")), {}),
    "npy, by columns": (npy(np.asfortranarray(FLOAT)), {}),
    "npy, tiny": (npy(FLOAT * 1e-60), {}),
    "npy, huge": (npy(FLOAT * 1e60), {}),
    "npy, a batch of one": (npy(FLOAT[None, None]), {}),
    "npy, rgb first": (npy(np.moveaxis(RGB, 2, 0)), {}),
    "npy, rgba": (npy(np.dstack([RGB, np.ones(CHIP.shape)])), {}),
    "npy, complex": (npy(COMPLEX), {}),
    "npy, complex beside decibels": (npy(COMPLEX), {"scale": "db"}),
    "npy, power": (npy(FLOAT**2), {"scale": "power"}),
    "npy, decibels": (npy(20 * np.log10(FLOAT) - 60), {"scale": "db"}),
    "mat": (mat(chip=COMPLEX, azimuth=31.0, name="t72", window=np.ones(128)), {}),
    "mat, chosen": (mat(mask=CHIP * 0, chip=FLOAT), {"variable": "chip"}),
    "mat 7.3": (mat_73(chip=FLOAT, azimuth=np.ones((1, 1))), {}),
    "mat 7.3, complex": (mat_73(chip=COMPLEX), {}),
    "phoenix": (phoenix(COMPLEX), {}),
    "phoenix, another target type": (phoenix(COMPLEX, target="bmp2_tank", native=bytes(512)), {}),
}


def read(content, **options):
    return ChipOptions.parse(options).read(MemoryFile("chip", content))


@pytest.mark.parametrize("case", SAME)
def test_each_way_of_saving_gives_the_same_result(classify_chip, case):
    content, options = SAME[case]
    amplitude = read(content, **options)
    np.testing.assert_allclose(amplitude / amplitude.max(), FLOAT / 255, rtol=1e-5)
    found, expected = classify_chip(content, **options), classify_chip(npy(CHIP))
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=0.03)  # rounding can break ties


@pytest.mark.parametrize("model", CHIP_MODELS)
def test_gain_changes_no_model(classify_chip, model):
    found, expected = (classify_chip(npy(FLOAT * gain), model=model) for gain in (1e-3, 1))
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"mode": "RGB"}, {"mode": "CMYK"}])
def test_jpeg(options):
    np.testing.assert_allclose(read(picture(CHIP, "JPEG", quality=100, **options)), CHIP, atol=2)


def test_missing_pixels_are_like_a_smaller_chip(classify_chip):
    small = FLOAT[36:-36, 32:-32]
    expected = probabilities(classify_chip(npy(small)))
    opaque = np.pad(np.full(small.shape, 255), 4)
    for content in (
        npy(np.pad(small, 4, constant_values=np.nan)),
        geotiff(np.pad(small, 4, constant_values=-9999)[None], nodata=-9999),
        picture(np.dstack([np.pad(small, 4), opaque]).astype(np.uint8), "PNG"),
    ):
        np.testing.assert_allclose(probabilities(classify_chip(content)), expected, atol=1e-4)


def test_missing_pixels_are_black_in_a_thumbnail(classify_chip):
    missing, black = (np.where(np.indices(CHIP.shape)[0] < 9, value, FLOAT) for value in (np.nan, 0))
    assert len({classify_chip(npy(chip), thumbnails=True)["thumbnail"] for chip in (missing, black)}) == 1


def test_zero_amplitude_in_decibels_is_data():
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(read(npy(20 * np.log10(FLOAT - 1)), scale="db"), (FLOAT - 1) / 254, rtol=1e-5)


def sicd(template, pixels, pixel_type, folder, table=None):
    with template.open("rb") as file:
        metadata = sarkit.sicd.NitfReader(file).metadata
    image = sarkit.sicd.ElementWrapper(metadata.xmltree.getroot())["ImageData"]
    image["NumRows"], image["NumCols"], image["PixelType"] = *pixels.shape, pixel_type
    if table is not None:
        image["AmpTable"] = table
    lxml.etree.cleanup_namespaces(metadata.xmltree)
    with (folder / "chip").open("wb") as file, sarkit.sicd.NitfWriter(file, metadata) as writer:
        writer.write_image(np.ascontiguousarray(pixels))
    return (folder / "chip").read_bytes()


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")  # both from sarkit
def test_sicd(real_data, tmp_path, http, classify_chip):
    template, types = real_data / "sicd/sicd_50x50.nitf", sarkit.sicd.PIXEL_TYPES
    radar_above, table = CHIP[::-1, ::-1], np.arange(256.0) ** 2
    for pixels, pixel_type, expected in [
        (COMPLEX[::-1, ::-1].astype(np.complex64), "RE32F_IM32F", FLOAT),
        (COMPLEX.astype(np.complex64), "RE32F_IM32F", FLOAT),
        (
            np.rec.fromarrays([3.0 * radar_above, -4.0 * radar_above], types["RE16I_IM16I"]["dtype"]),
            "RE16I_IM16I",
            FLOAT,
        ),
        (np.rec.fromarrays([radar_above, CHIP], types["AMP8I_PHS8I"]["dtype"]), "AMP8I_PHS8I", FLOAT**2),
    ]:
        content = sicd(template, pixels, pixel_type, tmp_path, table if "AMP" in pixel_type else None)
        np.testing.assert_allclose(read(content), expected / expected.max(), rtol=1e-5)
    assert classify_chip(template.read_bytes(), pixel_size=0.2)["label"] == "unknown"
    for path in (real_data / "sicd").glob("*.nitf"):
        with path.open("rb") as file:
            grid = sarkit.sicd.ElementWrapper(sarkit.sicd.NitfReader(file).metadata.xmltree.getroot())["Grid"]
        stated = f"pixels of {grid['Row']['SS']:.3g} x {grid['Col']['SS']:.3g} m, too coarse"
        assert stated in http.post(ROUTE, content=path.read_bytes()).json()["detail"]


def declaring(content, offset, layout, *sizes):
    return content[:offset] + struct.pack(layout, *sizes) + content[offset + struct.calcsize(layout) :]


JPEG = picture(CHIP, "JPEG")
REFUSED = {
    "empty": (b"", {}, 422, "empty"),
    "text": (b"1,2,3\n", {}, 415, "unknown format"),
    "pdf": (b"%PDF-1.4", {}, 415, "PDF"),
    "negative amplitude": (npy(FLOAT - 50), {}, 422, "scale=db"),
    "negative power": (npy(-FLOAT), {"scale": "power"}, 422, "negative"),
    "not decibels": (npy(FLOAT * 200), {"scale": "db"}, 422, "not in decibels"),
    "no finite value": (npy(FLOAT * np.nan), {}, 422, "no finite"),
    "too small": (npy(CHIP[:20]), {}, 422, "20 x 120"),
    "a stack": (npy(np.stack([CHIP] * 9)), {}, 422, "not one chip"),
    "two polarisations": (npy(np.stack([CHIP, CHIP[::-1]])), {}, 422, "polarisation"),
    "a vector": (npy(CHIP[0]), {}, 422, "not one chip"),
    "no rows": (npy(CHIP[:0]), {}, 422, "no picture"),
    "objects": (npy(CHIP.astype(object)), {}, 422, "object"),
    "pages": (tiff(np.stack([CHIP] * 5)), {}, 422, "5 pages"),
    "two variables": (mat(a=FLOAT, b=FLOAT), {}, 422, "a, b. Choose one with variable="),
    "another variable": (mat(a=FLOAT), {"variable": "b"}, 422, "pictures a."),
    "a struct": (mat(a={"chip": FLOAT}), {}, 422, "struct"),
    "crashes scipy": (declaring(mat(compress=False, a=FLOAT), 176, "<I", 0), {}, 422, "damaged"),
    "a link": (mat_73(chip=h5py.ExternalLink("other.mat", "chip")), {}, 422, "no numeric picture"),
    "changed phoenix": (phoenix(COMPLEX)[:-1] + b"x", {}, 422, "checksum"),
    "a scene": (picture(np.zeros((3000, 100), np.uint8), "PNG"), {}, 413, "3000 x 100"),
    "a huge jpeg": (declaring(JPEG, JPEG.index(b"\xff\xc0") + 5, ">HH", 60000, 60000), {}, 413, "60000 x 60000"),
    "a huge mat": (mat(a=np.zeros((4000, 4000), np.uint8)), {}, 413, "4000 x 4000"),
    "a bad scale": (JPEG, {"scale": "log"}, 422, "'amplitude', 'power' or 'db'"),
    "a bad option": (JPEG, {"gain": 2}, 422, "no option 'gain'"),
    "a polsar model": (JPEG, {"model": "msr-unet-flevoland"}, 404, "mstar-robust"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_cause(http, case):
    content, options, status, cause = REFUSED[case]
    response = http.post(ROUTE, content=content, params=options)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert cause in response.json()["detail"]


SOUND = [JPEG, mat(chip=FLOAT), *(content for content, options in SAME.values() if not options)]


@pytest.mark.parametrize("index", range(len(SOUND)))
def test_a_file_cut_short_is_refused(index):
    with pytest.raises(BadInput, match="cut short"):
        read(SOUND[index][: len(SOUND[index]) // 2])


@given(st.sampled_from(SOUND), st.lists(st.tuples(st.integers(4, 400), st.binary(min_size=1, max_size=4)), max_size=3))
def test_a_damaged_file_is_refused_or_read(content, changes):
    for offset, new in changes:
        content = content[:offset] + new + content[offset + len(new) :]
    try:
        amplitude = read(content)
    except BadInput:
        return
    assert amplitude.ndim == 2
    assert (amplitude >= 0).all()

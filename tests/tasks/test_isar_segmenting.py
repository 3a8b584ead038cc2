"""POST /v1/isar/segment, on a real server, and the measures of a mask."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from PIL import Image
from rasterio import Affine

from feedhorn.io.writers.masks import grey
from feedhorn.radar.isar.imaging import range_doppler, tapered
from feedhorn.radar.isar.masks import BODY, PANEL, clean
from feedhorn.tasks.isar.evaluation import count_pixels, overlaps
from feedhorn.tasks.isar.parts import describe
from feedhorn_training.echoes.simulators.echoes import noise
from harness.bodies import geotiff, mat, npy, npz
from harness.products import mat_73
from tests.support.chips import picture
from tests.support.commands import feedhorn, write
from tests.support.isar import (
    AMPLITUDE,
    COMPLEX,
    ECHO,
    IMAGE,
    MASK,
    MODEL,
    SEGMENT,
    decoded,
    mean_iou,
    outline,
    speckled,
)

GREY = grey(AMPLITUDE)
JET = colormaps["jet"](GREY, bytes=True)


@pytest.fixture(scope="module")
def segment(http):
    def segment(content, **options):
        response = http.post(SEGMENT, content=content, params=options)
        assert response.status_code == 200, response.text
        return response.json() if options.get("format") == "json" else decoded(response.content)

    return segment


SAME = {
    "complex": (npy(COMPLEX), npy(AMPLITUDE)),
    "float64 at a tiny gain": (npy(AMPLITUDE.astype(float) * 1e-200), npy(AMPLITUDE)),
    "decibels": (npy(20 * np.log10(AMPLITUDE / AMPLITUDE.max())), npy(AMPLITUDE)),
    "NaN in a corner": (npy(np.where(np.add(*np.indices(MASK.shape)) < 9, np.nan, AMPLITUDE)), npy(AMPLITUDE)),
    "npz": (npz(image=AMPLITUDE, range_m=np.arange(256)), npy(AMPLITUDE)),
    "mat 5": (mat(image=COMPLEX), npy(AMPLITUDE)),
    "mat 7.3": (mat_73(image=COMPLEX), npy(AMPLITUDE)),
    "float TIFF": (geotiff(AMPLITUDE[None], transform=Affine.scale(0.1)), npy(AMPLITUDE)),
    "16-bit PNG": (picture((AMPLITUDE / AMPLITUDE.max() * 65535).astype(np.uint16), "PNG"), npy(AMPLITUDE)),
    "an echo": (npy(ECHO), npy(AMPLITUDE)),
    "grey as RGBA": (picture(GREY, "PNG", "RGBA"), picture(GREY, "PNG")),
    "JPEG": (picture(GREY, "JPEG", "RGB", quality=95), picture(GREY, "PNG")),
    "jet": (picture(JET, "PNG"), picture(GREY, "PNG")),
    "jet as JPEG": (picture(JET, "JPEG", "RGB", quality=95, subsampling=0), picture(GREY, "PNG")),
    "viridis": (picture(colormaps["viridis"](GREY, bytes=True), "PNG"), picture(GREY, "PNG")),
    "dark on white": (picture(~GREY, "PNG"), picture(GREY, "PNG")),
}


@pytest.mark.parametrize("case", SAME)
def test_an_image_as_users_save_it_gives_the_same_mask(segment, case):
    found, expected = map(segment, SAME[case])
    assert mean_iou(found, expected) > 0.95
    assert mean_iou(found, MASK) > 0.8


@pytest.mark.parametrize("shape", [(96, 96), (128, 400), (333, 257), (1100, 900)])
def test_the_mask_has_the_images_size(segment, shape):
    mask = outline(*shape, degrees=-50)
    found = segment(npy(np.abs(speckled(mask)[1])), format="npy")
    assert (found.shape, found.dtype) == (shape, np.uint8)
    assert mean_iou(found, mask) > 0.75


def test_a_small_target_in_a_large_image_is_found(segment):
    mask = np.pad(outline(128, 128), ((200, 1272), (1500, 372)))
    assert mean_iou(segment(npy(np.abs(speckled(mask)[1]))), mask) > 0.75


@pytest.mark.parametrize("seed", range(8))
def test_noise_alone_gives_an_empty_mask(segment, seed):
    rng = np.random.default_rng(seed)
    samples = noise(tuple(rng.integers(40, 200, 2)), rng)
    image = range_doppler(tapered(samples, seed), (256, 200 + 100 * seed))
    for content in (npy(samples), npy(image), picture(grey(np.abs(image)), "PNG"), npy(samples.real)):
        assert not segment(content).any()


@pytest.mark.parametrize("values", [np.zeros((8, 8)), np.ones((300, 500)), np.zeros((64, 64), complex)])
def test_a_blank_image_gives_an_empty_mask(segment, values):
    assert segment(npy(values), format="json")["parts"] == []


def test_the_same_input_always_gives_the_same_mask(segment):
    bodies = 8 * [picture(GREY, "PNG"), npy(COMPLEX.T), npy(ECHO)]
    with ThreadPoolExecutor(8) as callers:
        masks = list(callers.map(segment, bodies))
    for index, mask in enumerate(masks):
        np.testing.assert_array_equal(mask, masks[index % 3])


def test_an_echos_mask_lies_on_its_image(http, segment):
    options = {"pulses": "32:", "pulse_axis": 1, "oversample": 2}
    image = http.post(IMAGE, content=npy(ECHO.T), params={**options, "format": "npy"}).content
    np.testing.assert_array_equal(segment(npy(ECHO.T), **options), segment(image))


def test_json_and_the_overlay_show_the_mask(http, segment):
    mask, document = segment(npy(COMPLEX)), segment(npy(COMPLEX), format="json")
    assert document["areas"] == {"body": np.sum(mask == BODY), "panel": np.sum(mask == PANEL)}
    assert [part["name"] for part in document["parts"]] == ["body", "panel", "panel"]
    for wing in document["parts"][1:]:
        assert (wing["length"], wing["width"], wing["orientation"]) == pytest.approx((83, 34, 30), abs=8)
    response = http.post(SEGMENT, files={"file": npy(COMPLEX)}, params={"format": "overlay"})
    assert response.headers["content-type"] == "image/png"
    red, green, _ = np.moveaxis(np.asarray(Image.open(io.BytesIO(response.content)).convert("RGB"), int), 2, 0)
    np.testing.assert_array_equal(np.select([green > red, red > green], [BODY, PANEL]), mask)


@given(degrees=st.integers(-85, 85))
def test_a_parts_measures_are_its_rectangles(degrees):
    mask = outline(512, 512, degrees)
    body, *wings = describe(mask, "").parts
    assert body.area == np.sum(mask == BODY) == pytest.approx(88 * 136, rel=0.02)
    assert (body.length, body.width) == pytest.approx((136, 88), abs=2.5)
    assert [wing.orientation for wing in wings] == pytest.approx([degrees] * 2, abs=1.5)
    assert body.outline[0] == body.outline[-1]
    assert np.mean(body.outline, 0) == pytest.approx((256, 256), abs=15)


def test_clean_up_fills_small_holes_and_drops_specks():
    mask = MASK.copy()
    mask[5:7, 5:7], mask[126:130, 126:130], mask[120:122, 135:137], mask[95:98, 183:186] = BODY, 0, PANEL, 0
    clean(mask)
    np.testing.assert_array_equal(mask, MASK)
    mask[114:142, 114:142] = 0
    clean(mask)
    assert not mask[114:142, 114:142].any()


def test_iou_leaves_out_the_background_and_absent_parts():
    truths, founds = (
        np.array([[0, 1, 1, 2, 2, 2], [0, 1, 0, 0, 0, 0]]),
        np.array([[0, 1, 2, 2, 2, 0], [0, 1, 0, 0, 0, 0]]),
    )
    assert overlaps(map(count_pixels, truths, founds)).metrics == pytest.approx(
        {"body_iou": 2 / 3, "panel_iou": 1 / 2, "mean_iou": 7 / 12, "mean_iou_by_image": (3 / 4 + 1 / 2) / 2}
    )


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"", 422, "empty"),
        (b"%PDF-1.4", 415, "PDF"),
        (picture(GREY, "PNG")[:3000], 422, "damaged"),
        (npy(np.ones((5, 64, 64))), 422, "one ISAR image"),
        (npy(np.ones((3, 300))), 422, "at least 8"),
        (npy(np.full((64, 64), np.nan)), 422, "no finite value"),
        (npy(np.ones((2, 2), np.uint8)).replace(b"(2, 2), }      ", b"(9000, 9000), }"), 413, "limit"),
    ],
    ids=range(7),
)
def test_bad_input_is_refused_with_its_cause(http, content, status, cause):
    response = http.post(SEGMENT, content=content)
    assert response.status_code == status, response.text
    assert cause in response.json()["detail"]


def test_the_api_says_that_the_data_is_simulated(http):
    assert "simulated images alone" in http.get("/openapi.json").json()["paths"][SEGMENT]["post"]["description"]
    model = http.get(f"/v1/models/{MODEL}").json()
    assert "simulated images alone" in model["description"]
    assert all(entry["simulated"] for entry in [model["training"], *model["figures"]])


@pytest.mark.usefixtures("in_empty_folder")
def test_predict_and_evaluate_take_folders(server):
    write({"images/a.png": picture(GREY, "PNG"), "images/b.npy": npy(COMPLEX), "masks/a.npy": npy(MASK)})
    feedhorn("predict", MODEL, "images", "-o", "found/")
    feedhorn("predict", MODEL, "images/a.png", "-o", "a.json", "--server", server.url)
    feedhorn("predict", MODEL, "images/a.png", "-O", "format=overlay")
    assert Image.open(io.BytesIO(Path(f"a-{MODEL}.png").read_bytes())).getextrema()[1] > PANEL
    assert sorted(path.name for path in Path("found").iterdir()) == [f"a-{MODEL}.png", f"b-{MODEL}.png"]
    found = decoded(Path(f"found/a-{MODEL}.png").read_bytes())
    assert json.loads(Path("a.json").read_text())["areas"]["body"] == np.sum(found == BODY)
    assert "none for b" in feedhorn("evaluate", MODEL, "--data", ".", status=1).output
    Path("images/b.npy").unlink()
    assert f"Mean IoU: {mean_iou(found, MASK):.4f}" in feedhorn("evaluate", MODEL, "--data", ".").output

"""POST /v1/isar/segment, on a real server, and the measures of a mask."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from PIL import Image
from rasterio import Affine

from feedhorn.client import Client
from feedhorn.io.writers.masks import SHADES, grey
from feedhorn.radar.isar.domains import is_echo
from feedhorn.radar.isar.imaging import range_doppler, tapered
from feedhorn.radar.isar.masks import BODY, PANEL, clean
from feedhorn.tasks.isar.evaluation import count_pixels, overlaps
from feedhorn.tasks.isar.parts import measure
from feedhorn.tasks.isar.segmentation import Segmentation
from feedhorn_training.echoes.simulators.echoes import noise
from feedhorn_training.isar import examples
from feedhorn_training.isar.simulators.others import aircraft
from harness.bodies import geotiff, mat, npy, npz
from harness.products import mat_73
from tests.bundles.test_bundles import STORED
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
    document = segment(npy(values), format="json")
    assert (document["parts"], document["familiar"]) == ([], None)
    assert document["confidence"] == {"body": None, "panel": None}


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


READINGS = {
    "complex": "A complex image.",
    "16-bit PNG": "An image of amplitudes.",
    "decibels": "An image in decibels.",
    "jet": "An 8-bit picture in the colour map jet.",
    "dark on white": "An 8-bit picture, dark on white.",
    "an echo": "An echo of 256 pulses (rows) by 256 frequencies. Pulses 0:256 were imaged.",
}


@pytest.mark.parametrize("case", READINGS)
def test_json_and_the_headers_say_how_the_file_was_read_and_how_sure_the_model_is(http, segment, case):
    content, _ = SAME[case]
    document, headers = segment(content, format="json"), http.post(SEGMENT, content=content).headers
    assert document["input"] == headers["Feedhorn-Input"] == ("echo" if case == "an echo" else "image")
    assert document["reading"] == headers["Feedhorn-Reading"] == READINGS[case]
    assert (document["familiar"], headers["Feedhorn-Familiar"]) == (True, "true")
    for name, confidence in document["confidence"].items():
        assert confidence == float(headers[f"Feedhorn-{name}-Confidence"]) > 0.7


def saved_forms(echo):
    """The ways in which an echo or its complex image may be saved, each with whether it is an echo."""
    rows, columns = echo.shape
    lost_phases = np.exp(2j * np.pi * np.random.default_rng(0).random((rows, 1))).astype(np.complex64)
    profiles = np.fft.ifft(tapered(echo, 3), 2 * columns).T
    for saved in (echo, echo.T, tapered(echo, 6), np.pad(echo, ((0, 0), (0, columns))), echo * lost_phases, profiles):
        yield saved, True
    for beta, factor in ((0, 1), (3, 1), (6, 3)):
        yield range_doppler(tapered(echo, beta), (factor * rows, factor * columns)), False


def test_the_echo_of_a_target_that_fills_its_image_is_told_from_that_image():
    echo, _ = speckled(outline(192, 192, degrees=45)[32:-32, 32:-32])
    found, expected = zip(*((is_echo(saved), truth) for saved, truth in saved_forms(echo)), strict=True)
    assert found == expected


@pytest.mark.parametrize(("name", "variable"), [("mig25", "X"), ("scat_field", "Es")])
def test_a_textbook_echo_is_told_from_its_image_however_it_is_saved(real_data, name, variable):
    echo = scipy.io.loadmat(real_data / f"echo/{name}.mat")[variable].T.astype(np.complex64)
    found, expected = zip(*((is_echo(saved), truth) for saved, truth in saved_forms(echo)), strict=True)
    assert found == expected


@pytest.mark.parametrize("name", ["Yak42", "mig25", "scat_field"])
def test_an_aircraft_is_found_in_its_echo_and_marked_as_no_satellite(segment, real_data, name):
    document = segment((real_data / f"echo/{name}.mat").read_bytes(), format="json")
    assert (document["input"], document["familiar"]) == ("echo", False)
    assert document["areas"]["body"] > 1000
    assert max(part["confidence"] for part in document["parts"]) < 0.5


def test_each_piece_has_the_confidence_of_its_own_pixels():
    mask, shares = np.zeros((200, 300), np.uint8), np.full((3, 50, 50), 1e-6, np.float32)
    mask[110:190, 105:130], mask[110:190, 140:160], mask[110:190, 170:190] = PANEL, BODY, PANEL
    shares[PANEL, :, :17], shares[BODY, :, 17:33], shares[PANEL, :, 33:] = 0.9, 0.8, 0.6
    shares[0] = 1 - shares[1:].sum(0)
    found = Segmentation(mask, np.s_[100:200, 100:200], np.log(shares))
    assert [part.confidence for part in measure(found)] == pytest.approx([0.8, 0.9, 0.6], abs=0.002)
    assert found.confidence == pytest.approx({"body": 0.8, "panel": (25 * 0.9 + 20 * 0.6) / 45}, abs=0.002)
    doubted = replace(found, novelty=np.log(3), unknown_above=0)
    assert (found.familiar, doubted.familiar, doubted.confidence["body"]) == (None, False, pytest.approx(0.2))


def test_a_model_that_cannot_judge_targets_still_gives_a_confidence():
    name = "format-1-two-scales"
    with Client(models=STORED) as client:
        parts = client.segment(STORED / name / "sample.png", model=name).parts
    assert parts.familiar is None
    assert 1 / 3 < parts.parts[0].confidence <= 1


def test_an_echos_image_has_its_masks_shape_and_its_overlay_is_in_proportion(http, segment):
    content = npy(speckled(outline(320, 96))[0])
    arrays = np.load(io.BytesIO(http.post(SEGMENT, content=content, params={"format": "npz"}).content))
    mask, document, image = arrays["mask"], json.loads(arrays["parts"].item()), segment(content, format="image")
    assert (mask.shape, image.shape, document) == ((320, 96), (320, 96), segment(content, format="json"))
    assert image[mask == BODY].mean() > image[mask == PANEL].mean() > image[mask == 0].mean() + 80
    overlay = segment(content, format="overlay")
    assert overlay.shape == (document["picture_height"], document["picture_width"]) == (512, 512)
    assert mean_iou(overlay // SHADES, outline(512, 512)) > 0.8


@given(degrees=st.integers(-85, 85))
def test_a_parts_measures_are_its_rectangles(degrees):
    mask = outline(512, 512, degrees)
    body, *wings = measure(Segmentation(mask, np.s_[0:512, 0:512], np.zeros((3, 8, 8), np.float32)))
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
    assert overlaps(map(count_pixels, truths, founds, strict=True)).metrics == pytest.approx(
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


@pytest.mark.usefixtures("in_empty_folder")
def test_predict_warns_of_a_target_that_is_no_satellite():
    image, _ = examples.other(np.random.default_rng(0), [aircraft])
    write({"jet.npy": npy(image), "satellite.npy": npy(COMPLEX)})
    result = feedhorn("predict", MODEL, "jet.npy", "satellite.npy")
    assert result.stderr == "The target in jet.npy is unlike the model's training data.\n"
    feedhorn("predict", MODEL, "satellite.npy", "-O", "format=image")
    np.testing.assert_array_equal(decoded(Path(f"satellite-{MODEL}.png").read_bytes()), GREY)

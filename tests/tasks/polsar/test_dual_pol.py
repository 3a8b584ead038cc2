"""Fitting, classifying and decomposing dual-pol scenes and stacks."""

import io
from contextlib import closing

import numpy as np
import pytest
import tritonclient.http as triton
from PIL import Image
from rasterio.io import MemoryFile

from feedhorn.radar.scenes.eigen import dual_pol_h_alpha
from feedhorn.radar.scenes.polarimetry import to_matrices
from feedhorn.radar.scenes.simulation import speckled_scene
from harness.bodies import npy, zipped
from tests.support.commands import feedhorn, feedhorn_train, write
from tests.support.dual_pol import MEANS, c2, decibels, layer_tiffs, powers, season, tiff
from tests.support.fields import LAYOUT, SPARSE
from tests.support.scenes import load

C2_NAMES = ("C11", "C12_real", "C12_imag", "C22")
TRAINING = {
    "vv-vh": (tiff(decibels(powers(1))), {}),
    "dual-c2": (tiff(c2(1), C2_NAMES), {"channels": "VV,VH"}),
    "season": (zipped(season(2020, dates=20)), {}),
}


@pytest.fixture(scope="module")
def models(http):
    replies = {
        name: http.post("/v1/polsar/fit", params={"name": name, **options}, files={"file": body, "labels": npy(SPARSE)})
        for name, (body, options) in TRAINING.items()
    }
    assert [reply.status_code for reply in replies.values()] == [201] * 3, [reply.text for reply in replies.values()]
    yield {name: reply.json() for name, reply in replies.items()}
    for name in replies:
        http.delete(f"/v1/models/{name}")


def test_the_same_ground_gives_the_same_map_in_any_form(models, classify):
    assert (models["vv-vh"]["channels"], models["vv-vh"]["dates"]) == (["VV", "VH"], None)
    expected = classify(tiff(powers(2)), model="vv-vh")
    assert np.mean(expected == LAYOUT) > 0.96
    for body in (tiff(decibels(powers(2))[::-1], ["vh", "vv"]), layer_tiffs("scene_{}.tif", powers(2))):
        assert np.mean(classify(body, model="vv-vh") == expected) > 0.999
    np.testing.assert_array_equal(classify(tiff(c2(2), C2_NAMES), model="vv-vh", channels="VV,VH"), expected)


@pytest.mark.parametrize("name", ["vv-vh", "dual-c2"])
def test_a_dual_pol_model_runs_on_a_quad_pol_scene(models, classify, name):
    means = {key: np.array([vv, 0, 0, 0, 0, vv, 0, 0, 2 * vh]) for key, (vv, _, _, vh) in MEANS.items()}
    labels = classify(npy(speckled_scene(LAYOUT, means, 5, np.random.default_rng(0))), model=name)
    assert np.mean(labels[LAYOUT != 40] == LAYOUT[LAYOUT != 40]) > 0.95  # this town has no correlation


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("vv-vh", tiff(powers(), ["HH", "HV"]), "needs the dual-pol intensities VV, VH, and the scene holds"),
        ("vv-vh", tiff(c2(), C2_NAMES), "unknown channels. Name its channels with channels="),
        ("vv-vh", season(2020), "takes one date, and the scene has 3 dates"),
        ("dual-c2", tiff(powers()), "needs a dual-pol C2 of VV and VH"),
        ("season", season(2021, dates=19), "takes 20 dates, and the scene has 19"),
        ("msr-unet-flevoland", tiff(powers()), "needs a quad-pol T3 or C3"),
    ],
    ids=range(6),
)
def test_a_model_refuses_what_it_was_not_trained_on(models, post, name, body, cause):
    response = post(body, model=name)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_model_takes_another_years_stack(models, classify):
    assert models["season"]["dates"][:2] == ["2020-03-01", "2020-03-03"]
    files = season(2021, dates=20)
    files["S1_2021-03-01.tif"] = tiff(decibels(powers())[:, :10])  # this date covers only a strip
    assert np.mean(classify(files, model="season") == LAYOUT) > 0.96


@pytest.mark.parametrize("name", TRAINING)
def test_a_models_sample_describes_itself(models, http, classify, name):
    labels = classify(http.get(f"/v1/models/{name}/sample").content, model=name)
    assert set(np.unique(labels)) == set(MEANS)


def test_the_open_inference_protocol_takes_a_models_own_planes(models, server, classify):
    stack = np.stack([powers(seed) for seed in range(20)])
    with closing(triton.InferenceServerClient(f"127.0.0.1:{server.port}")) as client:
        for name, planes in {"vv-vh": powers(), "dual-c2": c2(), "season": stack}.items():
            [stated] = client.get_model_metadata(name)["inputs"]
            assert stated["shape"] == [*planes.shape[:-2], -1, -1]
            tensor = triton.InferInput(stated["name"], planes.shape, "FP32").set_data_from_numpy(planes)
            expected = classify(npy(planes), model=name, channels="VV,VH")
            np.testing.assert_array_equal(client.infer(name, [tensor]).as_numpy("labels"), expected)


@pytest.mark.usefixtures("in_empty_folder")
def test_msr_unet_trains_on_a_stack_and_the_command_maps_another():
    write({"labels.npy": npy(SPARSE)})
    write(season(2020), "2020")
    write(season(2021), "2021")
    dates = [argument for name in season(2020) for argument in ("--data", f"2020/{name}")]
    feedhorn_train("msr-unet", *dates, "--labels=labels.npy", "--steps=60", "--batch-size=4", "--width=8")
    feedhorn("predict", "msr-unet", "2021", "--models", "bundles", "-Oformat=npy")
    assert np.mean(np.load("2021-msr-unet.npy") == LAYOUT) > 0.9


def test_products_of_intensities(decompose):
    vv, vh = powers()
    response = decompose(tiff(decibels(powers())), products="channels,ratio,rvi", window=1)
    assert response.headers["feedhorn-bands"] == "VV,VH,ratio,rvi"
    np.testing.assert_allclose(load(response.content), [vv, vh, vv / vh, 4 * vh / (vv + vh)], rtol=1e-5)
    assert "'h_a_alpha' cannot be computed" in decompose(tiff(powers()), products="h_a_alpha").json()["detail"]


@pytest.mark.parametrize("method", ["boxcar", "refined-lee"])
def test_filtered_channels_keep_their_mean_and_lose_speckle(decompose, method):
    field = load(decompose(tiff(powers()), filter=method, window=7, enl=5).content)[:, 5:40, 5:40]
    np.testing.assert_allclose(field.mean(axis=(1, 2)), [0.01, 0.001], rtol=0.05)
    assert field[0].std() < powers()[0, 5:40, 5:40].std() / 2


def test_a_stack_has_bands_for_each_date_and_one_picture(decompose):
    with MemoryFile(decompose(season(2020, dates=2), format="geotiff").content) as file, file.open() as dataset:
        assert dataset.descriptions == ("VV_20200301", "VH_20200301", "VV_20200303", "VH_20200303")
    picture = np.array(Image.open(io.BytesIO(decompose(season(2020), format="png").content)))
    assert picture.shape == (*LAYOUT.shape, 4)
    assert picture[LAYOUT == 3, 0].mean() < 40 < 200 < picture[LAYOUT == 40, 0].mean()


def test_dual_pol_entropy_and_alpha_agree_with_an_eigensolver():
    planes = c2()
    values, vectors = np.linalg.eigh(to_matrices(planes))
    shares = values / values.sum(axis=-1, keepdims=True)
    entropy, anisotropy, alpha = dual_pol_h_alpha(planes)
    np.testing.assert_allclose(entropy, -(shares * np.log2(shares)).sum(axis=-1), atol=1e-4)
    np.testing.assert_allclose(anisotropy, shares[..., 1] - shares[..., 0], atol=1e-5)
    np.testing.assert_allclose(alpha, (shares * np.degrees(np.arccos(abs(vectors[..., 0, :])))).sum(axis=-1), atol=0.01)

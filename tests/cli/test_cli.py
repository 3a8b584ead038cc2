"""The `feedhorn` command."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image

from harness.bodies import geotiff, npy
from tests.support.commands import feedhorn, write
from tests.support.scenes import MODEL, T3, covariance, folder

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_models():
    assert f"{MODEL} " in feedhorn("models").stdout


@pytest.mark.parametrize("remote", [False, True], ids=["here", "on a server"])
def test_predict_gives_the_map_of_the_service(classify, server, remote):
    place = ["--server", server.url] if remote else []
    write(folder(), "T3")
    write({"c3.npy": npy(covariance(T3))})
    expected = classify(npy(T3))
    feedhorn("predict", MODEL, "T3", *place)
    with rasterio.open(f"T3-{MODEL}.tif") as dataset:
        np.testing.assert_array_equal(dataset.read(1), expected)
    feedhorn("predict", MODEL, *map(str, Path("T3").iterdir()), "-o", "maps/loose.png", *place)
    with Image.open("maps/loose.png") as picture:
        np.testing.assert_array_equal(picture, expected)
    feedhorn("predict", MODEL, "c3.npy", "-O", "matrix=c3", "-o", "c3.json", *place)
    pixels = [entry["pixels"] for entry in json.loads(Path("c3.json").read_text())["classes"]]
    np.testing.assert_allclose(pixels, np.bincount(expected.ravel(), minlength=16)[1:], atol=3)


@pytest.mark.parametrize("remote", [False, True], ids=["here", "on a server"])
def test_a_bad_input_is_named_and_the_others_keep_their_own_results(server, remote):
    write({"a/scene.npy": npy(T3), "b/scene.npy": npy(T3[:, :50]), "bad.tif": geotiff(T3[:4])})
    place = ["--server", server.url] if remote else []
    result = feedhorn(
        "predict", MODEL, "a/scene.npy", "bad.tif", "b/scene.npy", "-o", "out", "-Oformat=npy", *place, status=1
    )
    assert "bad.tif has 4 band" in result.stderr
    assert [np.load(path).shape[0] for path in sorted(Path("out").iterdir())] == [T3.shape[1], 50]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["predict", MODEL, "scene.npy", "-o", "scene.npy"], "would be overwritten"),
        (["predict", MODEL, "holder", "-o", "holder/scene.npy"], "would be overwritten"),
        (["predict", MODEL, "scene.npy", "-o", "map.jpg"], ".tif"),
        (["predict", MODEL, "scene.npy", "-O", "colour=red"], "no option 'colour'"),
        (["predict", "nope", "scene.npy"], MODEL),
        (["evaluate", MODEL, "--data", "scene.npy"], "--labels"),
        (["serve", "--device", "tpu"], "device"),
    ],
)
def test_refusals(arguments, cause):
    write({"scene.npy": npy(T3), "holder/scene.npy": npy(T3)})
    assert cause in feedhorn(*arguments, status=1).stderr
    assert Path("scene.npy").read_bytes() == Path("holder/scene.npy").read_bytes() == npy(T3)


def test_evaluate_counts_labelled_pixels_and_plots(classify):
    truth = classify(npy(T3)).copy()
    truth[20:] = 0
    truth[:5] = truth[:5] % 15 + 1
    write({"scene.npy": npy(T3)})
    Image.fromarray(truth).save("truth.png")
    arguments = ["evaluate", MODEL, "--data", "scene.npy", "--labels", "truth.png"]
    assert f"OA     75.00% of {20 * T3.shape[2]} samples" in feedhorn(*arguments).stdout
    report = json.loads(feedhorn(*arguments, "--json").stdout)
    assert report["overall_accuracy"] == 0.75
    assert (
        np.sum(report["confusion"]["counts"], axis=1).tolist() == np.bincount(truth.ravel(), minlength=16)[1:].tolist()
    )
    assert Path(f"{MODEL}-confusion.png").read_bytes().startswith(b"\x89PNG")


def test_a_folder_of_scenes_gives_a_map_of_each():
    write({"files/a.npy": npy(T3), "files/b.tif": geotiff(T3), "files/notes.txt": b"", "one/labels.png": b""})
    for name in ("folders/a/T3", "folders/b/T3", "one/T3"):
        write(folder(), name)
    for name, stems in (("files", "ab"), ("folders", "ab"), ("one", ["one"])):
        feedhorn("predict", MODEL, name, "-o", f"maps/{name}/")
        assert sorted(path.name for path in Path("maps", name).iterdir()) == [f"{stem}-{MODEL}.tif" for stem in stems]

"""`feedhorn-train msr-unet`, on a simulated scene."""

import json
import sys

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from rasterio.io import MemoryFile
from torch.nn.functional import pad

from feedhorn.bundles.bundle import Bundle
from feedhorn.errors import BadBundle
from feedhorn.io.sources.memory import BufferFile
from feedhorn.radar.scenes.simulation import speckled_scene
from feedhorn.radar.scenes.sparse_labels import spread_labels
from feedhorn.radar.scenes.speckle import estimate_looks
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn_training.cli import main
from feedhorn_training.common.export import check_onnx, export_onnx
from feedhorn_training.polsar.networks.msr_unet import MsrUnet, upsample
from feedhorn_training.polsar.networks.patch_cnn import chen_tao, zhou
from feedhorn_training.polsar.networks.scene_fcn import SceneFcn
from harness.bodies import npy
from harness.servers import FEEDHORN, running
from tests.support.commands import feedhorn, feedhorn_train, write
from tests.support.fields import LAYOUT, MEANS, REGIONS, SPARSE, geojson, simulated
from tests.support.interruption import interrupted_after
from tests.support.scenes import folder, in_memory, load

GROUPS = SPARSE * (np.arange(len(SPARSE)) // 8 % 3 != 2)[:, None]  # rows without points part each class


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    np.save(folder / "scene.npy", simulated(seed=1))
    Image.fromarray(GROUPS).save(folder / "labels.png")
    (folder / "classes.csv").write_text('id,name\n3,<b>"sea" & $ky</b>\n40,town|city\n255,forêt\n', "utf-8")
    return folder


@pytest.fixture(scope="module")
def train(inputs):
    def train(out, *options, labels=inputs / "labels.png", status=0):
        arguments = ["--data", inputs / "scene.npy", "--labels", labels, "--name", "mine", "--out", out]
        quick = ["--steps", "80", "--batch-size", "4", "--width", "8"]
        result = CliRunner().invoke(main, ["msr-unet", *map(str, arguments), *quick, *options], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return train


@pytest.fixture(scope="module")
def trained(train, tmp_path_factory):
    out = tmp_path_factory.mktemp("bundles")
    output = train(out)
    assert "Step 80 of 80" in output
    assert "\r" not in output  # no progress bar off a terminal
    assert "agrees with PyTorch" in output
    assert "On fields that were left out of training" in output
    assert [path.name for path in out.iterdir()] == ["mine"]
    return Bundle.open(out / "mine")


def test_a_trained_model_is_served_and_labels_a_new_scene(trained, tmp_path):
    with running(
        [FEEDHORN, "serve", "--workers", "1", "--models", str(trained.directory.parent), "--port"], tmp_path / "log"
    ) as server:
        route, body = "/v1/polsar/classify?model=mine&format=", npy(simulated(seed=2))
        assert np.mean(load(server.request("POST", route + "npy", body)) == LAYOUT) > 0.93
        names = [entry["name"] for entry in json.loads(server.request("POST", route + "json", body))["classes"]]
        assert names == ['<b>"sea" & $ky</b>', "town|city", "forêt"]
        with MemoryFile(server.request("POST", route + "geotiff", body)) as file, file.open() as dataset:
            assert [dataset.tags(1)[f"CLASS_{class_id}"] for class_id in MEANS] == names


def test_the_bundle_states_its_validation_and_holds_no_paths(trained, inputs):
    (figure,) = trained.manifest.figures
    assert 0 < figure.samples < trained.manifest.training.parameters["labels"] == np.count_nonzero(GROUPS)
    assert figure.metrics["overall_accuracy"] > 0.9
    assert r"| 40 | town\|city |" in (trained.directory / "CARD.md").read_text("utf-8")
    for path in trained.directory.iterdir():
        assert not any(private.encode() in path.read_bytes() for private in (str(inputs), sys.prefix, "msr_unet.py"))


def test_a_resumed_run_ends_like_an_unbroken_one(train, trained, tmp_path):
    with interrupted_after(10):  # in the run that measures accuracy
        train(tmp_path, status=1)
    assert "other data or options" in train(tmp_path, "--seed", "1", status=1)
    with interrupted_after(40):
        assert "Resuming from step 10" in train(tmp_path, status=1)
    assert "Resuming from step 40" in train(tmp_path)
    assert Bundle.open(tmp_path / "mine").manifest == trained.manifest
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_a_narrow_strip_survives_and_a_field_edge_stays_in_place(trained, workspace):
    layout = LAYOUT.copy()
    layout[20:24] = 255
    scene = in_memory(speckled_scene(layout, MEANS, 4, np.random.default_rng(2)))
    is_right = Classifier.of(Model(trained, Network(trained.weights()))).classify(scene, workspace).labels == layout
    assert is_right[20:24].mean() > 0.85
    assert is_right[:, 43:47].mean() > 0.9


def test_nothing_is_overwritten_unasked(train, trained, tmp_path):
    assert "--overwrite" in train(trained.directory.parent, status=1)
    (tmp_path / "mine").mkdir()
    assert "not a bundle" in train(tmp_path, "--overwrite", status=1)
    assert "letters" in train(tmp_path, "--name", "../up", status=1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_training_on_cuda_fails_with_the_reason(train, tmp_path):
    assert "PyTorch cannot use cuda" in train(tmp_path, "--device", "cuda", status=1)
    assert "PyTorch cannot use cuda:0:" in train(tmp_path, "--device", "cuda:0,1", status=1)


def test_an_export_that_differs_from_torch_is_refused():
    batch = np.random.default_rng(0).standard_normal((1, 10, 32, 32), np.float32)
    weights = export_onnx(MsrUnet(10, 3, 2, 1), batch, {})
    with pytest.raises(BadBundle, match="differs"):
        check_onnx(weights, MsrUnet(10, 3, 2, 1).eval(), [batch])


@pytest.mark.parametrize("network", [*(MsrUnet(1, 1, 2, levels) for levels in (1, 2, 3)), SceneFcn(1, 1, 2)])
def test_the_halo_bounds_the_receptive_field(network):
    network.eval().double()
    for parameter in network.parameters():
        torch.nn.init.constant_(parameter, 0.5)  # all positive, so that no path is switched off
    reach = 0
    for row in range(256, 256 + network.alignment):
        features = torch.ones(1, 1, 512, 16, dtype=torch.double, requires_grad=True)
        upsample(network(features))[0, 0, row, 0].backward()
        reach = max(reach, int((features.grad[0, 0].any(dim=1).nonzero() - row).abs().max()))
    assert network.halo - network.alignment < reach <= network.halo


@pytest.mark.parametrize("share", [0.01, 0.5])
def test_validation_is_whole_fields_and_never_the_largest_or_only_one(workspace, share):
    labels = np.zeros(LAYOUT.shape, np.uint8)
    labels[:10, :10] = labels[:5, 30:35] = labels[:5, 60:65] = 3
    labels[40:50, :10] = labels[40:50, 12:20] = 40  # so near that they are one field
    labels[70:74:3, :9:4] = labels[70, 60:65:4] = 255  # two groups of points
    scene, raster = BufferFile.of_array("t3", simulated(seed=1)), BufferFile.of_array("labels", labels)
    data = LabelledScene.load([scene], [raster], None, LabelOptions(), workspace).holding_out(share, seed=0)
    np.testing.assert_array_equal(data.training + data.validation, labels)
    assert not data.validation[:, :30].any()
    assert [np.sum(data.validation == class_id) for class_id in MEANS] == [25 if share < 0.1 else 50, 0, 2]


def test_points_spread_to_their_nearest_pixels_and_regions_keep_their_edges():
    region = np.pad(np.ones((2, 3), np.uint8), 4)
    np.testing.assert_array_equal(spread_labels(region, 3), region)
    assert spread_labels(np.array([[1, 0, 0, 2, 0, 0, 0]], np.uint8), 2).tolist() == [[1, 1, 2, 2, 2, 2, 0]]


@pytest.mark.parametrize("looks", [1, 4, 9])
def test_simulated_speckle_has_the_wishart_moments(looks):
    t3 = simulated(seed=0, looks=looks)
    pixels = t3[:, LAYOUT == 3]
    np.testing.assert_allclose(pixels.mean(axis=1), MEANS[3], atol=0.05)
    assert pixels[0].mean() ** 2 / pixels[0].var() == pytest.approx(looks, rel=0.1)
    assert abs(estimate_looks(t3) - looks) <= 1


@pytest.mark.parametrize("design", [zhou, chen_tao])
def test_a_patch_cnn_over_a_scene_equals_it_patch_by_patch(design):
    torch.manual_seed(0)
    network, features = design(6, 4), torch.randn(1, 6, 19, 23)
    side = network.side
    patches = pad(features, (side // 2, (side - 1) // 2) * 2)[0].unfold(1, side, 1).unfold(2, side, 1)
    patches = patches.flatten(1, 2).transpose(0, 1)
    network.of_patches(patches)  # so that the batch norms hold statistics
    network.eval()
    assert side == {zhou: 12, chen_tao: 15}[design]
    torch.testing.assert_close(network(features)[0].flatten(1).T, network.of_patches(patches), atol=1e-5, rtol=0)


@pytest.mark.parametrize("recipe", [["wishart"], *([name, "--steps=60"] for name in ("cnn6", "sf-cnn", "t3-cnn"))])
def test_the_papers_recipes_label_a_new_scene(inputs, tmp_path, recipe):
    feedhorn_train(*recipe, "--data", inputs / "scene.npy", "--labels", inputs / "labels.png", "--out", tmp_path)
    np.save(tmp_path / "new.npy", simulated(seed=2))
    feedhorn("predict", recipe[0], tmp_path / "new.npy", "--models", tmp_path, "-o", tmp_path / "map.npy")
    assert np.mean(np.load(tmp_path / "map.npy") == LAYOUT) > 0.9


@pytest.mark.parametrize("smoothing", ["edge-aware", "none"])
def test_an_ensemble_learns_from_single_polygons_and_claims_no_figure(train, tmp_path, workspace, smoothing):
    (tmp_path / "drawn.geojson").write_bytes(geojson(REGIONS))
    output = train(tmp_path, "--members=2", "--smoothing", smoothing, labels=tmp_path / "drawn.geojson")
    bundle = Bundle.open(tmp_path / "mine")
    assert [entry.name for entry in bundle.manifest.classes] == sorted(REGIONS)
    assert "There is no figure of accuracy" in output
    assert not bundle.manifest.figures
    classifier, scene = Classifier.of(Model(bundle, Network(bundle.weights()))), in_memory(simulated(seed=2))
    found = classifier.plan(scene, workspace, layer="confidence").run(workspace)
    assert np.mean(np.array([0, 255, 3, 40])[found.labels] == LAYOUT) > 0.9
    assert np.median(np.load(found.layer.path)) > 0.8


def test_the_comparison_writes_its_table(tmp_path):
    write(folder(simulated(seed=1)), tmp_path / "T3")
    left = np.arange(LAYOUT.shape[1]) % 45 < 20
    for name, labels in {"labels": LAYOUT, "spatial_train": LAYOUT * left, "spatial_test": LAYOUT * ~left}.items():
        Image.fromarray(labels).save(tmp_path / f"{name}.png")
    methods = [f"--only={name}" for name in ("wishart", "svm-7x7", "A-plain")]
    feedhorn_train("polsar-tables", "--data", tmp_path, "--out", tmp_path / "out", "--steps=2", *methods)
    rows = [line.strip("| ").split(" | ") for line in (tmp_path / "out/table.md").read_text().splitlines()[2:]]
    assert [row[1] for row in rows] == ["1%", "5%", "10%", "spatial"] * 2 + ["1%", "spatial"]
    assert all(float(row[2].rstrip("%")) > 90 for row in rows[:8])
    assert rows[0][-1] == "27"

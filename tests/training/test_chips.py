"""The chip recipes, on simulated boxes of three sizes in files of mixed formats."""

import json

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from feedhorn.runtime.network import Network
from feedhorn_training.chips.bundle import export_chip_network
from feedhorn_training.chips.networks.classical import Forest, RbfSvm
from feedhorn_training.chips.recipes.cnn import HEADS
from feedhorn_training.chips.simulator import boxy_target
from feedhorn_training.common.export import run_torch
from harness.bodies import npy
from harness.servers import FEEDHORN, running
from tests.support.chips import ROUTE, picture
from tests.support.commands import feedhorn, feedhorn_train, write
from tests.support.interruption import interrupted_after

SIZES = {"=lorry": (44, 9), "crate": (14, 14), "hut, größer": (34, 26)}
QUICK = ("--steps", 120, "--batch-size", 32)


def files(seed, count):
    rng, found = np.random.default_rng(seed), {}
    for name, size in SIZES.items():
        for index in range(count):
            chip = boxy_target(rng, int(rng.integers(60, 140)), *size, heading=rng.uniform(0, np.pi))
            grey = (255 * np.sqrt(chip / chip.max())).astype(np.uint8)
            found[f"{name}/{index % 2}/{index}"] = (npy(chip), picture(grey, "PNG"), picture(grey, "JPEG"))[index % 3]
    return found


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chips")
    write({**files(0, 24), "README.md": b"x", "crate/Thumbs.db": b"x", ".git/HEAD": b"x"}, folder / "train")
    write(files(1, 10), folder / "test")
    return folder


def train(recipe, data, out, *options, status=0):
    return feedhorn_train(recipe, "--data", data, "--out", out, "--name", "mine", *options, status=status).output


def evaluate(out, data, *options):
    arguments = ("--models", out, "--data", data, "--json", "--plot", out / "plot.png", *options)
    return json.loads(feedhorn("evaluate", "mine", *arguments).stdout)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("bundles")
    assert "with shadows. The network sees 64 x 64" in train("chips", data / "train", out, *QUICK)
    return out


def test_own_classes_are_trained_and_served(trained, tmp_path):
    with running([FEEDHORN, "serve", "--workers", "1", "--models", str(trained), "--port"], tmp_path / "log") as server:

        def label(content):
            return json.loads(server.request("POST", f"{ROUTE}?model=mine", content))["results"][0]["label"]

        assert np.mean([label(content) == name.split("/")[0] for name, content in files(2, 10).items()]) >= 0.9
        assert label(npy(np.random.default_rng(0).rayleigh(size=(80, 80)))) == "unknown"


def test_evaluate_counts_other_folders_as_unknown(trained, data, tmp_path):
    closed = evaluate(trained, data / "test")
    assert closed["confusion"]["classes"] == list(SIZES)
    assert closed["overall_accuracy"] >= 0.9
    assert closed["labelled_unknown"] <= 0.1
    write({"CRATE/a": files(3, 1)["crate/0/0"], "sea/a": npy(np.random.default_rng(0).random((64, 64)))}, tmp_path)
    assert evaluate(trained, tmp_path, "-Oamong=present")["confusion"] == {
        "classes": ["crate", "unknown"],
        "counts": [[1, 0], [0, 1]],
    }


@pytest.mark.parametrize("kind", ["--shadows", "--no-shadows"])
def test_a_resumed_run_ends_like_an_unbroken_one(data, tmp_path, kind):
    def train_until(step, out):
        with interrupted_after(step):
            return train("chips", data / "train", out, "--steps=6", "--batch-size=8", kind, status=1)

    train_until(6, tmp_path / "unbroken")
    train_until(3, tmp_path / "resumed")
    assert "Resuming from step 3" in train_until(6, tmp_path / "resumed")
    resumed, unbroken = (torch.load(tmp_path / out / "mine.checkpoint")["network"] for out in ("resumed", "unbroken"))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


@pytest.mark.parametrize(
    "recipe", [("bvmd-svm",), *(("cnn", "--head", head, *QUICK) for head in ("softmax", *HEADS))], ids=str
)
def test_the_papers_recipes(recipe, data, tmp_path):
    train(recipe[0], data / "train", tmp_path, *recipe[1:], "--only", "crate,=lorry")
    report = evaluate(tmp_path, data / "test")
    assert report["samples"] == 20
    assert report["overall_accuracy"] >= 0.85


@pytest.mark.parametrize(
    ("extra", "options", "cause"),
    [
        ({"crate/bad.png": b"\x89PNG", "crate/blank": npy(np.ones((64, 64)))}, (), "(2 in all)"),
        ({"rare/a": b""}, (), "rare has 1"),
        ({"Unknown/a": b""}, (), "Rename that folder"),
        ({}, ("--only", "crate"), "2 to 255"),
        ({}, ("--only", "crate,ship"), "named ship"),
        ({}, ("--masks", "."), "needs a mask"),
        ({"crate/thin": npy(np.eye(64)[:12])}, (), "needs at least 32"),
    ],
)
def test_bad_data_is_refused_before_training(tmp_path, extra, options, cause):
    write(files(0, 3) | extra, tmp_path / "data")
    assert cause in train("chips", tmp_path / "data", tmp_path, *options, status=1)


def blobs():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=600)
    return (rng.standard_normal((600, 8)) + 2 * np.eye(8)[labels]).astype(np.float32), labels


def test_an_exported_forest_is_scikit_learns():
    rows, labels = blobs()
    forest = RandomForestClassifier(7, random_state=0).fit(rows[:300], labels[:300])
    tree = forest.estimators_[0].tree_
    rows[-1, tree.feature[0]] = tree.threshold[0]
    exported = Network(export_chip_network(Forest(forest.estimators_), rows))
    np.testing.assert_allclose(exported(rows), forest.predict_proba(rows), atol=1e-6)


def test_the_svm_is_scikit_learns():
    rows, labels = blobs()
    ours = run_torch(RbfSvm.fit(rows[:300], labels[:300], np.arange(300)), rows)
    theirs = [SVC(C=10, gamma=2).fit(normalize(rows[:300]), labels[:300] == label) for label in range(3)]
    margins = np.stack([svm.decision_function(normalize(rows)) for svm in theirs], axis=1)
    odds = torch.from_numpy(ours).log().diff().flatten()
    assert np.corrcoef(odds, np.diff(margins).ravel())[0, 1] > 0.9999

"""A model moves between servers as a zip, and a bad zip is refused."""

import hashlib
import io
import json
import stat
import zipfile

import numpy as np
import onnx
import pytest

import feedhorn
from feedhorn import errors
from feedhorn.bundles import archive
from feedhorn.bundles.catalog import Catalog
from feedhorn.bundles.network_check import check_network
from harness.bodies import npy, zipped
from tests.support import commands, fields


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    with feedhorn.Client(data_dir=tmp_path_factory.mktemp("origin")) as client:
        client.fit(fields.simulated(0), fields.SPARSE, "moving")
        yield client


@pytest.fixture(scope="module")
def members(origin, tmp_path_factory):
    with zipfile.ZipFile(origin.export_model("moving", tmp_path_factory.mktemp("zip") / "a.zip")) as file:
        return {name.removeprefix("moving/"): file.read(name) for name in file.namelist()}


def with_manifest(members, **changes):
    return members | {"manifest.json": json.dumps(json.loads(members["manifest.json"]) | changes).encode()}


def with_external_data(members, location):
    model = onnx.load_model_from_string(members["model.onnx"])
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    model.graph.initializer[0].external_data.add(key="location", value=location)
    weights = model.SerializeToString()
    return with_manifest(members, sha256=hashlib.sha256(weights).hexdigest()) | {"model.onnx": weights}


@pytest.mark.usefixtures("in_empty_folder")
def test_a_model_gives_the_same_map_after_moving_there_and_back(origin, server, tmp_path):
    scene, remote, home = fields.simulated(1), ["--server", server.url], tmp_path / "home"
    origin.export_model("moving", "out.zip")
    assert "Imported moving" in commands.feedhorn("import", "out.zip", *remote).stdout
    assert "exists" in commands.feedhorn("import", "out.zip", *remote, status=1).stderr
    commands.feedhorn("export", "moving", *remote)
    commands.feedhorn("import", "moving.zip", "--name", "back", "--data-dir", home)
    expected = origin.classify_scene(scene, model="moving").labels
    with feedhorn.Client(server.url) as there, feedhorn.Client(data_dir=home) as back:
        assert there.import_model("out.zip", overwrite=True).model_dump() == origin.model("moving").model_dump()
        np.testing.assert_array_equal(there.classify_scene(scene, model="moving").labels, expected)
        np.testing.assert_array_equal(back.classify_scene(scene, model="back").labels, expected)
        there.delete_model("moving")


def test_the_route_refuses_a_bad_bundle_and_keeps_nothing(http, members, data_dir):
    for body, name, status, words in [
        (zipped(members), "msr-unet-flevoland", 409, "installed"),
        (zipped(members), ".hidden", 422, "letters"),
        (b"text", "bad", 415, "not a zip"),
        (zipped(with_external_data(members, "sample.npy")), "bad", 422, "external data"),
        (zipped(members | {"sample.npy": npy(np.ones(5))}), "bad", 422, "fails on its sample"),
        (zipped(members | {"sample.npy": b"<VRTDataset/>"}), "bad", 422, "sample is not"),
    ]:
        response = http.put(f"/v1/models/{name}", content=body)
        assert (response.status_code, words in response.text) == (status, True), response.text
        assert str(data_dir) not in response.text
    assert http.get("/v1/models/bad/bundle").status_code == 404


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda members: members | {"../beside": b""}, "lead out"),
        (lambda members: members | {"/root": b""}, "lead out"),
        (lambda members: members | {"b/manifest.json": b""}, "2 files"),
        (lambda members: {"manifest.json": members["manifest.json"]}, "no model.onnx"),
        (lambda members: with_manifest(members, sample={"input": "../a", "output": "b"}), "not valid"),
        (lambda members: with_manifest(members, sample={"input": "CARD.md", "output": "b"}), "that no other file has"),
    ],
)
def test_a_zip_names_only_its_own_files(members, tmp_path, change, words):
    (tmp_path / "a.zip").write_bytes(zipped(change(members)))
    (tmp_path / "model").mkdir()
    with pytest.raises(errors.BadBundle, match=words):
        archive.unpack(tmp_path / "a.zip", tmp_path / "model")


def test_links_and_bombs_are_refused_before_unpacking(tmp_path):
    link = zipfile.ZipInfo("sample.npy")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(linked := io.BytesIO(), "w") as file:
        file.writestr(link, "elsewhere.npy")
    with zipfile.ZipFile(bomb := io.BytesIO(), "w") as file:
        file.writestr("model.onnx", b"")
        file.getinfo("model.onnx").file_size = archive.MAX_BYTES + 1
    with pytest.raises(errors.BadBundle, match="link"):
        archive.unpack(linked, tmp_path)
    with pytest.raises(errors.TooLarge):
        archive.unpack(bomb, tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_check_of_a_network_reaches_into_subgraphs():
    make = onnx.helper
    outside = onnx.TensorProto(name="t", data_location=onnx.TensorProto.EXTERNAL)
    for node, words in [
        (make.make_node("Constant", [], ["a"], value=outside), "external data"),
        (make.make_node("EPContext", [], ["a"], domain="com.microsoft"), "domain"),
        (make.make_node("Loop", [], ["a"]), "Loop"),
    ]:
        branch = make.make_node("If", [], [], then_branch=make.make_graph([node], "inner", [], []))
        with pytest.raises(errors.BadBundle, match=words):
            check_network(make.make_model(make.make_graph([branch], "outer", [], [])).SerializeToString())


@pytest.mark.parametrize("bundle", Catalog().bundles.values(), ids=lambda bundle: bundle.name)
def test_each_bundled_model_could_move(bundle, tmp_path):
    (directory := tmp_path / "copy").mkdir()
    copy = archive.unpack(io.BytesIO(archive.pack(bundle)), directory)
    assert copy.manifest == bundle.manifest
    assert copy.sample.suffix in (".npy", ".npz", ".png")
    if copy.manifest.sha256:
        check_network(copy.weights())

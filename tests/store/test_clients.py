"""Stored scenes from the Python client, on a server and in this process, and from the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from feedhorn import Client
from feedhorn.cli import main
from feedhorn.errors import NotFound, Outdated
from harness.bodies import npy
from tests.support import fields
from tests.support.commands import write

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_client_labels_fits_and_maps_a_stored_scene(server, is_remote):
    planes, (sea, *others) = fields.simulated(0), fields.REGIONS.items()
    with Client(server.url if is_remote else None, progress=False) as client:
        scene = client.store_scene(planes, name="fields")
        client.add_regions(scene, json.loads(fields.geojson(dict(others))))
        earlier = client.regions(scene)
        regions = client.add_regions(scene.id, fields.geojson({"sea": sea[1], "TOWN": fields.REGIONS["town"]}))
        assert ([entry.name for entry in regions.classes], client.scenes()[0].regions) == (["forêt", "town", "sea"], 4)
        with pytest.raises(Outdated):
            client.save_regions(scene, earlier)
        del regions.features[-1]
        with pytest.raises(Outdated):  # the change is not saved yet
            client.fit(scene, regions, "stored-fields", overwrite=True)
        client.save_regions(scene, regions)
        model = client.fit(scene, regions, "stored-fields", overwrite=True)
        cover = client.classify_scene(scene, model=model.name, version=model.version)
        np.testing.assert_array_equal(cover.labels, client.classify_scene(planes, model=model.name).labels)
        assert client.evaluate(scene, client.export_regions(scene, "r.gpkg"), model.name).overall_accuracy > 0.95
        client.delete_model(model.name)
        client.delete_scene(scene)
        with pytest.raises(NotFound):
            client.scene(scene.id)


def test_the_commands_do_the_same():
    def run(*arguments, status=0):
        ended = CliRunner().invoke(main, [*arguments, "--data-dir", "data"], catch_exceptions=False)
        assert ended.exit_code == status, ended.output
        return ended.output.strip()

    write({"my fields.npy": npy(fields.simulated(0)), "fields.json": fields.geojson(fields.REGIONS)})
    scene = run("scenes", "add", "my fields.npy")
    assert "3 regions" in run("scenes", "add-regions", scene, "fields.json")
    assert run("scenes", "list").startswith(f"{scene}  my fields  90 x 90, 3 regions")
    assert "forêt" in run("fit", "crops", "--scene", scene)
    assert run("predict", "crops", "--scene", scene).endswith("my-fields-crops.tif")
    assert Path(run("decompose", "--scene", scene, "-O", "products=span")).exists()
    run("scenes", "export-regions", scene, "-o", "regions.geojson")
    assert "town" in run("evaluate", "crops", "--scene", scene, "--labels", "regions.geojson")
    assert "--scene" in run("predict", "crops", "my fields.npy", "--scene", scene, status=2)
    assert run("delete", "crops") + run("scenes", "delete", scene) + run("scenes", "list") == ""
    assert "no fitted model" in run("delete", "crops", status=1)

"""The manual's worked example, command by command, and its links."""

import re
import shlex
from pathlib import Path

import geopandas
import numpy as np
import pytest
import rasterio
import shapely

from tests.support.commands import feedhorn
from tests.support.dual_pol import decibels, powers, tiff
from tests.support.fields import LAYOUT
from tests.support.products import GRID, UTM

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs/polsar.md"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
NAMES = {3: "water", 40: "town", 255: "forest"}


def save_squares(path, centres, half_side):
    """As a GeoPackage in degrees, each with the class at its centre. With no size they are points."""
    points = shapely.points([GRID @ (column + 0.5, row + 0.5) for row, column in centres])
    shapes = shapely.buffer(points, half_side, cap_style="square") if half_side else points
    columns = {"class": [NAMES[LAYOUT[*centre]] for centre in centres]}
    geopandas.GeoDataFrame(columns, geometry=shapes, crs=UTM).to_crs(4326).to_file(path)


@pytest.mark.usefixtures("in_empty_folder")
def test_from_a_scene_to_a_report(monkeypatch, tmp_path):
    monkeypatch.setenv("FEEDHORN_DATA_DIR", str(tmp_path / "home"))
    Path("scene.tif").write_bytes(tiff(decibels(powers())))
    save_squares("fields.gpkg", [(8, 8), (80, 80), (8, 54), (36, 80), (54, 8), (80, 36)], half_side=50)
    save_squares("parcels.gpkg", [(22, 22), (22, 67), (67, 22)], half_side=100)
    save_squares("checks.gpkg", np.random.default_rng(0).integers(90, size=(60, 2)), half_side=0)

    example = re.search(r"## From a scene to a report.*?```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    outputs = [feedhorn(*shlex.split(line)[1:]).output for line in example.splitlines()]

    assert "On fields that were left out of training" in outputs[0]
    with rasterio.open("map.tif") as dataset:
        assert (dataset.transform, dataset.tags(1)["CLASS_3"]) == (GRID, "water")
        assert np.mean((dataset.read(1) == 3) == (LAYOUT == 3)) > 0.99
    with rasterio.open("familiarity.tif") as dataset:
        assert np.median(dataset.read()) > 0.5
    parcels = geopandas.read_file("classified.gpkg")
    assert list(parcels["predicted_class"]) == list(parcels["class"]) == ["water", "town", "forest"]
    assert "forest" in Path("report.html").read_text()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken

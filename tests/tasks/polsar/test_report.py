"""The accuracy report, over HTTP, as a job, in the client and as a command."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from feedhorn.client import Client
from harness.bodies import geotiff, npy
from tests.support.commands import feedhorn, write
from tests.support.fields import LAYOUT, simulated
from tests.support.products import GRID, UTM
from tests.support.service import result, submit

ROUTE = "/v1/polsar/evaluate"
PLANES = simulated(seed=2, looks=1)
PLANES[:, :2] = 0
SCENE = geotiff(PLANES, crs=UTM, transform=GRID)


def points(pixels):
    features = [
        {
            "type": "Feature",
            "properties": {"class": int(LAYOUT[row % 90, column])},
            "geometry": {"type": "Point", "coordinates": GRID @ (column + 0.5, row + 0.5)},
        }
        for row, column in pixels
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


POINTS = points([*((row, column) for row in range(4, 90, 5) for column in range(4, 90, 5)), (0, 0), (4, 4), (500, 1)])


@pytest.fixture(scope="module")
def evaluate(http, named_model):
    def evaluate(labels, **options):
        return http.post(
            ROUTE, params={"model": named_model} | options, files={"file": SCENE, "labels": ("labels", labels)}
        )

    return evaluate


def test_figures_agree_with_the_map(evaluate, classify, named_model):
    truth, mapped = LAYOUT * (np.arange(90) < 60).astype(np.uint8), classify(SCENE, model=named_model)
    report = evaluate(npy(truth)).json()
    counts = np.array(
        [[np.sum((truth == row) & (mapped == column)) for column in (3, 40, 255)] for row in (3, 40, 255)]
    )
    assert report["confusion"] == counts.tolist()
    assert report["overall_accuracy"] == np.trace(counts) / counts.sum()
    for index, entry in enumerate(report["classes"]):
        producers, users = counts[index, index] / counts[index].sum(), counts[index, index] / counts[:, index].sum()
        assert (entry["producers_accuracy"], entry["users_accuracy"]) == (producers, users)
        assert entry["f1"] == pytest.approx(2 / (1 / producers + 1 / users))
        assert entry["area_m2"] == pytest.approx(np.sum(mapped == entry["id"]) * abs(GRID.determinant))
    assert (report["adjusted"], report["simulated"]) == (None, True)
    assert "nodata: 120 of" in " ".join(report["notes"])


def test_points_give_adjusted_areas_and_say_what_was_left_out(evaluate):
    report = evaluate(POINTS).json()
    assert (report["samples"], report["sample_unit"]) == (18 * 18, "points")
    assert "probability sample" in report["adjusted"]["sampling"]
    mapped, counts = np.array([entry["area_m2"] for entry in report["classes"]]), np.array(report["confusion"])
    adjusted = [entry["adjusted"]["area_m2"]["value"] for entry in report["classes"]]
    np.testing.assert_allclose(adjusted, counts / counts.sum(axis=0) @ mapped)
    assert all(cause in " ".join(report["notes"]) for cause in ("outside the scene", "on nodata: 1", "same pixel"))


def test_a_single_point_gives_no_false_certainty(evaluate):
    report = evaluate(points([(15, 15)])).json()
    assert report["adjusted"]["overall_accuracy"]["margin"] > 0.9
    assert report["adjusted"]["unsampled_share"] > 0.3
    assert all(cause in " ".join(report["notes"]) for cause in ("No point lies", "single point"))
    assert evaluate(points([(15, 15)]), format="html").status_code == 200


def test_names_stay_text(evaluate):
    rows = list(csv.DictReader(io.StringIO(evaluate(POINTS, format="csv").text)))
    assert [row["name"] for row in rows] == ["'=sea", "<script>town", "forêt", "(all)"]
    page = evaluate(POINTS, format="html").text
    assert "&lt;script&gt;town" in page
    assert not any(part in page for part in ("<script", "http:", "https:"))


@pytest.mark.parametrize("format_", ["json", "csv", "html"])
def test_a_job_gives_the_same_bytes(http, evaluate, named_model, format_):
    files = {"file": SCENE, "labels": ("labels", POINTS)}
    location = submit(http, f"{ROUTE}?model={named_model}&format={format_}", files=files)
    assert result(http, location).content == evaluate(POINTS, format=format_).content


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (POINTS, {"classes": "classes.csv"}, "no option 'classes'"),
        (POINTS, {"model": "h-alpha-wishart"}, "is unsupervised"),
        (points([(0, 0)]), {}, "No labelled pixel lies on data"),
    ],
    ids=["path", "untrained", "nodata"],
)
def test_refusals(evaluate, labels, options, cause):
    response = evaluate(labels, **options)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


@pytest.mark.usefixtures("in_empty_folder")
def test_client_and_command(server, evaluate, named_model):
    write({"scene.tif": SCENE, "labels": POINTS})
    with Client(server.url) as client:
        report = client.evaluate("scene.tif", "labels", named_model)
    assert report.save("a.html").read_bytes() == evaluate(POINTS, format="html").content
    assert json.loads(report.save("a.json").read_bytes()) == evaluate(POINTS).json()
    assert "Confusion matrix" in report._repr_html_()
    arguments = ["evaluate", named_model, "--data", "scene.tif", "--labels", "labels", "--json"]
    printed = feedhorn(*arguments).stdout
    for place in ([], ["--server", server.url]):
        assert feedhorn(*arguments, "-o", "b.csv", *place).stdout == printed
        assert Path("b.csv").read_bytes() == evaluate(POINTS, format="csv").content
    assert ".html" in feedhorn(*arguments, "-o", "b.pdf", status=1).stderr

"""Maps, fits and downloads: what is on screen is what its caption says, and what is downloaded."""

import json
import re

import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

from harness.bodies import npy
from tests.support import dual_pol, fields
from tests.support.commands import write
from tests.support.page import as_payload
from tests.support.scenes import MODEL, T3, covariance, folder, sized
from tests.support.service import eventually

FITTED = "my-fields"
FIT, TILES = "**/v1/polsar/fit?*", "**/tiles/**"
SWAPPED = dict(zip(fields.REGIONS, reversed(fields.REGIONS.values()), strict=True))


def colours_of(path):
    with rasterio.open(path) as dataset:
        palette = dataset.colormap(1)
        return np.array([palette[value][:3] for value in range(len(palette))])[dataset.read(1)]


def fit_fields(page):
    scene = page.open_fields()
    page.drop({"regions.geojson": fields.geojson(fields.REGIONS)})
    page.expect_map(FITTED)
    return scene


def class_at(page, *position):
    page.mouse.move(*page.at(*position))
    return page.locator(".readout .named")


def choose_in_dialog(page, files):
    page.dialog.locator("input[type=file]").set_input_files(as_payload(files))


def test_a_folder_gives_a_map_with_its_legend(page, api, tmp_path):
    write(folder(extra="map info = {UTM,1,1,5e5,4e6,10,10,30,North,WGS-84}"), tmp_path / "T3")
    page.tab.locator("input[name=folder]").set_input_files(tmp_path / "T3")
    page.expect_map("clusters")
    expect(page.button("Confidence")).to_be_disabled()
    page.control("Model").select_option(MODEL)
    page.expect_map(MODEL)
    first = api.post(f"/v1/polsar/classify?model={MODEL}&format=json", content=npy(T3)).json()["classes"][0]
    expect(page.get_by_role("row", name=first["name"])).to_contain_text(f"{first['share']:.1%}")
    expect(page.section("Legend")).to_contain_text("Hectares")
    saved = page.download("GeoTIFF")
    assert saved.name == f"T3-{MODEL}.tif"
    with rasterio.open(saved) as dataset:
        assert (dataset.crs.to_epsg(), np.sum(dataset.read() == first["id"])) == (32630, first["pixels"])


def test_the_map_follows_the_brush_and_the_model_can_be_refitted_and_deleted(page, api):
    page.open_fields()
    for name, stroke in (("sea", [(12, 20), (35, 25)]), ("town", [(55, 20), (80, 25)])):
        page.add_class(name)
        page.drag(*stroke)
    page.expect_map(FITTED)
    expect(class_at(page, 70, 35)).to_have_text("town")

    page.reload()
    page.expect_map(FITTED)
    page.add_class("forêt")
    page.drag((12, 65), (35, 75))
    expect(page.section("Legend")).to_contain_text("forêt")
    page.settle()
    expect(class_at(page, 30, 55)).to_have_text("forêt")
    assert np.array_equal(colours_of(page.download("GeoTIFF")), page.map_on_screen())

    for layer in ("Confidence", "Familiarity"):
        page.press(layer)
        expect(page.button(layer)).to_have_attribute("aria-pressed", "true")
        with rasterio.open(page.download("GeoTIFF")) as dataset:
            value = dataset.read(1)[44, 30]
        page.mouse.move(*page.at(30.5, 44.5))
        assert float(re.search(rf"{layer} ([\d.]+)", page.inner_text(".readout"))[1]) == pytest.approx(value, abs=0.01)

    page.press("Delete the model")
    page.press("Delete")
    page.expect_map("clusters")
    assert api.get(f"/v1/models/{FITTED}").status_code == 404
    page.expect_regions(3)


def test_a_model_that_is_cancelled_or_fails_leaves_the_old_map_under_its_own_name(page):
    page.open_fields()
    before = page.map_on_screen()
    with page.holding(TILES) as first:
        page.control("Model").select_option(MODEL)
        first()
        expect(page.caption).to_contain_text("Model clusters")
        page.press("Cancel")
        page.expect_map("clusters")
    assert np.array_equal(page.map_on_screen(), before)

    page.open_fields("dual.tif", dual_pol.tiff(dual_pol.powers()))
    page.control("Model").select_option(MODEL)
    expect(page.error).to_contain_text("The map of clusters stays on screen")
    page.expect_map("clusters")


def test_missing_tiles_are_reported_and_fetched_again(page):
    page.route(TILES, lambda route: route.abort())
    page.open_fields()
    expect(page.error).to_contain_text("Parts of the map are missing")
    page.unroute(TILES)
    with page.expect_response("**layer=classes"):
        page.press("Try again")
    page.settle()
    assert np.array_equal(colours_of(page.download("GeoTIFF")), page.map_on_screen())


def test_after_a_cancelled_refit_the_download_is_the_map_on_screen(page):
    fit_fields(page)
    before = page.map_on_screen()
    with page.holding(FIT) as first:
        page.press("Remove sea and its regions")
        request = first()
        assert np.array_equal(colours_of(page.download("GeoTIFF")), before)  # and the fit goes on
        request.fetch()  # the service finishes just before the user cancels
        page.press("Cancel")
    expect(page.section("Legend")).not_to_contain_text("sea")
    page.settle()
    assert np.array_equal(colours_of(page.download("GeoTIFF")), page.map_on_screen())
    assert not np.array_equal(page.map_on_screen(), before)


def test_a_map_says_so_when_that_of_a_newer_fit_was_cancelled(page):
    fit_fields(page)
    with page.holding(TILES) as first:
        page.press("Remove sea and its regions")
        first()
        page.press("Cancel")
        expect(page.locator(".bar")).to_contain_text("Earlier fit")
    expect(page.section("Legend")).to_contain_text("sea")
    page.press("Show the new map")
    expect(page.section("Legend")).not_to_contain_text("sea")
    expect(page.get_by_text("earlier fit")).to_have_count(0)


def test_a_model_that_was_replaced_elsewhere_is_neither_downloaded_nor_overwritten_unasked(page, api):
    fit_fields(page)
    parts = {"file": npy(fields.simulated(0)), "labels": fields.geojson(SWAPPED)}
    other = api.post(f"/v1/polsar/fit?name={FITTED}&overwrite=true", files=parts).json()
    page.press("GeoTIFF")
    expect(page.error).to_contain_text("nothing was written")
    expect(page.locator(".results")).not_to_contain_text("Fitted to 3 regions")
    page.settle()
    expect(class_at(page, 20, 20)).to_have_text("forêt")
    page.error.get_by_label("Dismiss").click()
    page.press("Remove town and its regions")
    expect(page.error).to_contain_text("was not fitted on this scene")
    assert api.get(f"/v1/models/{FITTED}").json()["version"] == other["version"]
    page.press("Fit")
    page.press("Replace")
    expect(page.section("Legend")).not_to_contain_text("town")


def test_a_result_gives_a_report_zones_and_polygons(page):
    fit_fields(page)
    page.press("Report…")
    choose_in_dialog(page, {"truth.geojson": fields.geojson(fields.REGIONS)})
    page.press("Make the report")
    expect(page.dialog).to_contain_text("against truth.geojson")
    headline = page.dialog.locator(".headlines b").first.inner_text()
    assert headline == f"{json.loads(page.download('JSON').read_text())['overall_accuracy']:.1%}"

    page.press("Zones…")
    choose_in_dialog(page, {"parcels.geojson": fields.geojson(fields.REGIONS)})
    page.control("Format").select_option("csv")
    assert [row["predicted_class"] for row in page.download_rows("Download")] == list(fields.REGIONS)
    page.press("Polygons…")
    page.control("Smallest patch").fill("50")
    assert sum(int(row["pixels"]) for row in page.download_rows("Download")) == 90 * 90


def test_a_report_takes_a_label_raster_whose_numbers_are_typed_in(page):
    fit_fields(page)
    page.press("Report…")
    choose_in_dialog(page, {"truth.npy": npy(fields.LAYOUT)})
    page.press("Make the report")
    expect(page.error).to_contain_text("table of classes")
    page.press("Change it")
    for name, code in zip(fields.REGIONS, fields.MEANS, strict=True):
        page.control(f"Number of {name}").fill(str(code))
    page.press("Make the report")
    expect(page.dialog.locator(".headlines")).to_contain_text(re.compile(r"^(9\d|100)\.\d%.*8,100"))


def test_a_typed_name_counts_for_the_fit_that_follows_a_change(page):
    page.open_fields()
    page.control("Model name").fill("harbour")
    page.drop({"regions.geojson": fields.geojson(fields.REGIONS)})
    page.expect_map("harbour")


def test_errors_speak_of_controls(page):
    page.choose(folder(covariance(T3), "C", header=None, config=False))
    expect(page.error).to_contain_text("“Raw width”")
    page.press("Show the option")
    expect(page.control("Raw width")).to_be_focused()
    for label, text, complaint in (("Raw width", "wide", "a whole number"), ("Looks", "2 by 2", "such as 4x2")):
        page.control("Raw width").fill(str(T3.shape[2]))
        page.control(label).fill(text)
        page.press("Read again")
        expect(page.error).to_contain_text(complaint)
        expect(page.error).not_to_contain_text(re.compile(r"[\^$=\[]"))
        expect(page.control(label)).to_have_attribute("aria-invalid", "true")
    page.control("Looks").fill("")
    page.press("Read again")
    page.expect_map("clusters")
    expect(page.error).to_be_hidden()


def test_a_large_scene_zooms_to_its_pixels_and_a_cancelled_download_leaves_no_job(page, api):
    bands = np.tile(dual_pol.powers()[:1].astype(np.float32), (1, 46, 46))
    scene = api.post("/v1/scenes?channels=VV&name=large", content=npy(bands)).json()["id"]
    page.goto(f"{api.server.url}/#polsar/{scene}")
    page.expect_map("clusters")
    expect(page.get_by_text("Preview")).to_be_visible()
    with page.expect_response("**/tiles/0/**layer=classes"):
        page.locator(".frame").focus()
        page.keyboard.press("Shift+Equal")  # three levels at once
    expect(page.get_by_text("Preview")).to_be_hidden()
    page.route("**/v1/jobs/*", lambda route: route.request.method == "DELETE" and route.continue_())  # no end is seen
    with page.expect_response(lambda response: response.status == 202):
        page.press("GeoTIFF")
    page.press("Cancel")
    eventually(
        lambda: (
            page.wait_for_timeout(20) or {job["status"] for job in api.get("/v1/jobs").json()["jobs"]} == {"dismissed"}
        )
    )


def test_on_a_phone_the_warning_is_on_screen_and_nothing_overflows(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.open_fields("bright.npy", npy(1000 * sized(90, 90)))
    page.control("Model").select_option(MODEL)
    page.expect_map(MODEL)
    page.button("GeoTIFF").scroll_into_view_if_needed()
    expect(page.get_by_role("alert").filter(has_text="Do not trust")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

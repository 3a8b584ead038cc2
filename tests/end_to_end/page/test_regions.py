"""Regions are the user's work: they can be drawn, edited and undone, and nothing wipes them."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from harness.bodies import npy, zipped
from tests.support import dual_pol, fields, labels
from tests.support.page import HOSTILE, Page

SQUARE = [(20, 20), (40, 20), (40, 40), (20, 40)]


def stored(api, scene):
    return api.get(f"/v1/scenes/{scene}/regions").json()["features"]


def classes_of(regions):
    return [region["properties"]["class"] for region in regions]


def corners_of(region):
    return np.array(region["geometry"]["coordinates"][0][:-1])


@pytest.fixture
def scene(page):
    """An open scene, on which nothing is fitted unasked."""
    scene = page.open_fields()
    page.get_by_label("Fit again after each change").uncheck()
    return scene


def test_each_tool_draws_and_a_region_can_be_edited_with_undo(page, api, scene):
    page.press("Outline")
    expect(page.section("Regions")).to_contain_text("Name a class first")
    page.add_class("sea")
    page.press("Outline")
    page.click_at(*SQUARE[:3])
    page.keyboard.press("Escape")
    page.click_at(*SQUARE, SQUARE[0])
    page.add_class(HOSTILE)
    page.press("Brush")
    page.drag((55, 20), (80, 20), (80, 35))
    page.press("Point")
    page.click_at((20.5, 70.5))
    page.expect_regions(3)
    square, stroke, point = stored(api, scene)
    assert classes_of([square, stroke, point]) == ["sea", HOSTILE, HOSTILE]
    assert corners_of(square) == pytest.approx(np.array(SQUARE), abs=0.3)
    assert stroke["geometry"]["coordinates"][-1] == pytest.approx([80, 35], abs=0.3)
    assert stroke["properties"]["radius"] > 0
    assert point["geometry"]["coordinates"] == [20.5, 70.5]

    page.press("Select and pan")
    page.click_at((30, 30))
    page.drag((30, 30), (25, 30))  # the whole
    page.drag((35, 40), (42, 44))  # a corner
    page.drag((25, 20), (25, 12))  # the middle of a side
    page.control("Class of the region").select_option(HOSTILE)
    page.click_at((70, 20))
    page.keyboard.press("Delete")
    page.expect_regions(2)
    edited = stored(api, scene)
    assert classes_of(edited) == [HOSTILE, HOSTILE]
    assert corners_of(edited[0]) == pytest.approx(np.array([(15, 20), (25, 12), (35, 20), (42, 44), (15, 40)]), abs=0.6)

    page.press(f"Remove {HOSTILE} and its regions")
    page.expect_regions(0)
    for _ in range(6):
        page.keyboard.press("Control+z")
    page.expect_regions(3)
    assert stored(api, scene) == [square, stroke, point]
    page.press("Redo")
    page.press("Rename sea")
    page.control("Name").fill("lake")
    page.press("Rename")
    expect(page.button("Draw lake")).to_be_visible()
    page.expect_regions(3)
    assert classes_of(stored(api, scene))[0] == "lake"


def test_nothing_wipes_the_regions(page, api, scene):
    page.drop({"mine.geojson": fields.geojson(fields.REGIONS)})
    page.expect_regions(3)
    drawn = stored(api, scene)
    page.go("Scenes")
    page.go("Chips")
    page.go_back()
    page.reload()
    page.expect_regions(3)
    page.drop({"notes.txt": b"Not a scene."})
    expect(page.error).to_contain_text("fields stays open")
    page.expect_regions(3)

    page.open_fields("other.npy", npy(fields.simulated(1)))
    page.expect_regions(0)
    page.get_by_text("Reading options").click()
    page.press("Go back to it")
    page.expect_regions(3)
    assert stored(api, scene) == drawn


def test_regions_follow_a_scene_that_is_read_with_other_options(page, api, scene):
    page.choose({"mine.geojson": fields.geojson(fields.REGIONS)})
    page.expect_regions(3)
    page.get_by_text("Reading options").click()
    page.control("Looks").fill("3x2")
    page.press("Read again")
    expect(page.section("Scene")).to_contain_text("30 \N{MULTIPLICATION SIGN} 45 pixels")
    page.expect_regions(3)
    halved = stored(api, page.url.rpartition("/")[2])
    assert corners_of(halved[0]) == pytest.approx(corners_of(stored(api, scene)[0]) / (2, 3), abs=0.01)


def test_regions_load_from_a_shapefile_and_from_their_own_download(page, api, tmp_path):
    scene = page.open_fields("fields.tif", dual_pol.tiff(dual_pol.powers()))
    page.get_by_label("Fit again after each change").uncheck()
    page.choose({"regions.zip": zipped(labels.shapefile(tmp_path))})
    page.expect_regions(3)
    loaded, saved = stored(api, scene), page.download("Download regions")
    page.press("Undo")
    page.expect_regions(0)
    page.choose({saved.name: saved.read_bytes()}, "regions")
    page.expect_regions(3)
    again = stored(api, scene)
    assert classes_of(again) == classes_of(loaded) == list(fields.REGIONS)
    for first, second in zip(loaded, again, strict=True):
        assert np.sort(corners_of(first), 0) == pytest.approx(np.sort(corners_of(second), 0), abs=0.05)


def test_a_file_with_an_unclear_class_column_asks_for_it(page, api, scene):
    page.drop({"plots.geojson": fields.geojson(fields.REGIONS, properties=lambda name: {"crop": name, "owner": "x"})})
    expect(page.error).to_contain_text("“Class column”")
    page.press("Change it")
    page.control("Class column").fill("crop")
    page.press("Load")
    page.expect_regions(3)
    assert classes_of(stored(api, scene)) == list(fields.REGIONS)


def test_changes_outlast_a_lost_connection_and_join_those_of_another_window(page, api, scene):
    page.add_class("sea")
    page.press("Point")
    page.click_at((10, 30))
    page.expect_regions(1)
    other = Page(page.context.new_page())
    other.goto(page.url)
    other.expect_map("clusters")

    page.route("**/regions", lambda route: route.abort())
    page.click_at((20, 30))
    expect(page.error).to_contain_text("not saved")
    assert len(json.loads(page.download("Download the regions").read_text())["features"]) == 2
    other.press("Remove sea and its regions")
    other.add_class("town")
    other.drag((60, 30), (80, 30))
    other.expect_regions(1)
    page.unroute("**/regions")
    page.expect_regions(2)
    assert classes_of(stored(api, scene)) == ["town", "sea"]
    expect(page.error).to_be_hidden()


def test_a_finger_paints(page, api, scene):
    page.set_viewport_size({"width": 360, "height": 640})
    screen = page.context.new_cdp_session(page.main_frame.page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page.reload()
    page.expect_map("clusters")
    page.add_class("sea")
    for kind, row in (("touchStart", 60), ("touchMove", 50), ("touchMove", 40), ("touchMove", 30)):
        x, y = page.at(50, row)
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.expect_regions(1)
    assert stored(api, scene)[0]["geometry"]["coordinates"][-1] == pytest.approx([50, 30], abs=0.5)

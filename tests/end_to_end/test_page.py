"""The web page, in a real Chromium. FEEDHORN_SCREENSHOTS names a folder for a picture of each test's end."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect, sync_playwright

from harness.bodies import npy, npz
from tests.support import echoes, fields
from tests.support.chips import picture, simulated
from tests.support.commands import write
from tests.support.scenes import MODEL, T3, covariance, folder, sized
from tests.support.service import eventually, service

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "<img src=x onerror=alert(1)>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with service(tmp_path_factory.mktemp("page"), api_keys="s3cret") as http:
        http.headers["authorization"] = "Bearer s3cret"
        yield http


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def tab(browser, request):
    """Whatever a test does, nothing may throw, be blocked, or load from elsewhere."""
    context, faults = browser.new_context(viewport={"width": 1360, "height": 820}), []
    tab = context.new_page()
    tab.on("pageerror", faults.append)
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    tab.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1", "blob:", "data:")) or faults.append(sent))
    yield tab
    if folder := os.environ.get("FEEDHORN_SCREENSHOTS"):
        tab.screenshot(path=Path(folder, f"{request.node.name}.png"))
    context.close()
    assert not faults


@pytest.fixture
def page(tab, api):
    tab.goto(api.server.url)
    for key, reason in (("wrong", "needs a key"), ("s3cret", "does not know")):
        expect(tab.get_by_role("dialog")).to_contain_text(reason)
        tab.get_by_label("Key").fill(key)
        tab.keyboard.press("Enter")
    expect(tab.locator("#model")).to_have_value("clusters")
    return tab


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, files):
    page.set_input_files("#files", [{"name": name, "mimeType": "", "buffer": files[name]} for name in files])


def download(page, label):
    with page.expect_download() as waiting:
        page.get_by_role("link", name=label, exact=True).click()
    return waiting.value.path()


def check_pictures(page, count):
    expect(page.locator("#result img")).to_have_count(count)
    page.wait_for_function("() => [...document.querySelectorAll('#result img')].every((image) => image.naturalWidth)")


def test_a_folder_gives_a_map_with_its_legend(page, api, tmp_path):
    write(folder(extra="map info = {UTM,1,1,5e5,4e6,10,10,30,North,WGS-84}"), tmp_path / "T3")
    page.select_option("#model", MODEL)
    page.set_input_files("#folder", tmp_path / "T3")
    check_pictures(page, 2)
    legend = api.post(f"/v1/polsar/classify?model={MODEL}&format=json", content=npy(T3)).json()
    first = legend["classes"][0]
    expect(page.get_by_role("row", name=first["name"])).to_contain_text(f"{first['share']:.1%}")
    expect(page.locator("aside")).to_contain_text("Hectares")
    page.get_by_label("Opacity").fill("0.8")
    expect(page.get_by_alt_text("The result")).to_have_css("opacity", "0.8")
    with rasterio.open(download(page, "GeoTIFF")) as dataset:
        assert (dataset.crs.to_epsg(), np.sum(dataset.read() == first["id"])) == (32630, first["pixels"])
    page.locator("#card summary").click()
    expect(page.locator("#card")).to_contain_text("random_test.png (measured)")


def test_drawn_regions_give_a_new_map(page):
    choose(page, {"fields.npy": npy(fields.simulated(0))})
    check_pictures(page, 2)
    expect(page.get_by_role("button", name="Fit", exact=True)).to_be_disabled()
    box, names = page.get_by_alt_text("The input").bounding_box(), ["sea", HOSTILE, "forêt"]
    for name, [ring] in zip(names, fields.REGIONS.values(), strict=True):
        page.get_by_label("Class").fill(name)
        press(page, "Draw a region")
        for x, y in ring:
            page.mouse.click(box["x"] + x / 90 * box["width"], box["y"] + y / 90 * box["height"])
    page.get_by_label("New model's name").fill("drawn")
    for _ in range(2):  # the second replaces the first
        press(page, "Fit")
        expect(page.locator("#model")).to_have_value("drawn")
        expect(page.locator("#status")).to_be_hidden()
    expect(page.locator("#error")).to_be_hidden()
    expect(page.get_by_role("row", name="forêt").first).to_contain_text("%")
    ids = {entry["name"]: entry["id"] for entry in json.loads(download(page, "Legend").read_text())["classes"]}
    with rasterio.open(download(page, "PNG")) as dataset:
        assert dataset.read(1)[[20, 20, 70], [20, 70, 20]].tolist() == [ids[name] for name in names]
    check_pictures(page, 2)


def test_a_large_scene_shows_the_progress_of_its_job(page, api, tmp_path):
    write({"large.npy": npy(sized(1000, 1000))}, tmp_path)
    with page.expect_response(lambda response: response.status == 202):
        page.set_input_files("#files", tmp_path / "large.npy")
    expect(page.locator("#stage")).to_have_text("Classifying")
    check_pictures(page, 2)
    eventually(lambda: [job["status"] for job in api.get("/v1/jobs").json()["jobs"]] == ["dismissed"] * 2)


def test_a_refusal_is_shown_in_words_and_an_option_mends_it(page):
    choose(page, folder(covariance(T3), "C", header=None, config=False))
    expect(page.get_by_role("alert")).to_contain_text("width=")
    page.get_by_label("Options").fill(f"width={T3.shape[2]}")
    press(page, "Run again")
    check_pictures(page, 2)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_dropped_chips_show_as_thumbnails(page):
    press(page, "SAR chips")
    files = {f"={index}.png": picture(simulated(index), "PNG") for index in range(6)}
    files |= {f"{HOSTILE}.npy": npy(simulated()), "empty.png": b""}
    drop = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, [[name, list(content)] for name, content in files.items()])
    check_pictures(page, 7)
    expect(page.locator("article", has_text=HOSTILE).locator("progress")).to_have_count(3)
    expect(page.locator("article", has_text="empty.png")).to_contain_text("is empty")
    rows = list(csv.DictReader(download(page, "CSV").read_text().splitlines()))
    assert {row["name"].lstrip("'") for row in rows} == set(files)
    assert not any(row["name"].startswith("=") for row in rows)


def test_an_echo_shows_its_three_views(page):
    press(page, "Echoes")
    choose(page, {"a.npz": npz(**echoes.simulated()), "b.npz": npz(**echoes.simulated("flat_cone"))})
    check_pictures(page, 3)
    expect(page.locator("article strong")).to_have_text(["round_cone", "flat_cone"])
    page.get_by_role("button", name="Views").last.click()
    expect(page.get_by_role("heading", name="b.npz")).to_be_visible()
    check_pictures(page, 3)


def test_the_isar_sample_shows_its_mask(page):
    press(page, "ISAR images")
    press(page, "Try a simulated sample")
    check_pictures(page, 1)
    expect(page.locator("aside table")).to_contain_text("panel")
    with rasterio.open(download(page, "Mask")) as dataset:
        assert np.unique(dataset.read()).tolist() == [0, 1, 2]


def test_without_keys_the_page_and_the_reference_just_open(tab, server):
    tab.goto(f"{server.url}/docs")
    expect(tab.get_by_text("Classify SAR chips")).to_be_visible()
    tab.goto(server.url)
    tab.select_option("#model", MODEL)
    press(tab, "Try a simulated sample")
    check_pictures(tab, 2)

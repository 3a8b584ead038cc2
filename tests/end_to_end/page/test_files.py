"""The tabs for chips, echoes and ISAR."""

import json
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from harness.bodies import npy, npz, zipped
from tests.support import chips, echoes, isar
from tests.support.page import HOSTILE


def chip(seed):
    return chips.picture(chips.simulated(seed), "PNG")


def names_on_screen(page):
    return page.locator("article .name").all_text_contents()


def test_chips_can_be_filtered_and_ordered_and_the_csv_has_those_on_screen(page, api):
    page.go("Chips")
    page.control("Model").select_option("mstar3-cnn")
    files = {f"={index}.png": chip(index) for index in range(4)} | {f"{HOSTILE}.npy": npy(chips.simulated())}
    archives = {f"{name}.zip": zipped({"0.png": chip(9), "1.png": chip(8)}) for name in "ab"}
    page.choose(files | archives | {"z-empty.png": b""})
    expect(page.locator("article")).to_have_count(10)
    expect(page.locator("article").first).to_contain_text("is empty")
    assert {"a.zip/0.png", "b.zip/0.png", f"{HOSTILE}.npy"} < set(names_on_screen(page))

    page.route("**/v1/**", lambda route: route.abort())  # nothing below needs the service
    page.control("Order").select_option(label="Least confident first")
    rows = page.download_rows()
    assert [row["name"].lstrip("'") for row in rows] == names_on_screen(page)
    assert not any(row["name"].startswith("=") for row in rows)
    confidences = [(row["label"] != "unknown", float(row["confidence"])) for row in rows[1:]]
    assert confidences == sorted(confidences)
    own = api.post("/v1/chips/classify?model=mstar3-cnn&format=csv", content=chip(0)).text
    assert list(rows[0]) == own.splitlines()[0].split(",")

    label = rows[-1]["label"]
    page.get_by_role("group", name="Filter by class").get_by_role("button", name=re.compile(f"^{label} ")).click()
    assert page.download_rows() == [row for row in rows if row["label"] == label]
    page.press("not read 1")
    assert names_on_screen(page) == ["z-empty.png"]


def test_a_zip_of_chips_needs_no_suffix(page):
    page.go("Chips")
    page.drop({"download": zipped({"0.png": chip(0), "1.png": chip(1)})})
    expect(page.locator("article .name")).to_have_text(["download/0.png", "download/1.png"])


def test_chips_keep_their_model_when_another_is_cancelled_or_fails(page):
    page.go("Chips")
    page.drop({"a.png": chip(0)})
    page.expect_map("mstar-robust")
    with page.holding("**/classify?*") as first:
        page.control("Model").select_option("mstar3-cnn")
        first()
        page.press("Cancel")
        page.expect_map("mstar-robust")
    page.route("**/classify?*", lambda route: route.fulfill(status=200, body="<html>Sign in</html>"))
    page.control("Model").select_option("mstar3-cnn")
    expect(page.error).to_contain_text("did not come from Feedhorn")
    page.expect_map("mstar-robust")
    assert json.loads(page.download("JSON").read_text())["model"] == "mstar-robust"


def test_an_echo_in_a_zip_has_views_to_enlarge_and_download(page, api):
    page.go("Echoes")
    flat = npz(**echoes.simulated("flat_cone"))
    page.choose({"run.zip": zipped({"a.npz": npz(**echoes.simulated()), "b.npz": flat})})
    label = api.post("/v1/echoes/classify", content=flat).json()["results"][0]["label"]
    expect(page.locator("article strong").nth(1)).to_have_text(label)
    page.button("Show its views").last.click()
    expect(page.section("Views").get_by_role("heading")).to_have_text(re.compile(f"{label}.*run.zip/b.npz"))
    saved = page.download("RID")
    assert saved.name == "run-b-rid.png"
    assert saved.read_bytes() == api.post("/v1/echoes/view?kind=rid", content=flat).content
    small = page.get_by_alt_text("Range profiles").bounding_box()["width"]
    page.press("Enlarge: Range profiles")
    assert page.dialog.get_by_role("img").bounding_box()["width"] > 2 * small


def test_isar_says_what_it_read_and_keeps_the_chosen_file(page, api):
    page.go("ISAR")
    echo, image = isar.speckled(isar.outline())
    page.choose({"a.npy": npy(np.abs(image)), "b.npy": npy(echo)})
    expect(page.section("Reading")).to_contain_text("Read as an image")
    parts = api.post("/v1/isar/segment?format=json", content=npy(np.abs(image))).json()["parts"]
    expect(page.section("Parts").locator("tbody tr")).to_have_count(len(parts))
    assert page.download("Mask").read_bytes() == api.post("/v1/isar/segment", content=npy(np.abs(image))).content

    page.control("File").select_option(label="b.npy")
    expect(page.section("Reading")).to_contain_text("Read as an echo")
    page.get_by_text("Options", exact=True).click()
    page.control("Taper").fill("5")
    page.press("Run again")
    expect(page.caption).to_contain_text("b.npyModel isar-pix2pix · Taper 5")
    page.press("Without mask")
    expect(page.get_by_alt_text("The image with its mask")).to_be_hidden()
    saved = page.download("Image")
    with Image.open(saved) as picture:
        assert (saved.name, picture.mode) == ("b-image.png", "L")

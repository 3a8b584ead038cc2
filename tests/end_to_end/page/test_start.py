import re

from playwright.sync_api import expect

from tests.support.page import KEY


def test_a_key_can_be_given_after_escape_and_after_a_wrong_one(window, api):
    window.goto(api.server.url)
    expect(window.dialog).to_contain_text("needs a key")
    window.keyboard.press("Escape")
    window.press("Enter a key")
    for key, reason in (("wrong", "needs a key"), (KEY, "does not know")):
        expect(window.dialog).to_contain_text(reason)
        window.control("Key").fill(key)
        window.keyboard.press("Enter")
    window.go("Chips")
    expect(window.control("Model")).to_have_value("mstar-robust")


def test_without_keys_the_page_and_the_reference_just_open(window, server):
    window.goto(server.url)
    window.press("Try a simulated sample")
    window.expect_map("clusters")
    expect(window.caption).to_contain_text("simulated scene")
    window.press("Delete the scene")
    window.press("Delete")
    expect(window.get_by_role("heading", name="Map a SAR scene")).to_be_visible()
    window.goto(f"{server.url}/docs")
    expect(window.get_by_text("Classify SAR chips")).to_be_visible()


def test_a_browser_checks_its_copy_of_each_file(api):
    first = api.get("/static/app.js")
    again = api.get("/static/app.js", headers={"if-none-match": first.headers["etag"]})
    assert again.status_code == 304
    assert {reply.headers["cache-control"] for reply in (api.get("/"), first, again)} == {"no-cache"}


def test_a_card_has_the_share_labelled_unknown_beside_each_accuracy(page, api):
    page.go("Chips")
    page.press("Model card")
    expect(page.dialog.locator("th").filter(has_text=re.compile("."))).to_contain_text(
        ["Test", "Overall accuracy", "Labelled unknown"]
    )
    figures = api.get("/v1/models/mstar-robust").json()["figures"]
    rows = [row.split("\t") for row in page.dialog.locator("tbody tr").all_inner_texts()]
    pairs = [(row, figure["metrics"]) for row, figure in zip(rows, figures, strict=True)]
    shown = [(row[1:3], metrics) for row, metrics in pairs if {"overall_accuracy", "labelled_unknown"} <= set(metrics)]
    assert shown
    for cells, metrics in shown:
        expected = 100 * metrics["overall_accuracy"], 100 * metrics["labelled_unknown"]
        assert all(abs(float(cell.strip("%\n")) - value) < 0.051 for cell, value in zip(cells, expected, strict=True))


def test_the_services_messages_are_reworded_for_the_controls(page):
    shown = {
        "Give scale=power, scale=amplitude or scale=db.": "Set “Scale” to power, amplitude or db.",
        r"Option 'looks': String should match pattern '^\d+$'.": "“Looks” cannot have that value.",
        "The file a=b.tif is empty.": "The file a=b.tif is empty.",
    }
    expect(page.tab).to_be_visible()
    reword = "async (message) => (await import('/static/options/wording.js')).reworded(message).text"
    assert {message: page.evaluate(reword, message) for message in shown} == shown

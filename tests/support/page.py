"""What a user does on the web page."""

import csv
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect

from harness.bodies import npy
from tests.support import fields

KEY = "s3cret"
HOSTILE = "<img src=x onerror=alert(1)>"
TILE_SIDE = 256
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def as_payload(files):
    return [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]


class Page:
    """A Playwright page, with the steps that tests share."""

    def __init__(self, page):
        self._page = page
        self.tab = page.locator(".tab:visible")
        self.caption = self.tab.locator(".caption")
        self.error = page.locator(".notice.error:visible")
        self.dialog = page.get_by_role("dialog")

    def __getattr__(self, name):
        return getattr(self._page, name)

    def button(self, name):
        return self.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def control(self, label):
        return self.get_by_label(label, exact=True).filter(visible=True)

    def section(self, name):
        return self.get_by_role("region", name=name, exact=True)

    def go(self, tab):
        self.get_by_role("link", name=tab, exact=True).click()
        expect(self.locator("nav [aria-current]")).to_have_text(tab)

    def choose(self, files, picker="files"):
        self.tab.locator(f"input[name={picker}]").set_input_files(as_payload(files))

    def drop(self, files):
        self.evaluate(DROP, [[name, list(content)] for name, content in files.items()])

    def download(self, label):
        """The saved file, which has the `name` that the page gave it."""
        with self.expect_download() as waiting:
            self.press(label)
        path = waiting.value.path().with_name(waiting.value.suggested_filename)
        waiting.value.save_as(path)
        return path

    def download_rows(self, label="CSV"):
        with self.download(label).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    @contextmanager
    def holding(self, pattern):
        """Keep the requests that match from the service, and yield a function that waits for the first."""
        held = []
        self.route(pattern, lambda route: held.append(route))

        def first():
            while not held:
                self.wait_for_timeout(20)
            return held[0]

        yield first
        self.unroute(pattern)

    def settle(self):
        expect(self.locator(".notice.working, progress.loading:visible")).to_have_count(0)

    def expect_map(self, model):
        expect(self.caption.locator(".note")).to_contain_text(f"Model {model}")
        self.settle()
        expect(self.control("Model")).to_have_value(model)

    def open_fields(self, name="fields.npy", content=None):
        """Store a scene of 90 x 90 pixels, and return its id."""
        self.choose({name: content or npy(fields.simulated(0))})
        expect(self.caption).to_contain_text(name.partition(".")[0])
        self.expect_map("clusters")
        return self.url.rpartition("/")[2]

    def at(self, column, row):
        """Where a position of a scene of one tile is on the screen."""
        box = self.locator("canvas.leaflet-tile").first.bounding_box()
        return box["x"] + column / TILE_SIDE * box["width"], box["y"] + row / TILE_SIDE * box["height"]

    def click_at(self, *positions):
        for position in positions:
            self.mouse.click(*self.at(*position))

    def drag(self, first, *others):
        self.mouse.move(*self.at(*first))
        self.mouse.down()
        for position in others:
            self.mouse.move(*self.at(*position), steps=3)
        self.mouse.up()

    def add_class(self, name):
        self.control("New class").fill(name)
        self.keyboard.press("Enter")

    def expect_regions(self, amount):
        text = f"{amount} region{'s' * (amount != 1)}, saved"
        expect(self.section("Regions").get_by_role("status")).to_have_text(text)

    def map_on_screen(self, side=90):
        """The colours of the result's one tile, as (rows, columns, RGB)."""
        read = "(canvas, side) => [...canvas.getContext('2d').getImageData(0, 0, side, side).data]"
        expect(self.locator(".leaflet-layer")).to_have_count(2)
        values = self.locator(".leaflet-layer").last.locator("canvas").evaluate(read, side)
        return np.reshape(values, (side, side, 4))[..., :3]

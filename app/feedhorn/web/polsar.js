// A scene's label map over its Pauli picture, and fitting a model to drawn regions.

import { asJson, button, downloads, element, note, percent, swatch, table } from "./dom.js";
import { stemOf } from "./picking.js";
import { Regions } from "./regions.js";
import { post } from "./service.js";
import { Viewer } from "./viewer.js";

const PAULI_PIXELS = 16e6; // a larger scene's picture is averaged down to this
const UNFAMILIAR = 0.5;

export const title = "PolSAR scenes";
export const hint = "Drop a SAR scene here: GeoTIFFs of its channels or dates, a PolSARpro folder, a zip, .npy, .mat, or a SNAP, UAVSAR or NISAR product.";
export const example = "matrix=c3 looks=2";
export const defaultModel = "clusters";

// What is drawn stays for as long as the scene and its options do.
export async function show(page, work) {
  const { files, options, model } = page;
  const labels = await post("polsar/classify", files, { ...options, model, format: "png" }, work, "Classifying");
  const legend = JSON.parse(await textOfPng(labels, "LEGEND"));
  if (!page.view) {
    const looks = options.looks ?? Math.ceil(Math.sqrt((legend.height * legend.width) / PAULI_PIXELS));
    const wanted = { ...options, looks, products: "pauli", window: 3, format: "png" };
    page.view = new SceneView(page, legend, await post("polsar/decompose", files, wanted, work, "Drawing the scene"));
  }
  page.view.update(labels, legend);
}

class SceneView {
  constructor(page, { height, width }, pauli) {
    Object.assign(this, { page, viewer: new Viewer(), legend: element("div"), fitted: new Set() });
    const aside = element("aside", {}, element("label", {}, "Opacity of the map", this.viewer.opacity), this.legend);
    page.result.replaceChildren(element("div", { className: "split" }, this.viewer.node, aside));
    this.viewer.open(height, width, pauli);
    this.name = element("input", { value: `drawn-${new Date().toISOString().slice(0, 19).replace(/\D/g, "")}` });
    this.fitButton = button("Fit", () => page.run((work) => this.fit(work)), "primary");
    this.regions = new Regions(this.viewer, () => (this.fitButton.disabled = this.regions.classes < 2));
    this.fitButton.disabled = true;
    aside.append(
      element("h2", {}, "Fit your own classes"),
      note("Draw regions of two classes or more, best a few of each."),
      this.regions.node,
      element("div", { className: "row" }, element("label", { className: "wide" }, "New model's name", this.name), this.fitButton),
    );
  }

  update(labels, legend) {
    const { page, regions } = this;
    const [stem, wanted] = [`${stemOf(page.files)}-${legend.model}`, { ...page.options, model: legend.model }];
    const hasAreas = legend.classes[0]?.area_m2 != null;
    const area = (entry) => (hasAreas ? entry.area_m2 / 1e4 : entry.pixels).toLocaleString("en", { maximumFractionDigits: 1 });
    const familiar = legend.familiar_share;
    const resembles = `${percent(familiar, 0)} of the scene resembles this model's training data`;
    this.viewer.cover(labels);
    this.legend.replaceChildren(
      table(
        ["Class", hasAreas ? "Hectares" : "Pixels", "Share"],
        legend.classes.map((entry) => [[swatch(entry.color), entry.name], area(entry), percent(entry.share)]),
      ),
      familiar === null ? "" : familiar < UNFAMILIAR ? note(`Only ${resembles}. Do not trust the rest of the map.`, "alarm") : note(`${resembles}.`),
      downloads([
        ["GeoTIFF", `${stem}.tif`, () => page.run((work) => post("polsar/classify", page.files, wanted, work, "Writing the GeoTIFF"))],
        ["PNG", `${stem}.png`, () => labels],
        ["Legend", `${stem}.json`, () => asJson(legend)],
        ["Regions", `${stemOf(page.files)}-regions.geojson`, () => asJson(regions.geojson())],
      ]),
    );
  }

  async fit(work) {
    const { page, regions } = this;
    if (regions.outline) regions.finish();
    const name = this.name.value.trim();
    const labels = { name: "the drawing", blob: asJson(regions.geojson()), part: "labels" };
    const description = `Fitted to ${regions.regions.length} regions drawn on ${stemOf(page.files)}`.slice(0, 500);
    const wanted = { name, description, coordinates: "pixel", simulated: page.isSample, overwrite: this.fitted.has(name) };
    await post("polsar/fit", [...page.files, labels], { ...page.options, ...wanted }, work, "Fitting");
    this.fitted.add(name);
    await page.loadModels(name);
    await show(page, work);
  }

  close() {
    this.viewer.close();
  }
}

async function textOfPng(blob, keyword) {
  const bytes = await blob.arrayBuffer();
  const [view, decoder] = [new DataView(bytes), new TextDecoder("latin1")];
  for (let at = 8; at < bytes.byteLength; at += 12 + view.getUint32(at)) {
    if (decoder.decode(bytes.slice(at + 4, at + 9 + keyword.length)) === `tEXt${keyword}\0`) {
      return decoder.decode(bytes.slice(at + 9 + keyword.length, at + 8 + view.getUint32(at)));
    }
  }
}

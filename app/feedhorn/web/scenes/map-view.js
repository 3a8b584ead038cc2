// A scene's picture with one layer of a result over it, and the bar that names both.

import { caption, element, fill, named, segments } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { opacitySlider, toPosition } from "../ui/viewer.js";
import { LAYERS, obstacleTo, RAMP } from "./layers.js";
import { isUnfamiliar } from "./result.js";
import { levelAt, TileLayer } from "./tiles.js";

const PREVIEW = "At this zoom the map is computed from a sample of the scene. Zoom in for the exact map.";

const hexOf = (pixel) => `#${Array.from(pixel.subarray(0, 3), (value) => value.toString(16).padStart(2, "0")).join("")}`;

export class MapView {
  result = null;
  layer = "classes";
  #cover = null; // the tiles of the result's layer
  #isCovered = true;
  #outdated = null; // a result whose model has been fitted again
  #controls = element("div", "part");
  #readout = element("div", "float readout");
  #loading = element("progress", { className: "loading", ariaLabel: "Loading tiles", hidden: true });

  // `onlayer` gets the layer that the user asks for, and `onerror` why a tile on show failed.
  constructor(scene, viewer, { onlayer, onerror }) {
    Object.assign(this, { scene, viewer, map: viewer.map, onlayer, onerror });
    this.opacity = opacitySlider(0.75, () => this.#show());
    fill(viewer.bar, this.#controls, this.opacity);
    this.picture = this.#watched(new TileLayer(scene, viewer.bounds)).addTo(this.map);
    viewer.canvas.append(this.#readout, this.#loading);
    this.map.on("zoomend", () => this.#show());
    viewer.frame.addEventListener("pointermove", (event) => this.#read(this.map.mouseEventToLatLng(event)));
    viewer.frame.addEventListener("pointerleave", () => fill(this.#readout));
    this.#show();
  }

  // What is on show stays, under its own name, until all tiles in view are there to take its place.
  async show(result, wanted, work) {
    work.signal.throwIfAborted();
    const layer = obstacleTo(wanted, result) ? "classes" : wanted;
    const tiles = new TileLayer(this.scene, this.viewer.bounds, { ...result.query, layer }, layer === "classes" ? null : RAMP);
    tiles.setOpacity(0).setZIndex(2).addTo(this.map);
    try {
      if (this.result) await tiles.loaded(work);
      work.signal.throwIfAborted();
    } catch (error) {
      tiles.remove();
      throw error;
    }
    this.#cover?.remove();
    this.#cover = this.#watched(tiles);
    if (result.model !== this.result?.model || layer !== this.layer) this.#isCovered = true; // a refit leaves the user's choice
    Object.assign(this, { result, layer });
    fill(this.#readout);
    this.#show();
  }

  clear() {
    this.#cover?.remove();
    this.#cover = this.result = null;
    this.#show();
  }

  markOutdated() {
    this.#outdated = this.result;
    this.#show();
  }

  // Shows or hides the result, which leaves the bare picture.
  #setCovered(isCovered) {
    this.#isCovered = isCovered;
    this.#show();
  }

  redraw() {
    for (const tiles of [this.picture, this.#cover]) tiles?.remove().addTo(this.map); // Leaflet's own redraw fails at a fractional zoom
    this.#show();
  }

  #watched(tiles) {
    return tiles.on("tileerror", ({ error }) => this.onerror(error)).on("loading load", () => this.#showLoading());
  }

  #showLoading() {
    this.#loading.hidden = !this.picture?.isLoading() && !this.#cover?.isLoading();
  }

  #show() {
    const { result, scene } = this;
    const isShown = Boolean(result) && this.#isCovered;
    this.#cover?.setOpacity(isShown ? Number(this.opacity.value) : 0);
    this.picture.getContainer().classList.toggle("grey", isShown);
    this.opacity.disabled = !isShown;
    const choices = Object.entries(LAYERS).map(([layer, { label }]) => [layer, label, result ? obstacleTo(layer, result) : "There is no map yet."]);
    const choose = (layer) => (layer === "picture" || layer === this.layer ? this.#setCovered(layer !== "picture") : this.onlayer(layer));
    const isPreview = isShown && levelAt(scene, this.map.getZoom()) >= scene.exact_levels;
    fill(
      this.#controls,
      caption(scene.name, [result ? `Model ${result.model}` : "No map", ...(scene.simulated ? ["simulated scene"] : [])]),
      isPreview && element("span", { className: "badge", title: PREVIEW }, "Preview: zoom in"),
      result && result === this.#outdated && element("span", "badge warning", "Earlier fit"),
      result && isUnfamiliar(result) && element("span", "badge warning", "Do not trust"),
      segments("Layer", [["picture", "Scene"], ...choices], isShown ? this.layer : "picture", choose),
    );
    this.#showLoading();
  }

  #read(latlng) {
    const position = toPosition(latlng).map(Math.floor);
    const [column, row] = position;
    if (column < 0 || row < 0 || column >= this.scene.width || row >= this.scene.height) return fill(this.#readout);
    const pixel = this.#cover?.pixelAt(position, this.map.getZoom());
    fill(this.#readout, pixel && this.#describe(pixel), element("span", "note", `row ${number(row)}, column ${number(column)}`));
  }

  #describe(pixel) {
    if (!pixel[3]) return "no data";
    if (this.layer !== "classes") return `${LAYERS[this.layer].label} ${(pixel[0] / 255).toFixed(2)}`;
    const matches = this.result.legend.classes.filter(({ color }) => color.toLowerCase() === hexOf(pixel));
    return matches.length === 1 && named(matches[0]);
  }
}

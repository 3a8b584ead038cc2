// Labelled regions, drawn on a viewer corner by corner.

import { button, element, note, swatch, table } from "./dom.js";

const COLORS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf"];
const CLOSING_PIXELS = 8;

export class Regions {
  constructor(viewer, onchange) {
    Object.assign(this, { viewer, onchange, regions: [], colors: new Map(), outline: null });
    this.name = element("input", { placeholder: "such as water", maxLength: 60 });
    this.toggle = button("Draw a region", () => (this.outline ? this.finish() : this.begin()));
    this.help = note("");
    this.list = element("div");
    const field = element("label", { className: "wide" }, "Class", this.name);
    this.node = element("div", {}, element("div", { className: "row" }, field, this.toggle), this.help, this.list);
    viewer.map.on("click", (event) => this.outline && this.addCorner(event));
    viewer.map.on("dblclick", () => this.outline && this.finish());
  }

  get classes() {
    return new Set(this.regions.map((region) => region.name.toLowerCase())).size;
  }

  begin() {
    const name = this.name.value.trim();
    this.help.textContent = name ? "Click each corner, and the first again to close it." : "Name the class first.";
    if (!name) return this.name.focus();
    const [key, count] = [name.toLowerCase(), this.colors.size];
    if (!this.colors.has(key)) this.colors.set(key, COLORS[count] ?? `#${(0x1000000 + ((count * 0x9e3779) % 0xffffff)).toString(16).slice(1)}`);
    const color = this.colors.get(key);
    const shape = L.polygon([], { color: "#fff", weight: 2, fillColor: color, fillOpacity: 0.55, interactive: false });
    this.outline = { name, color, corners: [], shape: shape.addTo(this.viewer.map) };
    this.refresh();
  }

  addCorner({ latlng, containerPoint }) {
    const { corners, shape } = this.outline;
    const isNear = (corner) => this.viewer.map.latLngToContainerPoint(corner).distanceTo(containerPoint) < CLOSING_PIXELS;
    if (corners.length > 2 && isNear(corners[0])) return this.finish();
    corners.push(latlng);
    shape.setLatLngs(corners.length > 1 ? corners : [latlng, latlng]);
  }

  finish() {
    const isWhole = this.outline.corners.length > 2;
    if (isWhole) this.regions.push(this.outline);
    else this.outline.shape.remove();
    this.help.textContent = isWhole ? "" : "A region needs three corners.";
    this.outline = null;
    this.refresh();
  }

  remove(region) {
    region.shape.remove();
    this.regions = this.regions.filter((other) => other !== region);
    this.refresh();
  }

  refresh() {
    this.toggle.textContent = this.outline ? "Close the region" : "Draw a region";
    this.viewer.node.classList.toggle("drawing", Boolean(this.outline));
    const row = (region) => [[swatch(region.color), region.name], button("Remove", () => this.remove(region), "slight")];
    this.list.replaceChildren(table([], this.regions.map(row)));
    this.onchange();
  }

  // In pixels: columns, and rows counted downwards.
  geojson() {
    const feature = ({ name, color, corners }) => ({
      type: "Feature",
      properties: { class: name, color },
      geometry: { type: "Polygon", coordinates: [[...corners, corners[0]].map(({ lat, lng }) => [lng, -lat])] },
    });
    return { type: "FeatureCollection", features: this.regions.map(feature) };
  }
}

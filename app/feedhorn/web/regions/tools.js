// The tools that make regions. Each has a `hint` for the user, and answers some of `click`, `press`, `hover` and `key`.
// `abandon` drops what is half drawn, and returns whether there was anything.

import { button, element } from "../ui/dom.js";
import { toPosition } from "../ui/viewer.js";
import { follow } from "./dragging.js";
import { rounded } from "./geometry.js";
import { shapeOf } from "./shapes.js";

const NEAR = 9; // pixels of the screen, within which a click hits a corner
const SMOOTHING = 0.7; // pixels of the screen, by which a stored stroke may differ from the drawn one
const MIN_RADIUS = 0.75; // pixels of the scene. A narrower brush could miss every pixel's centre.

export class PointTool {
  constructor(editor) {
    this.editor = editor;
  }

  hint() {
    return "Click to label a pixel and those like it nearby.";
  }

  click({ latlng }) {
    if (this.editor.viewer.bounds.contains(latlng)) this.editor.add("Point", toPosition(latlng).map((value) => Math.floor(value) + 0.5));
  }

  abandon() {
    return false;
  }
}

export class OutlineTool {
  #corners = [];
  #sketch = L.layerGroup();

  constructor(editor) {
    Object.assign(this, { editor, map: editor.map });
    this.#sketch.addTo(this.map);
  }

  hint() {
    if (!this.#corners.length) return "Click each corner.";
    const close = Object.assign(button("Close the outline", () => this.#finish()), { disabled: this.#corners.length < 3 });
    return [close, button("Abandon", () => this.abandon())];
  }

  // A click on the first corner closes the outline, and so does one on the last, as in a double click.
  click({ latlng }) {
    const isNear = (corner) => corner && this.map.project(corner).distanceTo(this.map.project(latlng)) < NEAR;
    if (isNear(this.#corners[0]) || isNear(this.#corners.at(-1))) this.#finish();
    else this.#set([...this.#corners, latlng]);
  }

  hover(latlng) {
    this.#sketch.clearLayers();
    if (!this.#corners.length) return;
    const style = { color: "#fff", weight: 2, fillColor: this.editor.activeClass.color, interactive: false, renderer: this.editor.sketches };
    L.polygon(latlng ? [...this.#corners, latlng] : this.#corners, { ...style, fillOpacity: 0.35, dashArray: "5 5" }).addTo(this.#sketch);
    for (const corner of this.#corners) L.circleMarker(corner, { ...style, radius: 4, fillOpacity: 1 }).addTo(this.#sketch);
  }

  // Returns whether the key meant something.
  key(name) {
    if (!this.#corners.length) return false;
    if (name === "Enter") this.#finish();
    else if (["Backspace", "Delete", "undo"].includes(name)) this.#set(this.#corners.slice(0, -1));
    else return false;
    return true;
  }

  abandon() {
    const hadCorners = this.#corners.length > 0;
    this.#set([]);
    return hadCorners;
  }

  #finish() {
    if (this.#corners.length < 3) return;
    const ring = [...this.#corners, this.#corners[0]].map((corner) => rounded(toPosition(corner)));
    this.#set([]);
    this.editor.add("Polygon", [ring]);
  }

  #set(corners) {
    this.#corners = corners;
    this.hover(null);
    this.editor.showHint();
  }
}

export class BrushTool {
  #width = element("input", { type: "range", min: 4, max: 80, value: 14, ariaLabel: "Brush size", title: "Brush size" }); // on the screen
  #sketch = L.layerGroup();
  #stop = null;

  constructor(editor) {
    Object.assign(this, { editor, map: editor.map });
    this.#sketch.addTo(this.map);
  }

  get #radius() {
    return Math.max(MIN_RADIUS, Number((this.#width.value / 2 / 2 ** this.map.getZoom()).toPrecision(3)));
  }

  hint() {
    return [this.#width, matchMedia("(pointer: coarse)").matches ? "Two fingers pan." : "Drag to paint. Shift pans."];
  }

  hover(latlng) {
    if (!this.#stop) this.#draw(latlng ? [latlng] : [], { fillOpacity: 0.3 });
  }

  press(event) {
    if (!event.isPrimary) return;
    if (event.shiftKey || event.button) return this.#pan(event);
    const [stroke, radius] = [[], this.#radius];
    const extend = (next) => {
      stroke.push(this.map.mouseEventToLatLng(next));
      this.#draw(stroke);
    };
    this.#stop = follow(event, extend, (isFinished) => {
      this.#stop = null;
      this.#draw([]);
      if (isFinished && L.latLngBounds(stroke).intersects(this.editor.viewer.bounds)) this.editor.add(...this.#geometryOf(stroke), radius);
    });
    extend(event);
  }

  abandon() {
    const wasPainting = Boolean(this.#stop);
    this.#stop?.();
    this.#draw([]);
    return wasPainting;
  }

  #pan(last) {
    const move = (event) => {
      this.map.panBy([last.clientX - event.clientX, last.clientY - event.clientY], { animate: false });
      last = event;
    };
    follow(last, move, () => {});
  }

  #geometryOf(stroke) {
    const points = L.LineUtil.simplify(stroke.map((latlng) => L.point(toPosition(latlng))), SMOOTHING / 2 ** this.map.getZoom());
    const positions = points.map(({ x, y }) => rounded([x, y]));
    return new Set(positions.map(String)).size > 1 ? ["LineString", positions] : ["Point", positions[0]];
  }

  #draw(stroke, style) {
    this.#sketch.clearLayers();
    if (!stroke.length) return;
    const [type, coordinates] = this.#geometryOf(stroke);
    const region = { geometry: { type, coordinates }, properties: { radius: this.#radius } };
    shapeOf(region, this.editor.activeClass.color, this.map, { ...style, interactive: false, renderer: this.editor.sketches }).addTo(this.#sketch);
  }
}

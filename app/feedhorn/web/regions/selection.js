// The tool that selects a region, to move it, drag its corners, give it another class or remove it.

import { button, select } from "../ui/dom.js";
import { toLatLng, toPosition } from "../ui/viewer.js";
import { follow } from "./dragging.js";
import { isArea, isPoints, moved, pathsOf, rounded, withPaths } from "./geometry.js";
import { classOf, withClass } from "./regions.js";
import { shapeOf } from "./shapes.js";

const HIGHLIGHT = { color: "#00f0ff", weight: 3, className: "selected" };
const MAX_HANDLES = 300; // with more corners in view, the user zooms in first
const SLACK = 3; // pixels of the screen that a click may slip without moving the region
const ROOM = 36; // pixels of the screen that a side needs for a handle in its middle

export class SelectTool {
  #region = null;
  #shape = L.layerGroup();
  #handles = L.layerGroup();
  #stop = null;

  constructor(editor) {
    Object.assign(this, { editor, map: editor.map, regions: editor.regions });
    this.map.addLayer(this.#shape).addLayer(this.#handles).on("moveend", () => this.#stop || this.#draw());
    this.regions.addEventListener("change", () => this.#select(this.regions.features.includes(this.#region) ? this.#region : null));
  }

  hint() {
    if (!this.#region) return null;
    const choices = this.regions.classes.map(({ name }) => [name, name]);
    const choice = select(choices, classOf(this.#region), (name) => this.#replace(withClass(this.#region, name)));
    return [Object.assign(choice, { ariaLabel: "Class of the region" }), button("Remove the region", () => this.regions.remove(this.#region))];
  }

  click(event, region = null) {
    this.#select(region);
  }

  key(name) {
    const removes = this.#region && ["Backspace", "Delete"].includes(name);
    if (removes) this.regions.remove(this.#region);
    return removes;
  }

  abandon() {
    const wasSelected = Boolean(this.#region);
    this.#select(null);
    return wasSelected;
  }

  #select(region) {
    this.#stop?.();
    this.#region = region;
    this.#draw();
    this.editor.showHint();
  }

  #replace(next) {
    const region = this.#region;
    this.#region = next;
    this.regions.replace(region, next);
  }

  #draw() {
    this.#shape.clearLayers();
    this.#handles.clearLayers();
    if (!this.#region) return;
    const { geometry, properties } = this.#region;
    const shift = ([dx, dy]) => moved(geometry, ([x, y]) => [x + dx, y + dy]);
    this.#drawShape(geometry).eachLayer((path) => this.#makeDraggable(path.getElement(), shift));
    if (!properties.radius && geometry.type !== "Point") this.#drawHandles(geometry);
  }

  #drawShape(geometry) {
    this.#shape.clearLayers();
    const { color } = this.regions.findClass(classOf(this.#region));
    return shapeOf({ ...this.#region, geometry }, color, this.map, { ...HIGHLIGHT, renderer: this.editor.sketches }).addTo(this.#shape);
  }

  // A handle on each corner moves it, or on a double click removes it. One in the middle of a side makes a new corner.
  #drawHandles(geometry) {
    const [paths, view] = [pathsOf(geometry), this.map.getBounds()];
    const corners = paths.flatMap((path) => path.map((corner, index) => ({ path, corner, index }))).filter(({ corner }) => view.contains(toLatLng(corner)));
    if (corners.length > MAX_HANDLES) return;
    for (const { path, corner, index } of corners) {
      const spliced = (...change) => withPaths(geometry, paths.map((other) => (other === path ? path.toSpliced(...change) : other)));
      const handle = this.#addHandle(corner, "handle", (position) => spliced(index, 1, position));
      if (path.length > (isArea(geometry) ? 3 : 2)) handle.ondblclick = () => this.#replace({ ...this.#region, geometry: spliced(index, 1) });
      const next = isArea(geometry) ? path[(index + 1) % path.length] : path[index + 1];
      if (!next || isPoints(geometry) || Math.hypot(next[0] - corner[0], next[1] - corner[1]) * 2 ** this.map.getZoom() < ROOM) continue;
      this.#addHandle([(corner[0] + next[0]) / 2, (corner[1] + next[1]) / 2], "handle middle", (position) => spliced(index + 1, 0, position));
    }
  }

  // `reshape` gives the geometry for the handle's new position.
  #addHandle([x, y], className, reshape) {
    const icon = L.divIcon({ className: `${className} selected`, iconSize: matchMedia("(pointer: coarse)").matches ? 20 : 12 });
    const handle = L.marker(toLatLng([x, y]), { icon, keyboard: false }).on("click", () => {}).addTo(this.#handles).getElement();
    this.#makeDraggable(handle, ([dx, dy]) => reshape(rounded([x + dx, y + dy])));
    return handle;
  }

  // `reshape` gives the geometry for a drag by so many columns and rows.
  #makeDraggable(node, reshape) {
    node.onpointerdown = (start) => {
      if (start.button) return;
      const from = toPosition(this.map.mouseEventToLatLng(start));
      let geometry = null;
      const move = (event) => {
        if (!geometry && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < SLACK) return;
        geometry = reshape(toPosition(this.map.mouseEventToLatLng(event)).map((value, axis) => value - from[axis]));
        this.#handles.clearLayers();
        this.#drawShape(geometry);
      };
      this.map.dragging.disable();
      this.#stop = follow(start, move, (isFinished) => {
        this.#stop = null;
        this.map.dragging.enable();
        if (geometry && isFinished) this.#replace({ ...this.#region, geometry });
        else if (geometry) this.#draw();
      });
    };
  }
}

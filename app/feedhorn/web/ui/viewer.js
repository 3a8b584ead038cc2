// A Leaflet map in a picture's own pixels, to pan and zoom.

import { element, iconButton } from "./dom.js";

const MAX_ZOOM = 6; // a pixel is then 64 across

// A position is [column, row], counted from the top left corner.
export const toLatLng = ([column, row]) => L.latLng(-row, column);
export const toPosition = ({ lat, lng }) => [lng, -lat];

export class Viewer {
  frame = element("div", "frame");
  bar = element("div", "bar"); // above the picture
  canvas = element("div", "canvas", this.frame); // holds what floats on the picture
  node = element("div", "viewer", this.bar, this.canvas);
  #isPlaced;

  // `view` is a centre and a zoom to start from, in place of the whole picture.
  constructor(height, width, view) {
    this.bounds = L.latLngBounds(toLatLng([0, 0]), toLatLng([width, height]));
    this.map = L.map(this.frame, {
      crs: L.CRS.Simple,
      minZoom: Math.min(-1, -Math.ceil(Math.log2(Math.max(height, width) / 200))),
      maxZoom: MAX_ZOOM,
      zoomSnap: 0,
      wheelPxPerZoomLevel: 40,
      maxBounds: this.bounds.pad(2),
      attributionControl: false,
      zoomControl: false,
      doubleClickZoom: false,
      boxZoom: false,
      fadeAnimation: false,
      trackResize: false,
    });
    const zoom = (label, text, step) => element("button", { ariaLabel: label, title: label, className: "icon-button step", onclick: () => this.map.setZoom(this.map.getZoom() + step) }, text);
    this.canvas.append(element("div", "float zoom", zoom("Zoom in", "+", 1), zoom("Zoom out", "−", -1), iconButton("whole", "Show all", () => this.showAll())));
    this.map.setView(view?.centre ?? this.bounds.getCenter(), view?.zoom ?? this.map.getMinZoom());
    this.#isPlaced = Boolean(view);
    this.resizing = new ResizeObserver(() => this.#place());
    this.resizing.observe(this.frame);
  }

  #place() {
    if (!this.frame.clientWidth) return; // its tab is hidden
    this.map.invalidateSize();
    if (!this.#isPlaced) this.showAll();
    this.#isPlaced = true;
  }

  get view() {
    return { centre: this.map.getCenter(), zoom: this.map.getZoom() };
  }

  showAll() {
    this.map.fitBounds(this.bounds, { padding: [12, 12], animate: false });
  }

  close() {
    this.resizing.disconnect();
    this.map._animatingZoom = false; // or Leaflet would finish a zoom on the removed map, and throw
    this.map.remove();
  }
}

export function opacitySlider(value, onchange) {
  const slider = element("input", { type: "range", min: 0, max: 1, step: 0.05, ariaLabel: "Opacity", title: "Opacity" });
  return Object.assign(slider, { value, oninput: () => onchange(Number(slider.value)) });
}

// Pictures on top of each other, to pan and zoom. A place is [-row, column].

import { addressOf, element } from "./dom.js";

export class Viewer {
  constructor() {
    this.node = element("div", { className: "viewer" });
    this.opacity = element("input", { type: "range", min: 0, max: 1, step: 0.05, value: 0.6 });
    this.opacity.oninput = () => this.top?.setOpacity(this.opacity.value);
  }

  // Once its node is on the page.
  open(height, width, picture) {
    this.bounds = L.latLngBounds([-height, 0], [0, width]);
    const options = { crs: L.CRS.Simple, minZoom: -10, maxZoom: 6, zoomSnap: 0, attributionControl: false, zoomControl: false };
    this.map = L.map(this.node, { ...options, doubleClickZoom: false }).fitBounds(this.bounds);
    L.control.zoom({ position: "bottomright" }).addTo(this.map);
    L.imageOverlay(addressOf(picture), this.bounds, { alt: "The input" }).addTo(this.map);
  }

  cover(picture) {
    this.top?.remove();
    this.top = L.imageOverlay(addressOf(picture), this.bounds, { opacity: this.opacity.value, alt: "The result" });
    this.top.addTo(this.map);
  }

  close() {
    this.map?.remove();
  }
}

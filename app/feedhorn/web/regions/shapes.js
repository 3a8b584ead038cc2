// Draws regions on the map, each in its class's colour with a white edge.

import { toLatLng } from "../ui/viewer.js";
import { isArea, isPoints, pathsOf } from "./geometry.js";
import { classOf } from "./regions.js";

const EDGE = 1.5; // in pixels of the screen, like the next
const THINNEST = 3;
const DOT = 9;

// A region as a group of Leaflet paths, for the map's present zoom. `style` overrides their options.
export function shapeOf({ geometry, properties: { radius = 0 } }, color, map, style) {
  const paths = pathsOf(geometry).map((path) => path.map(toLatLng));
  const edge = { color: "#fff", bubblingMouseEvents: false, ...style };
  if (isArea(geometry)) return L.featureGroup([L.polygon(paths, { weight: EDGE, fillColor: color, fillOpacity: 0.6, ...edge })]);
  const width = Math.max(2 * radius * 2 ** map.getZoom(), isPoints(geometry) && !radius ? DOT : THINNEST);
  const dot = (centre) => L.circleMarker(centre, { radius: width / 2, weight: EDGE, fillColor: color, fillOpacity: 1, ...edge });
  if (isPoints(geometry)) return L.featureGroup(paths.flat().map(dot));
  const casing = L.polyline(paths, { ...edge, weight: width + 2 * (edge.weight ?? EDGE) });
  return L.featureGroup([casing, L.polyline(paths, { ...edge, color, weight: width })]);
}

// Keeps a shape on the map for each region. `onclick` gets the region and Leaflet's event.
export class Shapes {
  #drawn = new Map(); // of each region, its shape and its colour
  #renderer = L.canvas({ tolerance: 3, padding: 0.3 });

  constructor(map, regions, onclick) {
    Object.assign(this, { map, regions, onclick });
    map.on("zoomend", () => this.draw((region) => region.properties.radius));
    this.draw();
  }

  // Draws what has changed, and again whatever `isStale` says.
  draw(isStale = () => false) {
    const colors = new Map(this.regions.classes.map(({ name, color }) => [name, color]));
    const present = new Set(this.regions.features);
    for (const [region, { shape, color }] of this.#drawn) {
      if (present.has(region) && color === colors.get(classOf(region)) && !isStale(region)) continue;
      shape.remove();
      this.#drawn.delete(region);
    }
    for (const region of present) {
      if (this.#drawn.has(region)) continue;
      const color = colors.get(classOf(region));
      const shape = shapeOf(region, color, this.map, { renderer: this.#renderer }).on("click", (event) => this.onclick(region, event));
      this.#drawn.set(region, { shape: shape.addTo(this.map), color });
    }
  }
}

// A stored scene's tiles as a Leaflet layer. They are fetched with the key, a few at a time, and dropped when they leave the view.

import { address, call } from "../service/requests.js";
import { element } from "../ui/dom.js";

const AT_ONCE = 4; // a browser has six connections, and saving and fitting must not wait for one

let running = 0;
const waiting = [];

async function inTurn(action) {
  if (running < AT_ONCE) running++;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    return await action();
  } finally {
    if (waiting.length) waiting.shift()();
    else running--;
  }
}

// The level whose tiles are shown at a zoom. A pixel of level L covers 2**L rows and columns.
export const levelAt = ({ levels }, zoom) => Math.min(Math.max(-Math.round(zoom), 0), levels - 1);

export class TileLayer extends L.GridLayer {
  #tiles = new Map(); // of each canvas, its `coords`, its `fetching` controller, and once it is there its `pixels`

  // `query` has the options of the tiles' route. `colors` gives red, green and blue for each grey level.
  constructor(scene, bounds, query = {}, colors = null) {
    super({ bounds, tileSize: scene.tile_size, minZoom: -Infinity, minNativeZoom: 1 - scene.levels, maxNativeZoom: 0, updateWhenZooming: false, updateWhenIdle: false });
    Object.assign(this, { scene, query, colors });
    this.on("tileunload tileabort", ({ tile }) => {
      this.#tiles.get(tile)?.fetching.abort();
      this.#tiles.delete(tile);
    });
  }

  createTile(coords, done) {
    const canvas = element("canvas", { width: this.scene.tile_size, height: this.scene.tile_size });
    const tile = { coords, fetching: new AbortController() };
    const finish = (error) => {
      canvas.complete = true; // Leaflet then keeps it on show while another level loads
      if (!tile.fetching.signal.aborted) done(error, canvas);
    };
    this.#tiles.set(canvas, tile);
    this.#draw(canvas, tile).then(() => finish(null), finish);
    return canvas;
  }

  // Resolves when no tile is under way, and rejects when one fails.
  loaded({ signal, report }) {
    const listeners = {};
    return new Promise((resolve, reject) => {
      const share = () => [...this.#tiles.values()].filter(({ pixels }) => pixels).length / this.#tiles.size;
      const check = () => (!this.#tiles.size || share() === 1 ? resolve() : report(null, share()));
      Object.assign(listeners, { tileload: check, tileunload: () => queueMicrotask(check), tileerror: ({ error }) => reject(error) });
      signal.addEventListener("abort", () => reject(signal.reason));
      this.on(listeners);
      check();
    }).finally(() => this.off(listeners));
  }

  // The red, green, blue and alpha that the service sent for a position, if its tile is there.
  pixelAt([column, row], zoom) {
    const [level, side] = [levelAt(this.scene, zoom), this.scene.tile_size];
    const [x, y] = [column, row].map((value) => Math.floor(value / 2 ** level));
    const holdsIt = ({ coords }) => coords.z === -level && coords.x === Math.floor(x / side) && coords.y === Math.floor(y / side);
    const start = 4 * ((y % side) * side + (x % side));
    return [...this.#tiles.values()].find(holdsIt)?.pixels?.subarray(start, start + 4);
  }

  async #draw(canvas, tile) {
    const { x, y, z } = tile.coords;
    const route = address(`v1/scenes/${this.scene.id}/tiles/${-z}/${x}/${y}`, this.query);
    const { blob } = await inTurn(() => call("GET", route, { signal: tile.fetching.signal, isQuiet: true }));
    const context = canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(await createImageBitmap(blob), 0, 0);
    const picture = context.getImageData(0, 0, canvas.width, canvas.height);
    tile.pixels = picture.data.slice();
    if (!this.colors) return;
    for (let at = 0; at < picture.data.length; at += 4) picture.data.set(this.colors[tile.pixels[at]], at);
    context.putImageData(picture, 0, 0);
  }
}

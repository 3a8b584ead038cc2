// The choice among the scenes that the service keeps, and the description of the open one.

import { getJson } from "../service/requests.js";
import { button, element, fill, note, select } from "../ui/dom.js";
import { count, size } from "../ui/format.js";

const [HOUR, DAY] = [36e5, 864e5];

export class Library {
  node = element("div", "stack");
  #scenes = [];
  #open = null;

  // `onopen` gets the id that the user chose.
  constructor(onopen, ondelete) {
    Object.assign(this, { onopen, ondelete });
  }

  async load(work) {
    this.#scenes = (await getJson("v1/scenes", work)).scenes;
    this.show(this.#open);
  }

  has(id) {
    return this.#scenes.some((scene) => scene.id === id);
  }

  // `open` is the open scene, or null.
  show(open) {
    this.#open = open;
    const choices = this.#scenes.map((scene) => [scene.id, this.#labelOf(scene)]);
    const choice = select(open ? choices : [["", "Open a stored scene"], ...choices], open?.id ?? "", (id) => id && this.onopen(id));
    fill(this.node, choices.length > 0 && Object.assign(choice, { ariaLabel: "Stored scene" }), open && this.#describe(open));
  }

  // Scenes of one name are told apart by when they were stored.
  #labelOf({ name, created }) {
    if (this.#scenes.filter((scene) => scene.name === name).length === 1) return name;
    return `${name} (${new Date(created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" })})`;
  }

  #describe({ height, width, content, dates, crs, expires }) {
    const day = (date) => element("time", {}, date.slice(0, 10));
    const period = dates.length > 0 && [`, on ${dates.length} dates from `, day(dates[0]), " to ", day(dates.at(-1))];
    const left = new Date(expires) - Date.now();
    const lifetime = left > 2 * DAY ? count(Math.round(left / DAY), "day") : left > 2 * HOUR ? count(Math.round(left / HOUR), "hour") : count(Math.round(left / 6e4), "minute");
    const system = crs?.length < 20 ? `, in ${crs}` : "";
    return [
      note(`${size(height, width)} pixels of ${content}`, period, `${system}.`),
      note(`Kept for ${lifetime} after its last use. `, Object.assign(button("Delete", this.ondelete, "link"), { ariaLabel: "Delete the scene" })),
    ];
  }
}

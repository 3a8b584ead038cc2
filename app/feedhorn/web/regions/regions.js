// A scene's labelled regions and their classes, with undo. It sends a "change" event after each edit.
// A region is a GeoJSON feature in the scene's pixels. Nothing here is ever changed in place, so a step of undo is cheap.

import { colorFor } from "./colors.js";

const UNDO_STEPS = 500;
const MAX_CLASSES = 255;

const comparable = (name) => name.normalize("NFKC").toLowerCase();
const keyOf = ({ properties, geometry }) => JSON.stringify([properties.class, properties.radius, geometry.type, geometry.coordinates]);

export const classOf = (region) => region.properties.class;
export const withClass = (region, name) => ({ ...region, properties: { ...region.properties, class: name } });

export class Regions extends EventTarget {
  #done = [];
  #undone = [];

  constructor({ classes, features }) {
    super();
    this.state = { classes, features };
  }

  get classes() {
    return this.state.classes;
  }

  get features() {
    return this.state.features;
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  // The classes that have a region.
  get usedClasses() {
    const names = new Set(this.features.map(classOf));
    return this.classes.filter(({ name }) => names.has(name));
  }

  findClass(name) {
    return this.classes.find((entry) => comparable(entry.name) === comparable(name));
  }

  add(region) {
    this.#edit({ features: [...this.features, region] });
  }

  replace(region, next) {
    this.#edit({ features: this.features.map((other) => (other === region ? next : other)) });
  }

  remove(region) {
    this.#edit({ features: this.features.filter((other) => other !== region) });
  }

  addClass(name) {
    if (this.classes.length === MAX_CLASSES) throw new Error(`A map has up to ${MAX_CLASSES} classes.`);
    this.#edit({ classes: [...this.classes, { name, color: colorFor(name, this.classes.map(({ color }) => color)) }] });
  }

  changeClass(entry, changes) {
    const next = { ...entry, ...changes };
    this.#edit({
      classes: this.classes.map((other) => (other === entry ? next : other)),
      features: this.features.map((region) => (classOf(region) === entry.name ? withClass(region, next.name) : region)),
    });
  }

  removeClass(entry) {
    this.#edit({ classes: this.classes.filter((other) => other !== entry), features: this.features.filter((region) => classOf(region) !== entry.name) });
  }

  // Adds the regions of `other` that are not here yet.
  include(other) {
    this.#edit(joined(this.state, other));
  }

  replaceAll({ classes, features }) {
    this.#edit({ classes, features });
  }

  // Makes the edits since `base` on top of `theirs`, which someone else made of it. Undo would remove their work, so it starts anew.
  rebase(base, theirs) {
    const [before, mine] = [base, this.state].map(({ features }) => new Set(features.map(keyOf)));
    const kept = theirs.features.filter((region) => mine.has(keyOf(region)) || !before.has(keyOf(region)));
    const added = this.features.filter((region) => !before.has(keyOf(region)));
    const isIn = ({ classes }, name) => classes.some((entry) => entry.name === name);
    const stays = (others, features) => ({ name }) => isIn(others, name) || !isIn(base, name) || features.some((region) => classOf(region) === name);
    [this.#done, this.#undone] = [[], []];
    this.#set(joined({ classes: theirs.classes.filter(stays(this.state, kept)), features: kept }, { classes: this.classes.filter(stays(theirs, added)), features: added }));
  }

  undo() {
    if (!this.canUndo) return;
    this.#undone.push(this.state);
    this.#set(this.#done.pop());
  }

  redo() {
    if (!this.canRedo) return;
    this.#done.push(this.state);
    this.#set(this.#undone.pop());
  }

  #edit(changes) {
    [this.#done, this.#undone] = [[...this.#done.slice(1 - UNDO_STEPS), this.state], []];
    this.#set({ ...this.state, ...changes });
  }

  #set(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}

// Classes of one name become one. A new class gives up a colour or a code that is taken.
function joined(first, second) {
  const [classes, names] = [[...first.classes], new Map()];
  for (const { name, color, code } of second.classes) {
    const same = classes.find((entry) => comparable(entry.name) === comparable(name));
    const [colors, codes] = ["color", "code"].map((key) => classes.map((entry) => entry[key]));
    if (!same) classes.push({ name, color: colors.includes(color) ? colorFor(name, colors) : color, code: codes.includes(code) ? undefined : code });
    names.set(name, same?.name ?? name);
  }
  const present = new Set(first.features.map(keyOf));
  const added = second.features.map((region) => withClass(region, names.get(classOf(region)))).filter((region) => !present.has(keyOf(region)));
  return { classes, features: [...first.features, ...added] };
}

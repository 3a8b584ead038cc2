// A table of classes to fill in, for reference labels that hold numbers in place of the model's names.

import { element, fill, named, note } from "../ui/dom.js";

const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

export class ClassTable {
  #inputs = new Map(); // of each class's name
  #rows = element("div", "codes");
  node = element("details", {}, element("summary", {}, "Table of classes"), note("If the labels hold numbers, give each class's number."), this.#rows);

  // What was typed for a class of the same name stays.
  show(classes) {
    const inputFor = (name) => this.#inputs.get(name) ?? element("input", { ariaLabel: `Number of ${name}`, autocomplete: "off" });
    this.#inputs = new Map(classes.map(({ name }) => [name, inputFor(name)]));
    fill(this.#rows, classes.map((entry) => element("label", {}, named(entry), this.#inputs.get(entry.name))));
  }

  // The table as a request's files, which are none while it is empty.
  get files() {
    const rows = [...this.#inputs].map(([name, { value }]) => [value.trim(), name]).filter(([code]) => code);
    const lines = [["id", "name"], ...rows].map((cells) => `${cells.map(quoted).join(",")}\n`);
    return rows.length ? [{ name: "The table of classes", blob: new Blob(lines), part: "classes" }] : [];
  }
}

// A tab that gives each file a class.

import { nameOf, stemOfAll } from "../files/names.js";
import { reworded } from "../options/wording.js";
import { FileTab } from "../ui/file-tab.js";
import { classify } from "./classifying.js";
import { Gallery } from "./gallery.js";

export class ClassesTab extends FileTab {
  #view = { order: "name" };
  #viewed = null; // the input that the filter was chosen for

  // `fixed` are options that every request has.
  constructor(task, fixed = {}) {
    super(task, `v1/${task}/classify`, "Classifying", Object.keys(fixed));
    this.fixed = fixed;
  }

  async compute({ input, model, options }, work) {
    return { items: await classify(this.route, input.files, { ...options, ...this.fixed, model }, work) };
  }

  // Returns the result's caption and its gallery. `extra` gives what else a file's card holds.
  gallery(result, extra) {
    const { input, items } = result;
    if (input !== this.#viewed) Object.assign(this.#view, { label: undefined, search: "" });
    this.#viewed = input;
    const errors = new Set(items.map((item) => item.result.error).filter(Boolean));
    this.form.mark([...errors].flatMap((error) => reworded(error).names).filter((name) => this.form.has(name)));
    return [this.caption(result, nameOf(input.files)), new Gallery(result, stemOfAll(input.files, this.task), this.#view, extra).node];
  }
}

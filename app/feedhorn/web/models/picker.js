// The choice of a task's model, with its description, its card, and a way to delete it.

import { confirm } from "../ui/dialogs.js";
import { button, element, fill, note, row } from "../ui/dom.js";
import { showCard } from "./card.js";
import { catalog } from "./catalog.js";

export class ModelPicker {
  #select = element("select", { ariaLabel: "Model" });
  #details = element("div", "stack");

  // `onchange` is called when the user chooses another model, or deletes the chosen one. `signal` ends its use.
  constructor(task, usual, notices, onchange, signal) {
    Object.assign(this, { task, usual, notices, onchange });
    this.node = element("section", {}, element("h2", {}, "Model"), this.#select, this.#details);
    this.#select.onchange = () => {
      this.#describe();
      onchange();
    };
    catalog.addEventListener("change", () => (this.value = this.value), { signal });
    this.value = usual;
  }

  get value() {
    return this.#select.value;
  }

  set value(name) {
    const chosen = catalog.get(name) ? name : this.usual;
    fill(this.#select, catalog.of(this.task).map((model) => element("option", { selected: model.name === chosen }, model.name)));
    this.#describe();
  }

  #describe() {
    const model = catalog.get(this.value);
    const remove = model.deletable && button("Delete the model", () => this.#delete(model.name), "link");
    fill(this.#details, note(model.description), row(button("Model card", () => showCard(model), "link"), remove));
  }

  async #delete(name) {
    if (!(await confirm(`Delete ${name}?`, "The model is removed from the service, for all its users. Scenes and regions stay.", "Delete"))) return;
    if ((await this.notices.run("delete", `Deleting ${name}`, () => catalog.remove(name))) === "done") this.onchange();
  }
}

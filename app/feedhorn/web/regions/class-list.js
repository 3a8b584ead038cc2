// The list of the regions' classes, to choose, add, rename, recolour and remove them.

import { ask } from "../ui/dialogs.js";
import { clipped, element, field, fill, iconButton, toggle } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { classOf } from "./regions.js";

const MAX_NAME_LENGTH = 100;

const nameIn = (input) => input.value.trim().replace(/\s+/g, " ");

export class ClassList {
  #list = element("ul", { className: "classes", ariaLabel: "Classes" });
  #name = element("input", { placeholder: "New class, such as water", ariaLabel: "New class", maxLength: MAX_NAME_LENGTH, autocomplete: "off" });
  #problem = element("p", { className: "problem", role: "alert" });

  // `onchoose` gets the name of the class to draw with.
  constructor(regions, onchoose) {
    Object.assign(this, { regions, onchoose });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#add(nameIn(this.#name));
    };
    this.node = element("div", "stack", this.#list, element("form", { className: "inline", onsubmit }, this.#name, element("button", {}, "Add")), this.#problem);
  }

  show(active) {
    const groups = Map.groupBy(this.regions.features, classOf);
    fill(this.#list, this.regions.classes.map((entry) => this.#row(entry, groups.get(entry.name)?.length ?? 0, entry === active)));
  }

  askForClass() {
    this.#problem.textContent = "Name a class first.";
    this.#name.focus();
  }

  #row(entry, amount, isActive) {
    const onchange = ({ target }) => this.regions.changeClass(entry, { color: target.value });
    const choose = toggle([clipped(entry.name), element("span", "note", number(amount))], isActive, () => this.onchoose(entry.name), "choose");
    return element(
      "li",
      {},
      element("input", { type: "color", value: entry.color, ariaLabel: `Colour of ${entry.name}`, onchange }),
      Object.assign(choose, { ariaLabel: `Draw ${entry.name}` }),
      iconButton("rename", `Rename ${entry.name}`, () => this.#rename(entry)),
      iconButton("remove", `Remove ${entry.name} and its regions`, () => this.regions.removeClass(entry)),
    );
  }

  #add(name) {
    if (!name) return this.askForClass();
    try {
      if (!this.regions.findClass(name)) this.regions.addClass(name);
    } catch (error) {
      this.#problem.textContent = error.message;
      return;
    }
    this.#name.value = this.#problem.textContent = "";
    this.#name.blur(); // so that the keyboard's shortcuts work
    this.onchoose(this.regions.findClass(name).name);
  }

  async #rename(entry) {
    const input = element("input", { value: entry.name, maxLength: MAX_NAME_LENGTH });
    const check = () => {
      if (!nameIn(input)) throw new Error("A class needs a name.");
      if ((this.regions.findClass(nameIn(input)) ?? entry) !== entry) throw new Error("Another class has that name.");
    };
    if (!(await ask("Rename the class", field("Name", input), "Rename", { check }))) return;
    this.regions.changeClass(entry, { name: nameIn(input) });
    this.onchoose(nameIn(input));
  }
}

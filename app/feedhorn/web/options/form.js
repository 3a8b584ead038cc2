// A control for each option of a route, made from its schema.

import { button, element, field, note, row, select } from "../ui/dom.js";
import { labelOf, optionsOf } from "./schema.js";

const YES_OR_NO = { true: "yes", false: "no" };

export class OptionsForm {
  #controls = new Map();
  #applied = null;
  #badge = element("span", "badge");
  #changed = note();

  // The controls are for the options in `only`, or for all but those in `without`.
  // With an `action`, they fold away under `title`, above a button of that name.
  constructor(route, { only, without = [], title = "Options", action, onsubmit }) {
    this.options = optionsOf(route).filter(({ name }) => (only ? only.includes(name) : !without.includes(name)));
    const fields = this.options.map((option) => {
      this.#controls.set(option.name, controlFor(option));
      return element("div", "option", field(labelOf(option.name), this.#controls.get(option.name)), note(option.description));
    });
    this.node = element("div", "options", fields);
    if (!action) return;
    this.submit = element("button", {}, action);
    const form = element("form", { noValidate: true }, this.node, element("div", "apply", this.#changed, row(this.submit, button("Reset", () => this.set({}), "link"))));
    form.oninput = () => this.#refresh();
    form.onsubmit = (event) => {
      event.preventDefault();
      onsubmit();
    };
    this.node = element("details", "fold", element("summary", {}, title, this.#badge), form);
  }

  // The options that are set, as text. Throws an error that names the first bad one.
  values() {
    this.mark([]);
    const bad = this.options.find((option) => !isValid(option, this.#controls.get(option.name)));
    if (bad) throw new Error(`Option '${bad.name}': ${ruleOf(bad)}. ${bad.description}`);
    return this.#typed();
  }

  set(values) {
    for (const { name, default: usual } of this.options) {
      const value = String(values[name] ?? "");
      this.#controls.get(name).value = value === String(usual) ? "" : value;
    }
    this.mark([]);
    this.#refresh();
  }

  // Tells the form which values the result on screen has, so that it can say when its own differ.
  applied(values) {
    this.#applied = values;
    this.#refresh();
  }

  get isChanged() {
    const textOf = (values, { name, default: usual }) => String(values[name] ?? usual ?? "");
    return Boolean(this.#applied) && this.options.some((option) => textOf(this.#typed(), option) !== textOf(this.#applied, option));
  }

  // Such as ["Scale db"].
  describe(values) {
    return Object.entries(values).map(([name, value]) => `${labelOf(name)} ${YES_OR_NO[value] ?? value}`);
  }

  has(name) {
    return this.#controls.has(name);
  }

  mark(names) {
    for (const [name, control] of this.#controls) control.ariaInvalid = names.includes(name) ? "true" : null;
    if (names.length) this.node.open = true;
  }

  focus(name) {
    this.node.open = true;
    this.#controls.get(name).focus();
    this.#controls.get(name).scrollIntoView({ block: "center" });
  }

  #typed() {
    return Object.fromEntries([...this.#controls].map(([name, { value }]) => [name, value.trim()]).filter(([, value]) => value));
  }

  #refresh() {
    const [differs, amount] = [this.isChanged, Object.keys(this.#typed()).length];
    this.#badge.textContent = differs ? "not applied" : amount ? `${amount} set` : "";
    this.#changed.textContent = differs ? "What is on screen was made with other options." : "";
    this.submit?.classList.toggle("primary", differs);
  }
}

// An empty control leaves its option to the service.
function controlFor({ type, enum: choices, default: usual }) {
  if (choices || type === "boolean") {
    const all = choices?.map((choice) => [String(choice), String(choice)]) ?? Object.entries(YES_OR_NO);
    const first = all.find(([value]) => value === String(usual))?.[1] ?? "automatic";
    return select([["", first], ...all.filter(([value]) => value !== String(usual))], "");
  }
  return element("input", { placeholder: usual ?? "automatic", autocomplete: "off", spellcheck: false });
}

function isValid({ type, pattern, minimum = -Infinity, maximum = Infinity }, control) {
  const text = control.value.trim();
  if (!text) return true;
  if (type !== "integer" && type !== "number") return !pattern || new RegExp(pattern).test(text);
  const isNumber = (type === "integer" ? /^[+-]?\d+$/ : /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i).test(text);
  return isNumber && minimum <= Number(text) && Number(text) <= maximum;
}

// In the words of the service's own refusals, which `reworded` turns into the page's.
function ruleOf({ type, minimum, maximum }) {
  if (type === "string") return "Input should be written as in the example";
  const write = (bound) => (bound < 1e6 ? String(bound) : bound.toExponential().replace("+", ""));
  const bounds = [minimum !== undefined && `from ${write(minimum)}`, maximum !== undefined && `up to ${write(maximum)}`];
  return ["Input should be", type === "integer" ? "a whole number" : "a number", ...bounds].filter(Boolean).join(" ");
}

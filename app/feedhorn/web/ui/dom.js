// Builds elements. Text from users and from the service only ever becomes text nodes.

import { icon } from "./icons.js";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// `properties` may be a class name alone. Children may be nested lists, and false, null and "" are left out.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), typeof properties === "string" ? { className: properties } : properties);
  node.append(...present(children));
  return node;
}

// Replaces a node's children. If that removes the control in focus, the new one of the same label takes over.
export function fill(node, ...children) {
  const labelOf = (control) => control.ariaLabel ?? control.textContent;
  const focused = node.contains(document.activeElement) && labelOf(document.activeElement);
  node.replaceChildren(...present(children));
  if (focused) [...node.querySelectorAll("button, input, select")].find((control) => labelOf(control) === focused)?.focus({ preventScroll: true });
}

export const button = (content, onclick, className = "") => element("button", { onclick, className, type: "button" }, content);
export const note = (...text) => element("p", "note", text);
export const row = (...children) => element("div", "row", children);
export const section = (title, ...children) => element("section", { ariaLabel: title }, element("h2", {}, title), children);
export const field = (label, control) => element("label", "field", element("span", {}, label), Object.assign(control, { ariaLabel: label }));

export const iconButton = (name, label, onclick) =>
  element("button", { onclick, className: "icon-button", type: "button", ariaLabel: label, title: label }, icon(name));

export function toggle(content, isPressed, onclick, className = "") {
  return Object.assign(button(content, onclick, className), { ariaPressed: String(isPressed) });
}

// Buttons of which one is pressed. Each choice is a value, its label, and if it cannot be chosen the reason.
export function segments(label, choices, value, onchange) {
  const segment = ([choice, text, obstacle]) =>
    Object.assign(toggle(text, choice === value, () => onchange(choice)), obstacle && { disabled: true, title: obstacle });
  return element("div", { className: "segments", role: "group", ariaLabel: label }, choices.map(segment));
}

// Each choice is a value and its label.
export function select(choices, value, onchange) {
  const options = choices.map(([choice, label]) => element("option", { value: choice, selected: choice === value }, label));
  return element("select", { onchange: ({ target }) => onchange?.(target.value) }, options);
}

export function table(header, rows) {
  const line = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, element("thead", {}, line("th", header)), element("tbody", {}, rows.map((cells) => line("td", cells))));
}

export function swatch(color) {
  const node = element("span", "swatch");
  node.style.backgroundColor = color;
  return node;
}

export const named = ({ name, color }) => element("span", "named", swatch(color), element("span", {}, breakable(name)));

// A long name such as flat_cone_cylinder wraps between its words, and not within them or before a unit.
export const breakable = (name) => name.replaceAll(" dB", "\u00a0dB").split(/(?<=[_/])/).map((word) => [word, element("wbr")]);

// A name on one line, which is cut short where it does not fit.
export const clipped = (text, className = "") => element("span", { className: `clipped ${className}`, title: text }, text);

export const caption = (title, details) => element("div", "caption", element("h2", {}, clipped(title)), note(details.join(" · ")));

export function emptyState(picture, title, text, ...actions) {
  return element("div", "empty", icon(picture), element("h2", {}, title), element("p", {}, text), row(actions));
}

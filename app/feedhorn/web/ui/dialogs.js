// Modal dialogs, which exist only while they are open.

import { reworded } from "../options/wording.js";
import { button, element, iconButton, row } from "./dom.js";

export function openDialog(title, className, ...content) {
  const heading = element("div", "heading", element("h2", {}, title), iconButton("close", "Close", () => dialog.close()));
  const dialog = element("dialog", { className, ariaLabel: title }, heading, element("div", "content", content));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("form :is(input:not([hidden]), select, button)")?.focus();
  return dialog;
}

// Resolves to whether the user chose `action`. `check` may throw an error, which is shown and keeps the dialog open.
// `problem` is an error to show from the start.
export function ask(title, content, action, { check, problem, isDestructive } = {}) {
  const message = element("p", { className: "problem", role: "alert" }, problem && reworded(problem.message).text);
  const onsubmit = (event) => {
    event.preventDefault();
    try {
      check?.();
      dialog.close("yes");
    } catch (error) {
      message.textContent = reworded(error.message).text;
    }
  };
  const buttons = row(button("Cancel", () => dialog.close()), element("button", isDestructive ? "danger" : "primary", action));
  const dialog = openDialog(title, "question", element("form", { onsubmit, noValidate: true }, content, message, buttons));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

export const confirm = (title, text, action) => ask(title, element("p", {}, text), action, { isDestructive: true });

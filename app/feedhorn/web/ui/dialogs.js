// Modal dialogs, which exist only while they are open.

import { button, element, iconButton, row } from "./dom.js";

export function openDialog(title, className, ...content) {
  const heading = element("div", "heading", element("h2", {}, title), iconButton("close", "Close", () => dialog.close()));
  const dialog = element("dialog", { className, ariaLabel: title }, heading, element("div", "content", content));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input:not([hidden])")?.focus();
  return dialog;
}

// Resolves to whether the user chose `action`. `check` may throw an error, which is shown and keeps the dialog open.
export function ask(title, content, action, { check, isDestructive } = {}) {
  const problem = element("p", { className: "problem", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    try {
      check?.();
      dialog.close("yes");
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  const buttons = row(button("Cancel", () => dialog.close()), element("button", isDestructive ? "danger" : "primary", action));
  const dialog = openDialog(title, "question", element("form", { onsubmit, noValidate: true }, content, problem, buttons));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

export const confirm = (title, text, action) => ask(title, element("p", {}, text), action, { isDestructive: true });

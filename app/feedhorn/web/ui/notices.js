// A tab's progress, errors and warnings. They float above the page, so scrolling never hides them.

import { reworded } from "../options/wording.js";
import { button, element, iconButton } from "./dom.js";
import { icon } from "./icons.js";

// Each notice and each piece of work has a topic, such as "fit". A topic has one notice and one piece of work at a time.
export class Notices {
  #notices = new Map();
  #running = new Map();

  constructor(node = element("div", "notices")) {
    this.node = node;
  }

  // `kind` is "error", "warning" or "info". Each action is a label and a function.
  show(topic, kind, text, ...actions) {
    const act = ([label, action]) => button(label, () => (this.clear(topic), action()));
    const role = kind === "info" ? "status" : "alert";
    const content = [kind !== "info" && icon("warning"), element("div", "message", element("p", {}, text), actions.filter(Boolean).map(act))];
    this.#put(topic, element("div", { className: `notice ${kind}`, role }, content, iconButton("close", "Dismiss", () => this.clear(topic))));
  }

  // Shows an error. Where it names options of `form`, it speaks of their controls and leads to them.
  // Otherwise it offers the action that `remedy` gives for the error. `about` is a sentence to add.
  fail(topic, error, { form, about, remedy } = {}) {
    const { text, names } = reworded(error.message);
    const own = names.filter((name) => form?.has(name));
    form?.mark(own);
    const action = own.length ? ["Show the option", () => form.focus(own[0])] : remedy?.(error);
    this.show(topic, "error", about ? `${text} ${about}` : text, action);
  }

  clear(topic) {
    this.#notices.get(topic)?.remove();
    this.#notices.delete(topic);
  }

  // Runs `action` in place of the topic's earlier work, and resolves to "done", "failed", "cancelled" or "replaced".
  // The action gets a `signal` that tells it to stop, and can `report` its stage and the share that is done.
  async run(topic, stage, action, errorSettings) {
    this.cancel(topic);
    const controller = new AbortController();
    const { signal } = controller;
    const [text, bar] = [element("p", {}, stage), element("progress", { ariaLabel: "Progress" })];
    const report = (next, share) => {
      text.textContent = next ?? stage;
      if (share === undefined) bar.removeAttribute("value");
      else bar.value = share;
    };
    this.#running.set(topic, controller);
    this.#put(topic, element("div", { className: "notice working", role: "status" }, text, bar, button("Cancel", () => controller.abort())));
    let failure = null;
    try {
      await action({ signal, report });
    } catch (error) {
      failure = error;
    }
    if (this.#running.get(topic) !== controller) return "replaced";
    this.#running.delete(topic);
    this.clear(topic);
    if (!failure) return "done";
    if (signal.aborted) return "cancelled";
    this.fail(topic, failure, errorSettings);
    return "failed";
  }

  cancel(topic) {
    this.#running.get(topic)?.abort();
  }

  // Stops all work, and removes every notice.
  close() {
    for (const controller of this.#running.values()) controller.abort();
    this.#running.clear();
    for (const notice of this.#notices.values()) notice.remove();
    this.node = element("div"); // what still comes is not shown
  }

  isRunning(topic) {
    return this.#running.has(topic);
  }

  #put(topic, notice) {
    this.clear(topic);
    this.#notices.set(topic, notice);
    this.node.append(notice);
  }
}

// What every tab has: a panel of settings, a stage and a panel for the result, notices, and a way to take files.

import { filePicker } from "../files/picking.js";
import { button, element, emptyState, fill, row } from "./dom.js";
import { Notices } from "./notices.js";

// A subclass defines `take(files)` and `trySample()`.
export class Tab {
  notices = new Notices();
  settings = element("div", "panel settings");
  stage = element("div", "stage");
  results = element("div", "panel results");

  constructor(task) {
    this.task = task;
    this.pickers = [{ multiple: true, name: "files" }, { webkitdirectory: true, name: "folder" }].map((kind) =>
      filePicker(kind, (files) => this.receive(files)),
    );
    this.node = element("div", { className: "tab", id: `${task}-tab` }, this.settings, this.stage, this.results, this.notices.node, this.pickers);
  }

  // Called whenever the tab comes to the front.
  shown() {}

  // `pending` is a list of files, or a promise of one.
  async receive(pending) {
    this.notices.clear("files");
    let files;
    try {
      files = await pending;
    } catch {
      return this.notices.show("files", "error", "The browser could not read what was dropped. Choose the files with the button.");
    }
    if (files.length) this.take(files);
    else this.notices.show("files", "error", "That holds no file.");
  }

  inputButtons() {
    const [files, folder] = this.pickers.map((picker) => () => picker.click());
    return row(button("Choose files", files), button("Choose a folder", folder));
  }

  welcome(picture, title, text) {
    const actions = [button("Choose files", () => this.pickers[0].click(), "primary"), button("Try a simulated sample", () => this.trySample())];
    fill(this.stage, emptyState(picture, title, text, actions));
  }
}

// A dialog that asks for a request's options, and maybe its files. It keeps both, and opens again when the request fails.

import { nameOf } from "../files/names.js";
import { filePicker } from "../files/picking.js";
import { ask } from "../ui/dialogs.js";
import { button, clipped, element, fill, row } from "../ui/dom.js";
import { OptionsForm } from "./form.js";
import { reworded } from "./wording.js";

export class RequestDialog {
  files = [];

  // `only` lists the options of `route` to ask for. With `fileLabel`, the dialog asks for files too.
  constructor(route, { title, text, action, only, fileLabel, extra }) {
    Object.assign(this, { title, text, action, fileLabel, extra, form: new OptionsForm(route, { only }) });
  }

  // `send` gets the options and a piece of work. `problem` is an error to start with.
  async run(notices, stage, send, problem) {
    const options = await this.#ask(problem);
    if (options) await this.send(notices, stage, send, options);
  }

  // Sends without asking first.
  async send(notices, stage, send, options = {}) {
    const reopen = (error) => ["Change it", () => this.run(notices, stage, send, error)];
    await notices.run(this.title, stage, (work) => send(options, work), { remedy: reopen });
  }

  async #ask(problem) {
    let options;
    const check = () => {
      if (this.fileLabel && !this.files.length) throw new Error("Choose a file first.");
      options = this.form.values();
    };
    this.form.mark(problem ? reworded(problem.message).names : []);
    const content = [element("p", {}, this.text), this.fileLabel && this.#chooser(), this.extra, this.form.node];
    return (await ask(this.title, content, this.action, { check, problem })) && options;
  }

  #chooser() {
    const name = element("span", "note clipped");
    const take = (files) => {
      if (files.length) this.files = files;
      fill(name, this.files.length > 0 && clipped(nameOf(this.files)));
    };
    const picker = filePicker({ multiple: true }, take);
    take([]);
    return row(button(this.fileLabel, () => picker.click()), name, picker);
  }
}

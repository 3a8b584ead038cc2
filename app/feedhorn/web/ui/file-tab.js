// A tab that sends files to one route, with a model and options: chips, echoes and ISAR.

import { nameOf, withoutNotes } from "../files/names.js";
import { catalog } from "../models/catalog.js";
import { ModelPicker } from "../models/picker.js";
import { OptionsForm } from "../options/form.js";
import { defaultOf } from "../options/schema.js";
import { button, caption, clipped, element, fill, note, section } from "./dom.js";
import { count } from "./format.js";
import { Tab } from "./tab.js";

// A subclass defines `compute(request, work)`, which resolves to a result, and `display(result)`.
// A result holds the files, model and options that it was made from, and is replaced only by a finished one.
export class FileTab extends Tab {
  input = null; // the files chosen last, which may have no result yet
  result = null;
  #inputNote = element("div", "stack");

  constructor(task, route, stage, ownOptions) {
    super(task);
    Object.assign(this, { route, stageName: stage });
    this.models = new ModelPicker(task, defaultOf(route, "model"), this.notices, () => this.run());
    this.form = new OptionsForm(route, { without: ["model", "format", ...ownOptions], action: "Run again", onsubmit: () => this.run() });
    const sample = button("Use the model's simulated sample", () => this.trySample(), "link");
    fill(this.settings, section("Input", this.inputButtons(), sample, this.#inputNote), this.models.node, this.form.node);
    this.#showInput();
  }

  take(all) {
    const files = withoutNotes(all);
    if (!files.length) return this.notices.show("files", "error", "That folder holds only notes, such as text files and tables.");
    this.input = { files, passedOver: all.length - files.length };
    this.run();
  }

  async trySample() {
    const fetch = async (work) => (this.input = { files: [await catalog.sample(this.models.value, work)], isSample: true });
    if ((await this.notices.run("run", "Fetching the sample", fetch)) === "done") this.run();
  }

  async run() {
    this.#showInput();
    if (!this.input) return;
    const [before, model] = [this.result, this.models.value];
    const action = async (work) => {
      const request = { input: this.input, model, description: catalog.get(model), options: this.form.values() };
      const result = { ...request, ...(await this.compute(request, work)) };
      work.signal.throwIfAborted();
      this.#show(result);
    };
    const about = before ? "The earlier result stays on screen." : "";
    const outcome = await this.notices.run("run", this.stageName, action, { form: this.form, about });
    if (outcome === "replaced" || !before) return;
    if (outcome === "cancelled") this.input = before.input;
    if (outcome !== "done") this.models.value = before.model;
    else if (before.input.files !== this.input.files && !before.input.isSample) this.#offerReturn(before);
    this.#showInput();
  }

  #offerReturn(before) {
    const bringBack = () => {
      this.notices.cancel("run");
      this.input = before.input;
      this.models.value = before.model;
      this.form.set(before.options);
      this.#show(before);
    };
    this.notices.show("earlier", "info", `This replaced the results for ${nameOf(before.input.files)}.`, ["Bring them back", bringBack]);
  }

  #show(result) {
    this.notices.clear("earlier");
    this.result = result;
    this.form.applied(result.options);
    this.#showInput();
    this.display(result);
    this.stage.scrollTop = 0;
    this.stage.scrollIntoView({ block: "nearest" }); // on a narrow screen it may lie below the settings
  }

  #showInput() {
    const { input } = this;
    this.form.submit.disabled = !input;
    const passedOver = input?.passedOver > 0 && note(`Left out: ${count(input.passedOver, "note")}, such as text files and tables.`);
    fill(this.#inputNote, input ? [this.describeInput(input), passedOver] : note("Or drop files anywhere on this page."));
  }

  describeInput({ files }) {
    return clipped(nameOf(files));
  }

  // Names what a result was made from.
  caption({ model, options }, name) {
    return caption(name, [`Model ${model}`, ...this.form.describe(options)]);
  }
}

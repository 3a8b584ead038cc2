// Fits a model to the scene's regions, at the press of a button or after each change.

import { stemOf } from "../files/names.js";
import { catalog } from "../models/catalog.js";
import { optionsOf } from "../options/schema.js";
import { againAfter, post } from "../service/requests.js";
import { confirm } from "../ui/dialogs.js";
import { button, element, field, fill, note, section } from "../ui/dom.js";
import { count } from "../ui/format.js";

const FIT = "v1/polsar/fit";

export class Fitting {
  #name = element("input", { autocomplete: "off", spellcheck: false });
  #isLive = element("input", { type: "checkbox", checked: localStorage.refits !== "no" });
  #button = button("Fit", () => this.#askAndFit(), "primary");
  #state = element("div", { className: "stack", role: "status" });
  #isDue = false; // the user has changed the regions since the last fit began

  // After each fit, `onfit` gets the model's name and whether the fit is known to have succeeded.
  constructor(scene, storage, notices, onfit, signal) {
    Object.assign(this, { scene, storage, notices, onfit, regions: storage.regions });
    this.#name.value = this.name = storage.model ?? freeName(scene.name);
    this.#name.onkeydown = ({ key }) => key === "Enter" && this.#button.click();
    this.#isLive.onchange = () => {
      localStorage.refits = this.#isLive.checked ? "yes" : "no";
      this.#fitIfLive();
    };
    const live = element("label", "check", this.#isLive, "Fit again after each change");
    this.node = section("Your model", element("div", "inline", field("Model name", this.#name), this.#button), live, this.#state);
    this.regions.addEventListener("change", () => {
      this.#isDue = true;
      this.#show();
    });
    storage.addEventListener("change", () => this.#afterSave(), { signal });
    catalog.addEventListener("change", () => this.#show(), { signal });
    this.#show();
  }

  get #canFit() {
    return this.regions.usedClasses.length > 1;
  }

  // The model of that name, if it was fitted on this scene.
  #ownModel(name) {
    const model = catalog.get(name);
    return model?.training.parameters.scene === this.scene.id ? model : null;
  }

  get #isCurrent() {
    return this.storage.isSaved && this.#ownModel(this.name)?.training.parameters.regions === this.storage.revision;
  }

  #afterSave() {
    if (this.#isDue && this.storage.isSaved) {
      this.#isDue = false;
      this.#fitIfLive();
    }
    this.#show();
  }

  // A name that was typed counts from the next fit, whether or not the button was pressed.
  #fitIfLive() {
    if (!this.#isLive.checked || !this.#canFit || this.#isCurrent) return;
    if (this.#name.value.trim() === this.name) this.#fit();
    else this.#askAndFit();
  }

  async #askAndFit() {
    const name = this.#name.value.trim();
    const isValid = new RegExp(optionsOf(FIT).find((option) => option.name === "name").pattern).test(name);
    const other = !this.#ownModel(name) && catalog.get(name);
    this.#name.ariaInvalid = !isValid || (other && !other.deletable) ? "true" : null;
    if (!isValid) return this.notices.show("fit", "error", "A model's name has up to 100 plain letters, digits, dots, hyphens and underscores, and starts with a letter or a digit.");
    if (other && !other.deletable) return this.notices.show("fit", "error", `${name} is a model that you cannot replace. Choose another name.`);
    if (other && !(await confirm(`Replace ${name}?`, `The service has a model of that name, which was not fitted on this scene: ${other.description}`, "Replace"))) return;
    this.name = name;
    this.#fit(Boolean(other));
  }

  async #fit(replacesAnother = false) {
    const { name, scene, storage } = this;
    const fit = async (work) => {
      storage.model = name;
      const regions = await storage.savedRevision();
      if ((await catalog.refresh(name, work)) && !this.#ownModel(name) && !replacesAnother) {
        throw new Error(`The model ${name} was not fitted on this scene. Press Fit to replace it, or choose another name.`);
      }
      const description = `Fitted to ${count(this.regions.features.length, "region")} on ${scene.name}`;
      const options = { scene: scene.id, regions, name, description, simulated: scene.simulated, overwrite: Boolean(catalog.get(name)) };
      catalog.put(await (await post(FIT, [], options, work)).json());
    };
    const outcome = await this.notices.run("fit", `Fitting ${name}`, (work) => againAfter(409, () => fit(work)).catch((error) => this.#unlessOvertaken(error)));
    if (outcome === "replaced") return;
    this.#show();
    this.onfit(name, outcome === "done");
  }

  // A fit is refused once its regions have changed: here, and then another fit follows, or elsewhere.
  async #unlessOvertaken(error) {
    if (error.status !== 412) throw error;
    await this.storage.save();
    await this.storage.refresh();
    throw new Error("The regions changed during the fit. Fit again.");
  }

  #show() {
    const model = this.#ownModel(this.name);
    this.#button.disabled = !this.#canFit;
    if (!model) return fill(this.#state, !this.#canFit && note("It needs regions of two classes or more."));
    const isComing = this.notices.isRunning("fit") || (this.#isDue && this.#isLive.checked && this.#canFit && !this.storage.error);
    fill(this.#state, !this.#isCurrent && !isComing && element("p", "callout warning", `The regions have changed since ${model.name} was fitted.`));
  }
}

// A name like the scene's that no model has.
function freeName(sceneName) {
  const stem = stemOf(sceneName).normalize("NFKD").replace(/\p{M}/gu, "").replace(/[^A-Za-z0-9]+/g, "-").slice(0, 24).replace(/-$/, "");
  const first = `my-${stem || "model"}`.replace("--", "-").toLowerCase();
  let name = first;
  for (let number = 2; catalog.get(name); number++) name = `${first}-${number}`;
  return name;
}

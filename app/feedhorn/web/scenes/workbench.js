// One open scene: its map, its regions, the model that is fitted to them, and what can be downloaded.

import { catalog } from "../models/catalog.js";
import { ModelPicker } from "../models/picker.js";
import { OptionsForm } from "../options/form.js";
import { defaultOf } from "../options/schema.js";
import { Editor } from "../regions/editor.js";
import { RegionsPanel } from "../regions/panel.js";
import { againAfter } from "../service/requests.js";
import { button, element, fill, note, row, section } from "../ui/dom.js";
import { Notices } from "../ui/notices.js";
import { Viewer } from "../ui/viewer.js";
import { Downloads } from "./downloads.js";
import { Fitting } from "./fitting.js";
import { legendOf, trustIn } from "./legend.js";
import { MapView } from "./map-view.js";
import { isUnfamiliar, resultOf } from "./result.js";

const CLASSIFY = "v1/polsar/classify";
const CLUSTERS = "clusters"; // the one model that has options

export class Workbench {
  #closing = new AbortController();
  #summary = element("div", "part");
  #warnedOf = null; // the model that the user was told not to trust

  // `places` has the nodes to fill: `stage`, `settings` and `results`. Downloads use `lastingNotices`, and so outlast the workbench.
  constructor(scene, storage, places, lastingNotices) {
    const [{ signal }, notices] = [this.#closing, new Notices(lastingNotices.node)];
    const kept = JSON.parse(sessionStorage.getItem(`view ${scene.id}`)) ?? {};
    Object.assign(this, { scene, storage, notices, viewer: new Viewer(scene.height, scene.width, kept.view) });
    fill(places.stage, this.viewer.node);
    this.view = new MapView(scene, this.viewer, { onlayer: (layer) => this.#showModel(layer), onerror: (error) => this.#onTileError(error) });
    this.panel = new RegionsPanel(scene, storage, new Editor(this.viewer, storage.regions, signal).list, notices);
    this.downloads = new Downloads(lastingNotices, (error) => this.#onDownloadError(error));
    this.models = new ModelPicker("polsar", defaultOf(CLASSIFY, "model"), notices, () => this.#showModel(), signal);
    this.form = new OptionsForm(CLASSIFY, { only: ["clusters"], action: "Map again", onsubmit: () => this.#showModel() });
    const fitting = new Fitting(scene, storage, notices, (name, isDone) => this.#afterFit(name, isDone), signal);
    fill(places.settings, this.panel.node, fitting.node);
    fill(places.results, this.models.node, this.form.node, this.#summary);
    this.viewer.map.on("moveend", () => this.#keepView());
    this.models.value = kept.model ?? storage.model;
    this.form.set(kept.options ?? {});
    this.#showModel(kept.layer);
  }

  close() {
    this.#closing.abort();
    this.notices.close();
    this.viewer.close();
  }

  // `layer` is the one to show, if the model has it.
  async #showModel(layer = this.view.layer) {
    const model = this.models.value;
    this.form.node.hidden = model !== CLUSTERS;
    const show = async (work) => this.view.show(await resultOf(this.scene, model, model === CLUSTERS ? this.form.values() : {}, work), layer, work);
    const about = this.view.result && `The map of ${this.view.result.model} stays on screen.`;
    const outcome = await this.notices.run("map", `Mapping with ${model}`, (work) => againAfter(412, () => show(work)), { form: this.form, about });
    if (outcome !== "replaced") this.#describe();
  }

  // However the last work ended, the panels describe the result that is on show.
  #describe() {
    if (this.view.result && !catalog.get(this.view.result.model)) this.view.clear();
    const { result, layer } = this.view;
    this.#warn(result);
    this.notices.clear("outdated");
    if (!result) return fill(this.#summary, section("Legend", note("There is no map yet."), row(button("Make the map", () => this.#showModel()))));
    this.models.value = result.model;
    this.form.node.hidden = result.model !== CLUSTERS;
    this.form.applied(result.options);
    const { accuracy } = result.description;
    fill(this.#summary, legendOf(result, layer), accuracy && section("Accuracy", note(accuracy.summary)), this.downloads.sectionFor(result, layer));
    this.#showAge(result);
    this.#keepView();
  }

  // The map of a new fit may have been cancelled, or have failed.
  #showAge({ model, description }) {
    if (catalog.get(model).version === description.version) return;
    this.view.markOutdated();
    this.notices.show("outdated", "warning", `This map is from an earlier fit of ${model}.`, ["Show the new map", () => this.#showModel()]);
  }

  // The bar and the legend always warn. The notice comes once for a model, and never for the one being drawn.
  #warn(result) {
    const model = result && isUnfamiliar(result) && result.model !== this.storage.model ? result.model : null;
    if (!model) this.notices.clear("trust");
    else if (model !== this.#warnedOf) this.notices.show("trust", "warning", trustIn(result));
    this.#warnedOf = model;
  }

  // A fit that was cancelled may have ended all the same, and replaced the model on show.
  #afterFit(name, isDone) {
    if (isDone) {
      this.models.value = name;
      this.#showModel();
    } else if (this.view.result?.model === name) {
      this.#catchUp();
    }
  }

  // Shows the present version of the model, if it is no longer the one on show. Resolves to whether it had changed.
  async #catchUp() {
    const { result } = this.view;
    const now = await catalog.refresh(result.model).catch(() => result.description);
    const hasChanged = now?.version !== result.description.version;
    if (hasChanged && this.view.result === result && !this.notices.isRunning("map") && !this.#closing.signal.aborted) this.#showModel();
    return hasChanged;
  }

  async #onTileError(error) {
    if (error.status === 412 && (this.notices.isRunning("fit") || this.notices.isRunning("map"))) return; // a new map is on its way
    if ([404, 412].includes(error.status) && this.view.result && (await this.#catchUp())) return;
    const retry = () => catalog.load().then(() => this.view.redraw(), (next) => this.#onTileError(next)); // it asks for the key if need be
    this.notices.fail("tiles", error, { about: "Parts of the map are missing.", remedy: () => ["Try again", retry] });
  }

  #onDownloadError(error) {
    if (error.status !== 412) return null;
    if (this.view.result) this.#catchUp();
    return new Error("The model has been fitted again since that map was drawn, so nothing was written. Download the new map.");
  }

  #keepView() {
    const { result, layer } = this.view;
    sessionStorage.setItem(`view ${this.scene.id}`, JSON.stringify({ view: this.viewer.view, model: result?.model, options: result?.options, layer }));
  }
}

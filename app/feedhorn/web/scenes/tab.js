// The tab for scenes. It stores a dropped scene on the service, and keeps one open, whose id is in the page's address.

import { isZip, nameOf } from "../files/names.js";
import { membersOf } from "../files/zip.js";
import { catalog } from "../models/catalog.js";
import { OptionsForm } from "../options/form.js";
import { RegionStorage } from "../regions/storage.js";
import { call, getJson, post } from "../service/requests.js";
import { confirm } from "../ui/dialogs.js";
import { element, fill, section } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { Tab } from "../ui/tab.js";
import { carried } from "./carrying.js";
import { Library } from "./library.js";
import { Workbench } from "./workbench.js";

const SCENES = "v1/scenes";
const SAMPLE_MODEL = "msr-unet-flevoland";
const VECTOR = /\.(geojson|gpkg|json|shp)$/i;
const BESIDE_A_VECTOR = /\.(cpg|csv|dbf|prj|qix|qmd|qml|sb[nx]|shx|xml)$/i;

export class ScenesTab extends Tab {
  #workbench = null;
  #controls = element("div", "part");
  #library = new Library((id) => (location.hash = `polsar/${id}`), () => this.#delete());
  #upload = null; // the last one: its `files`, and the `scene` that they gave, if any

  constructor() {
    super("polsar");
    this.form = new OptionsForm(SCENES, { without: ["name", "simulated", "scene", "path", "url"], title: "Reading options", action: "Read again", onsubmit: () => this.#readAgain() });
    fill(this.settings, section("Scene", this.#library.node, this.inputButtons()), this.form.node, this.#controls);
    addEventListener("beforeunload", (event) => this.#workbench?.storage.isSaved === false && event.preventDefault());
  }

  get #scene() {
    return this.#workbench?.scene ?? null;
  }

  // Opens the scene that the address names, or else the one that was open last.
  async shown() {
    const id = location.hash.split("/")[1];
    if (this.#scene && (!id || id === this.#scene.id)) return this.#showAddress();
    await this.notices.run("open", "Opening", async (work) => {
      await this.#library.load(work);
      const wanted = id ?? (this.#library.has(localStorage.lastScene) && localStorage.lastScene);
      if (wanted) await this.#open(await getJson(`${SCENES}/${encodeURIComponent(wanted)}`, work), work);
    });
    if (this.notices.isRunning("open")) return;
    if (!this.#scene) this.#welcome();
    this.#showAddress();
  }

  // A vector file holds regions for the open scene. Anything else is a new scene.
  async take(files) {
    if (!(await isVectorLayer(files))) return this.#store(files);
    if (this.#workbench) this.#workbench.panel.load(files);
    else this.notices.show("files", "error", `${nameOf(files)} holds regions. Open their scene first.`);
  }

  trySample() {
    this.notices.run("store", "Fetching the sample", async (work) => {
      const files = [await catalog.sample(SAMPLE_MODEL, work)];
      this.form.set({});
      this.#store(files, { name: "simulated fields", simulated: true });
    });
  }

  #readAgain() {
    const upload = this.#upload;
    if (upload) return this.#store(upload.files, upload.fixed, upload.scene ?? upload.earlier);
    const choose = ([files, folder]) => [["Choose files", () => files.click()], ["Choose a folder", () => folder.click()]];
    this.notices.show("files", "info", "Choose the scene's files, and they are read with these options.", ...choose(this.pickers));
  }

  // `fixed` are options beside the form's. `earlier` is the scene that these files gave with other options.
  async #store(files, fixed = {}, earlier = null) {
    const upload = (this.#upload = { files, fixed, earlier });
    // The options that the open scene was read with say nothing about new files.
    if (!earlier && this.#scene && !this.form.isChanged) this.form.set({});
    const store = async (work) => {
      const scene = await (await post(SCENES, files, { ...this.form.values(), ...fixed }, work)).json();
      const before = this.#workbench;
      upload.scene = scene;
      await this.#library.load(work);
      if (!(await this.#open(scene, work))) return;
      history.pushState(null, "", this.node.hidden ? location.hash : `#polsar/${scene.id}`);
      if (before?.storage.regions.features.length) this.#offerRegions(before, before.scene.id === earlier?.id);
    };
    const about = this.#scene && `${this.#scene.name} stays open.`;
    await this.notices.run("store", `Reading ${fixed.name ?? nameOf(files)}`, store, { form: this.form, about });
  }

  // The regions of the scene that was open stay with it. They are copied if this is that scene, read again.
  #offerRegions({ scene, storage }, isSame) {
    const regions = carried(storage.regions.state, scene, this.#scene);
    const copy = () => this.#workbench.storage.regions.include(regions);
    if (isSame && regions) return copy();
    const mayFit = regions && (scene.name === this.#scene.name || scene.crs);
    const back = ["Go back to it", () => (location.hash = `polsar/${scene.id}`)];
    this.notices.show("earlier", "info", `${scene.name} is kept, with its ${count(storage.regions.features.length, "region")}.`, back, mayFit && ["Copy them here", copy]);
    this.#workbench.storage.regions.addEventListener("change", () => this.notices.clear("earlier"), { once: true });
  }

  // Resolves to whether it opened. It does not if the user would rather keep regions that could not be saved.
  async #open(scene, work) {
    const storage = await RegionStorage.open(scene, work);
    await this.#workbench?.storage.save();
    if (this.#workbench?.storage.error && !(await confirm("Leave this scene?", "Your last changes to its regions could not be saved, and would be lost.", "Leave"))) return false;
    work.signal.throwIfAborted();
    this.#workbench?.close();
    this.#workbench = new Workbench(scene, storage, { stage: this.stage, settings: this.#controls, results: this.results }, this.notices);
    this.notices.clear("earlier");
    if (this.#upload?.scene?.id !== scene.id) this.#upload = null;
    localStorage.lastScene = scene.id;
    this.#library.show(scene);
    this.form.set(scene.options);
    this.form.applied(scene.options);
    this.form.node.open = false;
    return true;
  }

  #close() {
    this.#workbench?.close();
    this.#workbench = this.#upload = null;
    this.notices.clear("earlier");
    this.#library.show(null);
    this.form.set({});
    this.form.applied(null);
    fill(this.#controls);
    fill(this.results);
    this.#welcome();
  }

  #welcome() {
    this.welcome("scene", "Map a SAR scene", "Drop a scene here: GeoTIFFs of its channels or dates, a PolSARpro folder, a zip, .npy, .mat, or a SNAP, UAVSAR or NISAR product.");
  }

  async #delete() {
    const { scene, storage } = this.#workbench;
    const loss = `It is removed from the service with its ${count(storage.regions.features.length, "region")}. Fitted models stay.`;
    if (!(await confirm(`Delete ${scene.name}?`, loss, "Delete"))) return;
    await this.notices.run("delete", `Deleting ${scene.name}`, async () => {
      await call("DELETE", `${SCENES}/${scene.id}`);
      this.#close();
      this.#showAddress();
      await this.#library.load();
    });
  }

  #showAddress() {
    this.#library.show(this.#scene);
    if (!this.node.hidden) history.replaceState(null, "", this.#scene ? `#polsar/${this.#scene.id}` : "#polsar");
  }
}

async function isVectorLayer(files) {
  const members = files.length === 1 && isZip(files[0]) ? await membersOf(files[0]).catch(() => files) : files;
  const names = members.map(({ name }) => name).filter((name) => !name.includes("__MACOSX"));
  return names.some((name) => VECTOR.test(name)) && names.every((name) => VECTOR.test(name) || BESIDE_A_VECTOR.test(name));
}

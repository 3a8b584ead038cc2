// Keeps a scene's regions on the service. It sends a "change" event whenever what is saved changes, or a save fails.

import { call, getJson, pause } from "../service/requests.js";
import { Regions } from "./regions.js";

const RETRY_SECONDS = 3;

export class RegionStorage extends EventTarget {
  error = null; // why the last save failed
  #saving = null;
  #saved;

  static async open(scene, work) {
    const route = `v1/scenes/${scene.id}/regions`;
    return new RegionStorage(route, await getJson(route, work));
  }

  constructor(route, { revision, model, ...state }) {
    super();
    Object.assign(this, { route, revision, model, regions: new Regions(state) });
    this.#saved = { state: this.regions.state, model };
    this.regions.addEventListener("change", () => this.save());
  }

  get isSaved() {
    return this.#saved.state === this.regions.state && this.#saved.model === this.model;
  }

  // The regions as the service takes them.
  get document() {
    return { type: "FeatureCollection", model: this.model, ...this.regions.state };
  }

  // Resolves once all is saved, or the try has failed. While the service is out of reach, further tries follow.
  save() {
    this.#saving ??= this.#saveAll().finally(() => {
      this.#saving = null;
      this.dispatchEvent(new Event("change"));
    });
    return this.#saving;
  }

  // Resolves to the revision of the regions on screen.
  async savedRevision() {
    await this.save();
    if (this.error) throw new Error("The regions are not saved yet.");
    return this.revision;
  }

  // Takes in what was changed elsewhere, such as in another window.
  async refresh() {
    const { revision, model, ...theirs } = await getJson(this.route);
    if (revision === this.revision) return;
    const [base, wasSaved] = [this.#saved, this.isSaved];
    if (this.model === base.model) this.model = model;
    this.revision = revision;
    this.regions.rebase(base.state, theirs);
    this.#saved = { state: wasSaved ? this.regions.state : theirs, model };
  }

  async #saveAll() {
    try {
      await null; // an edit's other listeners go first
      while (!this.isSaved) await this.#put();
      this.error = null;
    } catch (error) {
      this.error = error;
      if (error.status === 0 || error.status >= 500) pause(RETRY_SECONDS).then(() => this.save());
    }
  }

  async #put() {
    const sent = { state: this.regions.state, model: this.model };
    const headers = { "If-Match": `"${this.revision}"`, "Content-Type": "application/json" };
    try {
      ({ revision: this.revision } = await (await call("PUT", this.route, { body: JSON.stringify(this.document), headers })).json());
      this.#saved = sent;
    } catch (error) {
      if (error.status !== 412) throw error;
      await this.refresh();
    }
  }
}

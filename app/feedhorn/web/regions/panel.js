// The panel of a scene's regions: their classes, whether they are saved, and the way to and from files.

import { asParts, nameOf, stemOf } from "../files/names.js";
import { filePicker } from "../files/picking.js";
import { asJson, save } from "../files/saving.js";
import { RequestDialog } from "../options/request-dialog.js";
import { address, call, post } from "../service/requests.js";
import { button, element, note, row } from "../ui/dom.js";
import { count } from "../ui/format.js";

export class RegionsPanel {
  #status = element("span", { className: "note", role: "status" });
  #advice = note("Name a class, and paint it on the scene. With two classes, a model is fitted and its map appears.");
  #download = button("Download regions", () => this.#saveFile(), "link");
  #loading = new RequestDialog("v1/scenes/ID/regions/read", {
    title: "Load regions",
    text: "A GeoPackage, GeoJSON or Shapefile, and if wanted a CSV of classes.",
    action: "Load",
    only: ["class_field", "layer_name", "coordinates"],
    fileLabel: "Choose the file",
  });

  constructor(scene, storage, classList, notices) {
    Object.assign(this, { scene, storage, notices, regions: storage.regions });
    const picker = filePicker({ multiple: true, name: "regions" }, (files) => files.length && this.load(files));
    const files = row(button("Load regions", () => picker.click(), "link"), this.#download, picker);
    this.node = element("section", { ariaLabel: "Regions" }, element("h2", {}, "Regions", this.#status), this.#advice, classList.node, files);
    this.regions.addEventListener("change", () => {
      notices.clear("loaded");
      this.#show();
    });
    storage.addEventListener("change", () => {
      this.#show();
      if (storage.error) notices.fail("save", storage.error, { about: "Your last changes are not saved.", remedy: () => ["Download the regions", () => this.#saveUnsaved()] });
      else notices.clear("save");
    });
    this.#show();
  }

  // Adds the regions of a vector file.
  load(files) {
    this.#loading.files = files;
    this.#loading.form.set({});
    this.#loading.send(this.notices, "Loading the regions", async (options, work) => {
      const loaded = await (await post(`${this.storage.route}/read`, asParts(this.#loading.files, "file"), options, work)).json();
      const before = this.regions.features.length;
      this.regions.include(loaded);
      const added = `Added ${count(this.regions.features.length - before, "region")} from ${nameOf(this.#loading.files)}.`;
      const replace = before > 0 && ["Keep only these", () => this.regions.replaceAll(loaded)];
      this.notices.show("loaded", "info", [added, ...loaded.notes].join(" "), replace);
    });
  }

  #show() {
    const { features, usedClasses } = this.regions;
    const state = this.storage.isSaved ? "saved" : this.storage.error ? "not saved" : "saving";
    this.#status.textContent = `${count(features.length, "region")}, ${state}`;
    this.#advice.hidden = usedClasses.length > 1;
    this.#download.hidden = !features.length;
  }

  #saveFile() {
    this.notices.run("regions", "Writing the regions", async (work) => {
      await this.storage.savedRevision();
      save((await call("GET", address(this.storage.route, { format: "geojson" }), work)).blob, this.#fileName);
    });
  }

  // Without the service, they can only be written in the scene's pixels.
  #saveUnsaved() {
    save(asJson(this.storage.document), this.#fileName);
  }

  get #fileName() {
    return `${stemOf(this.scene.name)}-regions.geojson`;
  }
}

// The files that a result gives: rasters, areas, polygons, a class for each zone, and an accuracy report.

import { asParts, stemOf } from "../files/names.js";
import { downloadButton, save } from "../files/saving.js";
import { RequestDialog } from "../options/request-dialog.js";
import { runJob } from "../service/jobs.js";
import { post } from "../service/requests.js";
import { button, field, note, row, section, select } from "../ui/dom.js";
import { ClassTable } from "./class-table.js";
import { showReport } from "./report.js";

const [CLASSIFY, EVALUATE] = ["v1/polsar/classify", "v1/polsar/evaluate"];
const JOB_VALUES = 2 ** 24; // a scene of more pixels, over all its dates, is worked on as a job
const VECTOR_FORMATS = [["gpkg", "GeoPackage"], ["geojson", "GeoJSON"], ["csv", "CSV"]];

export class Downloads {
  #format = select(VECTOR_FORMATS, "gpkg");
  #formatField = field("Format", this.#format);
  #classTable = new ClassTable();
  #polygons = new RequestDialog(CLASSIFY, {
    title: "The map as polygons",
    text: "Each patch of a class becomes a polygon, with its class and its area.",
    action: "Download",
    only: ["min_pixels"],
    extra: this.#formatField,
  });
  #zones = new RequestDialog(CLASSIFY, {
    title: "A class for each zone",
    text: "Each of your parcels comes back with its most common class, that class's share, and the confidence.",
    action: "Download",
    only: ["layer_name", "coordinates"],
    fileLabel: "Choose the zones",
    extra: this.#formatField,
  });
  #report = new RequestDialog(EVALUATE, {
    title: "Accuracy report",
    text: "Choose labels that the model was not trained on: a vector file or a raster, with its CSV of classes if it has one.",
    action: "Make the report",
    only: ["class_field", "layer_name", "coordinates"],
    fileLabel: "Choose the labels",
    extra: this.#classTable.node,
  });

  // `onerror` gets each error before it is shown, and may return another in its place.
  constructor(notices, onerror) {
    Object.assign(this, { notices, onerror });
  }

  // The buttons belong to this very result, whatever is on show when their work ends.
  sectionFor(result, layer) {
    const ending = layer === "classes" ? "" : `-${layer}`;
    const file = (label, options, suffix) => downloadButton(label, () => this.#download(result, CLASSIFY, [], options, suffix));
    const report = result.description.sha256 && button("Report…", () => this.#askForReport(result));
    return section(
      "Download",
      layer !== "classes" && note(`GeoTIFF and PNG hold the ${layer}.`),
      row(file("GeoTIFF", { layer }, `${ending}.tif`), file("PNG", { layer, format: "png" }, `${ending}.png`), file("Areas", { format: "json" }, ".json")),
      row(button("Polygons…", () => this.#askForVectors(result, this.#polygons, "polygons")), button("Zones…", () => this.#askForVectors(result, this.#zones, "zones")), report),
    );
  }

  #askForVectors(result, dialog, kind) {
    dialog.run(this.notices, `Writing the ${kind}`, async (options, work) => {
      const [format, files] = [this.#format.value, dialog.files.map((file) => ({ ...file, part: "zones" }))];
      save((await this.#request(result, CLASSIFY, files, { ...options, format }, work)).blob, fileName(result, `-${kind}.${format}`));
    });
  }

  #askForReport(result) {
    this.#classTable.show(result.description.classes);
    this.#report.run(this.notices, "Making the report", async (options, work) => {
      const files = [...asParts(this.#report.files, "labels"), ...this.#classTable.files];
      const report = await (await this.#request(result, EVALUATE, files, options, work)).json();
      showReport(report, result.scene, (format) => this.#download(result, EVALUATE, files, { ...options, format }, `-report.${format}`));
    });
  }

  #download(result, route, files, options, suffix) {
    const name = fileName(result, suffix);
    this.notices.run(`download ${name}`, `Writing ${name}`, async (work) => save((await this.#request(result, route, files, options, work)).blob, name));
  }

  async #request({ scene, query }, route, files, options, work) {
    const isLarge = scene.height * scene.width * (scene.dates.length || 1) > JOB_VALUES;
    try {
      return await (isLarge ? runJob : post)(route, files, { scene: scene.id, ...query, ...options }, work);
    } catch (error) {
      if (error.message.includes("table of classes")) this.#classTable.node.open = true;
      throw this.onerror(error) ?? error;
    }
  }
}

const fileName = ({ scene, model }, suffix) => `${stemOf(scene.name)}-${model}${suffix}`;

// An ISAR image with its mask, and the measures of its parts.

import { asJson, downloads, element, note, swatch, table } from "./dom.js";
import { stemOf, withoutNotes } from "./picking.js";
import { json, post } from "./service.js";
import { Viewer } from "./viewer.js";

export const title = "ISAR images";
export const hint = "Drop ISAR images or echoes of a satellite here: PNG, JPEG, TIFF, .npy, .npz or .mat.";
export const example = "pulse_axis=1 oversample=2";
export const defaultModel = "isar-pix2pix";

export async function show(page, work) {
  const files = withoutNotes(page.files);
  if (!files.length) throw new Error("The folder holds no image.");
  const choice = element("select", {}, files.map(({ name }) => element("option", {}, name)));
  const [details, frame] = [element("div"), element("div", { className: "viewer" })];
  const aside = element("aside", {}, element("label", {}, "Image", choice), details);
  const split = element("div", { className: "split" }, frame, aside);
  const colors = Object.fromEntries(page.description.classes.map(({ id, color }) => [id, color]));

  async function showImage(next) {
    const file = files[choice.selectedIndex];
    const segment = (format, at) => post("isar/segment", [file], { ...page.options, model: page.model, format }, at, "Segmenting");
    page.view?.close();
    page.view = null;
    details.replaceChildren();
    const [overlay, parts] = [await segment("overlay", next), await json(await segment("json", next))];
    const stem = `${stemOf([{ name: file.name.split("/").at(-1) }])}-${page.model}`;
    const row = (part) => [[swatch(colors[part.id]), part.name], part.area, ...[part.length, part.width, part.orientation].map(Math.round)];
    page.view = new Viewer();
    split.firstChild.replaceWith(page.view.node);
    page.view.open(parts.height, parts.width, overlay);
    details.replaceChildren(
      parts.parts.length ? table(["Part", "Area", "Length", "Width", "Angle"], parts.parts.map(row)) : note("No target was found."),
      note("In pixels, and degrees anticlockwise from a row."),
      downloads([
        ["Mask", `${stem}.png`, () => page.run((at) => segment("png", at))],
        ["Overlay", `${stem}-overlay.png`, () => overlay],
        ["Parts", `${stem}.json`, () => asJson(parts)],
      ]),
    );
  }

  choice.onchange = () => page.run(showImage);
  page.result.replaceChildren(split);
  await showImage(work);
}

// The tab for ISAR: one image at a time, with its mask and the measures of its parts.

import { isHidden, isZip, stemOf } from "../files/names.js";
import { asJson, dataUrl, downloadButton, save } from "../files/saving.js";
import { membersOf } from "../files/zip.js";
import { post } from "../service/requests.js";
import { element, field, fill, named, note, row, section, segments, select, table } from "../ui/dom.js";
import { FileTab } from "../ui/file-tab.js";
import { percent, size } from "../ui/format.js";
import { Viewer } from "../ui/viewer.js";

const UNFAMILIAR = "This target is unlike the satellites that the model was trained on. Do not trust its mask.";

export class IsarTab extends FileTab {
  #viewer = null;
  #showsMask = true;

  constructor() {
    super("isar", "v1/isar/segment", "Segmenting", []);
    this.welcome("satellite", "Find a satellite's parts", "Drop ISAR images or echoes here, or a folder or zip of them: PNG, JPEG, TIFF, .npy, .npz or .mat.");
  }

  take(files) {
    const unpacked = async (file) => (isZip(file) ? (await membersOf(file)).filter((member) => !isHidden(member)) : file);
    Promise.all(files.map(unpacked)).then(
      (found) => super.take(found.flat()),
      (error) => this.notices.fail("files", error),
    );
  }

  describeInput(input) {
    if (input.files.length === 1) return super.describeInput(input);
    const choose = (index) => {
      this.input = { ...input, index: Number(index) };
      this.run();
    };
    return field("File", select(input.files.map(({ name }, index) => [index, name]), input.index ?? 0, choose));
  }

  async compute({ input, model, options }, work) {
    const { name, blob, read } = input.files[input.index ?? 0];
    const files = [{ name, blob: blob ?? (await read()) }];
    const segment = (format) => post(this.route, files, { ...options, model, format }, work);
    const parts = await (await segment("json")).json();
    // The imaging route shows an echo in proportion, as the overlay does.
    const plain = parts.input === "echo" ? post("v1/isar/image", files, { ...options, input: null }, work) : segment("image");
    const [image, overlay, mask] = (await Promise.all([plain, segment("overlay"), segment("png")])).map((reply) => reply.blob);
    return { name, parts, image, overlay, mask, addresses: await Promise.all([image, overlay].map(dataUrl)) };
  }

  display(result) {
    const { parts } = result;
    this.#showPictures(result);
    fill(this.results, readingOf(parts), partsOf(result), downloadsOf(result));
    if (parts.familiar === false) this.notices.show("trust", "warning", UNFAMILIAR);
    else this.notices.clear("trust");
  }

  #showPictures(result) {
    this.#viewer?.close();
    const viewer = (this.#viewer = new Viewer(result.parts.picture_height, result.parts.picture_width));
    fill(this.stage, viewer.node);
    const [, overlay] = ["The image", "The image with its mask"].map((alt, index) => L.imageOverlay(result.addresses[index], viewer.bounds, { alt }).addTo(viewer.map));
    const show = (showsMask) => {
      this.#showsMask = showsMask;
      overlay.getElement().hidden = !showsMask;
      fill(viewer.bar, this.caption(result, result.name), segments("Layer", [[false, "Without mask"], [true, "With mask"]], showsMask, show));
    };
    show(this.#showsMask);
  }
}

function readingOf({ input, reading, familiar }) {
  const kind = element("strong", {}, `Read as an ${input}`);
  return section("Reading", kind, note(reading), familiar === false && element("p", "callout warning", UNFAMILIAR));
}

function partsOf({ parts: { parts, height, width, picture_height, picture_width }, description }) {
  if (!parts.length) return section("Parts", element("p", {}, "No target was found."));
  const classOf = (part) => description.classes.find(({ id }) => id === part.id);
  const cells = (part) => [named(classOf(part)), size(part.length, part.width), `${Math.round(part.orientation) + 0}°`, percent(part.confidence, 0)];
  const stretched = height * picture_width === width * picture_height ? "" : ", and is shown stretched";
  const units = `These are measured in the mask, which has ${size(height, width)} pixels${stretched}. Angles are anticlockwise from a row.`;
  return section("Parts", table(["Part", "Size", "Angle", "Confidence"], parts.map(cells)), note(units));
}

function downloadsOf({ name, model, parts, image, overlay, mask }) {
  const files = [
    ["Image", image, "image.png"],
    ["Overlay", overlay, `${model}-overlay.png`],
    ["Mask", mask, `${model}.png`],
    ["Parts", asJson(parts), `${model}.json`],
  ];
  return section("Download", row(files.map(([label, blob, ending]) => downloadButton(label, () => save(blob, `${stemOf(name)}-${ending}`)))));
}

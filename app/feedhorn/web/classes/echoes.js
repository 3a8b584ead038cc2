// The tab for echoes: a class for each, and the views of one of them.

import { stemOf } from "../files/names.js";
import { dataUrl, downloadButton, save } from "../files/saving.js";
import { membersOf } from "../files/zip.js";
import { post } from "../service/requests.js";
import { openDialog } from "../ui/dialogs.js";
import { breakable, button, clipped, element, fill, row } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { ClassesTab } from "./tab.js";

const VIEWS = { hrrp: "Range profiles", jtf: "Time and frequency", rid: "Range and Doppler" };

export class EchoesTab extends ClassesTab {
  constructor() {
    super("echoes");
    this.welcome("echo", "Recognise micro-motion", "Drop echoes here, or a folder or zip of them: .npz or .mat with a complex wideband or narrowband echo.");
  }

  display(result) {
    const views = element("section", { className: "views", ariaLabel: "Views" });
    const show = async (item) => {
      await this.#showViews(views, item, result.options);
      views.scrollIntoView({ block: "nearest" });
    };
    const [caption, gallery] = this.gallery(result, (item) => !item.result.error && button("Show its views", () => show(item)));
    fill(this.stage, caption, views, gallery);
    const first = result.items.find((item) => !item.result.error);
    if (first) this.#showViews(views, first, result.options);
    else this.notices.cancel("views");
  }

  #showViews(node, { result, file, zip }, options) {
    const { name } = result;
    return this.notices.run("views", `Drawing the views of ${name}`, async (work) => {
      const blob = file?.blob ?? (await (await membersOf(zip)).find((member) => member.name === name).read());
      const draw = async (kind) => {
        const picture = (await post("v1/echoes/view", [{ name, blob }], { ...options, kind }, work)).blob;
        return figure(name, kind, picture, await dataUrl(picture));
      };
      // A wideband echo gives all three views, even where the model used only two.
      const figures = await Promise.all((result.views.includes("hrrp") ? Object.keys(VIEWS) : result.views).map(draw));
      work.signal.throwIfAborted();
      fill(node, element("h3", {}, element("span", {}, verdictOf(result)), clipped(name, "note")), element("div", "figures", figures));
    });
  }
}

const verdictOf = ({ label, confidence }) => (label === "unknown" ? label : [breakable(label), ` ${percent(confidence)}`]);

function figure(name, kind, picture, src) {
  const image = () => element("img", { src, alt: VIEWS[kind] });
  const download = () => downloadButton(kind.toUpperCase(), () => save(picture, `${stemOf(name)}-${kind}.png`));
  const enlarge = button(image(), () => openDialog(`${VIEWS[kind]} of ${name}`, "wide picture", element("div", "scroller", image()), row(download())), "enlarge");
  enlarge.ariaLabel = enlarge.title = `Enlarge: ${VIEWS[kind]}`;
  return element("figure", {}, enlarge, element("figcaption", {}, VIEWS[kind], download()));
}

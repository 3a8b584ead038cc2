import { showClasses } from "./classes.js";
import { addressOf, button, downloads, element } from "./dom.js";
import { stemOf } from "./picking.js";
import { post } from "./service.js";

export const title = "Echoes";
export const hint = "Drop echoes here, or a folder of them: .npz or .mat with a complex wideband or narrowband echo.";
export const example = "prf=400 carrier=9.6e9";
export const defaultModel = "echo-fusion";

export async function show(page, work) {
  const views = element("div");

  async function showViews({ file, views: kinds }, next) {
    const pictures = [];
    for (const kind of kinds.includes("jtf") ? kinds : ["hrrp", "jtf", "rid"]) {
      pictures.push([kind, await post("echoes/view", [file], { ...page.options, kind }, next, "Drawing the views")]);
    }
    views.replaceChildren(
      element("h2", {}, file.name),
      element("div", { className: "views" }, pictures.map(([alt, blob]) => element("img", { src: addressOf(blob), alt }))),
      downloads(pictures.map(([kind, blob]) => [kind.toUpperCase(), `${stemOf([file])}-${kind}.png`, () => blob])),
    );
    views.scrollIntoView({ block: "nearest" });
  }

  const hasViews = (result) => result.file && !result.error;
  const viewButton = (result) => hasViews(result) && button("Views", () => page.run((next) => showViews(result, next)));
  const first = (await showClasses(page, work, "echoes", {}, viewButton)).find(hasViews);
  page.result.prepend(views);
  if (first) await showViews(first, work);
}

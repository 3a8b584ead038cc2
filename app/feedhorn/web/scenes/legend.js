// What a result's colours mean, how much of the scene each class has, and how far to trust it.

import { element, named, note, section, table } from "../ui/dom.js";
import { number, percent } from "../ui/format.js";
import { LAYERS, RAMP_GRADIENT } from "./layers.js";
import { isUnfamiliar } from "./result.js";

export function trustIn(result) {
  const [share, resembles] = [percent(result.legend.familiar_share, 0), `of the scene resembles the training data of ${result.model}`];
  if (share === "0%") return `Hardly any ${resembles}. Do not trust the map.`;
  return isUnfamiliar(result) ? `Only ${share} ${resembles}. Do not trust the rest of the map.` : `${share} ${resembles}.`;
}

export function legendOf(result, layer) {
  const { classes, exact, familiar_share: familiar } = result.legend;
  const hasAreas = classes[0]?.area_m2 != null;
  const digits = classes.every((entry) => entry.area_m2 < 1e7) ? 1 : 0;
  const area = (entry) => (hasAreas ? number(entry.area_m2 / 1e4, digits) : number(entry.pixels));
  return section(
    "Legend",
    layer !== "classes" && rampOf(LAYERS[layer]),
    familiar !== null && element("p", isUnfamiliar(result) ? "callout warning" : "note", trustIn(result)),
    table(["Class", hasAreas ? "Hectares" : "Pixels", "Share"], classes.map((entry) => [named(entry), area(entry), percent(entry.share)])),
    !exact && note("These figures are estimated from a sample. The download Areas counts every pixel."),
    note(`“Scene” shows the data alone. ${result.scene.picture}`),
  );
}

function rampOf({ meaning }) {
  const ramp = element("div", "ramp");
  ramp.style.background = RAMP_GRADIENT;
  return [element("div", {}, ramp, element("div", "ticks note", ["0", "0.5", "1"].map((tick) => element("span", {}, tick)))), note(meaning)];
}

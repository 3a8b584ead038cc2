// A model's card, in a dialog.

import { openDialog } from "../ui/dialogs.js";
import { breakable, element, named, note, section, table } from "../ui/dom.js";
import { asWords, number, percent } from "../ui/format.js";

const UNKNOWN = "labelled_unknown";
const ACCURACY = "overall_accuracy";
const HEADINGS = { mean_iou: "Mean IoU", body_iou: "Body IoU", panel_iou: "Panel IoU", mean_iou_by_image: "Mean IoU by image", auroc: "AUROC" };
const CLOSED_SET =
  "Accuracy counts each chip's most probable class, even where the label is unknown, so the page labels fewer chips rightly: " +
  "up to the share labelled unknown. A test “among” some classes also rules out the others, which the page does not.";

export const originOf = ({ simulated }) => (simulated ? "simulated" : "measured");

export function showCard(model) {
  const paragraph = (text) => element("p", {}, text);
  const classes = model.classes.map((entry) => element("li", {}, named(entry)));
  openDialog(
    model.name,
    "wide card",
    element("p", "lead", model.description),
    model.accuracy && section("Accuracy", paragraph(model.accuracy.summary)),
    section("Input", paragraph(model.input)),
    model.sha256 && section("Classes", element("ul", "tags", classes)),
    model.figures.length > 0 && section("Figures", figuresOf(model)),
    section("Method and limits", model.notes.map(paragraph)),
    model.sha256 && section(`Training data (${originOf(model.training)})`, paragraph(model.training.data), note(`Terms: ${model.training.terms}`)),
  );
}

// For a model that can say unknown, that share stands beside each accuracy.
function figuresOf({ figures, task, unknown_above: threshold }) {
  const saysUnknown = threshold != null;
  const measured = new Set(figures.flatMap(({ metrics }) => Object.keys(metrics)));
  const names = new Set([measured.has(ACCURACY) && ACCURACY, saysUnknown && UNKNOWN, ...measured].filter(Boolean));
  const cell = (metrics, name) => {
    if (!(name in metrics)) return name === UNKNOWN && ACCURACY in metrics ? "not measured" : "";
    return /accuracy|unknown|labelled|share/.test(name) ? percent(metrics[name]) : metrics[name].toFixed(3);
  };
  const rows = figures.map((figure) => [
    [breakable(figure.split), note(`${number(figure.samples)} samples, ${originOf(figure)}`)],
    ...[...names].map((name) => cell(figure.metrics, name)),
  ]);
  const header = ["Test", ...[...names].map((name) => HEADINGS[name] ?? asWords(name))];
  return [saysUnknown && task === "chips" && note(CLOSED_SET), element("div", "scroller", table(header, rows))];
}

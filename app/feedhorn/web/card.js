// A model's card.

import { element, note, percent, table } from "./dom.js";

const origin = ({ simulated }) => (simulated ? "simulated" : "measured");

function headline({ metrics }) {
  if ("mean_iou" in metrics) return `IoU ${metrics.mean_iou.toFixed(3)}`;
  if ("overall_accuracy" in metrics) return `OA ${percent(metrics.overall_accuracy, 2)}`;
  const [name, value] = Object.entries(metrics)[0] ?? ["", 0];
  return `${name.replaceAll("_", " ")} ${value.toFixed(3)}`;
}

export function cardOf({ description, input, notes, classes, training, figures }) {
  const section = (title, ...content) => [element("h2", {}, title), ...content];
  return [
    element("summary", {}, `${description} (model card)`),
    ...section("Input", note(input, "")),
    ...section("Classes", note(classes.map(({ name }) => name).join(", "), "")),
    ...section("Method and limits", ...notes.map((text) => note(text, ""))),
    ...section(`Training data, ${origin(training)}`, note(training.data, ""), note(`Terms: ${training.terms}`, "")),
    ...(figures.length ? section("Figures", table([], figures.map((figure) => [`${figure.split} (${origin(figure)})`, headline(figure)]))) : []),
  ];
}

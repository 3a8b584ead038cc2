// An accuracy report, in a dialog.

import { downloadButton } from "../files/saving.js";
import { openDialog } from "../ui/dialogs.js";
import { breakable, element, named, note, row, section, table } from "../ui/dom.js";
import { number, percent } from "../ui/format.js";

const orDash = (value, write) => (value == null ? "–" : write(value));
const withMargin = (write) => ({ value, margin }) => `${write(value)} ± ${write(margin)}`;

// `download` gets the format that the user asks for.
export function showReport(report, scene, download) {
  const headline = (label, text) => element("p", {}, element("b", {}, text), element("span", "note", label));
  const accuracies = (entry) => [entry.producers_accuracy, entry.users_accuracy, entry.f1].map((value) => orDash(value, percent));
  const adjusted = (entry) => (report.adjusted ? [orDash(entry.adjusted?.share, withMargin(percent))] : []);
  const header = ["Class", "Producer's accuracy", "User's accuracy", "F1", "Share of the map", ...(report.adjusted ? ["Error-adjusted share"] : [])];
  const rows = report.classes.map((entry) => [named(entry), ...accuracies(entry), percent(entry.share), ...adjusted(entry)]);
  const confusion = report.confusion.map((counts, index) => [named(report.classes[index]), ...counts.map((amount) => number(amount))]);
  const dialog = openDialog(
    "Accuracy report",
    "wide",
    element("p", {}, `The map of ${scene.name} by ${report.model}, against ${report.labels}.`),
    element(
      "div",
      "headlines",
      headline("Overall accuracy", percent(report.overall_accuracy)),
      report.adjusted && headline("Error-adjusted, with its 95% interval", orDash(report.adjusted.overall_accuracy, withMargin(percent))),
      headline("Kappa", orDash(report.kappa, (kappa) => kappa.toFixed(3))),
      headline(`Labelled ${report.sample_unit}`, number(report.samples)),
    ),
    report.adjusted && note(report.adjusted.sampling),
    row(["html", "csv", "json"].map((format) => downloadButton(format.toUpperCase(), () => (dialog.close(), download(format))))),
    section("Classes", element("div", "scroller", table(header, rows))),
    section("Confusion", note("A row for each reference class, and a column for each mapped one."), element("div", "scroller", table(["", ...report.classes.map(({ name }) => breakable(name))], confusion))),
    report.notes.length > 0 && section("Notes", report.notes.map((text) => element("p", {}, text))),
  );
}

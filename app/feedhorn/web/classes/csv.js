// Results as a table with the columns of the service's own CSV.

const FORMULA = /^ *[=+\-@\t\r\n]/;

export function asCsv(results) {
  const rows = results.map(cellsOf);
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  return new Blob(lines.map((cells) => `${cells.map(asCell).join(",")}\r\n`), { type: "text/csv" });
}

function cellsOf({ name, label, confidence, error, probabilities, views, windows }) {
  const shares = Object.fromEntries(Object.entries(probabilities).map(([key, share]) => [`p_${key}`, share]));
  return { name, label, confidence, error, ...shares, ...(views?.length && { views: views.join(" "), windows: windows.length }) };
}

// Text that a spreadsheet would run as a formula gets an apostrophe before it.
function asCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = FORMULA.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

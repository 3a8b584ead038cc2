// Chips and echoes: a card for each file.

import { asJson, button, downloads, element, note, percent } from "./dom.js";
import { stemOf, withoutNotes } from "./picking.js";
import { json, post } from "./service.js";

const REQUEST_FILES = 200;
const CARDS_AT_ONCE = 120;
const LIKELIEST = 3;

// A zip goes alone, since only then is it unpacked.
function batchesOf(files) {
  const batches = [];
  for (const file of files) {
    const last = batches.at(-1);
    if (last && last.length < REQUEST_FILES && ![last[0], file].some(({ name }) => /\.zip$/i.test(name))) last.push(file);
    else batches.push([file]);
  }
  return batches;
}

async function inBatches(route, files, options, work, read) {
  const [batches, replies] = [batchesOf(files), []];
  for (const [index, batch] of batches.entries()) {
    const overall = { ...work, report: () => work.report("Classifying", index / batches.length) };
    try {
      replies.push({ batch, content: await read(await post(route, batch, options, batches.length > 1 ? overall : work, "Classifying")) });
    } catch (error) {
      if (batches.length === 1 || batch.length > 1 || work.signal.aborted) throw error;
      replies.push({ batch, error: error.message }); // one bad file does not fail the others
    }
  }
  return replies;
}

// Each result gets its `file`, unless that was in a zip. `extra` gives what else its card holds.
export async function showClasses(page, work, task, ownOptions, extra) {
  const [route, files, options] = [`${task}/classify`, withoutNotes(page.files), { ...page.options, model: page.model }];
  if (!files.length) throw new Error("The folder holds nothing to classify.");
  const replies = await inBatches(route, files, { ...options, ...ownOptions }, work, json);
  const results = replies.flatMap(({ batch, content, error }) =>
    (content?.results ?? [{ name: batch[0].name, label: null, confidence: null, probabilities: {}, error }]).map(
      (result, index) => ({ ...result, file: batch[index]?.name === result.name ? batch[index] : null }),
    ),
  );
  const cards = element("div", { className: "cards" });
  const more = button("Show more", () => {
    const shown = cards.children.length;
    cards.append(...results.slice(shown, shown + CARDS_AT_ONCE).map((result) => card(result, extra(result))));
    more.hidden = cards.children.length === results.length;
  });
  more.onclick();
  const counts = Map.groupBy(results, (result) => result.label ?? "not read");
  const stem = `${stemOf(page.files)}-${page.model}`;
  const plain = results.map(({ file, thumbnail, ...result }) => result);
  page.result.replaceChildren(
    element("p", {}, [...counts].map(([label, found]) => `${found.length} ${label}`).join(", ")),
    downloads([
      ["CSV", `${stem}.csv`, () => page.run((next) => asCsv(route, files, options, next))],
      ["JSON", `${stem}.json`, () => asJson({ model: options.model, results: plain })],
    ]),
    cards,
    more,
  );
  return results;
}

// The service writes it, with the longest header for all.
async function asCsv(route, files, options, work) {
  const replies = await inBatches(route, files, { ...options, format: "csv" }, work, (blob) => blob.text());
  const tables = replies.filter(({ content }) => content).map(({ content }) => content.match(/^(.*\r\n)([^]*)$/).slice(1));
  const header = tables.map(([first]) => first).sort((a, b) => b.length - a.length)[0];
  return new Blob([header, ...tables.map(([, rows]) => rows)], { type: "text/csv" });
}

function card({ name, label, probabilities, error, thumbnail }, extra) {
  const likeliest = Object.entries(probabilities).sort(([, a], [, b]) => b - a).slice(0, LIKELIEST);
  const bar = ([key, value]) =>
    element("div", { className: "share" }, element("span", {}, key), percent(value), element("progress", { value }));
  return element(
    "article",
    {},
    thumbnail && element("img", { src: thumbnail, alt: "" }),
    note(name),
    error ? note(error, "alarm") : element("strong", {}, label),
    label === "unknown" && note("Unlike what the model learnt. If it is one of its classes:"),
    likeliest.map(bar),
    extra,
  );
}

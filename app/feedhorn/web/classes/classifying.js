// Classifies any number of chips or echoes, in batches.

import { isZip } from "../files/names.js";
import { post, ServiceError } from "../service/requests.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 2 ** 26;
const ABOUT_THE_FILE = [413, 415, 422];

// Resolves to an item for each file, in order: the service's `result`, and the `file` or the `zip` that it came from.
// A file that cannot be read has a result with an `error`.
export async function classify(route, files, options, work) {
  const batches = batchesOf(files);
  const items = [];
  for (const [index, batch] of batches.entries()) {
    const report = batches.length > 1 ? () => work.report(null, index / batches.length) : work.report;
    let results;
    try {
      ({ results } = await (await post(route, batch, options, { ...work, report })).json());
    } catch (error) {
      // The service refuses a bad file that comes alone, and a bad option.
      const isAboutFile = error instanceof ServiceError && ABOUT_THE_FILE.includes(error.status) && !error.message.startsWith("Option '");
      if (batch.length > 1 || !isAboutFile) throw error;
      results = [{ name: batch[0].name, label: null, confidence: null, probabilities: {}, error: error.message }];
    }
    items.push(...itemsOf(batch, results));
  }
  return items;
}

// A zip goes alone, since only then does the service unpack it.
function batchesOf(files) {
  const batches = [];
  let bytes = 0;
  for (const file of files) {
    const last = batches.at(-1);
    bytes += file.blob.size;
    if (last && last.length < BATCH_FILES && bytes <= BATCH_BYTES && !isZip(last[0]) && !isZip(file)) {
      last.push(file);
    } else {
      batches.push([file]);
      bytes = file.blob.size;
    }
  }
  return batches;
}

// The service knows a zip by its content, so several results for one file mean that it was one.
function itemsOf(batch, results) {
  const [zip] = batch;
  if (results.length > batch.length || (isZip(zip) && results[0].name !== zip.name)) {
    return results.map((result) => ({ result: { ...result, name: `${zip.name}/${result.name}` }, zip }));
  }
  return results.map((result, index) => ({ result: { ...result, name: batch[index].name }, file: batch[index] }));
}

// The files that a user chose or dropped, as {name, blob}, with folders searched in depth.

import { element } from "../ui/dom.js";
import { isHidden } from "./names.js";

const byName = new Intl.Collator("en", { numeric: true });
const inOrder = (files) => files.filter((file) => !isHidden(file)).sort((a, b) => byName.compare(a.name, b.name));

// A hidden file input, which opens when it is clicked.
export function filePicker(properties, onpick) {
  const onchange = () => {
    const files = [...input.files].map((blob) => ({ name: blob.webkitRelativePath || blob.name, blob }));
    input.value = ""; // so that the same files can be chosen again
    onpick(inOrder(files));
  };
  const input = element("input", { type: "file", hidden: true, onchange, ...properties });
  return input;
}

export async function dropped({ items }) {
  const found = [...items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  return inOrder((await Promise.all(found.map(filesOf))).flat());
}

async function filesOf(entry) {
  if (entry instanceof File) return [{ name: entry.name, blob: entry }];
  if (entry.isFile) return [{ name: entry.fullPath.slice(1), blob: await new Promise(entry.file.bind(entry)) }];
  const [reader, files] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    files.push(...(await Promise.all(batch.map(filesOf))).flat());
  }
  return files;
}

// The files that a user chose or dropped, as {name, blob}, with folders searched in depth.

const isShown = ({ name }) => !name.split("/").some((part) => part.startsWith("."));
const inOrder = (files) => files.filter(isShown).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));

export function chosen(input) {
  const files = [...input.files].map((blob) => ({ name: blob.webkitRelativePath || blob.name, blob }));
  input.value = ""; // so that the same files can be chosen again
  return inOrder(files);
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

// A folder of chips or images often holds notes too.
export const withoutNotes = (files) =>
  files.filter(({ name }) => !(name.includes("/") && /\.(csv|db|hdr|html?|ini|json|md|pdf|prj|tfw|txt|xlsx|xml)$/i.test(name)));

export const stemOf = ([{ name }]) => name.split("/")[0].replace(/\.[^.]*$/, "");

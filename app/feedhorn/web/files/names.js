// What files' names say, and names for groups of files and for downloads.

import { count } from "../ui/format.js";

const NOTE = /\.(csv|db|hdr|html?|ini|json|md|pdf|prj|tfw|txt|xlsx|xml)$/i;

export const isZip = ({ name }) => /\.zip$/i.test(name);
const isTable = ({ name }) => /\.csv$/i.test(name);
export const isHidden = ({ name }) => name.split("/").some((part) => part.startsWith("."));

// The files as the parts of a request: a table of classes goes in its own.
export const asParts = (files, part) => files.map((file) => ({ ...file, part: isTable(file) ? "classes" : part }));

// A folder of chips or images often holds notes too.
export const withoutNotes = (files) => files.filter(({ name }) => !(name.includes("/") && NOTE.test(name)));

const topsOf = (files) => [...new Set(files.map(({ name }) => name.split("/")[0]))];

// Such as "test" for one folder, or "a.png and 2 others".
export function nameOf(files) {
  const [first, ...others] = topsOf(files);
  return others.length ? `${first} and ${count(others.length, "other")}` : first;
}

// The start of a download's name: "a.zip/b.npz" gives "a-b".
export const stemOf = (name) => name.split("/").map((part) => part.replace(/\.[a-z]\w{0,6}$/i, "")).join("-");

// The stem of one file or folder, or else `plural`.
export function stemOfAll(files, plural) {
  const tops = topsOf(files);
  return tops.length === 1 ? stemOf(tops[0]) : plural;
}

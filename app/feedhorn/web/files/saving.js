// Hands files to the user.

import { button, element } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

export const asJson = (value) => new Blob([JSON.stringify(value, null, 2)], { type: "application/json" });

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // the browser has taken it by then
}

export const downloadButton = (label, onclick) => button([icon("download"), label], onclick, "download");

// A picture as an address that needs no freeing.
export function dataUrl(blob) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
    reader.readAsDataURL(blob);
  });
}

// The routes' options, as the service's OpenAPI document describes them.

import { getJson } from "../service/requests.js";
import { asWords } from "../ui/format.js";

// Labels for the options whose names are no plain words.
const LABELS = {
  bbox: "Bounding box",
  prf: "Pulse repetition frequency",
  input: "Read as",
  compressed: "Range-compressed",
  min_pixels: "Smallest patch",
  class_field: "Class column",
  layer_name: "Layer",
  width: "Raw width",
  clusters: "Number of clusters",
};

const routes = new Map();

export async function loadSchema() {
  for (const [path, { post }] of Object.entries((await getJson("openapi.json")).paths)) {
    const parameters = post?.parameters?.filter((parameter) => parameter.in === "query");
    if (parameters) routes.set(path.slice(1).replace(/{\w+}/, "ID"), parameters.map(optionOf));
  }
}

// An option that may be null has its own type as the first of `anyOf`.
function optionOf({ name, description, schema }) {
  return { ...schema, ...schema.anyOf?.[0], name, description: (description ?? "").replaceAll("`", "") };
}

export const optionsOf = (route) => routes.get(route);
export const defaultOf = (route, name) => optionsOf(route).find((option) => option.name === name).default;
export const isOption = (name) => [...routes.values()].flat().some((option) => option.name === name);
export const labelOf = (name) => LABELS[name] ?? asWords(name);

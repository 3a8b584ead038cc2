// Carries regions over to the same scene read with other options, whose pixels may be larger or start elsewhere.

import { moved } from "../regions/geometry.js";

// The regions in the pixels of `to`, or null if the two grids cannot be related.
export function carried({ classes, features }, from, to) {
  const [source, target] = [from, to].map(transformOf);
  if (from.crs !== to.crs || (!(from.transform && to.transform) && from.options.bbox !== to.options.bbox)) return null;
  const move = (position) => inverse(target, forward(source, position));
  const scale = Math.sqrt(Math.abs(determinant(source) / determinant(target)));
  const carry = ({ geometry, properties: { radius, ...properties } }) => ({ type: "Feature", geometry: moved(geometry, move), properties: { ...properties, radius: radius && radius * scale } });
  return { classes, features: features.map(carry) };
}

// Without a georeference, the looks give a pixel's size in those of the file.
function transformOf({ transform, options }) {
  const looks = (options.looks ?? "1").split(/[x,]/).map(Number);
  return transform ?? [looks.at(-1), 0, 0, 0, looks[0], 0];
}

const determinant = ([a, b, , d, e]) => a * e - b * d;
const forward = ([a, b, c, d, e, f], [column, row]) => [a * column + b * row + c, d * column + e * row + f];

function inverse(transform, [x, y]) {
  const [a, b, c, d, e, f] = transform;
  return [e * (x - c) - b * (y - f), a * (y - f) - d * (x - c)].map((value) => value / determinant(transform));
}

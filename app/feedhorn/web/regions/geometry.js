// GeoJSON geometries of any type, taken as lists of positions.

const isPosition = (coordinates) => typeof coordinates[0] === "number";

export const isArea = ({ type }) => type.endsWith("Polygon");
export const isPoints = ({ type }) => type.endsWith("Point");
export const rounded = (position) => position.map((value) => Math.round(value * 100) / 100);

// The geometry with `move` applied to each position.
export function moved({ type, coordinates }, move) {
  const visit = (part) => (isPosition(part) ? rounded(move(part)) : part.map(visit));
  return { type, coordinates: visit(coordinates) };
}

// Each ring or line as a list of its corners. A ring does not repeat its first corner.
export function pathsOf(geometry) {
  const visit = (part) => (isPosition(part[0]) ? [part] : part.flatMap(visit));
  const paths = isPosition(geometry.coordinates) ? [[geometry.coordinates]] : visit(geometry.coordinates);
  return paths.map((path) => (isArea(geometry) && String(path[0]) === String(path.at(-1)) ? path.slice(0, -1) : path));
}

// The geometry with other corners, given as `pathsOf` gives them.
export function withPaths(geometry, paths) {
  const remaining = paths.map((path) => (isArea(geometry) ? [...path, path[0]] : path));
  const visit = (part) => (isPosition(part[0]) ? remaining.shift() : part.map(visit));
  return { type: geometry.type, coordinates: isPosition(geometry.coordinates) ? paths[0][0] : visit(geometry.coordinates) };
}

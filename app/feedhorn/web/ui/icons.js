// Line icons on a grid of 24 by 24.

const PATHS = {
  scene: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
  chip: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M8 13l5-5 3 3-5 5z",
  echo: "M2 12h3l2-5 3 11 3-14 3 12 2-4h4",
  satellite: "M9.5 9h5v6h-5zM2 8h5v8H2zM17 8h5v8h-5zM7 12h2.5M14.5 12H17M12 9V5M10 4l2 1 2-1",
  key: "M11 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0h10v3M17 12v3",
  select: "M6 3l13 9-6 1.5-3 6z",
  outline: "M5 9l7-5 8 4-2 11-11 1z",
  brush: "M20 4l-9 8 2 2zM10 13c-4-1-3 5-7 6 4 2 10 0 9-4z",
  point: "M12 3v5M12 16v5M3 12h5M16 12h5M12 11.5v1",
  undo: "M8 5l-4 4 4 4M4 9h10a5 5 0 0 1 0 10h-4",
  redo: "M16 5l4 4-4 4M20 9H10a5 5 0 0 0 0 10h4",
  whole: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  rename: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

export function icon(name) {
  const [picture, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  path.setAttribute("d", PATHS[name]);
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.classList.add("icon");
  picture.ariaHidden = "true";
  picture.append(path);
  return picture;
}

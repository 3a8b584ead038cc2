// Builds elements. Text from users and the service only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, className = "") => element("button", { onclick, className, type: "button" }, text);
export const note = (text, className = "faint") => element("p", { className }, text);
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

export function table(header, rows) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, row("th", header), rows.map((cells) => row("td", cells)));
}

export function swatch(color) {
  const node = element("span", { className: "swatch" });
  node.style.background = color;
  return node;
}

// The address lasts for a minute, by when the browser has loaded it.
export function addressOf(blob) {
  const address = URL.createObjectURL(blob);
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  return address;
}

export const asJson = (value) => new Blob([JSON.stringify(value, null, 2)], { type: "application/json" });

// Each entry is a label, a file name, and a function that gives the content when it is clicked.
export function downloads(entries) {
  const link = ([label, name, make]) => {
    const onclick = async (event) => {
      event.preventDefault();
      const blob = await make();
      if (blob) element("a", { href: addressOf(blob), download: name }).click();
    };
    return [" ", element("a", { href: "#", onclick }, label)];
  };
  return element("p", { className: "row" }, "Download:", entries.map(link));
}

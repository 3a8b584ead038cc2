// Starts the page, switches between its tabs, and hands dropped files to the open one. A hidden tab keeps its state.

import { ChipsTab } from "./classes/chips.js";
import { EchoesTab } from "./classes/echoes.js";
import { dropped } from "./files/picking.js";
import { IsarTab } from "./isar/tab.js";
import { catalog } from "./models/catalog.js";
import { loadSchema } from "./options/schema.js";
import { ScenesTab } from "./scenes/tab.js";
import { KeyNeeded } from "./service/key.js";
import { button, emptyState } from "./ui/dom.js";

const TABS = { polsar: ScenesTab, chips: ChipsTab, echoes: EchoesTab, isar: IsarTab };

const main = document.querySelector("main");
const tabs = new Map();
let current = null;

// Returns whether the service answered. If not, the page says why and offers another try.
async function start() {
  try {
    await Promise.all([loadSchema(), catalog.load()]);
  } catch (error) {
    const [title, action] = error instanceof KeyNeeded ? ["A key is needed", "Enter a key"] : ["No connection", "Try again"];
    main.replaceChildren(emptyState("key", title, error.message, button(action, start, "primary")));
    return false;
  }
  if (!current) {
    main.replaceChildren();
    window.onhashchange = showTab;
    showTab();
  }
  return true;
}

function showTab() {
  const [wanted] = location.hash.slice(1).split("/");
  const task = Object.hasOwn(TABS, wanted) ? wanted : "polsar";
  if (!tabs.has(task)) {
    tabs.set(task, new TABS[task]());
    main.append(tabs.get(task).node);
  }
  current = tabs.get(task);
  for (const tab of tabs.values()) tab.node.hidden = tab !== current;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${task}` ? "page" : null;
  current.shown();
}

const holdsFiles = (event) => event.dataTransfer.types.includes("Files");

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", holdsFiles(event));
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = async (event) => {
  event.preventDefault(); // or the browser would leave the page for what was dropped
  document.ondragleave();
  if (!holdsFiles(event)) return;
  const files = dropped(event.dataTransfer); // the browser offers them only during the event
  if (current || (await start())) current.receive(files);
};

start();

// The page: the choice of task, model and input. Each task's module shows the answer.

import { cardOf } from "./card.js";
import * as chips from "./chips.js";
import { button, byId, element, note } from "./dom.js";
import * as echoes from "./echoes.js";
import * as isar from "./isar.js";
import { chosen, dropped } from "./picking.js";
import * as polsar from "./polsar.js";
import { call, json } from "./service.js";

const TASKS = { polsar, chips, echoes, isar };

const page = {
  task: null,
  models: [],
  files: [],
  isSample: false,
  options: {},
  view: null, // what a task keeps between runs on one input
  result: byId("result"),
  running: null,

  get model() {
    return byId("model").value;
  },

  get description() {
    return this.models.find(({ name }) => name === this.model);
  },

  // One piece of work at a time, with its progress and its failure on the page.
  async run(action) {
    this.running?.abort();
    const running = (this.running = new AbortController());
    const report = (stage, share) => {
      if (running.signal.aborted) return;
      byId("status").hidden = false;
      byId("stage").textContent = stage;
      if (share === undefined) byId("progress").removeAttribute("value");
      else byId("progress").value = share;
    };
    byId("error").hidden = true;
    try {
      return await action({ signal: running.signal, report });
    } catch (error) {
      if (!running.signal.aborted) Object.assign(byId("error"), { textContent: error.message, hidden: false });
    } finally {
      if (this.running === running) byId("status").hidden = true;
    }
  },

  async loadModels(wanted) {
    this.models = (await json(await call("GET", "v1/models"))).models;
    listModels(wanted);
  },
};

function listModels(wanted = TASKS[page.task].defaultModel) {
  const own = page.models.filter(({ task }) => task === page.task);
  byId("model").replaceChildren(...own.map(({ name }) => element("option", { selected: name === wanted }, name)));
  showCard();
}

function showCard() {
  byId("card").replaceChildren(...(page.description ? cardOf(page.description) : []));
}

function clearResult(text = "") {
  page.view?.close();
  page.view = null;
  page.result.replaceChildren(note(text));
}

function chooseTask() {
  page.task = Object.hasOwn(TASKS, location.hash.slice(1)) ? location.hash.slice(1) : "polsar";
  page.running?.abort();
  page.files = [];
  for (const tab of byId("tasks").children) tab.ariaPressed = tab.name === page.task;
  Object.assign(byId("options"), { value: "", placeholder: `such as ${TASKS[page.task].example}` });
  byId("hint").textContent = TASKS[page.task].hint;
  byId("error").hidden = true;
  clearResult("Drop an input anywhere on this page, or try a sample.");
  listModels();
}

async function answer(work) {
  const options = Object.fromEntries(new URLSearchParams(byId("options").value.trim().replaceAll("+", "%2B").replace(/\s+/g, "&")));
  if (JSON.stringify(options) !== JSON.stringify(page.options)) clearResult();
  page.options = options;
  if (page.files.length) await TASKS[page.task].show(page, work);
}

function take(files, isSample, work) {
  if (!files.length) throw new Error("That holds no file.");
  Object.assign(page, { files, isSample });
  clearResult();
  return answer(work);
}

async function takeSample(work) {
  const blob = await call("GET", `v1/models/${page.model}/sample`, { signal: work.signal });
  await take([{ name: page.description.sample.input, blob }], true, work);
}

for (const [name, { title }] of Object.entries(TASKS)) {
  const choose = () => {
    history.replaceState(null, "", `#${name}`);
    chooseTask();
  };
  byId("tasks").append(Object.assign(button(title, choose), { name }));
}
for (const id of ["files", "folder"]) {
  byId(`pick-${id}`).onclick = () => byId(id).click();
  byId(id).onchange = () => page.run((work) => take(chosen(byId(id)), false, work));
}
byId("sample").onclick = () => page.run(takeSample);
byId("cancel").onclick = () => page.running.abort();
byId("model").onchange = () => {
  showCard();
  page.run(answer);
};
byId("options-form").onsubmit = (event) => {
  event.preventDefault();
  page.run(answer);
};
document.ondragover = document.ondragleave = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
};
document.ondrop = (event) => {
  document.ondragleave(event);
  if (!event.dataTransfer.types.includes("Files")) return;
  const files = dropped(event.dataTransfer); // the browser offers them only during the event
  page.run(async (work) => take(await files, false, work));
};
window.onhashchange = chooseTask;

chooseTask();
page.run(() => page.loadModels());

// Edits regions on the map: the toolbar, the keyboard, and the tool and the class in use.

import { element, fill, iconButton, select, swatch } from "../ui/dom.js";
import { ClassList } from "./class-list.js";
import { SelectTool } from "./selection.js";
import { Shapes } from "./shapes.js";
import { BrushTool, OutlineTool, PointTool } from "./tools.js";

const TOOLS = {
  select: { Tool: SelectTool, label: "Select and pan", key: "v" },
  brush: { Tool: BrushTool, label: "Brush", key: "b" },
  outline: { Tool: OutlineTool, label: "Outline", key: "o" },
  point: { Tool: PointTool, label: "Point", key: "p" },
};

export class Editor {
  #toolbar = element("div", { className: "float toolbar", role: "toolbar", ariaLabel: "Regions" });
  #hint = element("div", "float hint");
  #tools = {};
  #toolName = "select";
  #drawingToolName = "brush"; // the last one used
  #className = null;

  // `signal` ends the editor's listening to the keyboard.
  constructor(viewer, regions, signal) {
    Object.assign(this, { viewer, regions, map: viewer.map });
    this.map.createPane("sketches").style.zIndex = 450; // above the regions
    this.sketches = L.svg({ pane: "sketches" });
    this.list = new ClassList(regions, (name) => {
      this.#useClass(name);
      viewer.node.scrollIntoView({ block: "nearest" }); // on a narrow screen the list lies below the map
    });
    const shapes = new Shapes(this.map, regions, (region, event) => this.#tool.click?.(event, region));
    for (const [name, { Tool }] of Object.entries(TOOLS)) this.#tools[name] = new Tool(this);
    viewer.canvas.append(this.#toolbar, this.#hint);
    this.map.on("click", (event) => this.#tool.click?.(event));
    viewer.frame.onpointerdown = (event) => this.#tool.press?.(event);
    viewer.frame.onpointermove = (event) => this.#tool.hover?.(this.map.mouseEventToLatLng(event));
    viewer.frame.onpointerleave = () => this.#tool.hover?.(null);
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    signal.addEventListener("abort", () => this.#tool.abandon());
    regions.addEventListener("change", () => {
      shapes.draw();
      if (this.activeClass) this.#show();
      else this.#useTool("select");
    });
    this.#show();
  }

  get #tool() {
    return this.#tools[this.#toolName];
  }

  // The class that new regions get.
  get activeClass() {
    return this.regions.classes.find(({ name }) => name === this.#className) ?? this.regions.classes[0];
  }

  add(type, coordinates, radius) {
    this.regions.add({ type: "Feature", properties: { class: this.activeClass.name, radius }, geometry: { type, coordinates } });
  }

  showHint() {
    fill(this.#hint, this.#toolName !== "select" && this.activeClass && this.#classChoice(), this.#tool.hint());
  }

  // On a phone, the list of classes is off screen.
  #classChoice() {
    const choose = (name) => {
      this.viewer.frame.focus({ preventScroll: true });
      this.#useClass(name);
    };
    const choice = select(this.regions.classes.map(({ name }) => [name, name]), this.activeClass.name, choose);
    return [swatch(this.activeClass.color), Object.assign(choice, { ariaLabel: "Class to draw" })];
  }

  #useClass(name) {
    this.#className = name;
    this.#useTool(this.#drawingToolName);
  }

  #useTool(name) {
    if (name !== "select" && !this.activeClass) return this.list.askForClass();
    if (name !== this.#toolName) this.#tool.abandon();
    this.#toolName = name;
    if (name !== "select") this.#drawingToolName = name;
    if (name === "brush") this.map.dragging.disable();
    else this.map.dragging.enable();
    this.viewer.frame.classList.toggle("drawing", name !== "select");
    this.#show();
  }

  #undo() {
    if (!this.#tool.key?.("undo")) this.regions.undo();
  }

  #onKey(event) {
    const isTyping = event.target.matches?.("input:not([type=range], [type=checkbox], [type=color])");
    if (isTyping || event.altKey || !this.viewer.frame.clientWidth || document.querySelector("dialog")) return;
    const action = event.ctrlKey || event.metaKey ? this.#commandOf(event) : this.#actionOf(event);
    if (action && action() !== false) event.preventDefault();
  }

  #commandOf({ key, shiftKey }) {
    const redo = () => this.regions.redo();
    return { z: shiftKey ? redo : () => this.#undo(), y: redo }[key.toLowerCase()];
  }

  // An action returns false if it leaves the key to the browser.
  #actionOf({ key, target }) {
    if (key === "Escape") return () => this.#tool.abandon() || this.#useTool("select");
    if (target.matches?.("select")) return null;
    const toolName = Object.keys(TOOLS).find((name) => TOOLS[name].key === key);
    if (toolName) return () => this.#useTool(toolName);
    const entry = /^[1-9]$/.test(key) && this.regions.classes[key - 1];
    if (entry) return () => this.#useClass(entry.name);
    return () => Boolean(this.#tool.key?.(key));
  }

  #show() {
    const { regions } = this;
    const toolButton = ([name, { label, key }]) =>
      Object.assign(iconButton(name, label, () => this.#useTool(name)), { ariaPressed: String(name === this.#toolName), title: `${label} (${key.toUpperCase()})` });
    const undo = Object.assign(iconButton("undo", "Undo", () => this.#undo()), { disabled: !regions.canUndo });
    const redo = Object.assign(iconButton("redo", "Redo", () => regions.redo()), { disabled: !regions.canRedo });
    fill(this.#toolbar, Object.entries(TOOLS).map(toolButton), element("hr"), undo, redo);
    this.list.show(this.activeClass);
    this.showHint();
  }
}

// Classified files as cards, to filter, order and download.

import { asJson, downloadButton, save } from "../files/saving.js";
import { reworded } from "../options/wording.js";
import { breakable, button, element, fill, note, row, select, swatch, toggle } from "../ui/dom.js";
import { count, number, percent } from "../ui/format.js";
import { asCsv } from "./csv.js";

const CARDS_AT_ONCE = 120;
const LIKELIEST = 3;
const UNKNOWN = "unknown";

// An unknown file is more doubtful than any that has a class.
const certainty = ({ result }) => result.confidence - (result.label === UNKNOWN ? 1 : 0);
const ORDERS = {
  name: { label: "By name", compare: () => 0 },
  doubt: { label: "Least confident first", compare: (a, b) => certainty(a) - certainty(b) },
  confidence: { label: "Most confident first", compare: (a, b) => certainty(b) - certainty(a) },
};

export class Gallery {
  #filters = element("div", { className: "filters", role: "group", ariaLabel: "Filter by class" });
  #total = note();
  #cards = element("div", "cards");
  #more = button("Show more", () => this.#showMore(), "more");
  #items = [];

  // `view` holds the `label` to filter by (null for unread files, undefined for all), the `order` and the `search`.
  // The caller keeps it between runs. `extra` gives what else a file's card holds.
  constructor({ items, model, description }, stem, view, extra) {
    Object.assign(this, { all: items, model, stem, view, extra });
    this.colors = new Map(description.classes.map(({ name, color }) => [name, color]));
    this.groups = Map.groupBy(items, ({ result }) => result.label);
    if (!this.groups.has(view.label)) view.label = undefined;
    const search = element("input", { type: "search", placeholder: "Find a file", ariaLabel: "Find a file", value: view.search });
    search.oninput = () => this.#change({ search: search.value });
    const order = select(Object.entries(ORDERS).map(([key, { label }]) => [key, label]), view.order, (key) => this.#change({ order: key }));
    order.ariaLabel = "Order";
    this.downloads = [downloadButton("CSV", () => this.#save("csv")), downloadButton("JSON", () => this.#save("json"))];
    const tools = element("div", "tools", items.length > 1 && [search, order], row(this.#total, this.downloads));
    this.node = element("div", "gallery", items.length > 1 && this.#filters, tools, this.#cards, this.#more);
    new IntersectionObserver(([entry]) => entry.isIntersecting && this.#showMore()).observe(this.#more);
    this.#change({});
  }

  #change(changes) {
    const { label, order, search } = Object.assign(this.view, changes);
    const wanted = search.trim().toLowerCase();
    const found = (this.groups.get(label) ?? this.all).filter(({ result }) => result.name.toLowerCase().includes(wanted));
    const isRead = ({ result }) => Number(!result.error);
    this.#items = found.sort((a, b) => isRead(a) - isRead(b) || ORDERS[order].compare(a, b));
    const total = count(this.all.length, "file");
    this.#total.textContent = found.length < this.all.length ? `${number(found.length)} of ${total}` : total;
    for (const download of this.downloads) download.disabled = !found.length;
    this.#showFilters();
    fill(this.#cards);
    this.#showMore();
  }

  #showFilters() {
    const filter = (label, text, amount, className) => {
      const content = [this.colors.has(label) && swatch(this.colors.get(label)), text, " ", element("b", {}, number(amount))];
      return toggle(content, label === this.view.label, () => this.#change({ label }), className);
    };
    const labels = [...new Set([null, UNKNOWN, ...this.colors.keys()])].filter((label) => this.groups.has(label));
    const filters = labels.map((label) => filter(label, label ?? "not read", this.groups.get(label).length, kindOf(label)));
    fill(this.#filters, filter(undefined, "All", this.all.length), filters);
  }

  #showMore() {
    const shown = this.#cards.children.length;
    this.#cards.append(...this.#items.slice(shown, shown + CARDS_AT_ONCE).map((item) => this.#card(item)));
    this.#more.hidden = this.#cards.children.length === this.#items.length;
  }

  #card(item) {
    const { name, label, probabilities, error, thumbnail } = item.result;
    const likeliest = Object.entries(probabilities).sort(([, a], [, b]) => b - a).slice(0, LIKELIEST);
    const bar = ([key, value]) => element("div", "share", element("span", {}, breakable(key)), percent(value), element("progress", { value, ariaHidden: "true" }));
    return element(
      "article",
      kindOf(label),
      thumbnail && element("img", { src: thumbnail, alt: "" }),
      element("strong", {}, this.colors.has(label) && swatch(this.colors.get(label)), breakable(label ?? "not read")),
      element("p", { className: "note name", title: name }, breakable(name)),
      error && element("p", "problem", reworded(error).text),
      label === UNKNOWN && note("Unlike the training data. Nearest classes:"),
      likeliest.map(bar),
      this.extra?.(item),
    );
  }

  // A download holds the files that pass the filter, in their order on screen, and its name says if that is not all.
  #save(format) {
    const results = this.#items.map(({ result: { thumbnail, ...result } }) => result);
    const part = results.length < this.all.length ? `-${results.length}-of-${this.all.length}` : "";
    save(format === "csv" ? asCsv(results) : asJson({ model: this.model, results }), `${this.stem}-${this.model}${part}.${format}`);
  }
}

function kindOf(label) {
  if (label === null) return "unread";
  return label === UNKNOWN ? "unknown" : "";
}

// The service's models. It sends a "change" event whenever it has learnt of another state.

import { call, getJson } from "../service/requests.js";

class Catalog extends EventTarget {
  #models = new Map();

  async load(work) {
    this.#models = new Map((await getJson("v1/models", work)).models.map((model) => [model.name, model]));
    this.dispatchEvent(new Event("change"));
  }

  get(name) {
    return this.#models.get(name);
  }

  of(task) {
    return [...this.#models.values()].filter((model) => model.task === task);
  }

  put(model) {
    this.#models.set(model.name, model);
    this.dispatchEvent(new Event("change"));
  }

  // Resolves to the model as the service has it now, or to undefined.
  async refresh(name, work) {
    try {
      this.#models.set(name, await getJson(`v1/models/${name}`, work));
    } catch (error) {
      if (error.status !== 404) throw error;
      this.#models.delete(name);
    }
    this.dispatchEvent(new Event("change"));
    return this.get(name);
  }

  async remove(name, work) {
    await call("DELETE", `v1/models/${name}`, work);
    this.#models.delete(name);
    this.dispatchEvent(new Event("change"));
  }

  async sample(name, work) {
    const { blob } = await call("GET", `v1/models/${name}/sample`, work);
    return { name: `simulated-${this.get(name).sample.input}`, blob };
  }
}

export const catalog = new Catalog();

// A result is one version of a model on one scene. Each request for a part of it names that version, so that the service
// refuses it once the model is replaced.

import { catalog } from "../models/catalog.js";
import { address, getJson } from "../service/requests.js";

const UNFAMILIAR = 0.5;

export async function resultOf(scene, model, options, work) {
  const description = await catalog.refresh(model, work);
  if (!description) throw new Error(`The service no longer has the model ${model}.`);
  const query = { model, version: description.version, ...options };
  const legend = await getJson(address(`v1/scenes/${scene.id}/legend`, query), work);
  return { scene, model, description, options, query, legend };
}

export const isUnfamiliar = ({ legend }) => legend.familiar_share !== null && legend.familiar_share < UNFAMILIAR;

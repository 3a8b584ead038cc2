// Requests to the service, with the key, the progress of uploads, and further tries while it is busy.

import { askForKey, keyHeaders, KeyNeeded } from "./key.js";

const RETRIES = 30;

// `status` is the reply's, or 0 where none came.
export class ServiceError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function pause(seconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    setTimeout(resolve, 1000 * seconds);
    signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}

// Options that are undefined or null are left out.
export function address(route, options = {}) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value != null));
  return query.size ? `${route}?${query}` : route;
}

// `files` are {name, blob}, with a `part` if that is not "file". Without any, a request has no body.
export function formOf(files) {
  if (!files.length) return null;
  const form = new FormData();
  for (const { name, blob, part } of files) form.append(part ?? "file", blob, name);
  return form;
}

// Resolves to the reply's `blob`, its `json()` and its `header(name)`. Besides `body`, `headers` and a piece of work's
// `signal` and `report`, the settings are `isPatient`, to try again while the service is out of reach, and `isQuiet`,
// never to ask for a key.
export async function call(method, route, settings = {}) {
  for (let attempt = 0; ; attempt++) {
    const request = await exchange(method, route, settings);
    const { status, response: blob } = request;
    if (status >= 200 && status < 300) return { blob, json: () => parse(blob), header: (name) => request.getResponseHeader(name) };
    if (status === 401) {
      if (settings.isQuiet) throw new KeyNeeded();
      await askForKey();
    } else if ((status === 503 || (!status && settings.isPatient)) && attempt < RETRIES) {
      settings.report?.("Waiting for the service");
      await pause(1 + attempt / 2, settings.signal);
    } else {
      throw new ServiceError(status, await explanation(status, blob));
    }
  }
}

// Runs `action` a second time if the service refuses it with `status`, which says that something changed meanwhile.
export const againAfter = (status, action) => action().catch((error) => (error.status === status ? action() : Promise.reject(error)));

export const getJson = async (route, settings) => (await call("GET", route, settings)).json();
export const post = (route, files, options, work) => call("POST", address(route, options), { ...work, body: formOf(files) });

// This is XMLHttpRequest, since fetch does not tell how far an upload is.
function exchange(method, route, { body, headers, signal, report }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(method, route);
    request.responseType = "blob";
    for (const header of Object.entries({ ...keyHeaders(), ...headers })) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => (loaded < total ? report?.("Uploading", loaded / total) : report?.());
    request.onload = request.onerror = () => resolve(request);
    request.onabort = () => reject(signal?.reason ?? new ServiceError(0, "The browser stopped the request."));
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    request.send(body);
  });
}

async function parse(blob) {
  try {
    return JSON.parse(await blob.text());
  } catch {
    throw new ServiceError(0, "The reply did not come from Feedhorn. A proxy or a sign-in page may be in the way.");
  }
}

async function explanation(status, blob) {
  if (blob?.type === "application/problem+json") return (await parse(blob)).detail;
  if (status === 413) return "A proxy in front of the service refuses an upload of this size.";
  if (status) return `The service, or a proxy in front of it, failed with status ${status}.`;
  return "The service does not answer, or a chosen file has changed or moved.";
}

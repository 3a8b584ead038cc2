// Requests to the service: keys, upload progress, retries and jobs.

import { byId } from "./dom.js";

const JOB_BYTES = 2 ** 25;
const RETRIES = 30;

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
export const json = async (blob) => JSON.parse(await blob.text());

let keyQuestion = null;

function askForKey() {
  const dialog = byId("key-dialog");
  keyQuestion ??= new Promise((resolve, reject) => {
    byId("key-reason").textContent = sessionStorage.apiKey ? "The service does not know that key." : "This service needs a key.";
    dialog.returnValue = byId("key").value = "";
    dialog.onclose = () => {
      keyQuestion = null;
      if (!dialog.returnValue) return reject(new Error("The service needs a key. Load the page again to give one."));
      sessionStorage.apiKey = byId("key").value.trim();
      resolve();
    };
    dialog.showModal();
  });
  return keyQuestion;
}

// XMLHttpRequest, since fetch does not tell how far an upload is.
function exchange(method, route, { body, headers = {}, signal, onupload }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, route);
    request.responseType = "blob";
    if (sessionStorage.apiKey) request.setRequestHeader("Authorization", `Bearer ${sessionStorage.apiKey}`);
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    request.upload.onprogress = (event) => onupload?.(event.loaded / event.total);
    request.onload = request.onerror = () => resolve(request);
    request.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => request.abort(), { once: true });
    request.send(body);
  });
}

// With `patient`, a service that is out of reach is tried again too.
export async function call(method, route, settings = {}) {
  for (let attempt = 0; ; attempt++) {
    const { status, response } = await exchange(method, route, settings);
    if (status >= 200 && status < 300) return response;
    if (status === 401) {
      await askForKey();
    } else if ((status === 503 || (!status && settings.patient)) && attempt < RETRIES) {
      settings.onbusy?.();
      await pause(1 + attempt / 2);
    } else if (response?.type === "application/problem+json") {
      throw new Error((await json(response)).detail);
    } else {
      throw new Error(status ? `The service answered ${status}.` : "The service does not answer, or a file could not be read.");
    }
  }
}

// `files` are {name, blob, part}. `work` has a `signal`, and a way to `report` a stage and its share done.
export async function post(route, files, options, work, doing) {
  const body = new FormData();
  for (const { name, blob, part } of files) body.append(part ?? "file", blob, name);
  const size = files.reduce((sum, file) => sum + file.blob.size, 0);
  const isJob = route.startsWith("polsar/") && size >= JOB_BYTES;
  const settings = {
    signal: work.signal,
    patient: isJob,
    onbusy: () => work.report("Waiting for the service"),
    onupload: (share) => (share < 1 ? work.report("Uploading", share) : work.report(doing)),
  };
  work.report(doing);
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const headers = isJob ? { Prefer: "respond-async", "Idempotency-Key": key } : {};
  const reply = await call("POST", `v1/${route}?${new URLSearchParams(options)}`, { ...settings, body, headers });
  if (!isJob) return reply;
  let job = await json(reply);
  const address = `v1/jobs/${job.id}`;
  try {
    while (!job.finished) {
      work.report(job.status === "accepted" ? "Waiting in the queue" : doing, job.progress / 100);
      await pause(0.3);
      job = await json(await call("GET", address, settings));
    }
    return await call("GET", `${address}/result`, settings);
  } finally {
    exchange("DELETE", address, {});
  }
}

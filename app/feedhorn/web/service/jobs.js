// Runs a request as a job, which reports its progress, and dismisses the job however that ends.

import { keyHeaders } from "./key.js";
import { address, call, formOf, getJson, pause } from "./requests.js";

const POLL_SECONDS = 0.25;

export async function runJob(route, files, options, { signal, report }) {
  // The submission is never aborted: only its reply tells which job to dismiss.
  const headers = { Prefer: "respond-async", "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  let job = await (await call("POST", address(route, options), { body: formOf(files), headers, report })).json();
  const location = `v1/jobs/${job.id}`;
  const dismiss = () => fetch(location, { method: "DELETE", headers: keyHeaders(), keepalive: true }).catch(() => {});
  const settings = { signal, report, isPatient: true };
  addEventListener("pagehide", dismiss);
  try {
    while (!job.finished) {
      report(job.status === "accepted" ? "Waiting in the queue" : null, job.progress / 100);
      await pause(POLL_SECONDS, signal);
      job = await getJson(location, settings);
    }
    return await call("GET", `${location}/result`, settings);
  } finally {
    removeEventListener("pagehide", dismiss);
    await dismiss();
  }
}

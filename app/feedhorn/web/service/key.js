// The API key, which is kept until the browser's tab closes.

import { ask } from "../ui/dialogs.js";
import { element, field } from "../ui/dom.js";

export class KeyNeeded extends Error {
  message = "This service needs a key. Its operator can give you one.";
}

export const keyHeaders = () => (sessionStorage.apiKey ? { Authorization: `Bearer ${sessionStorage.apiKey}` } : {});

let question = null;

// Requests that were refused together share one question.
export function askForKey() {
  question ??= prompt().finally(() => (question = null));
  return question;
}

async function prompt() {
  const input = element("input", { type: "password", autocomplete: "off" });
  const reason = sessionStorage.apiKey ? "The service does not know that key." : "This service needs a key.";
  const check = () => {
    if (!/^[ -~]+$/.test(input.value.trim())) throw new Error("A key has plain letters, digits and punctuation. Paste it again.");
  };
  if (!(await ask("API key", [element("p", {}, reason), field("Key", input)], "Continue", { check }))) throw new KeyNeeded();
  sessionStorage.apiKey = input.value.trim();
}

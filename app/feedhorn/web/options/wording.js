// Rewrites the service's messages, which speak of query parameters, so that they speak of the page's controls.

import { isOption, labelOf } from "./schema.js";

const INVALID = /Option '(\w+)': (?:String should match pattern '.*?'\.(?= |$)|(?:Input|String) should (.*?)\.(?= |$))?/g;
const SETTING = /(?<![^\s(])(?:([Gg]ive) )?([a-z_]+)=((?:[\w+-]|[.,:](?=[\w+-]))*)/g;
const PLACEHOLDER = /^(N|NAME|)$/;

// Returns the new `text`, and the `names` of the options in it.
export function reworded(message) {
  const names = [];
  const quoted = (name) => (names.push(name), `“${labelOf(name)}”`);
  const invalid = (_, name, rule) => `${quoted(name)} ${rule ? `should ${rule.replace(/, unable to parse.*/, "")}` : "cannot have that value"}.`;
  const setting = (whole, give, name, value, at, text) => {
    if (!isOption(name)) return whole;
    if (!give && value && names.at(-1) === name && / (?:or|and) $|, $/.test(text.slice(0, at))) return value; // a further choice in a list
    const set = give === "Give" ? "Set" : "set";
    if (PLACEHOLDER.test(value)) return give ? `${set} ${quoted(name)}` : `the option ${quoted(name)}`;
    return give ? `${set} ${quoted(name)} to ${value}` : `${quoted(name)} ${value}`;
  };
  return { text: message.replace(INVALID, invalid).replace(SETTING, setting), names };
}

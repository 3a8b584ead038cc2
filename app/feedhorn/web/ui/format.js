// Numbers and names as the page writes them.

export const number = (value, digits = 0) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const size = (...sides) => sides.map((side) => number(side)).join("\u00a0×\u00a0");
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
export const count = (amount, noun, plural = `${noun}s`) => `${number(amount)} ${amount === 1 ? noun : plural}`;
export const asWords = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

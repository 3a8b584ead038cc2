// The colour that a new class starts with. As on the service's maps, only water is blue.

const USUAL = [
  [/\b(dry|no|non|not)\b/i, "#e6d8ad"],
  [/\b(forest|wood|woodland|tree)s?\b/i, "#1b7837"],
  [/\b(urban|town|city|built|building)s?\b/i, "#d7301f"],
  [/\b(grass|grassland|meadow|pasture)s?\b/i, "#a6d96a"],
  [/\b(bare|soil)\b/i, "#a6761d"],
  [/\b(water|sea|ocean|lake|river|canal|flood|flooded)s?\b/i, "#2b6cc4"],
];
const OTHERS = ["#f2c230", "#c13fb3", "#f07f1e", "#35c99a", "#7a3fc1", "#f5a3c0", "#7d8020", "#8c2745", "#d9f25c", "#b8a9e8", "#6b4226", "#d0d0d0"];

export function colorFor(name, taken) {
  const usual = USUAL.find(([words]) => words.test(name))?.[1];
  const spare = `#${(((taken.length * 0x9e3779) % 0x1000000) & 0xffff7f).toString(16).padStart(6, "0")}`;
  return [usual, ...OTHERS].find((color) => color && !taken.includes(color)) ?? spare;
}

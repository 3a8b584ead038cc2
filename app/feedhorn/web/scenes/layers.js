// The layers of a model's result, and the colours of those that hold a value from 0 to 1.

const STOPS = [[127, 15, 58], [228, 87, 46], [251, 226, 159], [91, 181, 162], [18, 72, 107]];

export const LAYERS = {
  classes: { label: "Map" },
  confidence: { label: "Confidence", meaning: "The probability of the mapped class. Label more where it is low." },
  familiarity: { label: "Familiarity", meaning: "How much the ground resembles the training data. Under 0.5, it is unlike every label." },
};

export const RAMP_GRADIENT = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop})`)})`;

// Red, green and blue for each of 256 levels.
export const RAMP = Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) * (STOPS.length - 1);
  const [low, high] = STOPS.slice(Math.floor(place));
  return low.map((value, channel) => value + (high[channel] - value) * (place % 1));
});

// Why a result has no such layer, or null if it has.
export function obstacleTo(layer, { description, legend }) {
  if (layer === "classes") return null;
  if (!description.sha256) return "Only a trained model has this layer.";
  return layer === "familiarity" && legend.familiar_share === null ? "This model has no record of its training data." : null;
}

// A screen that was not stored, drawn from its word boxes.

import { svg } from "./elements.js";

const FONTS = ["system-ui, sans-serif", "ui-monospace, Consolas, monospace"];
const MEASURED_AT_PX = 100;
const ruler = document.createElement("canvas").getContext("2d");

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export function drawWords(words) {
  if (!words.length) return [];
  const [font] = FONTS.map((family) => fitted(family, words)).sort((a, b) => a.misfit - b.misfit);
  const size = Math.min(font.size, 0.75 * median(words.map((word) => word.bottom - word.top)));
  return words.flatMap(({ text, left, top, right, bottom }, at) => [
    svg("rect", { class: "word", x: left, y: top, width: right - left, height: bottom - top }),
    svg(
      "text",
      { x: (left + right) / 2, y: (top + bottom) / 2, "font-family": font.family, "font-size": Math.min(size, font.sizes[at] * (1 + 0.5 / (text.length || 1))) },
      text,
    ),
  ]);
}

/** The size at which each word and a space fill its box, and how much those sizes differ. */
function fitted(family, words) {
  ruler.font = `${MEASURED_AT_PX}px ${family}`;
  const sizes = words.map((word) => (MEASURED_AT_PX * (word.right - word.left)) / ruler.measureText(`${word.text} `).width);
  const size = median(sizes);
  return { family, sizes, size, misfit: median(sizes.map((each) => Math.abs(each / size - 1))) };
}

// A bar for each trial, under the limits that would exclude a trial or the participant.

import { fill, svg } from "../review/elements.js";

const LIMITS = { trial: "a trial", mean: "the mean" };
const MARGIN = { top: 8, right: 104, bottom: 16 };
const LEAST_LABEL_WIDTH = 30;
const WIDEST_BAR = 28;

/** `slots` counts the trials to come as well. A limit of null is switched off. */
export function drawChart(chart, bars, slots, format, limits) {
  const { width, height } = chart.getBoundingClientRect();
  const lines = Object.entries(limits).filter(([, limit]) => limit !== null);
  const most = Math.max(...bars.map(({ value }) => value), ...lines.map(([, limit]) => limit), Number.EPSILON);
  const right = width - MARGIN.right;
  const floor = height - MARGIN.bottom;
  const y = (value) => floor - (value / most) * (floor - MARGIN.top);
  const step = right / Math.max(slots, 1);
  const thickness = Math.min(0.8 * step, WIDEST_BAR);
  const breaks = (name, value) => value > (limits[name] ?? Infinity);
  const bar = ({ name, value }, at) => {
    const level = breaks("trial", value) ? "alarm" : breaks("mean", value) ? "caution" : "";
    const box = { x: (at + 0.5) * step - thickness / 2, y: y(value) - 1, width: thickness, height: floor - y(value) + 1 };
    return value !== null && svg("rect", { ...box, class: level }, svg("title", {}, `Trial ${name}: ${format(value)}`));
  };
  const label = ({ name }, at) =>
    at % Math.ceil(LEAST_LABEL_WIDTH / step) === 0 &&
    svg("text", { x: (at + 0.5) * step, y: height - 2, "text-anchor": "middle" }, name.replace("practice-", "p"));
  const line = ([name, limit]) => [
    svg("line", { x2: right, y1: y(limit), y2: y(limit), class: name }),
    svg("text", { x: right + 4, y: y(limit) + 4 }, `${format(limit)} for ${LIMITS[name]}`),
  ];
  fill(chart, svg("line", { x2: right, y1: floor, y2: floor }), bars.map(bar), bars.map(label), lines.flatMap(line));
}

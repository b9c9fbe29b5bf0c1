// The screen, with its line numbers and fixations. Coordinates are the screen's pixels, or the
// document's if the text scrolled.

import { lineColour } from "./colours.js";
import { fill, find, setAttributes, svg } from "./elements.js";
import { currentFixation, isDocument, isPartway, state, watch } from "./state.js";
import { drawViewport, follow, reveal } from "./viewport.js";
import { drawWords } from "./words.js";

// In the page's pixels, so that marks keep their size whatever the screen's.
const RADIUS_OF_200_MS = 8;
const MARGIN = 26;
const GUTTER = 30;
const SMALLEST_FRAME = 400;
// Where lines are closer than this, marks shrink with them, down to the given share of their size.
const ROOMY_SPACING = 44;
const SMALLEST_MARKS = 0.5;

export const stage = find("#stage svg");
const [backdrop, hidden, lit, numbers, gaze] = [0, 1, 2, 3, 4].map(() => stage.appendChild(svg("g", {})));
const ring = stage.appendChild(svg("circle", { class: "gaze" }));
const box = stage.appendChild(svg("rect", { class: "box" }));

let framed = null; // kept while a trial is corrected, so that the text stays still
let view = null; // all that can be scrolled to
let unit = 1; // screen pixels in one of the page's
let markUnit = 1; // the same for marks, which shrink where the text is dense
let marks = [];

export const pagePixels = (count) => count * unit;

export function pointOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(stage.getScreenCTM().inverse());
  return { x, y };
}

/** Where a fixation is drawn. One far off the screen is held at the edge, within reach. */
export function positionOf(fixation) {
  const isOnLine = fixation.line_y !== null && (state.snap || fixation.correction === "moved");
  const within = (value, low, high) => Math.min(Math.max(value, low + 6 * unit), high - 6 * unit);
  return {
    x: within(fixation.x + state.nudge.x, view.left, view.right),
    y: within(isOnLine ? fixation.line_y : fixation.y + state.nudge.y, view.top, view.bottom),
  };
}

export function nearestLine({ x, y }) {
  // Across counts for little: it only tells columns apart.
  const distance = (line) => Math.abs(line.y - y) + Math.abs(line.x - x) / 100;
  return state.trial.lines.reduce((best, line) => (best && distance(best) <= distance(line) ? best : line), null);
}

/** The usual distance from a line down to the next, or 0 if there is no second row. */
export function lineSpacing() {
  const heights = state.trial.lines.map(({ y }) => y).sort((a, b) => a - b);
  const least = Math.min(...state.trial.words.map((word) => word.bottom - word.top)) / 2;
  // Lines of two columns may lie at one height.
  const gaps = heights.slice(1).map((y, at) => y - heights[at]).filter((gap) => gap > least);
  return gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)] ?? 0;
}

/** The places of the fixations whose circles hold a point, the nearest first. */
export function fixationsAt({ x, y }) {
  const distance = (at) => Math.hypot(marks[at].x - x, marks[at].y - y);
  return [...marks.keys()].filter((at) => distance(at) <= marks[at].r + pagePixels(2)).sort((a, b) => distance(a) - distance(b));
}

/** Scroll to these fixations. If they do not all fit, the first is in sight. */
export function showFixations(places) {
  for (const at of places.toReversed()) reveal(stage, marks[at]);
}

/** Show the selected fixations displaced, during a drag. */
export function carry(dy) {
  for (const at of state.selected) marks[at].circle.setAttribute("transform", `translate(0 ${dy})`);
}

function bounds(boxes) {
  const edge = (name, extreme) => boxes.map((each) => each[name]).reduce((a, b) => extreme(a, b));
  return { left: edge("left", Math.min), top: edge("top", Math.min), right: edge("right", Math.max), bottom: edge("bottom", Math.max) };
}

const rectangle = ({ left, top, right, bottom }) => ({ x: left, y: top, width: right - left, height: bottom - top });

/** The width and height of all that the screen showed, as it scrolled. */
function sizeOf({ words, fixations, screen_px: size }) {
  if (!size || !isDocument()) return size;
  return [size[0], Math.max(...fixations.map(({ scroll }) => scroll + size[1]), words.length && bounds(words).bottom)];
}

function frameOf({ words, fixations }, size) {
  const screen = size && { left: 0, top: 0, right: size[0], bottom: size[1] };
  if (screen && (state.wholeScreen || !words.length)) return screen;
  const isOnScreen = ({ x, y }) => !size || (x >= 0 && y >= 0 && x <= size[0] && y <= size[1]);
  const points = fixations.filter(isOnScreen).map(({ x, y }) => ({ left: x, right: x, top: y, bottom: y }));
  const boxes = [...words, ...points];
  return boxes.length ? bounds(boxes) : { left: 0, top: 0, right: 0, bottom: 0 };
}

function drawScreen() {
  const { trial } = state;
  const key = `${trial.entry.id} ${state.wholeScreen}`;
  const [extent, pane] = [sizeOf(trial), stage.parentElement];
  const [isNew, scrolled] = [framed?.key !== key, [pane.scrollLeft, pane.scrollTop]];
  if (isNew) framed = { key, ...rectangle(frameOf(trial, extent)) };
  // A document fills the width. The pane scrolls over that, and over what is zoomed.
  const isTall = isDocument() && !state.wholeScreen;
  pane.classList.toggle("tall", isTall);
  pane.classList.toggle("zoomed", state.zoom > 1);
  stage.style.width = stage.style.height = "";
  const page = stage.getBoundingClientRect();
  const across = Math.max(framed.width, SMALLEST_FRAME) / Math.max(page.width - 2 * MARGIN - GUTTER, 1);
  unit = (isTall ? across : Math.max(across, framed.height / Math.max(page.height - 2 * MARGIN, 1))) / state.zoom;
  const share = Math.min(Math.max(lineSpacing() / unit / ROOMY_SPACING || 1, SMALLEST_MARKS), 1);
  markUnit = Math.min(share * unit, isDocument() ? across : unit);
  const width = Math.max(page.width * unit, framed.width + (2 * MARGIN + GUTTER) * unit);
  const height = Math.max(page.height * unit, framed.height + 2 * MARGIN * unit);
  Object.assign(stage.style, { width: `${width / unit}px`, height: `${height / unit}px` });
  const left = framed.x + (framed.width - width - GUTTER * unit) / 2;
  const top = framed.y + (framed.height - height) / 2;
  view = { left, top, right: left + width, bottom: top + height };
  stage.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
  pane.scrollTo(...(isNew ? [0, 0] : scrolled));
  const size = extent && { width: extent[0], height: extent[1] };
  const asWords = () => fill(backdrop, svg("rect", { class: "screen", ...(size ?? rectangle(view)) }), drawWords(trial.words));
  const href = `trials/${trial.entry.id}/screen.png`;
  if (!trial.has_image) asWords();
  else if (backdrop.firstChild?.getAttribute("href") !== href) fill(backdrop, svg("image", { href, ...size, onerror: asWords }));
  drawLineNumbers();
  drawFixations();
}

const drawLineNumbers = () => fill(numbers, state.trial.lines.map(drawLineNumber));

function drawLineNumber({ number, y }) {
  const { left, right } = bounds(state.trial.words.filter((word) => word.line === number));
  // A stored screen may have numbers of its own beside the text.
  const x = Math.max(left - (state.trial.has_image ? 64 : 24) * unit, view.left + (stage.parentElement.scrollLeft + 14) * unit);
  const size = Math.min(unit, 1.6 * markUnit);
  return svg(
    "g",
    { class: "line-number", "data-line": number, color: lineColour(number) },
    svg("title", {}, `Move the selected fixations to line ${number}`),
    svg("line", { class: "guide", x1: left, x2: right, y1: y, y2: y }),
    svg("circle", { cx: x, cy: y, r: 10 * size, "stroke-width": 2.5 * (size / unit) }),
    svg("text", { x, y, "font-size": 11 * size }, String(number)),
  );
}

function drawFixations() {
  const { fixations } = state.trial;
  const points = fixations.map(positionOf);
  marks = fixations.map((fixation, at) => {
    const [{ x, y }, from] = [points[at], points[at - 1]];
    const r = markUnit * Math.min(Math.max(RADIUS_OF_200_MS * Math.sqrt((fixation.end - fixation.start) / 200), 4), 22);
    const isMoved = fixation.correction === "moved";
    const isStray = fixation.line === null && state.trial.lines.length > 0;
    const otherEnd = state.snap ? null : isMoved ? fixation.y + state.nudge.y : fixation.line_y;
    const circle = svg("circle", { class: "fixation", "data-at": at, cx: x, cy: y, r }, svg("title", {}, describe(at)));
    const slash = (side) => svg("line", { class: "cross", x1: x - 0.7 * r, x2: x + 0.7 * r, y1: y - side * r, y2: y + side * r });
    const group = svg(
      "g",
      { class: `${fixation.correction ?? ""} ${isStray ? "stray" : ""}`, color: lineColour(fixation.line) },
      from && svg("line", { class: "saccade", x1: from.x, y1: from.y, x2: x, y2: y }),
      otherEnd !== null && svg("line", { class: "tether", x1: x, y1: y, x2: x, y2: otherEnd }),
      otherEnd !== null && isMoved && svg("circle", { class: "origin", cx: x, cy: otherEnd, r: 2.5 * unit }),
      circle,
      fixation.correction === "discarded" && [slash(0.7), slash(-0.7)],
    );
    return { group, circle, x, y, r };
  });
  fill(gaze, marks.map((mark) => mark.group));
  drawMoment();
}

export function describe(at) {
  const { start, end, line, word, correction } = state.trial.fixations[at];
  const place = line === null ? "on no line" : `line ${line}`;
  const text = word !== null && `“${state.trial.words[word].text}”`;
  return [`Fixation ${at + 1}`, `${Math.round(end - start)} ms`, place, text, correction].filter(Boolean).join(", ");
}

function drawMoment() {
  const now = currentFixation();
  marks.forEach(({ group }, at) => {
    group.classList.toggle("future", at > now);
    group.classList.toggle("selected", state.selected.has(at));
  });
  const mark = isPartway() && marks[now];
  setAttributes(ring, mark ? { cx: mark.x, cy: mark.y, r: mark.r + 4 * unit } : { r: 0 });
  fill(hidden, mark && isDocument() ? drawViewport(view, state.trial.fixations[now].scroll) : []);
  const looked = mark ? state.trial.fixations[now].word : null;
  const isLit = (word, at) => at === looked || (word.sentence !== null && word.sentence === state.litSentence);
  fill(lit, state.trial.words.filter(isLit).map((word) => svg("rect", { class: "lit", ...rectangle(word) })));
}

watch(["trial", "wholeScreen", "zoom"], drawScreen);
watch(["snap", "nudge"], drawFixations);
watch(["time", "selected", "litSentence"], drawMoment);
watch(["time", "wholeScreen"], () => {
  const now = currentFixation();
  if (isPartway() && marks[now]) follow(stage, state.trial.fixations[now].scroll, marks[now]);
});
watch(["dragsTrial"], () => stage.classList.toggle("shifting", state.dragsTrial));
watch(["target"], () => {
  for (const each of numbers.children) each.classList.toggle("target", Number(each.dataset.line) === state.target);
});
watch(["box"], () => {
  const corners = Object.values(state.box ?? {}).map(({ x, y }) => ({ left: x, right: x, top: y, bottom: y }));
  setAttributes(box, state.box ? rectangle(bounds(corners)) : { width: 0, height: 0 });
});
// Line numbers stay in sight at the left.
stage.parentElement.addEventListener("scroll", () => state.zoom > 1 && drawLineNumbers());
new ResizeObserver(() => state.trial && drawScreen()).observe(stage.parentElement);

// The mouse on the screen: it selects, drags fixations to a line, drags the whole trial, and pans.

import { moveTo, nudge, sendNudge } from "./editing.js";
import { clearSelection, select, selectBox, selectPass, toggle } from "./selection.js";
import { carry, fixationsAt, lineSpacing, nearestLine, pagePixels, pointOf, positionOf, stage } from "./stage.js";
import { state, update } from "./state.js";
import { pan } from "./zoom.js";

// In the page's pixels. A hand that moves less than this has clicked.
const CLICK_SLACK = 5;
// A hand that presses may slip by this much, and means no other line by it.
const SLIP = 10;
const TO_ANOTHER_COLUMN = 100;

// Each gesture gives any of: drag(point), then drop() or cancel(), or click() if it never moved.
let gesture = null;
// The last two presses on a fixation, each as {start, at}.
let presses = [];

const isNear = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) <= pagePixels(CLICK_SLACK);

function shifting(start) {
  let [x, y] = [0, 0];
  return {
    drag(point) {
      const [toX, toY] = [Math.round(point.x - start.x), Math.round(point.y - start.y)];
      nudge(toX - x, toY - y, { hold: true });
      [x, y] = [toX, toY];
    },
    drop: sendNudge,
    cancel: () => nudge(-x, -y),
  };
}

/** The line that a drag means. Drifted gaze lies nearest to another line already, so a slip means none. */
function targetOf(held, dx, dy) {
  const [from, to] = [nearestLine(held), nearestLine({ x: held.x + dx, y: held.y + dy })];
  if (!to) return null;
  const least = Math.max(pagePixels(SLIP), lineSpacing() / 3);
  const isAcross = Math.abs(dx) > pagePixels(TO_ANOTHER_COLUMN) && to !== from && Math.abs(to.y - from.y) < least;
  return Math.abs(dy) > least || isAcross ? to.number : null;
}

/** Press on the fixations `under` the pointer. Clicking there again takes the next, which it may cover. */
function moving(start, under) {
  const isAgain = presses.length > 0 && isNear(presses.at(-1).start, start);
  const kept = isAgain || state.selected.size > 1 ? under.find((each) => state.selected.has(each)) : undefined;
  const at = kept ?? under[0];
  const clicked = kept !== undefined && state.selected.size === 1 ? under[(under.indexOf(at) + 1) % under.length] : at;
  presses = [...presses.slice(-1), { start, at }];
  if (!state.selected.has(at)) select(at);
  const held = positionOf(state.trial.fixations[at]);
  const cancel = () => {
    carry(0);
    update({ target: null });
  };
  return {
    drag({ x, y }) {
      carry(y - start.y);
      update({ target: targetOf(held, x - start.x, y - start.y) });
    },
    drop() {
      const isElsewhere = (each) => state.trial.fixations[each].line !== state.target;
      if (state.target !== null && [...state.selected].some(isElsewhere)) moveTo(state.target);
      cancel();
    },
    cancel,
    click: () => select(clicked),
  };
}

function boxing(start, adds) {
  const kept = adds ? state.selected : [];
  return {
    drag: (point) => selectBox(start, point, kept),
    drop: () => update({ box: null }),
    cancel: clearSelection,
    click: () => adds || clearSelection(),
  };
}

// The text follows the pointer, so the point that was pressed stays under it.
const panning = (start) => ({ drag: ({ x, y }) => pan((start.x - x) / pagePixels(1), (start.y - y) / pagePixels(1)) });

function begin(event, start) {
  if (event.button !== 0) return panning(start);
  const under = fixationsAt(start);
  const line = event.target.closest(".line-number")?.dataset.line;
  const adds = event.ctrlKey || event.metaKey;
  if (event.altKey || state.dragsTrial) return state.trial.fixations.length ? shifting(start) : {};
  if (line) return { click: () => state.selected.size && moveTo(Number(line)) };
  if (!under.length) return boxing(start, adds || event.shiftKey);
  if (adds) return { click: () => toggle(under[0]) };
  if (event.shiftKey) return { click: () => select(under[0], { extend: true }) };
  return moving(start, under);
}

function end(how) {
  const ended = gesture;
  gesture = null;
  ended?.[how]?.();
}

export const cancelGesture = () => end("cancel");
export const isDragging = () => Boolean(gesture);

stage.addEventListener("pointerdown", (event) => {
  if (state.loading) return;
  // The middle button would start the browser's own scrolling.
  if (event.button === 1) event.preventDefault();
  const start = pointOf(event);
  gesture = { start, ...begin(event, start) };
});
stage.addEventListener("contextmenu", (event) => event.preventDefault());
stage.addEventListener("dblclick", (event) => {
  const under = state.loading ? [] : fixationsAt(pointOf(event));
  if (!under.length || event.target.closest(".line-number")) return;
  // Its second click may have gone on to a covered one.
  select(under.includes(presses[0]?.at) ? presses[0].at : under[0]);
  selectPass();
});
addEventListener("pointermove", (event) => {
  if (!gesture) return;
  const point = pointOf(event);
  gesture.hasMoved ||= !isNear(point, gesture.start);
  if (gesture.hasMoved) gesture.drag?.(point);
});
addEventListener("pointerup", () => end(gesture?.hasMoved ? "drop" : "click"));
addEventListener("pointercancel", cancelGesture);

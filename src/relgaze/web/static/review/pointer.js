// The mouse on the screen: it selects, drags fixations to a line, and drags the whole trial.

import { moveTo, nudge, sendNudge } from "./editing.js";
import { clearSelection, select, selectBox, selectPass, toggle } from "./selection.js";
import { carry, nearestLine, pagePixels, pointOf, positionOf, stage } from "./stage.js";
import { state, update } from "./state.js";

// In the page's pixels. A hand that moves less than this has clicked.
const CLICK_SLACK = 5;

// Each gesture gives any of: drag(point), then drop() or cancel(), or click() if it never moved.
let gesture = null;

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

function moving(start, at) {
  if (!state.selected.has(at)) select(at);
  const held = positionOf(state.trial.fixations[at]);
  const cancel = () => {
    carry(0);
    update({ target: null });
  };
  return {
    drag({ x, y }) {
      carry(y - start.y);
      update({ target: nearestLine({ x, y: held.y + y - start.y })?.number ?? null });
    },
    drop() {
      const isElsewhere = (each) => state.trial.fixations[each].line !== state.target;
      if (state.target !== null && [...state.selected].some(isElsewhere)) moveTo(state.target);
      cancel();
    },
    cancel,
    click: () => select(at),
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

function begin(event, start) {
  const { at } = event.target.dataset;
  const line = event.target.closest(".line-number")?.dataset.line;
  const adds = event.ctrlKey || event.metaKey;
  if (event.altKey || state.dragsTrial) return state.trial.fixations.length ? shifting(start) : {};
  if (line) return { click: () => state.selected.size && moveTo(Number(line)) };
  if (!at) return boxing(start, adds || event.shiftKey);
  if (adds) return { click: () => toggle(Number(at)) };
  if (event.shiftKey) return { click: () => select(Number(at), { extend: true }) };
  return moving(start, Number(at));
}

function end(how) {
  const ended = gesture;
  gesture = null;
  ended?.[how]?.();
}

export const cancelGesture = () => end("cancel");
export const isDragging = () => Boolean(gesture);

stage.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || state.loading || !state.trial) return;
  const start = pointOf(event);
  gesture = { start, ...begin(event, start) };
});
stage.addEventListener("dblclick", (event) => event.target.dataset.at && selectPass());
addEventListener("pointermove", (event) => {
  if (!gesture) return;
  const point = pointOf(event);
  gesture.hasMoved ||= Math.hypot(point.x - gesture.start.x, point.y - gesture.start.y) > pagePixels(CLICK_SLACK);
  if (gesture.hasMoved) gesture.drag?.(point);
});
addEventListener("pointerup", () => end(gesture?.hasMoved ? "drop" : "click"));
addEventListener("pointercancel", cancelGesture);

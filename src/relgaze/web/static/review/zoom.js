// Making room for a dense trial: zooming, panning, and folding the panels around it.

import { fill, find, percent } from "./elements.js";
import { pointOf, showFixations, stage } from "./stage.js";
import { state, update, watch } from "./state.js";
import { inPane } from "./viewport.js";

export const MOST_ZOOM = 16;
// A wheel's notch is about 100, and a pinch comes in many small steps.
const WHEEL_TO_DOUBLE = 120;
const LARGEST_WHEEL_STEP = 50;
const PANELS = { showsList: "without-list", showsControls: "without-controls", showsSide: "without-side" };
const pane = stage.parentElement;

export const pan = (x, y) => pane.scrollBy(x, y);

function middle() {
  const { left, top } = pane.getBoundingClientRect();
  return { clientX: left + pane.clientWidth / 2, clientY: top + pane.clientHeight / 2 };
}

/** Zoom, and keep still what is under the `pointer`, or else the middle, with the selected in sight. */
export function zoomBy(factor, pointer) {
  const point = pointOf(pointer ?? middle());
  const before = inPane(stage, point);
  const zoom = Math.min(state.zoom * factor, MOST_ZOOM);
  update({ zoom: zoom < 1.01 ? 1 : zoom });
  const after = inPane(stage, point);
  pan(after.x - before.x, after.y - before.y);
  if (!pointer) showFixations([...state.selected]);
}

function onWheel(event) {
  if (!(event.ctrlKey || event.metaKey) || state.loading) return;
  event.preventDefault();
  zoomBy(2 ** (-Math.min(Math.max(event.deltaY, -LARGEST_WHEEL_STEP), LARGEST_WHEEL_STEP) / WHEEL_TO_DOUBLE), event);
}

function drawPanels() {
  for (const [field, name] of Object.entries(PANELS)) find("main").classList.toggle(name, !state[field]);
}

pane.addEventListener("wheel", onWheel, { passive: false });
watch(["zoom"], () => fill(find("#zoom"), percent(state.zoom)));
watch(Object.keys(PANELS), drawPanels, { early: true });

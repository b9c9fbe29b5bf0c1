// Choosing fixations: one, a run in time, or those in a box.

import { counted, fill, find } from "./elements.js";
import { describe, pagePixels, positionOf, showFixations } from "./stage.js";
import { currentFixation, isPartway, state, update, watch } from "./state.js";

const BOX_STEP = 20; // in the page's pixels

// A run goes from the anchor to the cursor.
let anchor = 0;
let cursor = 0;

const run = (from, to) => new Set(Array.from({ length: Math.abs(to - from) + 1 }, (_, step) => Math.min(from, to) + step));

export function select(at, { extend = false } = {}) {
  if (!extend || !state.selected.size) anchor = at;
  cursor = at;
  update({ selected: run(anchor, cursor), box: null });
}

/** Select these places, and bring them into sight. */
export function selectThese(places) {
  [anchor, cursor] = [places[0], places.at(-1)];
  update({ selected: new Set(places), box: null });
  showFixations(places);
}

export function toggle(at) {
  const selected = new Set(state.selected);
  if (!selected.delete(at)) selected.add(at);
  anchor = cursor = at;
  update({ selected });
}

export const clearSelection = () => update({ selected: new Set(), box: null });

export function selectAll() {
  select(0);
  select(state.trial.fixations.length - 1, { extend: true });
}

/** With nothing selected, it begins at the playhead, or else at an end of the trial. */
export function stepSelection(step, options) {
  const last = state.trial.fixations.length - 1;
  const first = isPartway() ? currentFixation() : step > 0 ? 0 : last;
  select(Math.min(Math.max(state.selected.size ? cursor + step : first, 0), last), options);
  showFixations([cursor]);
}

/** The cursor's fixation, with those just before and after it that are on the same line. */
export function selectPass() {
  if (!state.selected.size) stepSelection(1);
  const { fixations } = state.trial;
  const isAlike = (at) => fixations[at]?.line === fixations[cursor].line;
  let [from, to] = [cursor, cursor];
  while (isAlike(from - 1)) from -= 1;
  while (isAlike(to + 1)) to += 1;
  select(from);
  select(to, { extend: true });
}

export function selectBox(from, to, kept = []) {
  const isBetween = (value, a, b) => value >= Math.min(a, b) && value <= Math.max(a, b);
  const inside = state.trial.fixations
    .map(positionOf)
    .flatMap(({ x, y }, at) => (isBetween(x, from.x, to.x) && isBetween(y, from.y, to.y) ? [at] : []));
  if (inside.length) [anchor, cursor] = [inside[0], inside.at(-1)];
  update({ box: { from, to }, selected: new Set([...kept, ...inside]) });
}

/** Begin a box around the cursor's fixation, or finish the one that is begun. */
export function toggleBox() {
  if (state.box) return update({ box: null });
  if (!state.selected.size) stepSelection(1);
  const { x, y } = positionOf(state.trial.fixations[cursor]);
  const half = pagePixels(BOX_STEP / 2);
  selectBox({ x: x - half, y: y - half }, { x: x + half, y: y + half });
}

/** Move the box's second corner, or with `first` the other. */
export function stepBox(across, down, first) {
  const moved = ({ x, y }) => ({ x: x + pagePixels(across * BOX_STEP), y: y + pagePixels(down * BOX_STEP) });
  const { from, to } = state.box;
  selectBox(first ? moved(from) : from, first ? to : moved(to));
}

watch(["trial", "selected", "box", "typed"], () => {
  const { selected, trial } = state;
  let text = trial.fixations.length ? "Click a fixation, drag a box, or press →" : "This trial has no fixations.";
  if (selected.size) text = selected.size === 1 ? describe([...selected][0]) : `${counted(selected.size, "fixation")} selected`;
  if (state.typed) text = `To line ${state.typed}… Type another digit, or Enter to move, or Esc to leave it.`;
  find("#selection").classList.toggle("asking", Boolean(state.typed));
  fill(find("#selection"), text, state.box && ". Arrows size the box, Shift its other corner, and Enter ends it.");
});

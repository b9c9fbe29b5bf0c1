// Opening trials and saving changes. Changes go one at a time, in the order in which they were made.

import { fill, find } from "./elements.js";
import { markCurrent, titleOf } from "./list.js";
import { ask, Refusal, showFailure } from "./server.js";
import { nearestLine } from "./stage.js";
import { duration, isPartway, state, update } from "./state.js";

// Presses that come closer together than this are one shift, and so one undo.
const NUDGE_PAUSE_MS = 400;

let queue = Promise.resolve();
let waiting = 0;
let wanted = null;
let unsent = { x: 0, y: 0 };
let nudgeTimer = null;

export async function openTrial(id) {
  if (id === undefined) return;
  sendNudge();
  wanted = id;
  markCurrent(id);
  update({ loading: true, playing: false });
  await queue;
  try {
    const trial = wanted === id && (await ask(`trials/${id}`));
    if (wanted !== id) return;
    history.replaceState(null, "", `#${id}`);
    update({ trial, loading: false, time: duration(trial), course: null, labels: null, selected: new Set(), box: null, litSentence: null });
    if (find("#saving.saved")) say("", "Each change is saved at once");
    loadCourse();
  } catch (error) {
    showFailure(`The trial cannot be shown. ${error.message}`);
    if (wanted !== id) return;
    // The list stays on the one that failed, so that the next can be reached.
    update({ loading: false });
  }
}

async function loadCourse() {
  const { trial } = state;
  const failed = (error) => ({ note: `No estimate. ${error.message}`, classes: [], times: [], probabilities: [] });
  const course = await ask(`trials/${trial.entry.id}/course`).catch(failed);
  if (state.trial === trial) update({ course });
}

export async function toggleLabels() {
  const { id } = state.trial.entry;
  try {
    const labels = state.labels ? null : await ask(`trials/${id}/labels`);
    if (state.trial.entry.id === id) update({ labels });
  } catch (error) {
    showFailure(`The labels cannot be shown. ${error.message}`);
  }
}

const selectedIds = () => [...state.selected].map((at) => state.trial.fixations[at].id);

export function moveTo(line) {
  const fixations = selectedIds();
  save(() => ({ kind: "move", fixations, line }));
}

/** Move the selection to the line above or below the one that most of it is on. */
export function moveBy(step) {
  const fixations = selectedIds();
  save(({ lines, fixations: all }) => {
    const own = all.filter((each) => fixations.includes(each.id));
    const numbers = own.map((each) => each.line ?? nearestLine(each).number).sort((a, b) => a - b);
    const place = lines.findIndex((line) => line.number === numbers[Math.floor(numbers.length / 2)]);
    // At the first or last line, those that are elsewhere join it.
    const { number } = lines[place + step] ?? lines[place];
    return own.some((each) => each.line !== number) && { kind: "move", fixations, line: number };
  });
}

export function discard() {
  const fixations = selectedIds();
  save(() => ({ kind: "discard", fixations }));
}

export const exclude = (why) => save(() => ({ kind: "exclude", why }));

/** Undo one correction, by default the trial's latest. */
export const undo = (id) => save(({ corrections }) => corrections.length && { kind: "undo", id: id ?? corrections.at(-1).id });

/** Show a shift now. It is saved after a pause, or with `hold` only by `sendNudge`. */
export function nudge(x, y, { hold = false } = {}) {
  unsent = { x: unsent.x + x, y: unsent.y + y };
  update({ nudge: { x: state.nudge.x + x, y: state.nudge.y + y } });
  clearTimeout(nudgeTimer);
  if (!hold) nudgeTimer = setTimeout(sendNudge, NUDGE_PAUSE_MS);
}

export function sendNudge() {
  clearTimeout(nudgeTimer);
  const { x, y } = unsent;
  unsent = { x: 0, y: 0 };
  if (x || y) enqueue(() => ({ kind: "shift", dx: x, dy: y }), { x, y });
}

/** `make` gets the trial as the earlier changes left it, and gives the change, if there is one. */
function save(make) {
  sendNudge();
  update({ box: null });
  enqueue(make);
}

function enqueue(make, shown = { x: 0, y: 0 }) {
  const why = find("#why").value;
  find("#why").value = "";
  waiting += 1;
  say("", "Saving…");
  queue = queue
    .then(async () => {
      const change = make(state.trial);
      const outcome = change ? await send({ why, ...change }) : ["", "Nothing to change"];
      await refresh(shown);
      if (waiting === 1) say(...outcome);
    })
    .catch((error) => showFailure(`The change may not be saved. ${error.message}`))
    .finally(() => (waiting -= 1));
}

async function send(change) {
  const { entry } = state.trial;
  try {
    const { saved } = await ask(`trials/${entry.id}/corrections`, change);
    return ["saved", `✓ Saved: ${saved}`];
  } catch (error) {
    const verdict = error instanceof Refusal ? "NOT SAVED" : "PROBABLY NOT SAVED";
    showFailure(`${verdict}: ${change.kind} in ${titleOf(entry)}. ${error.message}`);
    return ["failed", "Not saved"];
  }
}

/** Show what is stored, in place of the shift that was `shown` meanwhile. */
async function refresh(shown) {
  const before = state.trial;
  const trial = await ask(`trials/${before.entry.id}`).catch((error) => {
    showFailure(`The trial as shown may be out of date. ${error.message}`);
    return before;
  });
  // New settings may have changed the fixations and the sentences.
  const ids = selectedIds();
  const selected = new Set(trial.fixations.flatMap((each, at) => (ids.includes(each.id) ? [at] : [])));
  const course = trial.sentences.length === before.sentences.length ? state.course : null;
  const time = isPartway() ? Math.min(state.time, duration(trial)) : duration(trial);
  update({ trial, selected, course, time, nudge: { x: state.nudge.x - shown.x, y: state.nudge.y - shown.y } });
  if (waiting === 1 && trial !== before) loadCourse();
}

function say(kind, text) {
  fill(find("#saving"), text).className = kind;
}

addEventListener("beforeunload", (event) => {
  sendNudge();
  if (waiting) event.preventDefault();
});

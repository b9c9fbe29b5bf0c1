// Saving changes. They go one at a time, in the order in which they were made.

import { fill, find } from "./elements.js";
import { titleOf } from "./list.js";
import { ask, Refusal, showFailure } from "./server.js";
import { duration, isPartway, selectedIds, state, update } from "./state.js";

const NO_SHIFT = { x: 0, y: 0 };
const why = find("#why");

let queue = Promise.resolve();
let waiting = 0;
// The version that the trial has if only this page changes it. Another's change begins a new view,
// and what was decided on the old one keeps that, so that the server refuses it.
let view = null;

export const settled = () => queue;
export const isSaving = () => waiting > 0;

export function say(kind, text) {
  fill(find("#saving"), text).className = kind;
}

/** Begin on a trial that has just been loaded. */
export function beginView(trial) {
  view = { version: trial.version };
  if (find("#saving").className) say("", "Each change is saved at once");
}

/**
 * Return the function that saves a change which is being decided now.
 *
 * Its `make` gets the trial as the earlier changes left it, and gives the change, if there is one.
 * `shown` is a shift that is drawn already.
 */
export function deciding() {
  const seen = view;
  return (make, shown = NO_SHIFT) => {
    const reason = why.value;
    why.value = "";
    waiting += 1;
    say("", "Saving…");
    queue = queue
      .then(async () => {
        const change = await make(state.trial);
        const outcome = change ? await send({ why: reason, ...change }, seen) : ["", "Nothing was changed"];
        if (outcome[0] !== "saved" && !state.loading) why.value ||= reason;
        const isAnothers = await refresh(shown);
        if (waiting > 1) return;
        say(...outcome);
        if (isAnothers && outcome[0] !== "failed") tellOfAnother();
      })
      .catch((error) => showFailure(`The change may not be saved. ${error.message}`))
      .finally(() => (waiting -= 1));
  };
}

/** Load the open trial again, after the changes that are on their way. */
export function reload() {
  queue = queue
    .then(async () => !state.loading && (await refresh(NO_SHIFT)) && tellOfAnother())
    .catch((error) => showFailure(`The trial as shown may be out of date. ${error.message}`));
}

export async function loadCourse() {
  const { trial } = state;
  const failed = (error) => ({ note: `No estimate. ${error.message}`, classes: [], times: [], probabilities: [] });
  const course = await ask(`trials/${trial.entry.id}/course`).catch(failed);
  if (state.trial === trial) update({ course });
}

const tellOfAnother = () => showFailure(`Someone else has changed ${titleOf(state.trial.entry)}. It is shown as it is now.`);

async function send(change, seen) {
  const { entry } = state.trial;
  try {
    const { saved, version } = await ask(`trials/${entry.id}/corrections`, { ...change, version: seen.version });
    seen.version = version;
    return ["saved", `✓ Saved: ${saved}`];
  } catch (error) {
    const verdict = error instanceof Refusal ? "NOT SAVED" : "PROBABLY NOT SAVED";
    showFailure(`${verdict}: ${change.kind} in ${titleOf(entry)}. ${error.message}`);
    return ["failed", "Not saved"];
  }
}

/** Show what is stored, in place of the shift that was `shown`. Tell whether another has changed it. */
async function refresh(shown) {
  const before = state.trial;
  const trial = await ask(`trials/${before.entry.id}`).catch((error) => {
    showFailure(`The trial as shown may be out of date. ${error.message}`);
    return before;
  });
  const isAnothers = trial.version > view.version;
  if (trial.version !== view.version) view = { version: trial.version };
  // New settings may have changed the fixations and the sentences.
  const ids = selectedIds();
  const selected = new Set(trial.fixations.flatMap((each, at) => (ids.includes(each.id) ? [at] : [])));
  const course = trial.sentences.length === before.sentences.length ? state.course : null;
  const time = isPartway() ? Math.min(state.time, duration(trial)) : duration(trial);
  update({ trial, selected, course, time, nudge: { x: state.nudge.x - shown.x, y: state.nudge.y - shown.y } });
  if (waiting <= 1 && trial !== before) loadCourse();
  return isAnothers;
}

// Opening a trial, and keeping it and the list up to date.

import { finishGathering } from "./editing.js";
import { find } from "./elements.js";
import { entryOf, markCurrent, takeOverview } from "./list.js";
import { beginView, loadCourse, reload, settled } from "./saving.js";
import { ask, showFailure } from "./server.js";
import { duration, state, update, watch } from "./state.js";

const ASK_AGAIN_MS = 1500;

let wanted = null;
let timer = null;

export async function openTrial(id) {
  if (id === undefined) return;
  finishGathering();
  find("#why").value = find("#reason").value = "";
  wanted = id;
  markCurrent(id);
  history.replaceState(null, "", `#${id}`);
  update({ loading: true, playing: false });
  await settled();
  try {
    const trial = wanted === id && (await ask(`trials/${id}`));
    if (wanted !== id) return;
    beginView(trial);
    update({ trial, loading: false, unopened: null, time: duration(trial), course: null, labels: null, selected: new Set(), box: null, litSentence: null });
    loadCourse();
  } catch (error) {
    if (wanted === id) update({ unopened: { id, cause: error.message } });
  }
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

/** Ask for the list again, and go on asking while predictions are being made. */
export async function followStudy() {
  clearTimeout(timer);
  timer = null;
  // A server that is gone is told of at the next trial or change.
  const overview = await ask("trials").catch(() => null);
  if (!overview) return;
  takeOverview(overview);
  if (overview.predicting) followSoon();
  if (state.trial?.predicting && !entryOf(state.trial.entry.id).predicting) reload();
}

export function followSoon() {
  timer ??= setTimeout(followStudy, ASK_AGAIN_MS);
}

watch(["trial"], () => state.trial.predicting && followSoon());

// Asks for the session's state ten times a second, and shows it. Paths are relative to the token.

import { find } from "../review/elements.js";
import { showButtons } from "./buttons.js";
import { showMoment } from "./moment.js";
import { showResults } from "./results.js";

const PAUSE_MS = 100;
const PATIENCE_MS = 5000;
const SCREENS = {
  blank: "a blank screen",
  target: "a target",
  message: "a message",
  prompt: "a prompt",
  reading: "the text",
  response: "the response screen",
};
const PHASES = {
  starting: "Waiting for the session to begin.",
  busy: "The session is busy, as in the tracker's own set-up, and takes no keys from this page.",
  ending: "The session has ended. Judging its last trial.",
  ended: "The session has ended.",
  silent: "No answer. The session has ended, or the monitor has stopped, which does not stop a recording. See the terminal.",
};

let results = null;

async function nextState() {
  try {
    const response = await fetch(`state?known=${results?.version ?? 0}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    return await response.json();
  } catch {
    return { phase: "silent" };
  }
}

function show({ phase, now, results: renewed }) {
  if (renewed) showResults((results = renewed));
  if (now && results) showMoment(now, results);
  showButtons(now, phase === "running");
  document.body.dataset.phase = phase;
  find("#focus").hidden = !(document.hasFocus() && phase === "running");
  const status = PHASES[phase] ?? whatIsUp(now);
  if (find("#status").textContent !== status) find("#status").textContent = status;
}

function whatIsUp({ trial, kind, dropped_frames }) {
  const dropped = dropped_frames ? ` Frames dropped: ${dropped_frames}.` : "";
  return `${trial === null ? "Showing" : `Trial ${trial}:`} ${SCREENS[kind] ?? kind}.${dropped}`;
}

addEventListener("resize", () => results && showResults(results));
for (let state = {}; state.phase !== "ended"; ) {
  show((state = await nextState()));
  await new Promise((resume) => setTimeout(resume, state.phase === "silent" ? 10 * PAUSE_MS : PAUSE_MS));
}

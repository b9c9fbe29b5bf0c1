// The changes that the researcher can make.

import { fill, find } from "./elements.js";
import { deciding, isSaving, say } from "./saving.js";
import { nearestLine } from "./stage.js";
import { selectedIds, state, update } from "./state.js";

// Presses that come closer together than this are one shift, and so one undo.
const NUDGE_PAUSE_MS = 400;
const DIGIT_PAUSE_MS = 700;

// What is still being gathered from several presses: {x, y} and {digits, fixations}, each with
// the function that will save it and its timer.
let unsent = null;
let typed = null;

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

/** Undo one correction, by default the trial's latest. Another reviewer's needs a yes. */
export function undo(id) {
  save(async ({ corrections }) => {
    const made = id === undefined ? corrections.at(-1) : corrections.find((each) => each.id === id);
    return made && (made.mine || (await mayUndo(made))) && { kind: "undo", id: made.id, of: made.who };
  });
}

export const redo = () => save((trial) => trial.redo && { kind: "redo", id: trial.redo.id });

function mayUndo({ who, description, where, why }) {
  const dialog = find("#undoing");
  fill(find("#undoing-title"), `Undo ${who}'s correction?`);
  fill(find("#undoing p"), [`“${description}”`, where, why].filter(Boolean).join(" · "));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => dialog.addEventListener("close", () => answer(dialog.returnValue === "undo"), { once: true }));
}

/** Take a digit of a line's number. One that may begin a longer number waits for the next action. */
export function typeDigit(digit) {
  sendNudge();
  typed ??= { digits: "", fixations: selectedIds(), save: deciding() };
  clearTimeout(typed.timer);
  const digits = (typed.digits += digit);
  const mayGoOn = state.trial.lines.some(({ number }) => String(number).startsWith(digits) && String(number) !== digits);
  if (!mayGoOn) typed.timer = setTimeout(sendTyped, DIGIT_PAUSE_MS);
  update({ typed: digits, box: null });
}

export function dropTyped() {
  clearTimeout(typed?.timer);
  typed = null;
  update({ typed: "" });
}

export function sendTyped() {
  if (!typed) return;
  const { digits, fixations, save } = typed;
  dropTyped();
  const line = Number(digits);
  if (state.trial.lines.some(({ number }) => number === line)) save(() => ({ kind: "move", fixations, line }));
  else say("failed", `Not moved: there is no line ${digits}`);
}

/** Show a shift now. It is saved after a pause, or with `hold` only by `sendNudge`. */
export function nudge(x, y, { hold = false } = {}) {
  sendTyped();
  unsent ??= { x: 0, y: 0, save: deciding() };
  [unsent.x, unsent.y] = [unsent.x + x, unsent.y + y];
  update({ nudge: { x: state.nudge.x + x, y: state.nudge.y + y } });
  clearTimeout(unsent.timer);
  if (!hold) unsent.timer = setTimeout(sendNudge, NUDGE_PAUSE_MS);
}

export function sendNudge() {
  if (!unsent) return;
  const { x, y, save, timer } = unsent;
  clearTimeout(timer);
  unsent = null;
  if (x || y) save(() => ({ kind: "shift", dx: x, dy: y }), { x, y });
}

export function finishGathering() {
  sendNudge();
  sendTyped();
}

function save(make) {
  finishGathering();
  update({ box: null });
  deciding()(make);
}

addEventListener("beforeunload", (event) => {
  finishGathering();
  if (isSaving()) event.preventDefault();
});

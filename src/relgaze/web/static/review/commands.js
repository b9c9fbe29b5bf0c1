// Every command once: its keys, its button and its line in the key map all come from here.

import { discard, dropTyped, exclude, moveBy, nudge, redo, sendTyped, typeDigit, undo } from "./editing.js";
import { fill, find, html } from "./elements.js";
import { neighbour } from "./list.js";
import { openTrial, toggleLabels } from "./opening.js";
import { seek, stepSpeed, stepTime, togglePlay } from "./player.js";
import { cancelGesture, isDragging } from "./pointer.js";
import { clearSelection, selectAll, selectPass, stepBox, stepSelection, toggleBox } from "./selection.js";
import { dismissFailures } from "./server.js";
import { isDocument, state, update, watch } from "./state.js";
import { MOST_ZOOM, pan, zoomBy } from "./zoom.js";

const NUDGE_PX = 5;
const PAN_PX = 80;
const ZOOM_STEP = 1.5;
const MODIFIERS = ["Shift", "Control", "Meta", "Alt", "CapsLock", "NumLock"];
const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", Delete: "Del" };
const BOX_STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const always = () => true;
const isOpen = () => Boolean(state.trial) && !state.loading;
const isZoomed = () => isOpen() && state.zoom > 1;
const hasGaze = () => isOpen() && state.trial.fixations.length > 0;
const hasSelection = () => isOpen() && state.selected.size > 0;
const canMove = () => hasSelection() && state.trial.lines.length > 0;

const switching = (field) => ({ run: () => update({ [field]: !state[field] }), pressed: () => state[field] });
const shifting = (key, way, x, y) => ({
  keys: [key],
  help: `Shift it ${way} by ${NUDGE_PX} px, or with Shift by 1`,
  when: hasGaze,
  repeats: true,
  run: ({ shiftKey }) => (shiftKey ? nudge(x, y) : nudge(x * NUDGE_PX, y * NUDGE_PX)),
});

// `when` is `isOpen` unless it is given. A held key runs only a command that `repeats`.
const GROUPS = {
  "Trials and views": {
    next: { keys: ["n", "PageDown"], help: "Next trial", when: always, repeats: true, run: () => openTrial(neighbour(1)) },
    previous: { keys: ["p", "PageUp"], help: "Previous trial", when: always, repeats: true, run: () => openTrial(neighbour(-1)) },
    search: { keys: ["/"], help: "Find a trial", when: always, run: startSearch },
    labels: { keys: ["t"], help: "Show or hide the true labels and the response", run: toggleLabels, text: () => (state.labels ? "Hide labels" : "Show labels") },
    snap: { keys: ["o"], help: "Draw fixations on their lines", ...switching("snap") },
    frame: { keys: ["f"], help: "Show the whole screen or document", ...switching("wholeScreen"), text: () => (state.trial && isDocument() ? "Whole document" : "Whole screen") },
    dismiss: { keys: ["q"], help: "Dismiss a failure", when: always, run: dismissFailures },
    keys: { keys: ["?"], help: "This key map", when: always, run: () => find("#keys").showModal() },
  },
  "Making room": {
    zoomIn: { keys: ["i"], help: "Zoom in", when: () => isOpen() && state.zoom < MOST_ZOOM, repeats: true, run: () => zoomBy(ZOOM_STEP) },
    zoomOut: { keys: ["u"], help: "Zoom out", when: isZoomed, repeats: true, run: () => zoomBy(1 / ZOOM_STEP) },
    fit: { keys: ["r"], help: "Fit the trial in the pane", when: isZoomed, run: () => zoomBy(0) },
    pan: {
      keys: Object.keys(BOX_STEPS).map((key) => `Ctrl+${key}`),
      shown: ["Ctrl+arrows"],
      help: "Pan",
      repeats: true,
      run: ({ key }) => pan(...BOX_STEPS[key].map((step) => step * PAN_PX)),
    },
    list: { keys: ["h"], help: "Fold or open the list of trials", when: always, ...switching("showsList") },
    controls: { keys: ["j"], help: "Fold or open the controls", when: always, ...switching("showsControls") },
    side: { keys: ["k"], help: "Fold or open relevance and corrections", when: always, ...switching("showsSide") },
  },
  Playback: {
    play: { keys: [" "], help: "Play or pause", when: hasGaze, run: togglePlay, text: () => (state.playing ? "Pause" : "Play") },
    step: { keys: [",", "."], help: "One fixation back or on", repeats: true, run: ({ key }) => stepTime(key === "," ? -1 : 1) },
    ends: { keys: ["Home", "End"], help: "To the start or the end", run: ({ key }) => seek(key === "Home" ? 0 : Infinity) },
    slower: { keys: ["-"], help: "Slower", run: () => stepSpeed(-1) },
    faster: { keys: ["+", "="], help: "Faster", run: () => stepSpeed(1) },
  },
  Selecting: {
    one: {
      keys: ["ArrowLeft", "ArrowRight"],
      help: "The previous or next fixation; with Shift, a run",
      when: hasGaze,
      repeats: true,
      run: ({ key, shiftKey }) => stepSelection(key === "ArrowLeft" ? -1 : 1, { extend: shiftKey }),
    },
    pass: { keys: ["l"], help: "The whole run on this line", when: hasGaze, run: selectPass },
    box: { keys: ["b"], help: "A box: arrows size it, and Enter ends it", when: hasGaze, run: toggleBox },
    all: { keys: ["Ctrl+a"], help: "All", when: hasGaze, run: selectAll },
    none: { keys: ["Escape"], help: "None", run: clearSelection },
  },
  "Correcting the selected": {
    up: { keys: ["ArrowUp"], help: "Move to the line above", when: canMove, run: () => moveBy(-1) },
    down: { keys: ["ArrowDown"], help: "Move to the line below", when: canMove, run: () => moveBy(1) },
    line: { keys: [..."1234567890"], shown: ["Number", "Enter"], help: "Move to that line", when: canMove, run: ({ key }) => typeDigit(key) },
    discard: { keys: ["Delete", "Backspace"], help: "Discard", when: hasSelection, run: discard },
  },
  "Correcting the trial": {
    shiftUp: shifting("w", "up", 0, -1),
    shiftLeft: shifting("a", "left", -1, 0),
    shiftDown: shifting("s", "down", 0, 1),
    shiftRight: shifting("d", "right", 1, 0),
    dragTrial: { keys: ["g"], help: "Let a drag shift it", ...switching("dragsTrial") },
    exclude: { keys: ["x"], help: "Exclude it, with a reason", when: () => isOpen() && state.trial.excluded_by_reviewer === null, run: askForReason },
    // Always on offer, since the change to undo may still be on its way.
    undo: { keys: ["z", "Ctrl+z"], help: "Undo its latest correction", run: () => undo() },
    redo: { keys: ["y", "Ctrl+y"], help: "Redo what you undid last", run: redo },
  },
};
const MOUSE = [
  ["Click", "Select one; with Shift a run; with Ctrl one more"],
  ["Click again", "Select the one beneath it"],
  ["Double click", "Select the whole run on that line"],
  ["Drag a box", "Select those in it"],
  ["Drag a fixation", "Move the selected to another line"],
  ["Click a line's number", "Move the selected there"],
  ["Alt and drag", "Shift the trial"],
  ["Ctrl and wheel", "Zoom, as a pinch does"],
  ["Wheel, right drag", "Pan"],
];
const COMMANDS = Object.assign({}, ...Object.values(GROUPS));

const isAvailable = (command) => (command.when ?? isOpen)();
const keyCap = (key) => html("kbd", {}, KEY_NAMES[key] ?? key.replace(/\b[a-z]$/, (letter) => letter.toUpperCase()));

function startSearch() {
  update({ showsList: true });
  find("#search").select();
}

function askForReason() {
  find("#reason").value ||= find("#why").value;
  find("#excluding").showModal();
  find("#reason").select();
}

function onKey(event) {
  const { target, key } = event;
  if (target.closest("dialog") || event.altKey) return;
  if (isDragging()) return key === "Escape" && cancelGesture();
  if (target.matches("input, select") && (key === "Escape" || (key === "Enter" && target.id === "why"))) return target.blur();
  // A control that has the focus keeps the keys that work it.
  if (target.matches("input:not([type=range]), select")) return;
  if (state.typed && !/^\d$/.test(key) && !MODIFIERS.includes(key)) {
    const isTakenBack = key === "Escape" || key === "Backspace";
    (isTakenBack ? dropTyped : sendTyped)();
    if (isTakenBack || key === "Enter") return event.preventDefault();
  }
  if (target.matches("input") ? key in BOX_STEPS : target.matches("button") && (key === " " || key === "Enter")) return;
  if (state.box && (key in BOX_STEPS || key === "Enter")) {
    event.preventDefault();
    return key === "Enter" ? toggleBox() : stepBox(...BOX_STEPS[key], event.shiftKey);
  }
  const name = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + (key.length === 1 ? key.toLowerCase() : key);
  const isRedo = name === "Ctrl+z" && event.shiftKey;
  const command = isRedo ? COMMANDS.redo : Object.values(COMMANDS).find((each) => each.keys.includes(name));
  if (!command || (name.startsWith("Ctrl+") && event.shiftKey && !isRedo)) return;
  event.preventDefault();
  if (isAvailable(command) && (command.repeats || !event.repeat)) command.run(event);
}

function drawKeyMap() {
  const section = (title, rows) =>
    html("section", {}, html("h3", {}, title), html("dl", {}, rows.flatMap(([term, help]) => [html("dt", {}, term), html("dd", {}, help)])));
  const rowOf = ({ keys, shown, help }) => [(shown ?? keys).map(keyCap), help];
  const sections = Object.entries(GROUPS).map(([title, commands]) => section(title, Object.values(commands).map(rowOf)));
  fill(find("#key-map"), sections, section("Mouse", MOUSE));
}

export function startCommands() {
  const buttons = [...document.querySelectorAll("[data-command]")].map((button) => [button, COMMANDS[button.dataset.command]]);
  for (const [button, command] of buttons) {
    button.title = command.help;
    button.append(keyCap(command.keys[0]));
    button.addEventListener("click", (event) => isAvailable(command) && command.run(event));
  }
  const drawButtons = () => {
    for (const [button, command] of buttons) {
      if (!state.loading || state.unopened) button.disabled = !isAvailable(command);
      if (command.pressed) button.ariaPressed = String(command.pressed());
      if (command.text) fill(button.firstChild, command.text());
    }
  };
  const fields = ["trial", "unopened", "selected", "playing", "labels", "snap", "wholeScreen", "dragsTrial", "zoom", "showsList", "showsControls", "showsSide"];
  watch(fields, drawButtons, { early: true });
  addEventListener("pointerdown", sendTyped, { capture: true });
  find("#excluding form").addEventListener("submit", (event) => event.submitter.value && exclude(find("#reason").value));
  addEventListener("keydown", onKey);
  releaseClickedControls();
  drawKeyMap();
}

/** After the mouse has used a control, Space and the arrows should work the trial again. */
function releaseClickedControls() {
  let byMouse = false;
  addEventListener("pointerdown", () => (byMouse = true));
  addEventListener("keydown", () => (byMouse = false));
  addEventListener("click", (event) => byMouse && event.target.closest("button")?.blur());
  addEventListener("change", ({ target }) => byMouse && target.matches("select, [type=range]") && target.blur());
}

// The list of trials: its order, its filters and its marks.

import { counted, fill, find, html } from "./elements.js";
import { matching } from "./finding.js";
import { state, watch } from "./state.js";

const falling = (a, b, field) => (b[field] ?? -1) - (a[field] ?? -1);
const ORDERS = {
  relevance: { compare: (a, b) => falling(a, b, "uncertainty") || falling(a, b, "line_doubt"), heading: "Uncertainty", field: "uncertainty" },
  lines: { compare: (a, b) => falling(a, b, "line_doubt"), heading: "Line doubt", field: "line_doubt" },
  recorded: { compare: (a, b) => a.id - b.id, heading: "Uncertainty", field: "uncertainty" },
};

const entries = new Map();
const buttons = new Map();
const seen = new Set();
// The ids in order. New figures do not change it, or Next would skip trials.
let sorted = [];
let shown = [];
let current = null;
let notes = [];
let isPredicting = false;
let awaitsOrder = true;

export const titleOf = (entry) => `${entry.participant} · trial ${entry.trial}`;
export const entryOf = (id) => entries.get(id);

/** Show the study as it is now. The first predictions put the trials not yet seen in order. */
export function takeOverview(overview) {
  for (const entry of overview.trials) entries.set(entry.id, entry);
  [notes, isPredicting] = [overview.notes, overview.predicting];
  if (awaitsOrder && overview.trials.some(({ uncertainty }) => uncertainty !== null)) {
    awaitsOrder = false;
    if (order() === ORDERS.relevance) sort(current === null ? seen : new Set([...seen, current]));
  }
  drawList();
}

export function startList(overview, open) {
  if (!overview.shows_relevance) find("#order [value=relevance]").remove();
  takeOverview(overview);
  for (const id of ["#show", "#search"]) find(id).addEventListener("input", drawList);
  find("#order").addEventListener("input", () => {
    sort();
    drawList();
  });
  find("#search").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !shown.length) return;
    event.target.blur();
    open(shown[0].id);
  });
  find("#trials").addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button) open(Number(button.dataset.id));
  });
  sort();
  drawList();
}

function sort(first = new Set()) {
  const others = [...entries.values()].filter(({ id }) => !first.has(id));
  sorted = [...first, ...others.sort((a, b) => order().compare(a, b) || a.id - b.id).map(({ id }) => id)];
}

export const hasTrial = (id) => entries.has(id);

/** The id of the trial `step` places from the current one, or of the first if that is not listed. */
export function neighbour(step) {
  const place = shown.findIndex((entry) => entry.id === current);
  return shown[place < 0 ? 0 : place + step]?.id;
}

export function markCurrent(id) {
  const previous = current;
  current = id;
  [previous, id].forEach(drawEntry);
  buttons.get(id)?.scrollIntoView({ block: "nearest" });
  drawCount();
}

function drawList() {
  const [mark, before] = [find("#show").value, shown];
  shown = matching(sorted.map(entryOf), find("#search").value).filter((entry) => mark === "all" || entry[mark]);
  // The same buttons stay, so that one under the mouse or with the focus is not lost.
  if (shown.length !== before.length || shown.some(({ id }, at) => id !== before[at].id)) {
    buttons.clear();
    for (const { id } of shown) buttons.set(id, html("button", { type: "button", "data-id": id }));
    fill(find("#trials"), [...buttons.values()].map((button) => html("li", {}, button)));
  }
  for (const { id } of shown) drawEntry(id);
  fill(find("#measure"), isPredicting && order().field === "uncertainty" ? "Predicting…" : order().heading);
  drawCount();
}

const order = () => ORDERS[find("#order").value];

function drawEntry(id) {
  const [button, entry] = [buttons.get(id), entries.get(id)];
  if (!button) return;
  button.ariaCurrent = String(id === current);
  button.tabIndex = id === current ? 0 : -1;
  button.title = titleOf(entry);
  button.classList.toggle("seen", seen.has(id) && id !== current);
  const tag = (kind, text, title) => html("span", { class: `tag ${kind}`, title }, text);
  fill(
    button,
    html("span", { class: "name" }, `${entry.participant} · ${entry.trial}`),
    entry.status !== "complete" && tag("", entry.status, "Its status"),
    entry.stale && tag("stale", "flagged", "A correction no longer fits"),
    entry.excluded
      ? tag("excluded", "excluded", "Kept from the models")
      : entry.applied && tag("", `✎ ${entry.applied}`, counted(entry.applied, "correction")),
    html("span", { class: "note" }, entry[order().field]?.toFixed(2) ?? "–"),
  );
}

function drawCount() {
  const place = shown.findIndex((entry) => entry.id === current) + 1;
  fill(find("#count"), place && `${place.toLocaleString("en")} of `, counted(shown.length, "trial"));
  const flagged = [...entries.values()].filter((entry) => entry.stale).length;
  const warning = `Flagged: ${counted(flagged, "trial")} with a correction that no longer fits.`;
  const all = flagged ? [warning, ...notes] : notes;
  fill(find("#notes"), all.map((note) => html("p", { class: "notice" }, note)));
}

watch(["trial"], () => {
  const { entry } = state.trial;
  entries.set(entry.id, entry);
  seen.add(entry.id);
  drawEntry(entry.id);
  drawCount();
});

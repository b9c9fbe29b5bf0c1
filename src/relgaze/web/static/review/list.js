// The list of trials: its order, its filters and its marks.

import { counted, fill, find, html } from "./elements.js";
import { state, watch } from "./state.js";

const ORDERS = {
  // The server's order.
  relevance: { compare: () => 0, heading: "Uncertainty", field: "uncertainty" },
  lines: { compare: (a, b) => (b.line_doubt ?? -1) - (a.line_doubt ?? -1), heading: "Line doubt", field: "line_doubt" },
  recorded: { compare: (a, b) => a.id - b.id, heading: "Uncertainty", field: "uncertainty" },
};

const entries = new Map();
const buttons = new Map();
const seen = new Set();
let shown = [];
let current = null;
let notes = [];

export const titleOf = (entry) => `${entry.participant} · trial ${entry.trial}`;

export function startList(overview, open) {
  for (const entry of overview.trials) entries.set(entry.id, entry);
  notes = overview.notes;
  for (const id of ["#order", "#show", "#search"]) find(id).addEventListener("input", drawList);
  find("#search").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !shown.length) return;
    event.target.blur();
    open(shown[0].id);
  });
  find("#trials").addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button) open(Number(button.dataset.id));
  });
  drawList();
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
  const terms = find("#search").value.toLowerCase().split(/\s+/);
  const mark = find("#show").value;
  const matches = (entry) => {
    const text = `${titleOf(entry)} ${entry.task} ${entry.status}`.toLowerCase();
    return (mark === "all" || entry[mark]) && terms.every((term) => text.includes(term));
  };
  shown = [...entries.values()].filter(matches).sort(order().compare);
  buttons.clear();
  for (const { id } of shown) {
    buttons.set(id, html("button", { type: "button", "data-id": id }));
    drawEntry(id);
  }
  fill(find("#trials"), [...buttons.values()].map((button) => html("li", {}, button)));
  fill(find("#measure"), order().heading);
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

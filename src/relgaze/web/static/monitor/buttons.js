// The experimenter's keys as buttons. A press names the turn in which it was made.

import { fill, find, html } from "../review/elements.js";

const REFUSAL_MS = 5000;

let offered = "";
let turn = null;
let late = Infinity;
let refusalTimer;

export function showButtons(now, isTakingKeys) {
  turn = now?.turn;
  if (now?.n_late > late) refuse("The session had moved on, so nothing was done. Press again.");
  late = now?.n_late ?? late;
  const offer = JSON.stringify([now?.question, now?.buttons]);
  if (now && offer !== offered) {
    offered = offer;
    find("#question").textContent = now.question ?? "";
    find("#controls").classList.toggle("asking", now.question !== null);
    fill(find("#buttons"), now.buttons.map(button));
  }
  for (const each of find("#buttons").children) each.disabled = !isTakingKeys;
}

function button([key, label]) {
  return html(
    "button",
    {
      type: "button",
      "data-key": key,
      // With the focus, it would be pressed by the participant's next Enter.
      onmousedown: (event) => event.preventDefault(),
      // A double click would skip two trials, or confirm its own Quit.
      onclick: (event) => event.detail > 1 || press(key),
    },
    label,
    html("kbd", {}, key === "return" ? "Enter" : key.toUpperCase()),
  );
}

async function press(key) {
  find("#refusal").hidden = true;
  try {
    const response = await fetch("keys", { method: "POST", body: JSON.stringify([key, turn]) });
    if (!response.ok) refuse((await response.json()).error);
  } catch {
    refuse("The monitor does not answer. Use the keys in the participant's window.");
  }
}

function refuse(why) {
  Object.assign(find("#refusal"), { textContent: why, hidden: false });
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => (find("#refusal").hidden = true), REFUSAL_MS);
}

// The function keys do the same here as in the window. F5 would otherwise reload the page.
addEventListener("keydown", (event) => {
  if (!/^F[5-9]$/.test(event.key) || event.ctrlKey) return;
  event.preventDefault();
  if (!event.repeat) find(`#buttons [data-key="${event.key.toLowerCase()}"]`)?.click();
});

// The trial in words: its heading, its warnings and its corrections.

import { undo } from "./editing.js";
import { counted, fill, find, html, percent } from "./elements.js";
import { entryOf, titleOf } from "./list.js";
import { selectThese } from "./selection.js";
import { state, watch } from "./state.js";

function drawTitle(entry) {
  fill(find("#title"), titleOf(entry));
  document.title = `${titleOf(entry)} – relgaze review`;
}

function drawHeading() {
  const { entry, fixations, data_loss: loss, prompt } = state.trial;
  const facts = [
    entry.task,
    entry.status !== "complete" && entry.status,
    counted(fixations.length, "fixation"),
    loss !== null && `${percent(loss)} data loss`,
  ];
  fill(find("#facts"), !entry.is_real && html("span", { class: "tag stale" }, `${entry.source} gaze`), " ", facts.filter(Boolean).join(" · "));
  fill(find("#prompt"), prompt);
}

function drawAlerts() {
  const { entry, words, excluded_by_reviewer: reason, broken_rules: rules } = state.trial;
  const alerts = [
    entry.stale && `Flagged: ${counted(entry.stale, "correction")} no longer fitting, and not applied. See Corrections.`,
    reason !== null && `Excluded: ${reason}`,
    rules.length && `Excluded by the study's rules: ${rules.join("; ")}`,
    !words.length && "This trial has no word boxes, and so no lines. Import the recording again with --words.",
  ];
  fill(find("#alerts"), alerts.filter(Boolean).map((text) => html("p", { class: "notice" }, text)));
}

function drawCorrection({ id, description, who, when, why, stale, fixations, where, overridden }) {
  const date = new Date(when).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const show = () => state.loading || selectThese(fixations);
  return html(
    "li",
    { class: stale ? "row notice" : "row" },
    html(
      "div",
      {},
      html("p", {}, description),
      where && html("p", { class: "note" }, fixations.length ? html("button", { type: "button", class: "where", title: "Select and show them", onclick: show }, where) : where),
      overridden && html("p", { class: "note" }, "A later correction overrides it."),
      stale && html("p", {}, html("b", {}, `No longer fits: ${stale}.`)),
      html("p", { class: "note" }, [who, date, why].filter(Boolean).join(" · ")),
    ),
    html("button", { type: "button", "aria-label": `Undo: ${description}`, onclick: () => state.loading || undo(id) }, "Undo"),
  );
}

watch(["trial"], () => {
  drawHeading();
  drawAlerts();
  const items = state.trial.corrections.toReversed().map(drawCorrection);
  fill(find("#corrections"), items.length ? items : html("li", { class: "note" }, "None in this trial."));
});
watch(["trial", "loading"], () => (find("#trial").ariaBusy = String(state.loading)));

/** Nothing of the trial before is left in sight when one cannot be loaded. */
function drawUnopened() {
  const { unopened, trial } = state;
  find("main").classList.toggle("unopened", Boolean(unopened));
  fill(find("#unopened"), unopened && `This trial cannot be shown. ${unopened.cause} Choose it in the list to try again.`);
  drawTitle(unopened ? entryOf(unopened.id) : trial.entry);
}

watch(["trial", "unopened"], drawUnopened, { early: true });

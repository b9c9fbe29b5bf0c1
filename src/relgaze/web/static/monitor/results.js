// What changes between trials: progress, the verdict and its warnings, and the tables and charts.

import { fill, find, html, percent, setAttributes } from "../review/elements.js";
import { drawChart } from "./chart.js";

const VERDICTS = { included: ["Passes the rules", "good"], excluded: ["Excluded as it stands", "alarm"] };

const degrees = (value) => `${value.toFixed(2)}°`;
const known = (value, format) => (value === null ? "–" : format(value));

export function showResults(results) {
  const { participant, session, task, source, done, planned, answered, correct, alerts } = results;
  find("#who").textContent = `${participant}, session ${session} (${task}, ${source})`;
  find("#count").textContent = `${done} of ${planned} trials`;
  setAttributes(find("#progress"), { max: planned, value: done });
  setAttributes(find("#screen"), { viewBox: `0 0 ${results.size_px.join(" ")}` });
  setAttributes(find("#blank"), { fill: results.background });
  find("#answers").textContent = answered ? `${correct} of ${answered} answers correct` : "";
  const [words, level] = verdict(results);
  Object.assign(find("#verdict"), { textContent: words, className: `chip ${level}` });
  document.title = `${words}: ${participant}`;
  fill(find("#alerts"), alerts.map(({ level, text }) => html("li", { class: level }, text)));
  showValidation(results.validation);
  showChecks(results.checks);
  showTrials(results.trials);
  showCharts(results);
}

function verdict({ verdict, alerts, source }) {
  if (verdict !== "excluded" && alerts.length) return ["See the warnings", "caution"];
  return VERDICTS[verdict] ?? [source === "replay" ? "A replay is not judged" : "Not judged yet", ""];
}

function table(headings, rows) {
  const heading = headings && html("tr", {}, headings.map((text) => html("th", {}, text)));
  const row = ({ cells, level }) => html("tr", { class: level ?? "" }, cells.map((text) => html("td", {}, text)));
  return html("table", {}, heading, rows.map(row));
}

function showValidation(eyes) {
  if (!eyes.length) return;
  const rows = eyes.map(({ eye, mean_error_deg, max_error_deg, rms_s2s_deg, data_loss, result }) => ({
    cells: [eye, ...[mean_error_deg, max_error_deg, rms_s2s_deg].map((each) => known(each, degrees)), known(data_loss, percent), result],
    level: result === "passed" ? null : "alarm",
  }));
  fill(find("#validation"), table(["Eye", "Error", "Worst", "Noise", "Loss", ""], rows));
}

function showChecks(checks) {
  const rows = checks.map(({ title, value, bound, level }) => ({ cells: [title, value ?? "–", bound], level }));
  fill(find("#checks"), rows.length ? table(null, rows) : html("p", { class: "note" }, "Nothing to judge."));
}

function showTrials(trials) {
  const rows = trials.toReversed().map(({ trial, status, response, correct, data_loss, drift_deg, reasons }) => ({
    cells: [trial, `${response ?? ""}${{ true: " ✓", false: " ✗" }[correct] ?? ""}`, known(data_loss, percent), known(drift_deg, degrees), reasons || status],
    level: reasons ? "alarm" : null,
  }));
  fill(find("#trials"), rows.length > 0 && table(["Trial", "Answer", "Loss", "Drift", ""], rows));
}

function showCharts({ trials, planned, done, limits }) {
  const slots = trials.length + planned - done;
  const bars = (name) => trials.map((each) => ({ name: each.trial, value: each[name] }));
  drawChart(find("#loss"), bars("data_loss"), slots, percent, { trial: limits.trial_loss, mean: limits.mean_loss });
  drawChart(find("#drift"), bars("drift_deg"), slots, degrees, { trial: limits.trial_drift_deg });
}

// Each sentence's estimate as it develops, its final prediction and, once asked for, its label.

import { classColour } from "./colours.js";
import { counted, fill, find, html, percent, setAttributes, svg } from "./elements.js";
import { currentFixation, duration, isPartway, state, update, watch } from "./state.js";

const CLASS_NAMES = new Map([["I", "irrelevant"], ["R", "relevant"], ["C", "correct"]]);
let rows = [];
let classes = [];

const swatch = (name) => html("span", { class: "swatch", style: { background: classColour(name, classes) } });

/** The likeliest class of [name, probability] pairs, with all of them on hovering. */
function chance(pairs) {
  if (!pairs.length) return "–";
  const [name, probability] = pairs.reduce((best, each) => (each[1] > best[1] ? each : best));
  const title = pairs.map(([each, share]) => `${each} ${percent(share)}`).join(", ");
  return html("span", { title }, swatch(name), `${name} ${percent(probability)}`);
}

/** Stacked steps over the trial's time. Each class is painted over the sum of it and those after. */
function drawCourse(sentence) {
  const { classes: names, times, probabilities } = state.course;
  return names.map((name, first) => {
    const height = (moment) => moment[sentence].slice(first).reduce((a, b) => a + b);
    const steps = times.map((time, at) => `H${time}V${1 - height(probabilities[at])}`).join("");
    // The last estimate comes as the trial ends, and needs some width to be seen.
    return svg("path", { d: `M${times[0]} 1${steps}H${extent()}V1Z`, fill: classColour(name, classes) });
  });
}

const extent = () => 1.03 * duration() || 1;

function drawRow({ text, line }, at) {
  const veil = svg("rect", { class: "to-come", height: 1, width: extent() });
  const now = html("span", { class: "chance now" });
  const item = html(
    "li",
    { onpointerenter: () => update({ litSentence: at }), onpointerleave: () => update({ litSentence: null }) },
    html("span", { class: "text", title: text }, html("b", {}, `${line} `), html("bdi", {}, text)),
    svg("svg", { viewBox: `0 0 ${extent()} 1`, preserveAspectRatio: "none", "aria-hidden": true }, state.course && drawCourse(at), veil),
    now,
    html("span", { class: "chance" }, chance(Object.entries(state.trial.predictions[at] ?? {}))),
    state.labels && html(state.labels.sentences[at] ? "b" : "span", { class: "label" }, state.labels.sentences[at] ?? "–"),
  );
  return { item, veil, now };
}

function drawPanel() {
  const { trial, course, labels } = state;
  const predicted = [trial.whole, ...trial.predictions].flatMap((each) => Object.keys(each ?? {}));
  classes = [...new Set([...(course?.classes ?? []), ...predicted])];
  fill(find("#legend"), classes.map((name) => html("span", {}, swatch(name), `${name} ${CLASS_NAMES.get(name) ?? ""}`)));
  find("aside").classList.toggle("without-relevance", !trial.shows_relevance);
  rows = trial.shows_relevance ? trial.sentences.map(drawRow) : [];
  const headings = ["Line, and course", "Now", "Final"].map((text) => html("span", {}, text));
  fill(
    find("#sentences"),
    trial.whole && html("li", {}, html("b", {}, "The whole screen"), html("span", {}), html("span", { class: "chance" }, chance(Object.entries(trial.whole)))),
    rows.length && html("li", { class: "note" }, headings, labels && html("span", { class: "label" }, "Label")),
    rows.map((row) => row.item),
  );
  const facts = Object.entries(labels?.trial ?? {}).map(([name, value]) => `${name}: ${value}`);
  const hasNone = labels && !labels.trial.label && !labels.sentences.some(Boolean);
  fill(find("#answer"), [hasNone && "This trial has no labels", ...facts].filter(Boolean).join(" · "));
  fill(
    find("#origin"),
    course && (course.times.length ? `Now: ${course.note}, from the gaze so far.\n` : `${course.note}\n`),
    trial.shows_relevance && (trial.predicting ? "Final: being predicted…" : trial.origin && `Final: ${trial.origin}.`),
  );
  find("#cautions").hidden = !trial.cautions.length;
  fill(find("#cautions summary"), `${counted(trial.cautions.length, "caution")} about the model`);
  fill(find("#cautions ul"), trial.cautions.map((text) => html("li", {}, text)));
  drawMoment();
}

function drawMoment() {
  const { trial, course, time } = state;
  const moment = course?.probabilities[isPartway() ? course.times.findLastIndex((each) => each <= time) : course.times.length - 1];
  const looked = isPartway() ? trial.words[trial.fixations[currentFixation()]?.word]?.sentence : null;
  rows.forEach(({ item, veil, now }, at) => {
    item.classList.toggle("current", at === looked);
    setAttributes(veil, { x: isPartway() ? time : extent() });
    fill(now, chance(moment?.[at].map((share, place) => [course.classes[place], share]) ?? []));
  });
}

watch(["trial", "course", "labels"], drawPanel);
watch(["time"], drawMoment);

// What changes from frame to frame: the screen with its gaze, the head, and live relevance.

import { classColour } from "../review/colours.js";
import { fill, find, html, percent, svg } from "../review/elements.js";

const EYES = ["left", "right"];
const HEAD_BOX = [120, 80];

let picture = null;
let estimate = "null";

export function showMoment(now, { size_px }) {
  showScreen(now, size_px[0] / 150);
  showHead(now.head);
  showRelevance(now.relevance);
  find("#lost").hidden = now.lost_s === null;
  find("#lost").textContent = `No gaze for ${now.lost_s} s`;
}

function showScreen(now, radius) {
  if (now.picture !== picture) {
    picture = now.picture;
    if (picture === null) find("#picture").removeAttribute("href");
    else find("#picture").setAttribute("href", `screen.png?${picture}`);
  }
  const ring = ([cx, cy], name) => svg("circle", { cx, cy, r: radius, class: name });
  const trails = EYES.flatMap((eye) => {
    const points = now.gaze[eye];
    return [svg("polyline", { points: points.filter(Boolean).join(" "), class: eye }), points.at(-1) && ring(points.at(-1), eye)];
  });
  fill(find("#marks"), now.target && ring(now.target, "target"), trails);
}

function showHead(head) {
  const [width, height] = HEAD_BOX;
  const seen = head ? EYES.filter((eye) => head[eye]) : [];
  const r = 9 - 6 * Math.min(1, Math.max(0, head?.depth ?? 0.5));
  fill(
    find("#head"),
    svg("rect", { width, height, class: "range" }),
    svg("path", { d: `M${width / 2},0V${height}M0,${height / 2}H${width}`, class: "middle" }),
    seen.map((eye) => svg("circle", { cx: head[eye][0] * width, cy: head[eye][1] * height, r, class: eye })),
  );
  find("#distance").textContent = head?.distance_mm ? `${Math.round(head.distance_mm / 10)} cm` : "";
  find("#advice").textContent = head?.advice ?? "Not reported.";
}

function showRelevance(relevance) {
  if (JSON.stringify(relevance) === estimate) return;
  estimate = JSON.stringify(relevance);
  const { trial, final, sentences } = relevance;
  const classes = sentences[0]?.probabilities.map(([name]) => name) ?? [];
  const share = ([name, p]) => html("i", { style: { width: `${100 * p}%`, background: classColour(name, classes) } });
  const row = ({ text, probabilities }) => {
    const [likeliest, p] = probabilities.reduce((best, each) => (each[1] > best[1] ? each : best));
    return html("li", {}, html("span", { class: "bar" }, probabilities.map(share)), html("b", {}, `${likeliest} ${percent(p)}`), html("span", { title: text }, text));
  };
  const legend = classes.map((name) => html("b", { style: { color: classColour(name, classes) } }, ` ■ ${name}`));
  find("#relevance").hidden = false;
  fill(
    find("#relevance"),
    html("h2", {}, "Relevance ", html("span", { class: "note" }, `trial ${trial}, ${final ? "final" : "so far"}`, legend)),
    sentences.length ? html("ol", {}, sentences.map(row)) : html("p", { class: "note" }, "No estimate."),
  );
}

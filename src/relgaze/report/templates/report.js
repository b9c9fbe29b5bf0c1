// Draws one trial at a time from the data of trial_data.py. Users' text is only ever set as text.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const colours = new Map(data.colours);

// As shares of the frame's width.
const MARGIN = 0.03, RADIUS = 0.016, LABEL_HEIGHT = 0.024;
const TYPICAL_FIXATION_MS = 200, NO_SENTENCE = -1, STAGE_HEIGHT_REM = 36, DOCUMENT_WIDTH_REM = 48;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const lowerQuartile = (values) => values.sort((a, b) => a - b)[values.length >> 2];
const sessionOf = (trial) => data.sessions[trial.session];
const isWrong = ([, label, predicted]) => Boolean(label && predicted && label !== predicted);

function wordsOf(trial) {
  let at = 0;
  return trial.lines.flatMap(([run, top, bottom, sentence]) => {
    const [texts, lefts, rights] = data.runs[run];
    return texts.map((text, n) => (
      { text, left: lefts[n], right: rights[n], top, bottom, sentence, ms: trial.dwell[at++] }
    ));
  });
}

function fixationsOf(trial, onLines) {
  return Array.from({ length: trial.gaze.length / 4 }, (_, n) => {
    const [x, y, ms, moved] = trial.gaze.slice(4 * n, 4 * n + 4);
    return { x, y: y + (onLines ? moved : 0), ms };
  });
}

// The session's text, and all gaze as far as the screen's edges. A document keeps its own length.
function frameOf(trial) {
  const { area, screen } = sessionOf(trial), gaze = fixationsOf(trial, false);
  const whole = screen && [0, 0, screen[0], screen[1] + (trial.scroll ?? 0)], [{ x, y } = { x: 0, y: 0 }] = gaze;
  let [left, top, right, bottom] = area ?? whole ?? [x - 100, y - 100, x + 100, y + 100];
  const width = right - left, margin = MARGIN * width;
  if ("scroll" in trial && trial.lines.length) bottom = Math.max(...trial.lines.map((line) => line[2])) + margin;
  const reach = area ? [left - width, top - width, right + width, bottom + width] : null;
  const [x0, y0, x1, y1] = whole ?? reach ?? [-Infinity, -Infinity, Infinity, Infinity];
  for (const { x, y } of gaze) {
    left = Math.min(left, Math.max(x - margin, x0));
    top = Math.min(top, Math.max(y - margin, y0));
    right = Math.max(right, Math.min(x + margin, x1));
    bottom = Math.max(bottom, Math.min(y + margin, y1));
  }
  return { left, top, width: Math.max(right - left, 1), height: Math.max(bottom - top, 1) };
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "100px system-ui, sans-serif";

function drawWords(words, hottest) {
  const span = (word) => ruler.measureText(`${word.text.trim()} `).width / 100;
  const fitting = (word) => Math.min(0.7 * (word.bottom - word.top), (word.right - word.left) / span(word));
  const size = lowerQuartile(words.filter((word) => word.text).map(fitting)) ?? 0;
  return words.map((word) => {
    const width = word.right - word.left, middle = (word.top + word.bottom) / 2;
    const height = Math.min(word.bottom - word.top, word.text ? 1.8 * size : Infinity);
    const box = { x: word.left, y: middle - height / 2, width, height };
    const text = { x: word.left + width / 2, y: middle, "font-size": size };
    if (span(word) * size > 1.05 * width) {
      Object.assign(text, { textLength: width - 0.25 * size, lengthAdjust: "spacingAndGlyphs" });
    }
    return svg("g", { class: "word", "data-sentence": word.sentence },
      svg("title", {}, `${word.text} ${word.ms} ms`),
      svg("rect", { ...box, class: word.text ? "box" : "box blank" }),
      word.ms && svg("rect", { ...box, class: "heat", opacity: Math.min(1, 0.1 + 0.9 * word.ms / hottest) }),
      svg("text", text, word.text));
  });
}

function drawScanpath(fixations, frame) {
  if (!fixations.length) return null;
  // Long readings get smaller marks, or the text would vanish under them.
  const radius = RADIUS * frame.width * Math.min(1, Math.max(0.5, Math.sqrt(50 / fixations.length)));
  const first = fixations[0], last = fixations.at(-1), end = 0.01 * frame.width;
  return svg("g", { class: "scanpath" },
    svg("polyline", { points: fixations.map(({ x, y }) => `${x},${y}`).join(" ") }),
    fixations.map(({ x, y, ms }) =>
      svg("circle", { cx: x, cy: y, r: radius * Math.sqrt(Math.max(ms, 1) / TYPICAL_FIXATION_MS) })),
    svg("path", { class: "end", d: `M${first.x - end} ${first.y - end}l${2 * end} ${end}l${-2 * end} ${end}z` }),
    svg("rect", { class: "end", x: last.x - 0.8 * end, y: last.y - 0.8 * end, width: 1.6 * end, height: 1.6 * end }));
}

const chip = (name) => html("b", { class: `label ${colours.get(name)}` }, name);

function prediction(judged) {
  const [, , predicted, chances] = judged;
  const title = data.classes.map((name, at) => `${name} ${chances[at]}%`).join(", ");
  return [
    chip(predicted),
    html("span", { class: "bar", role: "img", title }, data.classes.map((name, at) =>
      html("i", { class: colours.get(name), style: `flex:${chances[at]}` }))),
    html("span", { class: "chance" }, `${chances[data.classes.indexOf(predicted)]}%`),
    isWrong(judged) && html("b", { class: "cross", title: "wrong" }, "×"),
  ];
}

function sentencesOf(trial, words, frame) {
  return trial.judged.map((judged) => {
    const own = trial.whole ? words : words.filter((word) => word.sentence === judged[0]);
    return {
      judged,
      text: trial.whole ? "The whole trial" : own.map((word) => word.text.trim()).join(" ").trim() || `Sentence ${judged[0]}`,
      top: trial.whole ? 0 : (own[0].top + own[0].bottom) / 2 - frame.top,
      isOneLine: !trial.whole && own[0].bottom > own.at(-1).top,
      wasRead: own.some((word) => word.ms),
    };
  }).sort((a, b) => a.top - b.top);
}

// Labels stand level with their sentences if each has a line to itself, and its label is short.
// A document is too long for a table at its top, so there a paragraph's first line will do.
function fitsBeside(trial, sentences, frame) {
  const tops = [-Infinity, ...sentences.map((each) => each.top)];
  return [...colours.keys()].every((name) => name.length <= 2) &&
    sentences.every((each, at) => (each.isOneLine || ("scroll" in trial && !trial.whole)) &&
      each.top - tops[at] >= LABEL_HEIGHT * frame.width);
}

function sentenceTable(trial, sentences, frame) {
  const isPredicted = "origin" in trial;
  const rows = sentences.map(({ judged, text, top, wasRead }) => html("tr",
    { style: `--top:${100 * top / frame.height}%`, "data-sentence": trial.whole ? "" : judged[0] },
    html("td", { class: "text" }, text),
    html("td", {}, judged[1] ? chip(judged[1]) : "–"),
    isPredicted && html("td", { class: "wide" }, judged[2] ? prediction(judged)
      : html("i", { class: "none" }, wasRead ? "not predicted" : "not looked at"))));
  return html("table", { class: "sentences" },
    html("thead", {}, html("tr", {}, html("th", { class: "text" }, trial.whole ? "" : "Sentence"),
      html("th", {}, "True"), isPredicted && html("th", { class: "wide" }, "Predicted"))),
    html("tbody", {}, rows));
}

function caption(trial) {
  const session = sessionOf(trial), n = trial.gaze.length / 4;
  const verdict = "right" in trial ? ` (${trial.right ? "right" : "wrong"})` : "";
  const facts = [
    `session ${session.number}`, session.task, session.source, trial.item && `item ${trial.item}`,
    "ms" in trial && `${(trial.ms / 1000).toFixed(1)} s`, `${n} fixation${n === 1 ? "" : "s"}`,
    "loss" in trial && `${trial.loss}% lost`, trial.scroll && `scrolled ${trial.scroll.toLocaleString("en")} px`,
    "score" in trial && `oddness score ${trial.score.toFixed(1)}`, trial.response && `answered ${trial.response}${verdict}`,
  ];
  return [
    html("b", {}, `${session.participant}, trial ${trial.trial}`), " ", html("span", {}, trial.prompt),
    trial.status && html("b", { class: "verdict out" }, trial.status),
    trial.exclusion && html("b", { class: "verdict out" }, "× excluded"),
    "odd" in trial && html("span", { class: "tag" }, "unusual"),
    html("small", {}, facts.filter(Boolean).join(" · ")),
  ];
}

function remarks(trial) {
  return [
    trial.exclusion && ["Excluded: ", `${trial.exclusion}.`],
    trial.odd && ["Unusual: ", trial.odd],
    "origin" in trial && ["Predicted by: ", `${data.origins[trial.origin]}.`],
    "origin" in trial && sessionOf(trial).doubted &&
      ["Caution: ", html("a", { href: "#models" }, "read the warnings about this task's predictions.")],
    !trial.lines.length && ["No word boxes: ", "import the recording again with --words to see its text."],
  ].filter(Boolean).map(([what, text]) => html("p", {}, html("b", {}, what), text));
}

// One scale for the study, so that trials can be compared. The longest 2% of times exceed it.
const dwells = Float32Array.from(data.trials.flatMap((trial) => trial.dwell.filter(Boolean))).sort();
const hottest = 100 * Math.ceil((dwells[Math.floor(0.98 * dwells.length)] ?? 1000) / 100);

function draw(trial) {
  $("trial").dataset.name = `${sessionOf(trial).participant}-trial-${trial.trial}`;
  const words = wordsOf(trial), frame = frameOf(trial);
  const sentences = sentencesOf(trial, words, frame);
  const isJudged = trial.judged.some(([, label, predicted]) => label || predicted);
  const screen = svg("svg",
    { class: "screen", viewBox: Object.values(frame).join(" "), role: "img", "aria-label": "The screen, with its scanpath" },
    drawWords(words, hottest), drawScanpath(fixationsOf(trial, $("show-lines").checked), frame));
  const layout = !isJudged ? "alone" : fitsBeside(trial, sentences, frame) ? "beside" : "apart";
  const width = Math.max(STAGE_HEIGHT_REM * frame.width / frame.height, "scroll" in trial ? DOCUMENT_WIDTH_REM : 0);
  const stage = html("div", { class: layout, style: `--width:${width}rem` },
    screen, isJudged && sentenceTable(trial, sentences, frame));
  for (const [id, parts] of [["caption", caption(trial)], ["stage", [stage]], ["remarks", remarks(trial)]]) {
    $(id).replaceChildren(...parts.filter(Boolean));
  }
}

const KINDS = {
  all: () => true,
  unusual: (trial) => "odd" in trial,
  excluded: (trial) => "exclusion" in trial,
  included: (trial) => !("exclusion" in trial || "status" in trial),
  mispredicted: (trial) => trial.judged.some(isWrong),
  misanswered: (trial) => trial.right === false,
};
let listed = data.trials, current = data.trials[0], hasStarted = false;

function show(position) {
  const at = Math.max(0, Math.min(position, listed.length - 1));
  $("trial").hidden = !listed.length;
  $("nothing").hidden = listed.length > 0;
  $("count").textContent = listed.length.toLocaleString("en");
  $("position").value = listed.length && at + 1;
  $("previous").disabled = at === 0;
  $("next").disabled = at >= listed.length - 1;
  if (!listed.length) return;
  draw(current = listed[at]);
  // The page opens at its top, and a reload or a copied address then comes back to this trial.
  if (hasStarted) history.replaceState(null, "", `#trial-${data.trials.indexOf(current) + 1}`);
}

function textOf(trial) {
  const lines = trial.lines.map(([run]) => data.runs[run][0].map((text) => text.trim()).join(" "));
  return [trial.prompt, trial.item, ...lines].join(" ").toLowerCase();
}

function filter() {
  const sought = $("search").value.trim().toLowerCase();
  const fits = (trial, key) => ["", sessionOf(trial)[key]].includes($(key).value);
  listed = data.trials.filter((trial) => fits(trial, "participant") && fits(trial, "task") &&
    KINDS[$("kind").value](trial) && (!sought || textOf(trial).includes(sought)));
  show(listed.indexOf(current));
}

const step = (by) => show(listed.indexOf(current) + by);

function stepParticipant(by) {
  const who = (trial) => sessionOf(trial).participant, names = [...new Set(listed.map(who))];
  const name = names[names.indexOf(who(current)) + by];
  if (name !== undefined) show(listed.findIndex((trial) => who(trial) === name));
}

function follow(hash) {
  const trial = data.trials[hash.match(/^#trial-(\d+)$/)?.[1] - 1];
  if (!trial) return;
  if (!listed.includes(trial)) {
    for (const id of ["participant", "task", "search"]) $(id).value = "";
    $("kind").value = "all";
  }
  current = trial;
  filter();
  $("trials").scrollIntoView();
}

function onKey(event) {
  const { top, bottom } = $("viewer").getBoundingClientRect();
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || bottom < 0 || top > innerHeight) return;
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const toggle = { s: "show-gaze", h: "show-heat", l: "show-lines" }[event.key.toLowerCase()];
  if (by) (event.shiftKey ? stepParticipant : step)(by);
  if (toggle) $(toggle).click();
  if (by || toggle) event.preventDefault();
}

function pointAt(event) {
  const sentence = event.target.closest("[data-sentence]")?.dataset.sentence;
  for (const each of $("stage").querySelectorAll("[data-sentence]")) {
    each.classList.toggle("pointed", each.dataset.sentence === sentence && sentence !== `${NO_SENTENCE}`);
  }
}

function startViewer() {
  for (const key of ["participant", "task"]) {
    const names = new Set(data.sessions.map((session) => session[key]));
    for (const name of names) $(key).append(new Option(name, name));
    $(key).parentElement.hidden = names.size < 2;
  }
  for (const id of ["participant", "task", "kind", "search"]) $(id).addEventListener("input", filter);
  $("hottest").textContent = `${hottest.toLocaleString("en")} ms or more`;
  $("previous").onclick = () => step(-1);
  $("next").onclick = () => step(1);
  $("position").onchange = () => show(Math.round($("position").value) - 1);
  $("show-lines").onchange = () => step(0);
  $("stage").onmouseover = $("stage").onmouseleave = pointAt;
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => follow(location.hash));
  // A link to the trial that the address already names changes no hash.
  addEventListener("click", (event) => event.target.hash === location.hash && follow(location.hash));
  filter();
  follow(location.hash);
  hasStarted = true;
}

async function copyParagraph() {
  try {
    await navigator.clipboard.writeText($("paragraph").textContent);
    $("copied").textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren($("paragraph"));
    $("copied").textContent = "Selected. Press Ctrl+C or ⌘C to copy it.";
  }
}

if ($("viewer")) startViewer();
$("copy")?.addEventListener("click", copyParagraph);

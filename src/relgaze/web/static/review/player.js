// Playing a trial back, and the scrubber with each fixation's line above it.

import { lineColour } from "./colours.js";
import { fill, find, svg } from "./elements.js";
import { currentFixation, duration, isPartway, state, update, watch } from "./state.js";

const [scrubber, speed, strip] = ["#scrubber", "#speed", "#timeline svg"].map(find);
let frame = null;

export const seek = (time) => update({ time: Math.min(Math.max(time, 0), duration()), playing: false });

export const togglePlay = () => update({ playing: !state.playing, time: isPartway() ? state.time : 0 });

export function stepTime(step) {
  const fixation = state.trial.fixations[currentFixation() + step];
  seek(fixation?.start ?? (step > 0 ? duration() : 0));
}

export function stepSpeed(step) {
  speed.selectedIndex = Math.min(Math.max(speed.selectedIndex + step, 0), speed.length - 1);
}

function advance(before) {
  frame = requestAnimationFrame((now) => {
    const time = Math.min(state.time + (now - (before ?? now)) * Number(speed.value), duration());
    update({ time, playing: time < duration() });
    if (state.playing) advance(now);
  });
}

scrubber.addEventListener("input", () => seek(Number(scrubber.value)));

watch(["playing"], () => (state.playing ? advance() : cancelAnimationFrame(frame)));

watch(["trial", "time"], () => {
  const seconds = (ms) => (ms / 1000).toFixed(1);
  scrubber.max = duration();
  scrubber.value = state.time;
  scrubber.ariaValueText = `${seconds(state.time)} seconds`;
  fill(find("#clock"), `${seconds(state.time)} / ${seconds(duration())} s`);
});

watch(["trial", "selected"], () => {
  const { fixations, lines } = state.trial;
  const rows = new Map(lines.map((line, row) => [line.number, row]));
  // The last row is for those on no line.
  const height = Math.max(lines.length + 1, 4);
  strip.setAttribute("viewBox", `0 0 ${duration() || 1} ${height + 1}`);
  const bar = ({ start, end, line }, at) =>
    svg("rect", {
      x: start,
      width: end - start,
      y: rows.get(line) ?? height - 1,
      height: 2,
      fill: state.selected.has(at) ? "#1c2430" : lineColour(line),
    });
  fill(strip, fixations.map(bar));
});

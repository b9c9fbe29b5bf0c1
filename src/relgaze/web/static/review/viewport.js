// The part of a document that was on the reader's screen, and keeping it in the pane.

import { svg } from "./elements.js";
import { state } from "./state.js";

const CLEARANCE = 40; // in the page's pixels

/** Shades for what lay above and below the screen. If its height is unknown, only for the first. */
export function drawViewport(view, scroll) {
  const shade = (top, bottom) =>
    svg("rect", { class: "out-of-view", x: view.left, y: top, width: view.right - view.left, height: Math.max(bottom - top, 0) });
  const size = state.trial.screen_px;
  return [shade(view.top, scroll), size && shade(scroll + size[1], view.bottom)];
}

/** The page's pixels from the top of the pane down to a height in the document. */
function inPane(stage, y) {
  return new DOMPoint(0, y).matrixTransform(stage.getScreenCTM()).y - stage.parentElement.getBoundingClientRect().top;
}

/** Centre the reader's screen in the pane, as far as that leaves the gaze at `y` in sight. */
export function follow(stage, scroll, y) {
  const [pane, size] = [stage.parentElement, state.trial.screen_px];
  if (size) pane.scrollTop += inPane(stage, scroll + size[1] / 2) - pane.clientHeight / 2;
  reveal(stage, y, CLEARANCE);
}

/** Scroll no more than it takes to show the height `y`. What is in sight stays under the mouse. */
export function reveal(stage, y, clearance = 0) {
  const [pane, at] = [stage.parentElement, inPane(stage, y)];
  if (at < clearance) pane.scrollTop += at - CLEARANCE;
  else if (at > pane.clientHeight - clearance) pane.scrollTop += at - pane.clientHeight + CLEARANCE;
}

// The part of a document that was on the reader's screen, and scrolling the pane to a place.

import { svg } from "./elements.js";
import { isDocument, state } from "./state.js";

const CLEARANCE = 40; // in the page's pixels

/** Shades for what lay above and below the screen. If its height is unknown, only for the first. */
export function drawViewport(view, scroll) {
  const shade = (top, bottom) =>
    svg("rect", { class: "out-of-view", x: view.left, y: top, width: view.right - view.left, height: Math.max(bottom - top, 0) });
  const size = state.trial.screen_px;
  return [shade(view.top, scroll), size && shade(scroll + size[1], view.bottom)];
}

/** The page's pixels from the pane's top left corner to a point of the screen or document. */
export function inPane(stage, { x, y }) {
  const [point, pane] = [new DOMPoint(x, y).matrixTransform(stage.getScreenCTM()), stage.parentElement.getBoundingClientRect()];
  return { x: point.x - pane.left, y: point.y - pane.top };
}

/** Centre the reader's screen in the pane, as far as that leaves the gaze in sight. */
export function follow(stage, scroll, gaze) {
  const [pane, size] = [stage.parentElement, state.trial.screen_px];
  if (size && isDocument()) pane.scrollTop += inPane(stage, { x: 0, y: scroll + size[1] / 2 }).y - pane.clientHeight / 2;
  reveal(stage, gaze);
}

/** Scroll no more than it takes to show a point. */
export function reveal(stage, point) {
  const [pane, { x, y }] = [stage.parentElement, inPane(stage, point)];
  const beyond = (at, size) => Math.min(at - CLEARANCE, 0) + Math.max(at - size + CLEARANCE, 0);
  pane.scrollBy(beyond(x, pane.clientWidth), beyond(y, pane.clientHeight));
}

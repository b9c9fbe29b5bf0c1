// What the page shows. Each view watches the fields that it draws.

export const state = {
  trial: null, // as the server gives it
  loading: true, // another trial is wanted, so this one takes no changes
  unopened: null, // {id, cause}, if that other one could not be loaded
  course: null,
  labels: null, // fetched only when asked for
  time: 0, // ms from the trial's onset
  playing: false,
  selected: new Set(), // places in trial.fixations
  box: null, // {from, to}, while one is drawn
  nudge: { x: 0, y: 0 }, // a shift that is shown, and not yet saved
  target: null, // the line that a drag would drop on
  typed: "", // the digits of a line's number, so far
  litSentence: null,
  snap: false,
  wholeScreen: false,
  dragsTrial: false,
  zoom: 1, // times the size that fits the pane
  showsList: true,
  showsControls: true,
  showsSide: true,
};

const watchers = [];

/** `draw` is called once there is a trial, or with `early` before that too. */
export function watch(fields, draw, { early = false } = {}) {
  watchers.push({ fields, draw, early });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((field) => state[field] !== changes[field]);
  Object.assign(state, changes);
  for (const { fields, draw, early } of watchers) if ((state.trial || early) && fields.some((field) => changed.includes(field))) draw();
}

export const selectedIds = () => [...state.selected].map((at) => state.trial.fixations[at].id);

export const duration = (trial = state.trial) => trial.fixations.at(-1)?.end ?? 0;

/** Whether the text scrolled, so that positions are in a document taller than the screen. */
export const isDocument = () => state.trial.fixations.some((each) => "scroll" in each);

/** The place of the last fixation that has begun, or -1. */
export const currentFixation = () => state.trial.fixations.findLastIndex((each) => each.start <= state.time);

/** Whether the trial is shown partway, and not whole. */
export const isPartway = () => state.time < duration();

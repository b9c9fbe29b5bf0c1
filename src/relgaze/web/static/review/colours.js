// The colours of report/colours.py, which base.css holds as variables.

const variable = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const COLOURS = variable("colours").split(" ");
// The last two, yellow and black, mark what is pointed at and what is selected.
const LINE_COLOURS = COLOURS.slice(0, -2);
const NO_LINE = variable("soft");
const RELEVANCE = new Map(["I", "R", "C"].map((name) => [name, variable(`class-${name}`)]));

export const lineColour = (line) => (line === null ? NO_LINE : LINE_COLOURS.at((line - 1) % LINE_COLOURS.length));

export const classColour = (name, classes) =>
  classes.every((each) => RELEVANCE.has(each))
    ? RELEVANCE.get(name)
    : COLOURS[[...classes].sort().indexOf(name) % COLOURS.length];
